"""What the user of a guarded App may reach. The SDK and the command line have no such limits."""

import mimetypes
import os
import re
from pathlib import Path

from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.settings import settings

# A hub repository for open_clip is not among them: its settings can ask for code to be run.
_PUBLISHED = re.compile(r"[\w-]+/[\w.-]+(?<!\.pt)|(?:yolo|rtdetr)[\w.-]*|open_clip:[\w-]+:[\w-]+")
_OTHER_MEDIA = (".fo3d", ".pcd", ".ply", ".mkv", ".heic", ".heif", ".avif", ".webp")
LABEL_FILES = ("mask_path", "map_path")


def require_administrator(to: str) -> None:
    if settings().role != "admin":
        raise AgenticVisionError(f"Only an administrator can {to}.")


def data_folders() -> list[Path]:
    """Those of `AGV_DATA_DIRS`, and then one of our own."""
    named = filter(None, settings().data_dirs.split(os.pathsep))
    return [_real(each) for each in (*map(Path, named), settings().home / "data")]


class PathPolicy:
    """Judges paths by where their links lead. No hidden file or folder is ever within it."""

    def __init__(self) -> None:
        self._folders, self._home = data_folders(), _real(settings().home)

    def has(self, path: Path, writing: bool = False) -> bool:
        """The projects' own media can be read. Nothing else in `AGV_HOME` can be reached."""
        if (real := _real(path)).is_relative_to(self._home):
            parts = real.relative_to(self._home).parts
            is_media = parts[:1] == ("projects",) and parts[2:3] == ("media",) and not writing
            inside = [parts] * (is_media or parts[:1] in (("data",), ("demo",)))
        else:
            inside = [real.relative_to(f).parts for f in self._folders if real.is_relative_to(f)]
        return any(not any(part.startswith(".") for part in parts) for parts in inside)


def is_media(path: str) -> bool:
    """By where its links lead. Outside the data folders, a sample may name only these."""
    kind = mimetypes.guess_type(real := os.path.realpath(path))[0] or ""
    return kind.startswith(("image/", "video/", "audio/")) or real.lower().endswith(_OTHER_MEDIA)


def allowed_path(path: Path, writing: bool = False) -> Path:
    """In the App, a relative path starts from the first data folder."""
    if not settings().confined:
        return Path(os.path.abspath(os.path.expanduser(path)))
    # FiftyOne drops "link/.." from a sample's path, so it is dropped before the path is judged.
    path = Path(os.path.abspath(data_folders()[0] / os.path.expanduser(path)))
    if not PathPolicy().has(path, writing):
        raise AgenticVisionError(
            f"{path} is outside the App's data folders ({', '.join(map(str, data_folders()))}). "
            "Start the App with --data FOLDER to add one."
        )
    return path


def allowed_model(name: str) -> str:
    """A checkpoint, or an ultralytics YAML, can run code when it is loaded."""
    if not _PUBLISHED.fullmatch(name) or os.path.lexists(name.rpartition(":")[2]):
        require_administrator("load a model from a file")
    return name


def _real(path: Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))

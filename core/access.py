"""Which files a process may reach.

In a guarded App, a path that a user types must lie in a data folder. Where a team works, so must a
path that a sample names, since any member can edit it, unless the file has been granted (see
`core.grants`). That also holds for the SDK and the command line, whose results the members see.
"""

import mimetypes
import os
import re
from collections.abc import Iterable
from pathlib import Path

from agenticvision.core.errors import AccessError, Cause, SampleError
from agenticvision.core.grants import is_granted, team_folders
from agenticvision.core.settings import settings

LABEL_FILES = ("mask_path", "map_path")
"""The attributes by which a label names a file."""

_PUBLISHED_MODEL = re.compile(
    r"[\w-]+/[\w.-]+(?<!\.pt)"  # A repository on the Hugging Face hub.
    r"|(?:yolo|rtdetr)[\w.-]*"  # One of ultralytics' own.
    r"|open_clip:[\w-]+:[\w-]+"  # Not one from the hub, whose settings can ask for code to be run.
)
_MEDIA_TYPES = ("image/", "video/", "audio/")
_OTHER_MEDIA_SUFFIXES = (".fo3d", ".pcd", ".ply", ".mkv", ".heic", ".heif", ".avif", ".webp")

_chosen_sources: set[Path] = set()


def is_administrator() -> bool:
    return settings().role == "admin"


def require_administrator(to: str) -> None:
    if not is_administrator():
        raise AccessError(f"Only an administrator can {to}.")


def data_folders() -> list[Path]:
    """Returns those of `AGV_DATA_DIRS`, and then one of our own."""
    named = [Path(folder) for folder in settings().data_dirs.split(os.pathsep) if folder]
    return [_real(folder) for folder in (*named, settings().home / "data")]


class PathPolicy:
    """Judges paths by where their links lead. No hidden file or folder is ever within it."""

    def __init__(self, folders: Iterable[Path] | None = None) -> None:
        self._folders = data_folders() if folders is None else list(folders)
        self._home = _real(settings().home)

    def has(self, path: Path, writing: bool = False) -> bool:
        real = _real(path)
        if real.is_relative_to(self._home):
            return _is_open_in_home(real.relative_to(self._home), writing)
        return any(
            real.is_relative_to(folder) and not _is_hidden(real.relative_to(folder))
            for folder in self._folders
        )

    def shows_members(self, path: str | Path) -> bool:
        """Whether a team's members may see the file at a path that a sample names."""
        # Unlike a typed path, this one is opened as it stands, so "~" must not be expanded.
        literal = os.path.join(os.getcwd(), path)
        if "\0" in literal:
            return False
        return self.has(Path(literal)) or is_granted(literal)


def team_policy() -> PathPolicy | None:
    """Returns the policy of the team's App, for use outside it. None if there has been no team."""
    folders = team_folders()
    return PathPolicy(folders) if folders else None


def distrust_samples() -> None:
    """From here on, this process and its children read only what a team's members may see."""
    os.environ["AGV_SERVES_TEAM"] = "true"


def trusts_samples() -> bool:
    """Whether this process may read whatever a sample names."""
    serves_team = settings().serves_team
    if serves_team is None:
        serves_team = bool(team_folders())
    return is_administrator() and not serves_team


def may_read(path: str | Path) -> bool:
    """Whether this process may read a file that a sample names."""
    if trusts_samples():
        return True
    if settings().confined:
        return PathPolicy().shows_members(path)
    return _is_in_chosen_source(path) or (team_policy() or PathPolicy()).shows_members(path)


def require_access(path: str | Path, error_class: type[SampleError] = SampleError) -> None:
    """Call it before opening a file that a sample names. The image and video loaders do."""
    if not may_read(path):
        reason = "the file is outside the App's data folders, and was not ingested or shared"
        raise error_class(reason, Cause.INACCESSIBLE)


def is_media(path: str) -> bool:
    """Goes by the name that its links lead to. Outside the data folders, only media is served."""
    real = os.path.realpath(path)
    mime_type = mimetypes.guess_type(real)[0] or ""
    return mime_type.startswith(_MEDIA_TYPES) or real.lower().endswith(_OTHER_MEDIA_SUFFIXES)


def can_be_shared(path: str) -> bool:
    """Whether a path that a sample names is of a kind to grant: media, or a page's PDF."""
    if not os.path.isabs(path) or "\0" in path:
        return False
    return is_media(path) or os.path.realpath(path).lower().endswith(".pdf")


def allowed_path(path: Path, writing: bool = False) -> Path:
    """Makes a typed path absolute. In the App, a relative one starts from the first data folder.

    Raises:
        AccessError: In the App, if the path leads out of the data folders.
    """
    expanded = os.path.expanduser(path)
    if not settings().confined:
        return Path(os.path.abspath(expanded))

    # FiftyOne drops "link/.." from a sample's path, so it is dropped before the path is judged.
    folders = data_folders()
    absolute = Path(os.path.abspath(folders[0] / expanded))
    if not PathPolicy(folders).has(absolute, writing):
        raise AccessError(
            f"{absolute} is outside the App's data folders ({', '.join(map(str, folders))}). "
            "Start the App with --data FOLDER to add one."
        )
    return absolute


def allowed_source(path: Path) -> Path:
    """Like `allowed_path`, for a file or folder that the user has named for a step to read."""
    source = allowed_path(path)
    _chosen_sources.add(source)
    return source


def allowed_model(name: str) -> str:
    """A checkpoint, or an ultralytics YAML, can run code when it is loaded."""
    names_a_file = os.path.lexists(name.rpartition(":")[2])
    if names_a_file or not _PUBLISHED_MODEL.fullmatch(name):
        require_administrator("load a model from a file")
    return name


def _is_in_chosen_source(path: str | Path) -> bool:
    named = Path(path)
    return ".." not in named.parts and not _chosen_sources.isdisjoint([named, *named.parents])


def _is_open_in_home(relative: Path, writing: bool) -> bool:
    """The projects' own media can be read. The rest of what they keep cannot be reached."""
    if _is_hidden(relative):
        return False
    match relative.parts:
        case ("data" | "demo", *_):
            return True
        case ("projects", _, "media", *_):
            return not writing
        case _:
            return False


def _is_hidden(relative: Path) -> bool:
    return any(part.startswith(".") for part in relative.parts)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))

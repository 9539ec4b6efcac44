"""Where things that cannot be rebuilt are kept: `AGV_HOME/projects/<name>`."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.files import write_atomically
from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.core.settings import settings

DEFAULT_PROJECT = "default"


@dataclass(frozen=True)
class Project:
    folder: Path

    @property
    def restored(self) -> Path:
        return self.folder / "media" / "restored"

    @property
    def previews(self) -> Path:
        return self.folder / "media" / "previews"

    @property
    def vectors(self) -> Path:
        return self.folder / "vectors"

    @property
    def tools(self) -> Path:
        return self.folder / "tools.json"

    @property
    def explored(self) -> Path:
        return self.folder / "experience" / "explored.json"

    @property
    def used(self) -> Path:
        return self.folder / "experience" / "used.sqlite"

    def require_space(self, needed_bytes: int) -> None:
        free = shutil.disk_usage(self.folder).free
        if needed_bytes > free:
            raise AgenticVisionError(
                f"This would write about {needed_bytes / 1e9:.1f} GB, and {self.folder} has "
                f"{free / 1e9:.1f} GB free; make room, choose fewer samples or move AGV_HOME."
            )


def default_project() -> Project:
    """The project that every dataset belongs to, created on first use."""
    folder = settings().home / "projects" / DEFAULT_PROJECT
    manifest = folder / "project.json"
    try:
        if not manifest.exists():
            write_atomically(manifest, json.dumps({"format": FORMAT, "name": folder.name}).encode())
        require_readable(json.loads(manifest.read_bytes())["format"], str(folder))
    except (OSError, ValueError, KeyError) as error:
        raise AgenticVisionError(f"{manifest} is unusable ({error}); check AGV_HOME.") from error
    return Project(folder)

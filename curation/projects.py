"""Where things that cannot be rebuilt are kept: `AGV_HOME/projects/<name>`."""

import json
from dataclasses import dataclass
from pathlib import Path

from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.files import require_space, write_atomically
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
    def frames(self) -> Path:
        return self.folder / "media" / "frames"

    @property
    def generated(self) -> Path:
        return self.folder / "media" / "generated"

    @property
    def unpacked(self) -> Path:
        return self.folder / "media" / "unpacked"

    @property
    def uploads(self) -> Path:
        return self.folder / "media" / "uploads"

    @property
    def vectors(self) -> Path:
        return self.folder / "vectors"

    @property
    def models(self) -> Path:
        return self.folder / "models"

    @property
    def training(self) -> Path:
        return self.folder / "training"

    @property
    def ontology(self) -> Path:
        return self.folder / "ontology.json"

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
        require_space(self.folder, needed_bytes, "choose fewer samples or move AGV_HOME")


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

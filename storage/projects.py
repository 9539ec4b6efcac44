"""Projects. Each keeps what cannot be rebuilt in `AGV_HOME/projects/<id>`, and has datasets."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import AgenticVisionError, unknown_name
from agenticvision.core.files import require_space
from agenticvision.core.formats import FORMAT
from agenticvision.core.records import Record
from agenticvision.core.settings import settings
from agenticvision.storage.database import collection, dataset_id, dataset_of

DEFAULT_PROJECT = "default"
MEMBERS = "agv.members"
"""By a dataset's id, its project's. A dataset that is not listed is in the default project."""

_current: ContextVar["Project | None"] = ContextVar("project", default=None)


class Manifest(Record):
    """A `deleted` project's files stay until they are cleaned up."""

    remedy = "mend it, or check AGV_HOME"

    name: str = DEFAULT_PROJECT
    description: str = ""
    tags: list[str] = []
    deleted: bool = False


@dataclass(frozen=True)
class Project:
    """Its folder keeps its name, the `id`, when the project is renamed: samples refer to it."""

    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def manifest_path(self) -> Path:
        return self.folder / "project.json"

    @property
    def manifest(self) -> Manifest:
        return Manifest.read(self.manifest_path)

    @property
    def media(self) -> Path:
        return self.folder / "media"

    @property
    def restored(self) -> Path:
        return self.media / "restored"

    @property
    def previews(self) -> Path:
        return self.media / "previews"

    @property
    def frames(self) -> Path:
        return self.media / "frames"

    @property
    def generated(self) -> Path:
        return self.media / "generated"

    @property
    def unpacked(self) -> Path:
        return self.media / "unpacked"

    @property
    def uploads(self) -> Path:
        return self.media / "uploads"

    @property
    def collected(self) -> Path:
        return self.media / "collected"

    @property
    def conversations(self) -> Path:
        return self.folder / "assistant" / "conversations.sqlite"

    @property
    def preferences(self) -> Path:
        return self.folder / "assistant" / "preferences.json"

    @property
    def servers(self) -> Path:
        return self.folder / "assistant" / "servers.json"

    @property
    def workflows(self) -> Path:
        return self.folder / "workflows"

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

    def add(self, dataset: fo.Dataset) -> None:
        record = {"format": FORMAT, "project": self.id}
        collection(MEMBERS).replace_one({"_id": dataset_id(dataset)}, record, upsert=True)

    def dataset_names(self) -> list[str]:
        live = {each.id for each in all_projects()}
        homes = {m["_id"]: m["project"] for m in collection(MEMBERS).find() if m["project"] in live}
        stored = collection("datasets").find({"name": {"$in": fo.list_datasets()}}, ["name"])
        return sorted(d["name"] for d in stored if homes.get(d["_id"], DEFAULT_PROJECT) == self.id)


def default_project() -> Project:
    """It is created on first use."""
    project = Project(settings().home / "projects" / DEFAULT_PROJECT)
    try:
        if not project.manifest_path.exists():
            with Manifest.editing(project.manifest_path):
                pass
        project.manifest  # noqa: B018
    except OSError as error:
        raise AgenticVisionError(
            f"{project.folder} is unusable ({error}); check AGV_HOME."
        ) from error
    return project


def all_projects(deleted: bool = False) -> list[Project]:
    folders = sorted(
        each.parent for each in default_project().folder.parent.glob("[!.]*/project.json")
    )
    return [each for each in map(Project, folders) if each.manifest.deleted == deleted]


def project_named(name: str) -> Project:
    if name not in (projects := {each.manifest.name: each for each in all_projects()}):
        raise unknown_name("project", name, projects)
    return projects[name]


def place_for(name: str) -> Project:
    """Where a new project of that name would lie."""
    require_free(name)
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:30] or "project"
    return Project(default_project().folder.with_name(f"{slug}-{uuid.uuid4().hex[:6]}"))


def require_free(name: str) -> None:
    if name.casefold() in (each.manifest.name.casefold() for each in all_projects()):
        raise AgenticVisionError(f"There is a project called {name} already; give another name.")


def current_project() -> Project:
    """That of the dataset which a step is working on; else the one in use, or the default."""
    name = settings().project
    return _current.get() or (project_named(name) if name else default_project())


@contextmanager
def use_project(project: str | Project) -> Iterator[Project]:
    """Within it, new datasets join this project, and steps without a dataset work on it."""
    token = _current.set(chosen := project_named(project) if isinstance(project, str) else project)
    try:
        yield chosen
    finally:
        _current.reset(token)


@contextmanager
def use_project_of(samples: SampleCollection | None) -> Iterator[Project]:
    """Uses these samples' project. A scratch dataset takes the current one."""
    project = None
    if samples is not None:
        member = collection(MEMBERS).find_one(dataset_id(dataset := dataset_of(samples))) or {}
        theirs = Project(default_project().folder.with_name(member.get("project", DEFAULT_PROJECT)))
        if member or dataset.persistent:
            is_there = theirs.manifest_path.exists() and not theirs.manifest.deleted
            project = theirs if is_there else default_project()
    with use_project(project or current_project()) as used:
        yield used


def create_dataset(name: str) -> fo.Dataset:
    """A persistent one, in the current project."""
    project = current_project()
    try:
        dataset = fo.Dataset(name, persistent=True)
    except ValueError as error:
        raise AgenticVisionError(f"Cannot create the dataset {name!r}: {error}.") from error
    project.add(dataset)
    return dataset

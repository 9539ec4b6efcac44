"""Projects. Each keeps what cannot be rebuilt in `AGV_HOME/projects/<id>`, and has datasets."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import ConflictError, InvalidInputError, StorageError, unknown_name
from agenticvision.core.files import require_space
from agenticvision.core.formats import FORMAT
from agenticvision.core.records import Record
from agenticvision.core.settings import settings
from agenticvision.storage.database import collection, dataset_id, dataset_of
from agenticvision.storage.homes import mark_home, marks_folder

DEFAULT_PROJECT = "default"
MEMBERS = "agv.members"
"""Gives each dataset's project. A dataset that is not listed is in the default project."""

_LONGEST_SLUG = 30

_current: ContextVar["Project | None"] = ContextVar("project", default=None)


class Manifest(Record):
    """What a project says of itself. A `deleted` one's files stay until they are cleaned up."""

    remedy = "mend it, or check AGV_HOME"

    name: str = DEFAULT_PROJECT
    description: str = ""
    tags: list[str] = []
    deleted: bool = False


@dataclass(frozen=True)
class Project:
    """Where a project's files lie.

    The folder's name is the project's `id`. It stays when the project is renamed, since samples
    refer to the files in it.
    """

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
    def backed_up(self) -> Path:
        return self.media / "backed_up"

    @property
    def backup(self) -> Path:
        """The last backup that was made in the App."""
        return self.folder / "backup" / "latest.zip"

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
        self.add_id(dataset_id(dataset))

    def add_id(self, member_id: ObjectId) -> None:
        """Makes the dataset with this id a member, even if it does not exist yet."""
        mark_home()
        record = {"format": FORMAT, "project": self.id}
        collection(MEMBERS).replace_one({"_id": member_id}, record, upsert=True)

    def dataset_names(self) -> list[str]:
        project_ids = {project.id for project in all_projects()}
        members = collection(MEMBERS).find({"project": {"$in": list(project_ids)}})
        project_of = {member["_id"]: member["project"] for member in members}

        datasets = collection("datasets").find({"name": {"$in": fo.list_datasets()}}, ["name"])
        return sorted(
            dataset["name"]
            for dataset in datasets
            if project_of.get(dataset["_id"], DEFAULT_PROJECT) == self.id
        )


def default_project() -> Project:
    """Returns the project that every home has. It is created on first use."""
    project = Project(settings().home / "projects" / DEFAULT_PROJECT)
    try:
        if not project.folder.exists():
            marks_folder().mkdir(parents=True, exist_ok=True)
        if not project.manifest_path.exists():
            with Manifest.editing(project.manifest_path):
                pass
    except OSError as error:
        raise StorageError(f"{project.folder} is unusable ({error}); check AGV_HOME.") from error

    Manifest.read(project.manifest_path)  # It refuses a home that a later release has written.
    return project


def all_projects(deleted: bool = False) -> list[Project]:
    """Returns the projects that are in use, or else those that were deleted."""
    manifests = default_project().folder.parent.glob("[!.]*/project.json")
    projects = [Project(manifest.parent) for manifest in sorted(manifests)]
    return [project for project in projects if project.manifest.deleted == deleted]


def project_named(name: str) -> Project:
    projects = {project.manifest.name: project for project in all_projects()}
    if name not in projects:
        raise unknown_name("project", name, projects)
    return projects[name]


def project_with_id(project_id: str) -> Project:
    """Returns where the project with this id lies, or would lie."""
    return Project(default_project().folder.with_name(project_id))


def place_for(name: str) -> Project:
    """Returns where a new project of that name would lie."""
    require_free(name)
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:_LONGEST_SLUG] or "project"
    return project_with_id(f"{slug}-{uuid.uuid4().hex[:6]}")


def require_free(name: str) -> None:
    taken = {project.manifest.name.casefold() for project in all_projects()}
    if name.casefold() in taken:
        raise ConflictError(f"There is a project called {name} already; give another name.")


def current_project() -> Project:
    """Returns the running step's project, or else the one in use, or else the default one."""
    project = _current.get()
    if project:
        return project
    name = settings().project
    return project_named(name) if name else default_project()


@contextmanager
def use_project(project: str | Project) -> Iterator[Project]:
    """Within it, new datasets join this project, and steps without a dataset work on it.

    A step on an existing dataset always uses that dataset's own project.

    Args:
        project: The project's name.

    Yields:
        The project. Its `folder` is where its files lie.

    Raises:
        NotFoundError: If there is no project of that name.

    Example:
        agv.create_project("Locks")
        with agv.use_project("Locks"):
            agv.define_class("barge", "a flat boat for freight")
    """
    chosen = project_named(project) if isinstance(project, str) else project
    token = _current.set(chosen)
    try:
        yield chosen
    finally:
        _current.reset(token)


@contextmanager
def use_project_of(samples: SampleCollection | None) -> Iterator[Project]:
    """Uses these samples' project. A scratch dataset takes the current one."""
    project = current_project() if samples is None else _project_of(dataset_of(samples))
    with use_project(project):
        yield project


def create_dataset(name: str) -> fo.Dataset:
    """Creates a persistent dataset in the current project."""
    project = current_project()
    try:
        dataset = fo.Dataset(name, persistent=True)
    except ValueError as error:
        raise InvalidInputError(f"Cannot create the dataset {name!r}: {error}.") from error
    project.add(dataset)
    return dataset


def _project_of(dataset: fo.Dataset) -> Project:
    default = default_project()
    mark_home()

    member = collection(MEMBERS).find_one(dataset_id(dataset))
    if member is None:
        return default if dataset.persistent else current_project()

    project = project_with_id(member["project"])
    is_there = project.manifest_path.exists() and not project.manifest.deleted
    return project if is_there else default

"""The home page. All that it and the projects panel list comes through `contents`."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import fiftyone as fo

from agenticvision.core.access import is_administrator
from agenticvision.core.errors import InvalidInputError
from agenticvision.core.settings import settings
from agenticvision.curation.projects.projects import ProjectCard, projects
from agenticvision.engine.downloads import backup_url, download_url, exports_folder
from agenticvision.panels.request import Request
from agenticvision.storage.database import Document
from agenticvision.storage.dataset_records import DatasetRecords
from agenticvision.storage.models import all_models
from agenticvision.storage.projects import (
    Project,
    create_dataset,
    current_project,
    project_named,
    use_project,
)
from agenticvision.storage.workspace import workspace_of

_EXPORTS_LISTED = 12


@dataclass(frozen=True)
class Download:
    name: str
    url: str
    made_at: datetime


@dataclass(frozen=True)
class ShownDataset:
    name: str
    sample_count: int
    edited_at: datetime
    thumbnail: str | None


@dataclass(frozen=True)
class ShownProject:
    """A project's card, its datasets with the last edited first, and its models and backup."""

    card: ProjectCard
    datasets: list[ShownDataset]
    downloads: list[Download]


@dataclass(frozen=True)
class Home:
    """What the signed-in user sees.

    Attributes:
        current_project: The name of the project that a new dataset joins unless told otherwise.
        exports: The latest exports and reports.
    """

    projects: list[ShownProject]
    current_project: str
    exports: list[Download]
    is_administrator: bool
    may_back_up: bool


def contents(_: Request) -> Home:
    may_back_up = is_administrator() and settings().confined
    return Home(
        projects=[_shown_project(card, may_back_up) for card in projects()],
        current_project=current_project().manifest.name,
        exports=_exports(),
        is_administrator=is_administrator(),
        may_back_up=may_back_up,
    )


def ensure_dataset(_: Request, name: str) -> str:
    """Makes an empty dataset of that name unless there is one, and returns the name."""
    name = dataset_name_in(name)
    if not fo.dataset_exists(name):
        workspace_of(create_dataset(name))
    return name


def workspace(request: Request) -> Document:
    """Returns the layout that the dataset opens in."""
    return workspace_of(request.dataset).to_dict()


def dataset_name_in(text: str) -> str:
    """FiftyOne would make a name up if the field were left empty."""
    if not text.strip():
        raise InvalidInputError("Give the dataset a name.")
    return text.strip()


def _shown_project(card: ProjectCard, with_backup: bool) -> ShownProject:
    project = project_named(card.name)
    datasets = [ShownDataset(name, *DatasetRecords.named(name).summary()) for name in card.datasets]
    datasets.sort(key=lambda dataset: dataset.edited_at, reverse=True)

    downloads = _models_of(project)
    if with_backup and project.backup.is_file():
        downloads.insert(0, Download("Backup", backup_url(project), _written_at(project.backup)))
    return ShownProject(card, datasets, downloads)


def _models_of(project: Project) -> list[Download]:
    with use_project(project):
        models = all_models()
    return [
        Download(f"Model {model.number}", url, model.created_at)
        for model in reversed(models)
        if (url := download_url(model))
    ]


def _exports() -> list[Download]:
    exports = [
        Download(path.name, url, _written_at(path))
        for path in exports_folder().glob("[!.]*")
        if (url := download_url(path))
    ]
    exports.sort(key=lambda export: export.made_at, reverse=True)
    return exports[:_EXPORTS_LISTED]


def _written_at(path: Path) -> datetime:
    return datetime.fromtimestamp(path.lstat().st_mtime, UTC)

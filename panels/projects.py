"""The projects panel."""

import fiftyone as fo

from agenticvision.core.settings import settings
from agenticvision.curation.projects import projects
from agenticvision.panels.request import Request
from agenticvision.storage.database import Document, load_dataset
from agenticvision.storage.projects import create_dataset, use_project
from agenticvision.storage.workspace import workspace_of


def cards(_: Request) -> Document:
    return {"projects": projects.projects(), "isAdministrator": settings().role == "admin"}


def save(_: Request, was: str | None, name: str, description: str, tags: list[str]) -> None:
    if was:
        projects.edit_project(was, name, description, tags)
    else:
        projects.create_project(name, description, tags)


def join(_: Request, project: str, dataset: str) -> None:
    """A name that no dataset has makes an empty one."""
    if fo.dataset_exists(dataset := dataset.strip()):
        projects.add_to_project(load_dataset(dataset), project)
        return
    with use_project(project):
        workspace_of(create_dataset(dataset))


def delete(_: Request, name: str, with_datasets: bool) -> None:
    projects.delete_project(name, with_datasets)

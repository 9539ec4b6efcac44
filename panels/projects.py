"""The projects panel."""

from dataclasses import dataclass

import fiftyone as fo

from agenticvision.core.access import is_administrator
from agenticvision.curation.projects import projects
from agenticvision.panels.request import Request
from agenticvision.storage.projects import create_dataset, use_project
from agenticvision.storage.workspace import workspace_of


@dataclass(frozen=True)
class ProjectList:
    projects: list[projects.ProjectCard]
    is_administrator: bool


def cards(_: Request) -> ProjectList:
    return ProjectList(projects.projects(), is_administrator())


def save(_: Request, old_name: str | None, name: str, description: str, tags: list[str]) -> None:
    """Edits the project that is called `old_name`, or else creates one."""
    if old_name:
        projects.edit_project(old_name, name, description, tags)
    else:
        projects.create_project(name, description, tags)


def join(_: Request, project: str, dataset: str) -> None:
    """Moves a dataset into a project. A name that no dataset has makes an empty one."""
    name = dataset.strip()
    if fo.dataset_exists(name):
        projects.add_to_project(fo.load_dataset(name), project)
    else:
        with use_project(project):
            workspace_of(create_dataset(name))


def delete(_: Request, name: str, with_datasets: bool) -> None:
    projects.delete_project(name, with_datasets)

"""What can be done to a project on the home page and in the projects panel."""

from dataclasses import replace

import fiftyone as fo

from agenticvision.core.access import require_administrator
from agenticvision.core.files import atomic_path
from agenticvision.curation.projects import maintenance, projects
from agenticvision.engine.jobs import BackgroundJob
from agenticvision.panels.home import dataset_name_in
from agenticvision.panels.request import Request
from agenticvision.storage.projects import create_dataset, project_named, use_project
from agenticvision.storage.workspace import workspace_of


def save(_: Request, old_name: str | None, name: str, description: str, tags: list[str]) -> None:
    """Edits the project that is called `old_name`, or else creates one."""
    if old_name:
        projects.edit_project(old_name, name, description, tags)
    else:
        projects.create_project(name, description, tags)


def join(_: Request, project: str, dataset: str) -> None:
    """Moves a dataset into a project. A name that no dataset has makes an empty one."""
    name = dataset_name_in(dataset)
    if fo.dataset_exists(name):
        projects.add_to_project(fo.load_dataset(name), project)
    else:
        with use_project(project):
            workspace_of(create_dataset(name))


def delete(_: Request, name: str, with_datasets: bool) -> None:
    projects.delete_project(name, with_datasets)


def back_up(_: Request, name: str) -> str:
    """Starts a job that replaces the project's last backup, and returns the job's id.

    The archive lies outside the data folders, since it holds what members may not read.
    """
    require_administrator("back up a project")
    project = project_named(name)

    def write() -> maintenance.Backup:
        with atomic_path(project.backup) as partial:
            backup = maintenance.back_up(name, partial)
        return replace(backup, path=str(project.backup))

    return BackgroundJob(f"Back up {name}", None, write).id

"""Creates, lists, edits and deletes projects."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

import fiftyone as fo
from pydantic import Field, StringConstraints

from agenticvision.core.access import require_administrator
from agenticvision.core.errors import InvalidInputError
from agenticvision.engine.effects import Effect
from agenticvision.engine.locks import dataset_lock
from agenticvision.engine.reports import counted, some_of
from agenticvision.engine.step import step
from agenticvision.storage.dataset_records import DatasetRecords
from agenticvision.storage.models import Model, all_models, copy_model
from agenticvision.storage.mongodb import ensure_mongodb
from agenticvision.storage.projects import (
    DEFAULT_PROJECT,
    Manifest,
    Project,
    all_projects,
    default_project,
    place_for,
    project_named,
    require_free,
    use_project,
    use_project_of,
)
from agenticvision.storage.version_store import forget_deleted_datasets

Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=80),
    Field(description="The project's name"),
]
Description = Annotated[str | None, Field(max_length=2000, description="What it is for")]
Tags = Annotated[list[str] | None, Field(description="Words to find it by")]


@dataclass(frozen=True)
class ProjectCard:
    """A project at a glance.

    Attributes:
        name: What it is called.
        description: What it is for.
        tags: Words to find it by.
        datasets: The names of its datasets.
        images: How many samples they have in all.
        models: How many trained models it has.
        edited_at: When it, or anything in it, last changed.
        thumbnail: The path of one of its images, if it has any.
        is_default: Whether it is the project of the datasets that are in no other.
    """

    name: str
    description: str
    tags: list[str]
    datasets: list[str]
    images: int
    models: int
    edited_at: datetime
    thumbnail: str | None
    is_default: bool

    def __str__(self) -> str:
        counts = f"{counted(self.images, 'image')}, {counted(self.models, 'model')}"
        return f"{self.name}: {counts}; {some_of(self.datasets) or 'no datasets'}"

    @classmethod
    def of(cls, project: Project) -> "ProjectCard":
        ensure_mongodb()
        manifest = project.manifest
        names = project.dataset_names()
        datasets = [DatasetRecords.named(name).summary() for name in names]
        with use_project(project):
            models = all_models()

        times = [datetime.fromtimestamp(project.manifest_path.stat().st_mtime, UTC)]
        times += [model.created_at for model in models]
        times += [dataset.edited_at for dataset in datasets]
        thumbnails = [dataset.thumbnail for dataset in datasets if dataset.thumbnail]

        return cls(
            name=manifest.name,
            description=manifest.description,
            tags=manifest.tags,
            datasets=names,
            images=sum(dataset.sample_count for dataset in datasets),
            models=len(models),
            edited_at=max(times),
            thumbnail=thumbnails[0] if thumbnails else None,
            is_default=project.id == DEFAULT_PROJECT,
        )


@step("List projects", effects=Effect.NONE, in_app=False)
def projects() -> list[ProjectCard]:
    """Lists the projects, the last edited first.

    Returns:
        A card for each project, the default one included.

    Example:
        for project in agv.projects():
            print(project)
    """
    cards = [ProjectCard.of(project) for project in all_projects()]
    return sorted(cards, key=lambda card: card.edited_at, reverse=True)


@step("New project", effects=Effect.CHANGES_PROJECT, in_app=False)
def create_project(name: Name, description: Description = None, tags: Tags = None) -> ProjectCard:
    """Creates a project, with an ontology, models, workflows and experience of its own.

    Returns:
        The new project.

    Raises:
        ConflictError: If the name is taken.

    Example:
        agv.create_project("Port", "Cameras on the quay", tags=["maritime"])
    """
    project = place_for(name)
    with Manifest.editing(project.manifest_path) as manifest:
        manifest.name = name
        manifest.description = description or ""
        manifest.tags = tags or []
    return ProjectCard.of(project)


@step("Edit a project", effects=Effect.CHANGES_PROJECT, in_app=False)
def edit_project(
    name: Name,
    new_name: Annotated[Name | None, Field(description="Another name")] = None,
    description: Description = None,
    tags: Tags = None,
) -> ProjectCard:
    """Changes a project's name, description or tags.

    What is not given stays as it is.

    Returns:
        The project as it is now.

    Raises:
        NotFoundError: If there is no project called `name`.
        ConflictError: If the new name is taken.

    Example:
        agv.create_project("Bridge")
        agv.edit_project("Bridge", new_name="North bridge", tags=["traffic"])
    """
    project = project_named(name)
    if new_name and new_name.casefold() != name.casefold():
        require_free(new_name)

    with Manifest.editing(project.manifest_path) as manifest:
        if new_name:
            manifest.name = new_name
        if description is not None:
            manifest.description = description
        if tags is not None:
            manifest.tags = tags
    return ProjectCard.of(project)


@step("Move to a project", effects=Effect.READS_WHOLE_STATE | Effect.CHANGES_PROJECT, in_app=False)
def add_to_project(dataset: fo.Dataset, name: Name) -> ProjectCard:
    """Moves any FiftyOne dataset into a project, with its versions and copies of its models.

    The dataset becomes persistent. Conversations and the ontology stay where they were.

    Args:
        dataset: A whole dataset, or its name.

    Returns:
        The project that it is now in.

    Raises:
        NotFoundError: If there is no project of that name.

    Example:
        agv.create_project("Pier")
        agv.add_to_project(dataset, "Pier")
    """
    project = project_named(name)
    with use_project_of(dataset):
        trained_on_it = [model for model in all_models() if model.dataset == dataset.name]

    _copy_models(trained_on_it, project)
    dataset.persistent = True
    project.add(dataset)
    return ProjectCard.of(project)


@step("Delete a project", effects=Effect.CHANGES_PROJECT, in_app=False)
def delete_project(
    name: Name,
    with_datasets: Annotated[
        bool, Field(description="Delete its datasets and their versions too, for good")
    ] = False,
) -> str:
    """Deletes a project. Its datasets move to the default one; its files stay until `clean_up`.

    Returns:
        A sentence that says what became of its datasets.

    Raises:
        NotFoundError: If there is no project of that name.
        InvalidInputError: If it is the default project.
        AccessError: If somebody who is no administrator asks for `with_datasets`.

    Example:
        agv.create_project("Trial")
        print(agv.delete_project("Trial"))
    """
    project = project_named(name)
    if project.id == DEFAULT_PROJECT:
        raise InvalidInputError("The default project cannot be deleted.")
    if with_datasets:
        require_administrator("delete datasets with their project")

    ensure_mongodb()
    dataset_names = project.dataset_names()
    if with_datasets:
        _delete_datasets(dataset_names)
        fate = "deleted"
    else:
        _move_to_default(project, dataset_names)
        fate = f"moved to {default_project().manifest.name}"

    with Manifest.editing(project.manifest_path) as manifest:
        manifest.deleted = True
    return f"Deleted the project {name}, and {fate} {counted(len(dataset_names), 'dataset')}."


def _delete_datasets(names: list[str]) -> None:
    for dataset in map(fo.load_dataset, names):
        with dataset_lock(dataset, "Delete a project"):
            dataset.delete()
    forget_deleted_datasets()


def _move_to_default(project: Project, dataset_names: list[str]) -> None:
    # All its models are copied, since a model's dataset may have been renamed or deleted.
    with use_project(project):
        models = all_models()
    _copy_models(models, default_project())

    for name in dataset_names:
        add_to_project(fo.load_dataset(name), default_project().manifest.name)


def _copy_models(models: list[Model], project: Project) -> None:
    with use_project(project):
        present_jobs = {model.job for model in all_models()}
        for model in models:
            if model.job not in present_jobs:
                copy_model(model)

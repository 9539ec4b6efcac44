"""Creates, lists, edits and deletes projects."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

import fiftyone as fo
from pydantic import Field, StringConstraints

from agenticvision.core.access import require_administrator
from agenticvision.core.errors import AgenticVisionError
from agenticvision.engine.effects import Effect
from agenticvision.engine.locks import dataset_lock
from agenticvision.engine.reports import counted, some_of
from agenticvision.engine.step import step
from agenticvision.storage import database
from agenticvision.storage.fields import PREVIEW_FIELD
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

Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=80),
    Field(description="The project's name"),
]
Description = Annotated[str | None, Field(max_length=2000, description="What it is for")]
Tags = Annotated[list[str] | None, Field(description="Words to find it by")]


@dataclass(frozen=True)
class ProjectCard:
    """`images` counts every sample, and `thumbnail` is the path of one, if there is any."""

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
        manifest, names = project.manifest, project.dataset_names()
        with use_project(project):
            models = all_models()
        times = [datetime.fromtimestamp(project.manifest_path.stat().st_mtime, UTC)]
        times, images, thumbnail = times + [each.created_at for each in models], 0, None
        for stored in database.collection("datasets").find({"name": {"$in": names}}):
            samples = database.collection(stored["sample_collection_name"])
            images += samples.estimated_document_count()
            latest = samples.find_one(sort=[("last_modified_at", -1)]) or {}
            times += [
                t.replace(tzinfo=UTC) for d in (stored, latest) if (t := d.get("last_modified_at"))
            ]
            if (
                not thumbnail
                and stored.get("media_type") == "image"
                and (first := samples.find_one())
            ):
                thumbnail = first.get(PREVIEW_FIELD) or first["filepath"]
        described = manifest.name, manifest.description, manifest.tags, names
        return cls(
            *described, images, len(models), max(times), thumbnail, project.id == DEFAULT_PROJECT
        )


@step("List projects", effects=Effect.NONE, in_app=False)
def projects() -> list[ProjectCard]:
    """Lists the projects, the last edited first."""
    return sorted(
        map(ProjectCard.of, all_projects()), key=lambda card: card.edited_at, reverse=True
    )


@step("New project", effects=Effect.CHANGES_PROJECT, in_app=False)
def create_project(name: Name, description: Description = None, tags: Tags = None) -> ProjectCard:
    """Creates a project, with an ontology, models, workflows and experience of its own."""
    with Manifest.editing((project := place_for(name)).manifest_path) as manifest:
        manifest.name, manifest.description, manifest.tags = name, description or "", tags or []
    return ProjectCard.of(project)


@step("Edit a project", effects=Effect.CHANGES_PROJECT, in_app=False)
def edit_project(
    name: Name,
    new_name: Annotated[Name | None, Field(description="Another name")] = None,
    description: Description = None,
    tags: Tags = None,
) -> ProjectCard:
    """Changes a project's name, description or tags."""
    project = project_named(name)
    if new_name and new_name.casefold() != name.casefold():
        require_free(new_name)
    with Manifest.editing(project.manifest_path) as manifest:
        manifest.name = new_name or name
        manifest.description = manifest.description if description is None else description
        manifest.tags = manifest.tags if tags is None else tags
    return ProjectCard.of(project)


@step("Move to a project", effects=Effect.READS_WHOLE_STATE | Effect.CHANGES_PROJECT, in_app=False)
def add_to_project(dataset: fo.Dataset, name: Name) -> ProjectCard:
    """Moves any FiftyOne dataset into a project, with its versions and copies of its models."""
    project = project_named(name)
    with use_project_of(dataset):
        trained = [each for each in all_models() if each.dataset == dataset.name]
    _copy_models(trained, project)
    dataset.persistent = True
    project.add(dataset)
    return ProjectCard.of(project)


def _copy_models(models: list[Model], project: Project) -> None:
    with use_project(project):
        present = {each.job for each in all_models()}
        for model in (each for each in models if each.job not in present):
            copy_model(model)


@step("Delete a project", effects=Effect.CHANGES_PROJECT, in_app=False)
def delete_project(
    name: Name,
    with_datasets: Annotated[
        bool, Field(description="Delete its datasets and their versions too, for good")
    ] = False,
) -> str:
    """Deletes a project. Its datasets move to the default one; its files stay until `clean_up`."""
    if (project := project_named(name)).id == DEFAULT_PROJECT:
        raise AgenticVisionError("The default project cannot be deleted.")
    if with_datasets:
        require_administrator("delete datasets with their project")
    ensure_mongodb()
    home, names = default_project().manifest.name, project.dataset_names()
    if not with_datasets:  # All of them: a model's dataset may have been renamed or deleted.
        with use_project(project):
            _copy_models(all_models(), default_project())
    for dataset in map(fo.load_dataset, names):
        with dataset_lock(dataset, "Delete a project"):
            dataset.delete() if with_datasets else add_to_project(dataset, home)
    with Manifest.editing(project.manifest_path) as manifest:
        manifest.deleted = True
    fate = "deleted" if with_datasets else f"moved to {home}"
    return f"Deleted the project {name}, and {fate} {counted(len(names), 'dataset')}."

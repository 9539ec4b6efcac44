"""Rates the eight degradations, and tags those that are present."""

from collections.abc import Sequence
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.settings import settings
from agenticvision.curation.database import Document, dataset_of
from agenticvision.curation.reports import Report
from agenticvision.curation.runner import run_tasks
from agenticvision.curation.schema import embedded
from agenticvision.curation.step import step
from agenticvision.curation.task import Item, Task
from agenticvision.vision.kinds import KINDS, LEARNED_KINDS, PRESENT, Kind, Levels, Severity
from agenticvision.vision.perceiver.rating import perceive, perceiver_identity, resolution_level

LEVELS_FIELD = "degradation_levels"
TAGS_FIELD = "degradations"


@step("Tag degradations")
def tag_degradations(
    samples: SampleCollection,
    kinds: Annotated[
        list[Kind] | None, Field(description="The degradations to rate; all eight by default")
    ] = None,
) -> Report:
    """Rates noise, blur, JPEG artefacts, rain, haze, darkness and low resolution from 0 to 4.

    Writes `severity_<kind>`, and lists those at 2 (medium) or more in `degradations`.
    """
    tasks = tagging_tasks(dataset_of(samples), kinds or KINDS)
    return run_tasks(samples, tasks, "tag_degradations", "Tagging degradations")


def tagging_tasks(dataset: fo.Dataset, kinds: Sequence[Kind] = KINDS) -> list[Task]:
    # Kinds that were rated before stay rated, or `degradations` would lose them.
    rated = [kind for kind in KINDS if kind in kinds or dataset.has_field(f"severity_{kind}")]
    perception = Perceive()
    return [perception, Tag(perception, rated)]


def severity_fields(kinds: Sequence[Kind], prefix: str = "") -> dict[str, fo.Field]:
    return {
        f"{prefix}severity_{kind}": fo.IntField(description="From 0, very low, to 4, very high")
        for kind in kinds
    }


class Perceive(Task):
    """Stores unrounded levels, from which tags and scores follow without the pixels."""

    key = "perception"
    light = True

    def __init__(self) -> None:
        self.min_long_side = settings().min_long_side
        self.recipe = {"model": perceiver_identity()}
        levels = {kind: fo.FloatField() for kind in LEARNED_KINDS}
        description = "The perceiver's unrounded rating of each degradation, from 0 to 4"
        self.fields = {LEVELS_FIELD: embedded(fo.DynamicEmbeddedDocument, description, **levels)}

    def process(self, items: Sequence[Item]) -> list[Document]:
        return [
            {LEVELS_FIELD: fo.DynamicEmbeddedDocument(**perceive(item.pixels))} for item in items
        ]

    @property
    def levels_recipe(self) -> Document:
        """What the result of `levels` depends on."""
        return {**self.recipe, "min_long_side": self.min_long_side}

    def levels(self, item: Item) -> Levels:
        """All eight levels of an item that this task has been through."""
        size = resolution_level(max(item.file.width, item.file.height), self.min_long_side)
        return {kind: item[LEVELS_FIELD][kind] for kind in LEARNED_KINDS} | {"low_resolution": size}


class Tag(Task):
    key = "tags"
    light = True
    needs_pixels = False

    def __init__(self, perception: Perceive, kinds: Sequence[Kind]) -> None:
        self.perception = perception
        self.kinds = kinds
        self.recipe = {**perception.levels_recipe, "kinds": list(kinds)}
        tags = embedded(fo.Classifications, "The degradations of medium severity or more")
        self.fields = {TAGS_FIELD: tags, **severity_fields(kinds)}

    def process(self, items: Sequence[Item]) -> list[Document]:
        return [self._tag(self.perception.levels(item)) for item in items]

    def _tag(self, levels: Levels) -> Document:
        severities = {kind: int(Severity.of(levels[kind])) for kind in self.kinds}
        present = [
            fo.Classification(label=k) for k, found in severities.items() if found >= PRESENT
        ]
        return {
            TAGS_FIELD: fo.Classifications(classifications=present),
            **{f"severity_{kind}": severity for kind, severity in severities.items()},
        }

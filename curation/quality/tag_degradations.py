"""Rates the eight degradations, and tags those that are present."""

from collections.abc import Sequence
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.settings import PerceiverName
from agenticvision.curation.quality.rating import Rating
from agenticvision.curation.quality.score_quality import ScoreTask
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report
from agenticvision.engine.runner import run_tasks
from agenticvision.engine.step import step
from agenticvision.engine.task import Item, Task
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import DEGRADATIONS_FIELD, SCORE_FIELD
from agenticvision.storage.schema import embedded
from agenticvision.vision.kinds import KINDS, PRESENT, Kind, Levels, Severity


@step("Tag degradations", effects=Effect.ADDS_RESULTS)
def tag_degradations(
    samples: SampleCollection,
    kinds: Annotated[
        list[Kind] | None, Field(description="The degradations to rate; all eight by default")
    ] = None,
    thresholds: Annotated[
        dict[Kind, Annotated[float, Field(gt=0, lt=4)]] | None,
        Field(description="The level from which a kind is tagged, such as haze=2; 1.5 at first"),
    ] = None,
    min_long_side: Annotated[
        int | None,
        Field(ge=1, description="The long side under which resolution is low; 300 px at first"),
    ] = None,
    perceiver: Annotated[
        PerceiverName | None,
        Field(description="The bundled network, a vision-language model, or both where in doubt"),
    ] = None,
) -> Report:
    """Rates noise, blur, JPEG artefacts, rain, haze, darkness and low resolution from 0 to 4.

    Writes `severity_<kind>`, and lists those at 2 (medium) or more in `degradations`. Given the
    whole dataset, it remembers `thresholds`, `min_long_side` and `perceiver` for later steps.
    """
    if "low_resolution" in (thresholds or {}):
        raise AgenticVisionError("The threshold for low_resolution is min_long_side, in pixels.")
    dataset = dataset_of(samples)
    rating = Rating.of(dataset).with_choices(
        thresholds, min_long_side=min_long_side, perceiver=perceiver
    )
    is_whole = len(samples) == len(dataset)
    tasks = tagging_tasks(dataset, rating, kinds or KINDS)
    if dataset.has_field(SCORE_FIELD):
        tasks.append(ScoreTask(rating))  # It follows the thresholds.
    report = run_tasks(samples, tasks, "Tagging degradations")
    if is_whole:
        rating.remember(dataset)
    return report


def tagging_tasks(dataset: fo.Dataset, rating: Rating, kinds: Sequence[Kind] = KINDS) -> list[Task]:
    # Kinds that were rated before stay rated, or `degradations` would lose them.
    rated = [kind for kind in KINDS if kind in kinds or dataset.has_field(f"severity_{kind}")]
    return [*rating.tasks(rated), TagTask(rating, rated)]


def severity_fields(kinds: Sequence[Kind], prefix: str = "") -> dict[str, fo.Field]:
    return {
        f"{prefix}severity_{kind}": fo.IntField(description="From 0, very low, to 4, very high")
        for kind in kinds
    }


class TagTask(Task):
    key = "tags"
    light = True
    needs_pixels = False

    def __init__(self, rating: Rating, kinds: Sequence[Kind]) -> None:
        self.rating = rating
        self.kinds = kinds
        self.recipe = {**rating.recipe, "kinds": list(kinds)}
        tags = embedded(fo.Classifications, "The degradations of medium severity or more")
        self.fields = {DEGRADATIONS_FIELD: tags, **severity_fields(kinds)}

    def process(self, items: Sequence[Item]) -> list[Document]:
        return [self._tag(self.rating.levels(item)) for item in items]

    def _tag(self, levels: Levels) -> Document:
        severities = {kind: int(Severity.of(levels[kind])) for kind in self.kinds}
        present = [
            fo.Classification(label=k) for k, found in severities.items() if found >= PRESENT
        ]
        return {
            DEGRADATIONS_FIELD: fo.Classifications(classifications=present),
            **{f"severity_{kind}": severity for kind, severity in severities.items()},
        }


def rating_tasks(dataset: fo.Dataset) -> list[Task]:
    rating = Rating.of(dataset)
    return [*tagging_tasks(dataset, rating), ScoreTask(rating)]

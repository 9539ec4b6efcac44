"""Runs the restoration agent over a dataset."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.agent.agent import Agent, Policy, Restoration
from agenticvision.agent.experience import Experience
from agenticvision.agent.trace import Trace
from agenticvision.core.errors import SampleError
from agenticvision.core.files import store_by_content
from agenticvision.core.formats import FORMAT
from agenticvision.curation.database import Document, dataset_of
from agenticvision.curation.fingerprints import fingerprint
from agenticvision.curation.projects import default_project
from agenticvision.curation.rating import Rating
from agenticvision.curation.reports import Report
from agenticvision.curation.runner import run_tasks
from agenticvision.curation.schema import RESTORED_FIELD, embedded, offer_media
from agenticvision.curation.step import step
from agenticvision.curation.steps import score_quality as scoring
from agenticvision.curation.steps import tag_degradations as tagging
from agenticvision.curation.survey import measure_fields
from agenticvision.curation.task import Item, Task
from agenticvision.vision import iqa
from agenticvision.vision.images import encode
from agenticvision.vision.kinds import KINDS, PRESENT, Kind, Severity
from agenticvision.vision.perceiver.rating import perceiver_identity, rate
from agenticvision.vision.quality import measure, overall_score
from agenticvision.vision.restorers.toolbox import BUILT_IN_TOOLS, toolbox_identity

TRACE_FIELD = "restoration"

_LOSSLESS_FORMATS = ("BMP", "GIF", "PNG", "TIFF")
_GROWTH = 3  # A restored file is rarely more than this many times the size of its source.


@step("Restore images")
def restore(
    samples: SampleCollection,
    kinds: Annotated[
        list[Kind] | None, Field(description="The degradations to treat; all eight by default")
    ] = None,
    accept: Annotated[
        int, Field(ge=0, le=3, description="The worst severity that counts as resolved")
    ] = 1,
) -> Report:
    """Has the agent restore degraded images, into new files. Clean images are left alone.

    Writes `restored_filepath`, the trace `restoration`, and the result's
    `restored_severity_<kind>` and `restored_quality_*`. It scores and tags first where needed.
    """
    dataset = dataset_of(samples)
    tasks = restoring_tasks(dataset, kinds or KINDS, Policy(accept=Severity(accept)))
    report = run_tasks(samples, tasks, "restore", "Restoring")
    offer_media(dataset)
    return report


def restoring_tasks(dataset: fo.Dataset, kinds: Sequence[Kind], policy: Policy) -> list[Task]:
    rating = Rating.of(dataset)
    metrics = [scoring.Metric(name) for name in scoring.scored_metrics(dataset)]
    agent = Agent(
        partial(rate, calibration=rating.calibration), BUILT_IN_TOOLS, Experience.load(), policy
    )
    first = [*tagging.tagging_tasks(dataset, rating), scoring.Score(rating)]
    return [*first, Restore(agent, rating, kinds, metrics)]


class Restore(Task):
    key = "restoration"

    def __init__(
        self, agent: Agent, rating: Rating, kinds: Sequence[Kind], metrics: list[scoring.Metric]
    ) -> None:
        self.agent, self.rating, self.metrics = agent, rating, metrics
        self.kinds = [kind for kind in KINDS if kind in kinds]
        self.folder = default_project().restored
        self.recipe = {
            "kinds": self.kinds,
            "policy": asdict(agent.policy),
            "perceiver": perceiver_identity(),
            "tools": toolbox_identity(),
            "experience": fingerprint(agent.experience.model_dump()),
            "metrics": [metric.name for metric in metrics],
        }
        scores = [
            scoring.Score(rating).fields,
            measure_fields(),
            *(each.fields for each in metrics),
        ]
        self.fields = {
            RESTORED_FIELD: fo.StringField(description="The restored image; none if left alone"),
            TRACE_FIELD: _trace_field(),
            **tagging.severity_fields(KINDS, prefix="restored_"),
            **{
                f"restored_{name}": fo.FloatField(description=field.description)
                for fields in scores
                for name, field in fields.items()
            },
        }

    def load(self) -> None:
        for metric in self.metrics:
            metric.load()

    def inputs(self, item: Item) -> object:
        """So that a new threshold redoes only the images whose agenda it changes."""
        return [kind for kind in self.kinds if (item[f"severity_{kind}"] or 0) >= PRESENT]

    def is_current(self, item: Item) -> bool:
        restored = item[RESTORED_FIELD]
        return super().is_current(item) and (restored is None or os.path.exists(restored))

    def disk_needed(self, item: Item) -> int:
        tags = item[tagging.TAGS_FIELD]
        known_clean = tags and not tags["classifications"]
        if known_clean or not os.path.exists(item.path):
            return 0
        return _GROWTH * os.path.getsize(item.path)

    def process(self, items: Sequence[Item]) -> list[Document]:
        return [self._restore(item) for item in items]

    def _restore(self, item: Item) -> Document:
        kinds = [] if item["is_blank"] else self.kinds
        result = self.agent.restore(item.pixels, kinds, self.rating.levels(item))
        values = dict.fromkeys(self.fields) | {TRACE_FIELD: _trace_document(result.trace)}
        if not result.trace.steps:
            return values
        suffix = ".png" if item.image and item.image.format in _LOSSLESS_FORMATS else ".jpg"
        path = store_by_content(self.folder, encode(result.pixels, suffix), suffix)
        figures = {f"restored_{name}": value for name, value in self._assess(result).items()}
        return values | figures | {RESTORED_FIELD: str(path)}

    def _assess(self, result: Restoration) -> Document:
        measures = measure(result.pixels)
        figures: Document = {
            scoring.SCORE_FIELD: overall_score(result.levels, measures["highlights"], blank=False),
            **{f"quality_{name}": value for name, value in measures.items()},
            **{
                f"severity_{kind}": int(Severity.of(level)) for kind, level in result.levels.items()
            },
        }
        for metric in self.metrics:
            with suppress(SampleError):  # A missing score is no reason to lose the image.
                figures[metric.key] = iqa.score(metric.name, result.pixels)
        return figures


def _trace_field() -> fo.Field:
    return embedded(
        fo.DynamicEmbeddedDocument,
        "What the restoration agent did, and why",
        outcome=fo.StringField(),
        steps=fo.ListField(fo.StringField()),
        unresolved=fo.ListField(fo.StringField()),
        tool_calls=fo.IntField(),
        rollbacks=fo.IntField(),
        story=fo.StringField(),
    )


def _trace_document(trace: Trace) -> fo.DynamicEmbeddedDocument:
    return fo.DynamicEmbeddedDocument(
        format=FORMAT,
        outcome=trace.outcome,
        steps=list(trace.steps),
        unresolved=list(trace.unresolved),
        tool_calls=len(trace.attempts),
        rollbacks=trace.rollbacks,
        story=str(trace),
        attempts=[asdict(attempt) | {"after": list(attempt.after)} for attempt in trace.attempts],
    )

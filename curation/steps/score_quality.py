"""Scores image quality with the built-in measures and with pyiqa's metrics."""

import re
from collections.abc import Sequence
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import unknown_name
from agenticvision.curation.database import Document
from agenticvision.curation.reports import Report
from agenticvision.curation.runner import run_tasks
from agenticvision.curation.step import step
from agenticvision.curation.steps.tag_degradations import Perceive
from agenticvision.curation.task import Item, Task
from agenticvision.vision import iqa
from agenticvision.vision.quality import MEASURES, measure, overall_score

SCORE_FIELD = "quality_score"


@step("Score quality")
def score_quality(
    samples: SampleCollection,
    metrics: Annotated[
        list[str] | None,
        Field(description="pyiqa metrics to add to the built-in measures, such as piqe or brisque"),
    ] = None,
) -> Report:
    """Scores each image from 0 to 100, and measures its brightness, contrast and sharpness.

    Writes `quality_score`, and `quality_<metric>` for each measure and metric.
    """
    return run_tasks(samples, scoring_tasks(metrics or []), "score_quality", "Scoring quality")


def scoring_tasks(metrics: Sequence[str] = ()) -> list[Task]:
    perception = Perceive()
    extra = [name for name in metrics if name.lower() not in (*MEASURES, "score")]
    return [
        perception,
        Measure(),
        Score(perception),
        *(Metric(_pyiqa_name(name)) for name in extra),
    ]


def scored_metrics(dataset: fo.Dataset) -> list[str]:
    """The pyiqa metrics that the dataset has fields for."""
    infos = (field.info or {} for field in dataset.get_field_schema().values())
    return sorted({info["pyiqa"] for info in infos if "pyiqa" in info})


def _pyiqa_name(name: str) -> str:
    """Takes a metric as papers write it, too: "Q-Align" for qalign."""
    offered = iqa.metric_names()
    for known in offered:
        if re.sub(r"[-_ ]", "", known.lower()) == re.sub(r"[-_ ]", "", name.lower()):
            return known
    raise unknown_name("metric", name, [*MEASURES, *offered])


class Measure(Task):
    key = "measures"
    light = True

    def __init__(self) -> None:
        self.recipe = {"measures": list(MEASURES)}
        self.fields = {
            f"quality_{name}": fo.FloatField(description=entry.description)
            for name, entry in MEASURES.items()
        }

    def process(self, items: Sequence[Item]) -> list[Document]:
        return [
            dict(zip(self.fields, measure(item.pixels).values(), strict=True)) for item in items
        ]


class Score(Task):
    key = "score"
    light = True
    needs_pixels = False

    def __init__(self, perception: Perceive) -> None:
        self.perception = perception
        self.recipe = perception.levels_recipe
        self.fields = {SCORE_FIELD: fo.FloatField(description="From 0 to 100; higher is better")}

    def process(self, items: Sequence[Item]) -> list[Document]:
        return [{SCORE_FIELD: self._score(item)} for item in items]

    def _score(self, item: Item) -> float:
        measures = {name: item[f"quality_{name}"] for name in MEASURES}
        return overall_score(self.perception.levels(item), measures)


class Metric(Task):
    def __init__(self, name: str) -> None:
        self.name = name
        self.key = "quality_" + re.sub(r"\W", "_", name.replace("+", "_plus"))
        self.recipe = {"pyiqa": name}
        better = "lower" if iqa.lower_is_better(name) else "higher"
        description, info = f"pyiqa's {name}; {better} is better", {"pyiqa": name, "better": better}
        self.fields = {self.key: fo.FloatField(description=description, info=info)}

    def load(self) -> None:
        iqa.load_metric(self.name)

    def process(self, items: Sequence[Item]) -> list[Document]:
        return [{self.key: iqa.score(self.name, item.pixels)} for item in items]

"""Scores image quality with the built-in measures and with pyiqa's metrics."""

import re
from collections.abc import Sequence
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import AgenticVisionError, unknown_name
from agenticvision.curation.quality.measurements import MeasureTask
from agenticvision.curation.quality.rating import Rating
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report
from agenticvision.engine.runner import run_tasks
from agenticvision.engine.step import step
from agenticvision.engine.task import Item, Task
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import SCORE_FIELD
from agenticvision.vision import iqa
from agenticvision.vision.quality import MEASURES, overall_score

# For the App to suggest: asking pyiqa for its list would hold the form up for seconds.
WELL_KNOWN_METRICS = [
    "Q-Align", "QualiCLIP", "LIQE", "ARNIQA", "TOPIQ", "TReS", "CLIP-IQA", "MANIQA", "MUSIQ",
    "DBCNN", "PaQ-2-PiQ", "HyperIQA", "NIMA", "WaDIQaM", "CNNIQA", "NRQM", "PI", "BRISQUE",
    "ILNIQE", "NIQE", "PIQE",
]  # fmt: skip


@step("Score quality", effects=Effect.ADDS_RESULTS)
def score_quality(
    samples: SampleCollection,
    metrics: Annotated[
        list[str] | None,
        Field(
            description="pyiqa metrics to add to the built-in measures, such as piqe or brisque",
            examples=WELL_KNOWN_METRICS,
        ),
    ] = None,
) -> Report:
    """Scores each image from 0 to 100, and measures its brightness, contrast and sharpness.

    Writes `quality_score`, and `quality_<metric>` for each measure and metric.
    """
    tasks = scoring_tasks(Rating.of(dataset_of(samples)), metrics or [])
    return run_tasks(samples, tasks, "Scoring quality")


def scoring_tasks(rating: Rating, metrics: Sequence[str] = ()) -> list[Task]:
    extra = [name for name in metrics if name.lower() not in (*MEASURES, "score")]
    return [MeasureTask(), ScoreTask(rating), *(MetricTask(pyiqa_name(name)) for name in extra)]


def scored_metrics(dataset: fo.Dataset) -> list[str]:
    """The pyiqa metrics that the dataset has fields for."""
    infos = (field.info or {} for field in dataset.get_field_schema().values())
    return sorted({info["pyiqa"] for info in infos if "pyiqa" in info})


def pyiqa_name(name: str) -> str:
    """Takes a metric as papers write it, too: "Q-Align" for qalign."""
    if name.lower() == "fid":
        raise AgenticVisionError("FID compares two sets of images; use the step `fid` for it.")
    offered = iqa.metric_names()
    name = {"topiq": "topiq_nr", "wadiqam": "wadiqam_nr"}.get(name.lower(), name)
    for known in offered:
        if re.sub(r"[-_ ]", "", known.lower()) == re.sub(r"[-_ ]", "", name.lower()):
            return known
    raise unknown_name("metric", name, [*MEASURES, *offered])


class ScoreTask(Task):
    key = "score"
    light = True
    needs_pixels = False

    def __init__(self, rating: Rating) -> None:
        self.rating = rating
        self.recipe = rating.network_recipe
        self.fields = {SCORE_FIELD: fo.FloatField(description="From 0 to 100; higher is better")}

    def process(self, items: Sequence[Item]) -> list[Document]:
        return [{SCORE_FIELD: self._score(item)} for item in items]

    def _score(self, item: Item) -> float:
        levels = self.rating.network_levels(item)
        return overall_score(levels, item["quality_highlights"], item["is_blank"])


class MetricTask(Task):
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

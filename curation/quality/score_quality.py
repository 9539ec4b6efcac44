"""Scores image quality with the built-in measures and with pyiqa's metrics."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import InvalidInputError, unknown_name
from agenticvision.curation.quality.measurements import HIGHLIGHTS_FIELD, MeasureTask
from agenticvision.curation.quality.rating import Rating
from agenticvision.curation.quality.sketches import SketchInPassing
from agenticvision.curation.quality.video_rating import Judge, rate_videos
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.reports import Report
from agenticvision.engine.runner import run_tasks
from agenticvision.engine.step import step
from agenticvision.engine.task import Item, Task
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import BLANK_FIELD, SCORE_FIELD, Role
from agenticvision.storage.roles import fields_with_role
from agenticvision.vision import iqa
from agenticvision.vision.quality import MEASURES, overall_score

# For the App to suggest: asking pyiqa for its list would hold the form up for seconds.
WELL_KNOWN_METRICS = [
    "Q-Align", "QualiCLIP", "LIQE", "ARNIQA", "TOPIQ", "TReS", "CLIP-IQA", "MANIQA", "MUSIQ",
    "DBCNN", "PaQ-2-PiQ", "HyperIQA", "NIMA", "WaDIQaM", "CNNIQA", "NRQM", "PI", "BRISQUE",
    "ILNIQE", "NIQE", "PIQE",
]  # fmt: skip

# pyiqa also has these with a reference image, so it gives the others a longer name.
_NO_REFERENCE_NAMES = {"topiq": "topiq_nr", "wadiqam": "wadiqam_nr"}
_BUILT_IN = (*MEASURES, "score")


def _needs_stills(arguments: Mapping[str, Any]) -> str | None:
    asks_pyiqa = any(name.lower() not in _BUILT_IN for name in arguments["metrics"] or ())
    return "pyiqa's metrics work on images, and not on videos." if asks_pyiqa else None


@step(
    "Score quality",
    effects=Effect.ADDS_RESULTS,
    footage=Footage.VIDEOS | Footage.CLIPS,
    needs_stills=_needs_stills,
)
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
    """Scores each image or video from 0 to 100, and measures brightness, contrast and sharpness.

    It writes `quality_score`, and `quality_<name>` for each measure and metric. Each degradation
    takes a share of the score, as do burnt-out highlights. A blank image scores 0.

    A video gets a timeline, with a look at each second, and the mean of those as its score. A clip
    gets its own score in its view, from the timeline of its whole video.

    Args:
        samples: The images, videos or clips to score. Those that are up to date are not read again.

    Returns:
        How many images or videos were scored, and those that could not be.

    Raises:
        InvalidInputError: If one of pyiqa's metrics is asked of videos.
        NotFoundError: If pyiqa has no such metric.
        WeightsUnavailableError: If a metric's weights cannot be had.

    Example:
        agv.score_quality(dataset)
        worst = dataset.sort_by("quality_score").limit(10)
    """
    rating = Rating.of(dataset_of(samples))
    if Footage.of(samples):
        return rate_videos(samples, Judge(rating, ScoreTask(rating).fields), "Scoring quality")

    tasks = [SketchInPassing(), *scoring_tasks(rating, metrics or [])]
    return run_tasks(samples, tasks, "Scoring quality")


def scoring_tasks(rating: Rating, metrics: Sequence[str] = ()) -> list[Task]:
    """Returns the tasks of `score_quality`. The built-in measures need not be named."""
    pyiqa_names = [pyiqa_name(name) for name in metrics if name.lower() not in _BUILT_IN]
    return [MeasureTask(), ScoreTask(rating), *map(MetricTask, pyiqa_names)]


def scored_metrics(dataset: fo.Dataset) -> list[str]:
    """Returns the pyiqa metrics that the dataset has fields for."""
    findings = fields_with_role(dataset, Role.FINDING).values()
    return sorted({field.info["pyiqa"] for field in findings if "pyiqa" in field.info})


def pyiqa_name(name: str) -> str:
    """Returns pyiqa's name for a metric, which may be written as in its paper: "Q-Align"."""
    if name.lower() == "fid":
        raise InvalidInputError("FID compares two sets of images; use the step `fid` for it.")

    known_names = iqa.metric_names()
    wanted = _without_separators(_NO_REFERENCE_NAMES.get(name.lower(), name))
    for known_name in known_names:
        if _without_separators(known_name) == wanted:
            return known_name
    raise unknown_name("metric", name, [*MEASURES, *known_names])


def _without_separators(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())


class ScoreTask(Task):
    """Works the overall score out from what `MeasureTask` has stored."""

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
        return overall_score(levels, item[HIGHLIGHTS_FIELD], item[BLANK_FIELD])


class MetricTask(Task):
    """Scores with one of pyiqa's metrics."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.key = "quality_" + re.sub(r"\W", "_", name.replace("+", "_plus"))
        self.recipe = {"pyiqa": name}

        better = "lower" if iqa.lower_is_better(name) else "higher"
        description = f"pyiqa's {name}; {better} is better"
        info = {"pyiqa": name, "better": better}
        self.fields = {self.key: fo.FloatField(description=description, info=info)}

    def load(self) -> None:
        iqa.load_metric(self.name)

    def process(self, items: Sequence[Item]) -> list[Document]:
        return [{self.key: iqa.score(self.name, item.pixels)} for item in items]

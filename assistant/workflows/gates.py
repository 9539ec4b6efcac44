"""Limits on a dataset's figures, for a workflow to pass or fail by."""

from collections.abc import Callable
from typing import Literal

from fiftyone.core.collections import SampleCollection
from pydantic import BaseModel, ConfigDict, model_validator

from agenticvision.curation.cleaning.find_duplicates import find_duplicates
from agenticvision.curation.cleaning.remove_broken import broken_among
from agenticvision.curation.labels.find_label_issues import find_label_issues
from agenticvision.curation.quality.score_quality import score_quality
from agenticvision.curation.quality.tag_degradations import tag_degradations
from agenticvision.curation.reporting.describe import describe
from agenticvision.curation.restoration.report import severity_after
from agenticvision.storage.aggregations import group_counts
from agenticvision.storage.fields import SCORE_FIELD
from agenticvision.vision.kinds import KINDS, PRESENT

Figure = Literal[
    "samples", "broken", "degraded_share", "mean_quality", "duplicates", "leaks", "label_issues",
    "rarest_class",
]  # fmt: skip


class Gate(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    figure: Figure
    at_least: float | None = None
    at_most: float | None = None

    @model_validator(mode="after")
    def _has_a_limit(self) -> "Gate":
        if self.at_least is None and self.at_most is None:
            raise ValueError("a gate needs at_least or at_most")
        return self

    def judge(self, samples: SampleCollection) -> "Verdict":
        value = _FIGURES[self.figure](samples) if len(samples) else 0
        is_low = self.at_least is not None and value < self.at_least
        is_high = self.at_most is not None and value > self.at_most
        return Verdict(**dict(self), value=value, passed=not (is_low or is_high))


class Verdict(Gate):
    value: float
    passed: bool

    def __str__(self) -> str:
        limits = (("at least", self.at_least), ("at most", self.at_most))
        wanted = " and ".join(f"{words} {limit:g}" for words, limit in limits if limit is not None)
        outcome = "Passed" if self.passed else "FAILED"
        return f"{outcome}: {self.figure} is {self.value:.4g}; wanted {wanted}."


def _degraded_share(samples: SampleCollection) -> float:
    """Like the mean quality, it goes by the restored pixels where there are any."""
    tag_degradations(samples)
    worst = {"$max": [severity_after(kind) for kind in KINDS]}
    return len(samples.match({"$expr": {"$gte": [worst, int(PRESENT)]}})) / len(samples)


def _mean_quality(samples: SampleCollection) -> float:
    score_quality(samples)
    best = {"$ifNull": [f"$restored_{SCORE_FIELD}", f"${SCORE_FIELD}"]}
    return float(group_counts(samples, {}, {"mean": {"$avg": best}})[0]["mean"] or 0)


_FIGURES: dict[Figure, Callable[[SampleCollection], float]] = {
    "samples": len,
    "broken": lambda samples: len(broken_among(samples)),
    "degraded_share": _degraded_share,
    "mean_quality": _mean_quality,
    "duplicates": lambda samples: sum(len(group) - 1 for group in find_duplicates(samples).groups),
    "leaks": lambda samples: len(find_duplicates(samples).leaks),
    "label_issues": lambda samples: len(find_label_issues(samples).issues),
    "rarest_class": lambda s: min(
        (sum(n.values()) for n in describe(s).classes.values()), default=0
    ),
}

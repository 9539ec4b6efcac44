"""Limits on a dataset's figures, for a workflow to pass or fail by."""

from collections.abc import Callable
from typing import Literal, Self

from fiftyone.core.collections import SampleCollection
from pydantic import BaseModel, ConfigDict, model_validator

from agenticvision.curation.checking.check import check
from agenticvision.curation.cleaning.find_duplicates import find_duplicates
from agenticvision.curation.cleaning.remove_broken import broken_among
from agenticvision.curation.labels.find_label_issues import find_label_issues
from agenticvision.curation.quality.score_quality import score_quality
from agenticvision.curation.quality.tag_degradations import tag_degradations
from agenticvision.curation.reporting.describe import describe
from agenticvision.curation.restoration.report import severity_after
from agenticvision.storage.aggregations import group_counts
from agenticvision.storage.fields import SCORE_FIELD
from agenticvision.storage.views import count_samples, has_samples
from agenticvision.vision.kinds import KINDS, PRESENT

Figure = Literal[
    "samples",
    "problems",
    "broken",
    "degraded_share",
    "mean_quality",
    "duplicates",
    "leaks",
    "label_issues",
    "rarest_class",
]
FIGURES: dict[Figure, str] = {
    "samples": "the number of samples",
    "problems": "the number of problems that the check finds",
    "broken": "the number of broken images",
    "degraded_share": "the share of degraded images",
    "mean_quality": "the mean quality score",
    "duplicates": "the number of duplicates",
    "leaks": "the number of leaks between splits",
    "label_issues": "the number of doubtful labels",
    "rarest_class": "the number of labels of the rarest class",
}


class Gate(BaseModel):
    """A limit on one figure of the samples.

    Attributes:
        figure: What to measure. Shares and means go by the restored pixels, where there are any.
        at_least: The lowest value that passes.
        at_most: The highest value that passes.
    """

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    figure: Figure
    at_least: float | None = None
    at_most: float | None = None

    @model_validator(mode="after")
    def _require_limit(self) -> Self:
        if self.at_least is None and self.at_most is None:
            raise ValueError("a gate needs at_least or at_most")
        return self

    def __str__(self) -> str:
        return f"{FIGURES[self.figure]} is {self.limits}"

    @property
    def limits(self) -> str:
        """Such as "at least 1 and at most 5"."""
        limits = []
        if self.at_least is not None:
            limits.append(f"at least {self.at_least:g}")
        if self.at_most is not None:
            limits.append(f"at most {self.at_most:g}")
        return " and ".join(limits)

    def judge(self, samples: SampleCollection) -> "Verdict":
        """Measures the figure, and holds it to the limits.

        Without samples every figure is 0, except that being empty is itself one problem.
        """
        if has_samples(samples):
            value = _MEASURES[self.figure](samples)
        else:
            value = 1 if self.figure == "problems" else 0

        is_low = self.at_least is not None and value < self.at_least
        is_high = self.at_most is not None and value > self.at_most
        return Verdict(**dict(self), value=value, passed=not (is_low or is_high))


class Verdict(Gate):
    """A gate, with the `value` that was measured and whether it `passed`."""

    value: float
    passed: bool

    def __str__(self) -> str:
        outcome = "Passed" if self.passed else "FAILED"
        return f"{outcome}: {self.figure} is {self.value:.4g}; wanted {self.limits}."


def _count_problems(samples: SampleCollection) -> int:
    return len(check(samples).problems)


def _count_broken(samples: SampleCollection) -> int:
    return count_samples(broken_among(samples))


def _degraded_share(samples: SampleCollection) -> float:
    tag_degradations(samples)
    worst_severity = {"$max": [severity_after(kind) for kind in KINDS]}
    degraded = samples.match({"$expr": {"$gte": [worst_severity, int(PRESENT)]}})
    return count_samples(degraded) / count_samples(samples)


def _mean_quality(samples: SampleCollection) -> float:
    score_quality(samples)
    score = {"$ifNull": [f"$restored_{SCORE_FIELD}", f"${SCORE_FIELD}"]}
    (row,) = group_counts(samples, {}, {"mean": {"$avg": score}})
    return float(row["mean"] or 0)


def _count_duplicates(samples: SampleCollection) -> int:
    return sum(len(group) - 1 for group in find_duplicates(samples).groups)


def _count_leaks(samples: SampleCollection) -> int:
    return len(find_duplicates(samples).leaks)


def _count_label_issues(samples: SampleCollection) -> int:
    return len(find_label_issues(samples).issues)


def _count_rarest_class(samples: SampleCollection) -> int:
    totals = [sum(by_split.values()) for by_split in describe(samples).classes.values()]
    return min(totals, default=0)


_MEASURES: dict[Figure, Callable[[SampleCollection], float]] = {
    "samples": count_samples,
    "problems": _count_problems,
    "broken": _count_broken,
    "degraded_share": _degraded_share,
    "mean_quality": _mean_quality,
    "duplicates": _count_duplicates,
    "leaks": _count_leaks,
    "label_issues": _count_label_issues,
    "rarest_class": _count_rarest_class,
}

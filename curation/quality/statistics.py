"""Severities and metrics over a view. The database counts, so the view may be of any size."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import fiftyone as fo
import numpy as np
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.quality.measurements import HIGHLIGHTS_FIELD
from agenticvision.storage.aggregations import FINITE, PICTURE, group_counts, one_if
from agenticvision.storage.database import Document
from agenticvision.storage.fields import SCORE_FIELD, Role, severity_field
from agenticvision.storage.roles import fields_with_role
from agenticvision.storage.views import aggregate
from agenticvision.vision.kinds import KINDS, PRESENT, Kind, Severity

BINS = 20
MOST_GROUPS = 12

_METRIC_PREFIX = "quality_"
_FINE_BINS_PER_BIN = 50  # MongoDB 6 has no percentiles, so they are read off finer bins.
_FINE_BINS = _FINE_BINS_PER_BIN * BINS

SeverityCounts = dict[Kind, list[int]]
"""For each kind, how many images have each severity."""


@dataclass(frozen=True)
class Metric:
    """A number that `score_quality` writes.

    Attributes:
        is_judgement: Whether it rates quality. The others only measure, as brightness does.
    """

    field: str
    name: str
    description: str
    lower_is_better: bool
    is_judgement: bool

    @classmethod
    def of(cls, name: str, field: fo.Field) -> "Metric":
        better = field.info.get("better")
        return cls(
            field=name,
            name=name.removeprefix(_METRIC_PREFIX).replace("_", " "),
            description=field.description or "",
            lower_is_better=better == "lower" or name == HIGHLIGHTS_FIELD,
            is_judgement=better is not None or name == SCORE_FIELD,
        )


def metrics_of(samples: SampleCollection) -> dict[str, Metric]:
    """Returns the metrics that have been scored, by field, with the overall score first."""
    findings = fields_with_role(samples, Role.FINDING)
    names = [
        name
        for name, field in findings.items()
        if name.startswith(_METRIC_PREFIX) and isinstance(field, fo.FloatField)
    ]
    names.sort(key=lambda name: name != SCORE_FIELD)
    return {name: Metric.of(name, findings[name]) for name in names}


def judgements_of(samples: SampleCollection) -> list[Metric]:
    return [metric for metric in metrics_of(samples).values() if metric.is_judgement]


def rated_kinds(samples: SampleCollection) -> list[Kind]:
    findings = fields_with_role(samples, Role.FINDING)
    return [kind for kind in KINDS if severity_field(kind) in findings]


def original_severity(kind: Kind) -> str:
    """Returns the expression for the severity of a kind in the original file."""
    return f"${severity_field(kind)}"


def has_kind(kind: Kind) -> Document:
    """Returns the condition that the original file shows a kind at medium severity or more."""
    return {"$gte": [original_severity(kind), int(PRESENT)]}


def current_severities(
    samples: SampleCollection, severity_of: Callable[[Kind], Any] = original_severity
) -> SeverityCounts:
    """Counts the severities. A kind that none of the samples has been rated for is left out."""
    kinds = rated_kinds(samples)
    counts = {kind: [0] * len(Severity) for kind in kinds}
    for row in group_counts(samples, {kind: severity_of(kind) for kind in kinds}):
        for kind in kinds:
            if row.get(kind) in range(len(Severity)):
                counts[kind][int(row[kind])] += row["count"]
    return {kind: by_severity for kind, by_severity in counts.items() if any(by_severity)}


@dataclass(frozen=True)
class GroupDegradations:
    """How degraded one batch, camera or other group is.

    Attributes:
        group: The value that its samples share.
        images: How many of them have been rated.
        counts: How many show each kind.
    """

    group: Any
    images: int
    counts: dict[Kind, int]


def breakdown(samples: SampleCollection, by: Any) -> list[GroupDegradations]:
    """Counts the degradations in each of the largest groups of the expression `by`."""
    kinds = rated_kinds(samples)
    only_rated = {"$match": {severity_field(kinds[0]): {"$ne": None}}}
    sums: Document = {kind: one_if(has_kind(kind)) for kind in kinds}
    rows = group_counts(samples, {"group": by}, sums, [only_rated], MOST_GROUPS)
    return [
        GroupDegradations(row["group"], row["count"], {kind: row[kind] for kind in kinds})
        for row in rows
    ]


@dataclass(frozen=True)
class Scale:
    """A metric's range, cut into equal bins."""

    low: float
    high: float

    @classmethod
    def of(cls, samples: SampleCollection, *fields: str) -> "Scale | None":
        """Spans the samples that have a finite value in all `fields`. None if there is none."""
        values = [f"${field}" for field in fields]
        ends: Document = {"low": {"$min": {"$min": values}}, "high": {"$max": {"$max": values}}}
        rows = group_counts(samples, {}, ends, [{"$match": dict.fromkeys(fields, FINITE)}])
        return cls(rows[0]["low"], rows[0]["high"]) if rows else None

    @property
    def width(self) -> float:
        """It is 1 where all values are equal, so that they still fall into a bin."""
        return (self.high - self.low) or 1

    @property
    def edges(self) -> list[float]:
        return np.linspace(self.low, self.low + self.width, BINS + 1).tolist()

    def fine_bin(self, field: str) -> Document:
        """Returns the expression for the number of a sample's fine bin."""
        above_low = {"$subtract": [f"${field}", self.low]}
        number = {"$floor": {"$multiply": [above_low, _FINE_BINS / self.width]}}
        return {"$min": [number, _FINE_BINS - 1]}

    def in_bin(self, field: str, number: int) -> Document:
        """Returns a query for exactly the samples that `Distribution.histogram` counts there."""
        coarse_bin = {"$floor": {"$divide": [self.fine_bin(field), _FINE_BINS_PER_BIN]}}
        in_range = {"$gte": self.low, "$lte": self.high}
        return {field: in_range, "$expr": {"$eq": [coarse_bin, number]}}


@dataclass(frozen=True)
class Distribution:
    """A metric's values, gathered into fine bins.

    Attributes:
        bins: The numbers of the bins that are not empty, in order.
        means: The mean of each one's values.
        counts: How many values each one holds.
    """

    bins: list[int]
    means: list[float]
    counts: list[int]

    @classmethod
    def of(cls, rows: list[Document]) -> "Distribution":
        rows = sorted(rows, key=lambda row: row["bin"])
        return cls(
            bins=[int(row["bin"]) for row in rows],
            means=[row["mean"] for row in rows],
            counts=[row["count"] for row in rows],
        )

    @property
    def histogram(self) -> list[int]:
        coarse_bins = np.array(self.bins, int) // _FINE_BINS_PER_BIN
        return np.bincount(coarse_bins, self.counts, BINS).astype(int).tolist()

    def quantiles(self, *shares: float) -> list[float]:
        """They are right to within a thousandth of the metric's range."""
        return np.quantile(np.repeat(self.means, self.counts), shares).tolist()


def distribution(
    samples: SampleCollection, field: str, scale: Scale, among: Document | None = None
) -> Distribution:
    """Returns the distribution of a field's finite values, in the samples that match `among`."""
    matching = {"$match": {field: FINITE, **(among or {})}}
    mean = {"mean": {"$avg": f"${field}"}}
    return Distribution.of(group_counts(samples, {"bin": scale.fine_bin(field)}, mean, [matching]))


def distributions_by(
    samples: SampleCollection, field: str, scale: Scale, by: Any
) -> dict[Any, Distribution]:
    """Returns a distribution for each of the largest groups of the expression `by`."""
    # The groups are chosen first: a row for each bin of thousands of videos would not fit.
    finite: Document = {"$match": {field: FINITE}}
    largest = group_counts(samples, {"group": by}, first=[finite], most=MOST_GROUPS)
    groups = [row["group"] for row in largest]

    in_groups = {"$match": {"$expr": {"$in": [by, {"$literal": groups}]}}}
    keys = {"group": by, "bin": scale.fine_bin(field)}
    rows_by_group = defaultdict(list)
    for row in group_counts(samples, keys, {"mean": {"$avg": f"${field}"}}, [finite, in_groups]):
        rows_by_group[row["group"]].append(row)
    return {
        group: Distribution.of(rows_by_group[group]) for group in groups if group in rows_by_group
    }


def random_points(samples: SampleCollection, x: str, y: str, most: int) -> list[Document]:
    """Returns the same samples each time, since FiftyOne stores a random number with each."""
    stages: list[Document] = [
        {"$match": {x: FINITE, y: FINITE}},
        {"$project": {"x": f"${x}", "y": f"${y}", "filepath": True, "_rand": True}},
        {"$sort": {"_rand": 1}},
        {"$limit": most},
    ]
    return list(aggregate(samples, stages))


def worst_images(samples: SampleCollection, metric: Metric, count: int) -> list[Document]:
    """Returns the id, file, picture to show and value of each, the worst first."""
    shown = {
        "_id": False,
        "id": {"$toString": "$_id"},
        "filepath": True,
        "picture": PICTURE,
        "value": f"${metric.field}",
    }
    stages: list[Document] = [
        {"$match": {metric.field: FINITE}},
        {"$sort": {metric.field: -1 if metric.lower_is_better else 1, "_id": 1}},
        {"$limit": count},
        {"$project": shown},
    ]
    return list(aggregate(samples, stages))

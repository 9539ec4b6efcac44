"""Severities and metrics over a view."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import fiftyone as fo
import numpy as np
from fiftyone.core.collections import SampleCollection

from agenticvision.storage.aggregations import FINITE, PICTURE, group_counts, one_if
from agenticvision.storage.database import Document
from agenticvision.storage.fields import SCORE_FIELD
from agenticvision.storage.views import aggregate
from agenticvision.vision.kinds import KINDS, PRESENT, Kind, Severity

BINS = 20
MOST_GROUPS = 12
_FINE_BINS = 50 * BINS  # MongoDB 6 has no percentiles, so they are read off this many bins.


@dataclass(frozen=True)
class Metric:
    """One that `is_judgement` rates quality; the others only measure, as brightness does."""

    field: str
    name: str
    description: str
    lower_is_better: bool
    is_judgement: bool


def metrics_of(samples: SampleCollection) -> dict[str, Metric]:
    """By field, with the overall score first."""
    fields = samples.get_field_schema(ftype=fo.FloatField)
    return {
        field: Metric(
            field,
            field.removeprefix("quality_").replace("_", " "),
            fields[field].description or "",
            (fields[field].info or {}).get("better") == "lower" or field == "quality_highlights",
            field == SCORE_FIELD or "better" in (fields[field].info or {}),
        )
        for field in sorted(fields, key=lambda name: name != SCORE_FIELD)
        if field.startswith("quality_")
    }


def judgements_of(samples: SampleCollection) -> list[Metric]:
    return [each for each in metrics_of(samples).values() if each.is_judgement]


def rated_kinds(samples: SampleCollection) -> list[Kind]:
    return [kind for kind in KINDS if samples.has_field(f"severity_{kind}")]


def current_severities(samples: SampleCollection) -> dict[Kind, list[int]]:
    kinds = rated_kinds(samples)
    return by_severity(group_counts(samples, {kind: f"$severity_{kind}" for kind in kinds}), kinds)


def by_severity(rows: list[Document], kinds: list[Kind]) -> dict[Kind, list[int]]:
    """For each kind that any row has, how many images have each severity."""
    counts = {kind: [0] * len(Severity) for kind in kinds}
    for row in rows:
        for kind in kinds:
            if row.get(kind) in range(len(Severity)):
                counts[kind][int(row[kind])] += row["count"]
    return {kind: each for kind, each in counts.items() if any(each)}


@dataclass(frozen=True)
class Scale:
    """A metric's range, cut into equal bins."""

    low: float
    high: float

    @classmethod
    def of(cls, samples: SampleCollection, *fields: str) -> "Scale | None":
        values = [f"${field}" for field in fields]
        ends: Document = {"low": {"$min": {"$min": values}}, "high": {"$max": {"$max": values}}}
        rows = group_counts(samples, {}, ends, [{"$match": dict.fromkeys(fields, FINITE)}])
        return cls(rows[0]["low"], rows[0]["high"]) if rows else None

    @property
    def edges(self) -> list[float]:
        return np.linspace(self.low, self.low + (self.high - self.low or 1), BINS + 1).tolist()

    def fine_bin(self, field: str) -> Document:
        steps = _FINE_BINS / (self.high - self.low or 1)
        place = {"$floor": {"$multiply": [{"$subtract": [f"${field}", self.low]}, steps]}}
        return {"$min": [place, _FINE_BINS - 1]}

    def in_bin(self, field: str, number: int) -> Document:
        """A query for exactly the samples that `Distribution.histogram` counts there."""
        coarse = {"$floor": {"$divide": [self.fine_bin(field), _FINE_BINS // BINS]}}
        return {field: {"$gte": self.low, "$lte": self.high}, "$expr": {"$eq": [coarse, number]}}


@dataclass(frozen=True)
class Distribution:
    """The fine bins that are not empty, in order, with the mean and number of their values."""

    bins: list[int]
    means: list[float]
    counts: list[int]

    @property
    def histogram(self) -> list[int]:
        coarse = np.array(self.bins, int) // (_FINE_BINS // BINS)
        return np.bincount(coarse, self.counts, BINS).astype(int).tolist()

    def quantiles(self, *shares: float) -> list[float]:
        """To within a thousandth of the metric's range."""
        return np.quantile(np.repeat(self.means, self.counts), shares).tolist()


def distributions(
    samples: SampleCollection,
    field: str,
    scale: Scale,
    by: Any = None,
    among: Document | None = None,
) -> dict[Any, Distribution]:
    """One for each of the largest groups of the expression `by`."""
    keys = {"group": by or {"$literal": None}, "bin": scale.fine_bin(field)}
    first: list[Document] = [{"$match": {field: FINITE} | (among or {})}]
    groups = defaultdict(list)
    for row in group_counts(samples, keys, {"mean": {"$avg": f"${field}"}}, first):
        groups[row["group"]].append((int(row["bin"]), row["mean"], row["count"]))
    largest = sorted(groups, key=lambda name: -sum(row[2] for row in groups[name]))[:MOST_GROUPS]
    return {
        name: Distribution(*map(list, zip(*sorted(groups[name]), strict=True))) for name in largest
    }


def some_points(samples: SampleCollection, x: str, y: str, most: int) -> list[Document]:
    """The same ones each time: FiftyOne gives every sample a random number for good."""
    stages: list[Document] = [
        {"$match": {x: FINITE, y: FINITE}},
        {"$project": {"x": f"${x}", "y": f"${y}", "filepath": True, "_rand": True}},
        {"$sort": {"_rand": 1}},
        {"$limit": most},
    ]
    return list(aggregate(samples, stages))


def worst_images(samples: SampleCollection, metric: Metric, count: int) -> list[Document]:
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


def has_kind(kind: Kind) -> Document:
    return {"$gte": [f"$severity_{kind}", int(PRESENT)]}


def breakdown(samples: SampleCollection, by: Any) -> list[Document]:
    """For the largest groups: their `count` of rated images, and how many have each kind."""
    kinds = rated_kinds(samples)
    rated = [{"$match": {f"severity_{kinds[0]}": {"$ne": None}}}]
    sums: Document = {kind: one_if(has_kind(kind)) for kind in kinds}
    return group_counts(samples, {"group": by}, sums, rated, MOST_GROUPS)

"""Aggregations, and the expressions that both count samples and pick them out again."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from math import inf
from typing import Any

from fiftyone.core.collections import SampleCollection

from agenticvision.storage.database import Document
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.schema import SPLITS
from agenticvision.storage.views import aggregate

NO_SPLIT = "none"
FINITE = {"$gt": -inf, "$lt": inf}
PICTURE = {"$ifNull": [f"${PREVIEW_FIELD}", "$filepath"]}
SPLIT: Document = {
    "$switch": {
        "branches": [
            {"case": {"$in": [name, {"$ifNull": ["$tags", []]}]}, "then": name}
            for name in reversed(SPLITS)
        ],
        "default": NO_SPLIT,
    }
}
"""A sample that is tagged for training and for testing counts as held out."""

_GROUPING_FIELDS = {"batch": "batch", "camera": "camera", "video": "video_filepath"}


def groupings(samples: SampleCollection) -> dict[str, Any]:
    """The expressions by which these samples can be broken down, by name."""
    present = {name: f for name, f in _GROUPING_FIELDS.items() if samples.has_field(f)}
    return {name: value_of(field) for name, field in present.items()} | {"split": SPLIT}


def value_of(path: str) -> Document:
    """Null also where the field is missing."""
    return {"$ifNull": [f"${path}", None]}


def equals(expression: Any, value: object) -> Document:
    """As a literal, since a user's name may begin with a dollar sign."""
    return {"$eq": [expression, {"$literal": value}]}


def one_if(condition: Document) -> Document:
    return {"$sum": {"$cond": [condition, 1, 0]}}


def group_counts(
    samples: SampleCollection,
    keys: Mapping[str, Any],
    sums: Mapping[str, Document] | None = None,
    first: list[Document] | None = None,
    most: int | None = None,
) -> list[Document]:
    """A row for each combination of `keys`, with its `count` and `sums`, the largest first.

    `first` are stages to run before.
    """
    group = {"_id": dict(keys) or None, "count": {"$sum": 1}, **(sums or {})}
    stages = [*(first or ()), {"$group": group}, {"$sort": {"count": -1, "_id": 1}}]
    stages += [{"$limit": most}] if most else []
    # In a facet, since MongoDB 8 otherwise groups with an engine that is five times slower here.
    wrapped: list[Document] = [{"$facet": {"row": stages}}, {"$unwind": "$row"}]
    rows = (each["row"] for each in aggregate(samples, wrapped))
    return [(row.pop("_id") or {}) | row for row in rows]


def run_concurrently(*questions: Callable[[], Any]) -> list[Any]:
    """MongoDB gives each query one core."""
    with ThreadPoolExecutor() as threads:
        return list(threads.map(lambda ask: ask(), questions))

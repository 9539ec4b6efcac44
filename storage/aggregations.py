"""Aggregations, and the expressions that both count samples and pick them out again."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from math import inf
from typing import Any

from fiftyone.core.collections import SampleCollection
from pymongo.errors import OperationFailure

from agenticvision.storage.database import Document
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.splits import SPLITS, is_tagged_for
from agenticvision.storage.views import aggregate

NO_SPLIT = "none"

FINITE = {"$gt": -inf, "$lt": inf}
"""Matches a number that is neither missing, infinite nor NaN."""

PICTURE = {"$ifNull": [f"${PREVIEW_FIELD}", "$filepath"]}
"""The file of a sample that a browser can show."""

SPLIT: Document = {
    "$switch": {
        "branches": [{"case": is_tagged_for(name), "then": name} for name in reversed(SPLITS)],
        "default": NO_SPLIT,
    }
}
"""A sample's split. One that is tagged for training and for testing counts as held out."""

_FACET_TOO_LARGE = (146, 4031700)  # The codes that newer and older servers give that error.
_GROUPING_FIELDS = {"batch": "batch", "camera": "camera", "video": "video_filepath"}


def groupings(samples: SampleCollection) -> dict[str, Any]:
    """Returns the expressions by which these samples can be broken down, by name."""
    expressions = {
        name: value_of(field)
        for name, field in _GROUPING_FIELDS.items()
        if samples.has_field(field)
    }
    if samples.media_type == "video" and "camera" in expressions:
        expressions = {"camera": expressions["camera"], **expressions}  # The first is the default.
    return expressions | {"split": SPLIT}


def value_of(path: str) -> Document:
    """Returns the expression for a field's value, which is null where the field is missing."""
    return {"$ifNull": [f"${path}", None]}


def equals(expression: Any, value: object) -> Document:
    """Compares with `value` as a literal, since a user's name may begin with a dollar sign."""
    return {"$eq": [expression, {"$literal": value}]}


def one_if(condition: Document) -> Document:
    """Returns the sum that counts the members of a group which meet a condition."""
    return {"$sum": {"$cond": [condition, 1, 0]}}


def group_counts(
    samples: SampleCollection,
    keys: Mapping[str, Any],
    sums: Mapping[str, Document] | None = None,
    first: list[Document] | None = None,
    most: int | None = None,
) -> list[Document]:
    """Counts the samples for each combination of values.

    Args:
        samples: The dataset or view.
        keys: The expressions to group by, by name.
        sums: Other accumulators than the count, by name.
        first: Stages to run before grouping, such as one that unwinds labels.
        most: How many groups to return, if not all.

    Returns:
        A row for each group, the largest first, with its keys, its `count` and its sums.
    """
    stages = [
        *(first or ()),
        {"$group": {"_id": dict(keys) or None, "count": {"$sum": 1}, **(sums or {})}},
        {"$sort": {"count": -1, "_id": 1}},
    ]
    if most:
        stages.append({"$limit": most})

    rows = []
    for totals in _run_grouping(samples, stages):
        group_keys = totals.pop("_id") or {}
        rows.append(group_keys | totals)
    return rows


def _run_grouping(samples: SampleCollection, stages: list[Document]) -> list[Document]:
    """Outside a facet, MongoDB 8 groups five times more slowly. But a facet holds only 100 MB."""
    try:
        facet = aggregate(samples, [{"$facet": {"row": stages}}, {"$unwind": "$row"}])
        return [entry["row"] for entry in facet]
    except OperationFailure as error:
        if error.code not in _FACET_TOO_LARGE:
            raise
        return list(aggregate(samples, stages))


def run_concurrently(*queries: Callable[[], Any]) -> list[Any]:
    """Returns their results in order. MongoDB gives each query only one core."""
    with ThreadPoolExecutor() as threads:
        running = [threads.submit(copy_context().run, query) for query in queries]
        return [future.result() for future in running]

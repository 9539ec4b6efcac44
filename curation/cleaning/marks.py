"""The field `duplicate_of`, and which of its values people have set or cleared by hand."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import fiftyone as fo
from bson import ObjectId

from agenticvision.storage.database import Document
from agenticvision.storage.fields import DUPLICATE_FIELD, LEAK_FIELD
from agenticvision.storage.sample_state import STATE_FIELD
from agenticvision.storage.samples import read_samples, value_at
from agenticvision.storage.views import read_view

RECORD_KEY = f"done.{DUPLICATE_FIELD}"
RECORD_PATH = f"{STATE_FIELD}.{RECORD_KEY}"
"""Holds what we last wrote to `duplicate_of`, or "" for nothing. Any other value is a user's."""

MARK_FIELDS = (DUPLICATE_FIELD, LEAK_FIELD, RECORD_PATH)


class Mark(NamedTuple):
    """What a sample says of itself.

    Attributes:
        original: The sample that it is marked as a copy of, if any.
    """

    original: ObjectId | None
    is_by_hand: bool

    @classmethod
    def of(cls, sample: Document) -> "Mark":
        value = sample.get(DUPLICATE_FIELD) or ""
        written = value_at(sample, RECORD_PATH)
        if written is None:  # Release 0.1.0 kept no record, but always wrote both fields.
            written = value if sample.get(LEAK_FIELD) is not None else ""
        return cls(ObjectId(value) if ObjectId.is_valid(value) else None, value != written)


def marks_of(original: ObjectId | None) -> Document:
    """Returns the values that mark a sample as a copy of this one, or of none."""
    value = str(original) if original else None
    return {DUPLICATE_FIELD: value, RECORD_PATH: value or ""}


def read_marks(dataset: fo.Dataset, keep_dangling: bool = False) -> dict[ObjectId, Mark]:
    """Returns the marks of the copies, and those that people have cleared.

    Unless `keep_dangling` is set, a mark that names a sample which is gone names none.
    """
    if not dataset.has_sample_field(DUPLICATE_FIELD):
        return {}

    is_or_was_marked = [{path: {"$nin": [None, ""]}} for path in (DUPLICATE_FIELD, RECORD_PATH)]
    marked = read_view(dataset.match({"$or": is_or_was_marked}), MARK_FIELDS)
    marks = {sample["_id"]: Mark.of(sample) for sample in marked}
    if keep_dangling:
        return marks

    named = {mark.original for mark in marks.values() if mark.original}
    gone = named - {sample["_id"] for sample in read_samples(dataset, named, ["_id"])}
    return {
        sample_id: mark._replace(original=None) if mark.original in gone else mark
        for sample_id, mark in marks.items()
    }


def groups_by_original(marks: Mapping[ObjectId, Mark]) -> dict[ObjectId, list[ObjectId]]:
    """Returns each original's copies. No sample is in two groups."""
    groups = defaultdict(list)
    for sample_id in marks:
        original = _end_of_chain(sample_id, marks)
        if original != sample_id:
            groups[original].append(sample_id)
    return dict(groups)


def _end_of_chain(sample_id: ObjectId, marks: Mapping[ObjectId, Mark]) -> ObjectId:
    """Corrections and searches of different views can mark a copy of a copy, or a circle."""
    chain: dict[ObjectId, None] = {}
    while sample_id not in chain:
        mark = marks.get(sample_id)
        if mark is None or mark.original is None:
            return sample_id
        chain[sample_id] = None
        sample_id = mark.original

    # In a circle, the sample that somebody has named by hand is the original.
    passed = list(chain)
    circle = passed[passed.index(sample_id) :]
    chosen = [marks[member].original for member in circle if marks[member].is_by_hand]
    return min(filter(None, chosen), default=min(circle))

"""A dataset's state at one time, and what counts as a change to it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import bson
import fiftyone as fo

from agenticvision.storage.database import (
    Document,
    collection,
    dataset_id,
    frame_collection,
    sample_collection,
)
from agenticvision.storage.fields import without_role
from agenticvision.storage.labels import LabelFields
from agenticvision.storage.sample_state import STATE_FIELD
from agenticvision.storage.tables import UNVERSIONED_FIELDS, LiveTable, Table

TableT = TypeVar("TableT", bound=Table, covariant=True)

FIELD_LISTS = ("sample_fields", "frame_fields")

# The parts of FiftyOne's dataset document that say what the samples mean.
_MEANING_KEYS = (
    "media_type", "classes", "default_classes", "info", "mask_targets", "default_mask_targets",
    "skeletons", "default_skeleton", "group_field", "group_media_types", "default_group_slice",
)  # fmt: skip
# These name fields, so they go back with the schema; but changing them is not editing the data.
_DISPLAY_KEYS = ("app_config", "label_schemas", "frame_label_schemas", "active_label_schemas")
_BOOKKEEPING = frozenset({*UNVERSIONED_FIELDS, "created_at", "_rand", STATE_FIELD})


class Change(NamedTuple):
    """A sample or frame that was added, removed or edited.

    Attributes:
        old: The document before. It is empty if there was none.
        new: The document after. It is empty if there is none.
        fields: The fields whose values differ.
    """

    old: Document
    new: Document
    fields: list[str]


@dataclass(frozen=True)
class Snapshot(Generic[TableT]):
    """A dataset's samples, frames and schema: either live, or as they were saved."""

    samples: TableT
    frames: TableT
    schema: Document

    @property
    def fields(self) -> set[str]:
        return {field["name"] for field in self.schema["sample_fields"]} - {STATE_FIELD}

    def same_as(self, other: "Snapshot[Table]") -> bool:
        return (
            means_the_same(_meaning(self.schema), _meaning(other.schema))
            and not any(changes(self.samples, other.samples))
            and not any(changes(self.frames, other.frames))
        )


def live_snapshot(dataset: fo.Dataset) -> Snapshot[LiveTable]:
    samples = LiveTable(sample_collection(dataset))
    frames = LiveTable(frame_collection(dataset))
    return Snapshot(samples, frames, live_schema(dataset))


def live_schema(dataset: fo.Dataset) -> Document:
    """Returns the parts of the dataset's own document that versions hold."""
    keys = [*FIELD_LISTS, *_MEANING_KEYS, *_DISPLAY_KEYS]
    stored = collection("datasets").find_one(dataset_id(dataset), keys) or {}
    return {key: stored[key] for key in keys if key in stored}


def changes(old: Table, new: Table) -> Iterator[Change]:
    """Yields the documents that differ in more than bookkeeping, in order of id."""
    for pair in old.differences(new):
        before = bson.decode(pair.old) if pair.old else {}
        after = bson.decode(pair.new) if pair.new else {}
        fields = differing_fields(before, after)
        if fields:
            yield Change(before, after, fields)


def differing_fields(old: Document, new: Document) -> list[str]:
    """Returns the fields in which two states of a sample differ, less those of bookkeeping.

    The state of its labels follows from other fields, and so differs only by what a user has set.
    """
    label_fields = _label_records(old).keys() | _label_records(new).keys()
    old = old | _marks(old, label_fields)
    new = new | _marks(new, label_fields)

    names = (name for name in old | new if name not in _BOOKKEEPING)
    return [name for name in names if not means_the_same(old.get(name), new.get(name))]


def means_the_same(first: Any, second: Any) -> bool:
    """To FiftyOne a null is the same as no value, and a NaN must equal itself here."""
    if first == second:
        return True
    if isinstance(first, dict) and isinstance(second, dict):
        return all(means_the_same(first.get(key), second.get(key)) for key in first | second)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(means_the_same, first, second))
    return bool(first != first and second != second)


def _label_records(sample: Document) -> Document:
    return (sample.get(STATE_FIELD) or {}).get("labels") or {}


def _marks(sample: Document, label_fields: Iterable[str]) -> Document:
    """Returns the state that a user has set for each field, by the name of its visible field."""
    marks = {}
    for field in label_fields:
        record = _label_records(sample).get(field, {})
        name = LabelFields(field).state
        is_entered = sample.get(name) != record.get("shown")
        marks[name] = sample.get(name) if is_entered else record.get("mark")
    return marks


def _meaning(schema: Document) -> Document:
    """Returns what a schema says of the data."""
    meaning: Document = {key: schema.get(key) or None for key in _MEANING_KEYS}
    for key in FIELD_LISTS:
        meaning[key] = _field_meanings(schema.get(key) or [])
    meaning["sample_fields"].pop(STATE_FIELD, None)
    return meaning


def _field_meanings(fields: list[Document]) -> Document:
    """FiftyOne reorders fields and renews their dates as it saves; our roles are no user's edit."""
    meanings = {}
    for field in fields:
        inner = _field_meanings(field.get("fields") or [])
        meanings[field["name"]] = without_role(field) | {"created_at": None, "fields": inner}
    return meanings

"""Copies of a dataset's documents and schema in private collections, and their comparison."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

import bson
import fiftyone as fo
from bson import CodecOptions, ObjectId
from bson.raw_bson import RawBSONDocument
from pymongo.collection import Collection

from agenticvision.storage.database import (
    Document,
    collection,
    dataset_id,
    frame_collection,
    sample_collection,
)
from agenticvision.storage.fields import without_role
from agenticvision.storage.sample_state import STATE_FIELD

# The parts of FiftyOne's dataset document that say what the samples mean.
_SCHEMA_KEYS = (
    "media_type", "sample_fields", "frame_fields", "classes", "default_classes", "info",
    "mask_targets", "default_mask_targets", "skeletons", "default_skeleton",
    "group_field", "group_media_types", "default_group_slice",
)  # fmt: skip
# These name fields, so they go back with the schema; but changing them is not editing the data.
_DISPLAY_KEYS = ("app_config", "label_schemas", "frame_label_schemas", "active_label_schemas")
_BOOKKEEPING = ("created_at", "last_modified_at", "_dataset_id", "_rand", STATE_FIELD)
_PREFIX = "agv.snapshots."
_LONGEST_COMMIT = timedelta(days=1)

Change = Literal["added", "removed", "changed"]


@dataclass(frozen=True)
class Snapshot:
    """A dataset's state: either the live one, or a copy that nothing writes to."""

    samples: str
    frames: str | None
    schema: Document

    @classmethod
    def live(cls, dataset: fo.Dataset) -> "Snapshot":
        stored = collection("datasets").find_one(dataset_id(dataset)) or {}
        frames = frame_collection(dataset)
        return cls(
            samples=sample_collection(dataset).name,
            frames=None if frames is None else frames.name,
            schema={key: stored[key] for key in _SCHEMA_KEYS + _DISPLAY_KEYS if key in stored},
        )

    def copy(self) -> "Snapshot":
        name = f"{_PREFIX}{ObjectId()}"
        copy = Snapshot(name, self.frames and f"{name}.frames", self.schema)
        for source, target in zip(self._collections(), copy._collections(), strict=True):
            source.aggregate([{"$out": target.name}])
        return copy

    def drop(self) -> None:
        for each in self._collections():
            each.drop()

    def restore(self, dataset: fo.Dataset) -> None:
        """Replaces the dataset's state. Each collection is swapped in one atomic step."""
        live = Snapshot.live(dataset)
        self._drop_indexes_on_later_fields(live)
        self._declare_lost_fields(live, dataset)
        touch = {"$set": {"last_modified_at": "$$NOW"}}
        for source, target in zip(self._collections(), live._collections(), strict=False):
            source.aggregate([touch, {"$out": target.name}])
        if live.frames and not self.frames:
            collection(live.frames).delete_many({})
        update: Document = {"$set": self.schema, "$currentDate": {"last_modified_at": True}}
        if later := live.schema.keys() - self.schema.keys():
            update["$unset"] = dict.fromkeys(later, "")
        collection("datasets").update_one({"_id": dataset_id(dataset)}, update)
        dataset.reload()

    @property
    def fields(self) -> set[str]:
        return {field["name"] for field in self.schema["sample_fields"]} - {STATE_FIELD}

    def same_as(self, other: "Snapshot") -> bool:
        return self._meaning() == other._meaning() and next(self.changes(other), None) is None

    def changes(self, later: "Snapshot") -> Iterator[tuple[Change, ObjectId, list[str]]]:
        """What happened to which sample, and to which of its fields.

        One whose frames changed may come up more than once.
        """
        for change, sample, fields in _compare(self.samples, later.samples):
            yield change, sample["_id"], fields
        if self.frames and later.frames:
            for _, frame, _ in _compare(self.frames, later.frames):
                yield "changed", frame["_sample_id"], []

    def _collections(self) -> list[Collection[Document]]:
        return [collection(name) for name in (self.samples, self.frames) if name]

    def _meaning(self) -> Any:
        schema = {key: self.schema.get(key) or None for key in _SCHEMA_KEYS}
        fields = self.schema["sample_fields"]
        return _without_nulls(
            schema
            | {"sample_fields": [without_role(f) for f in fields if f["name"] != STATE_FIELD]}
        )

    def _declare_lost_fields(self, live: "Snapshot", dataset: fo.Dataset) -> None:
        """FiftyOne cannot load a sample with an undeclared field, which a kill would leave."""
        for key in ("sample_fields", "frame_fields"):
            declared = {field["name"] for field in live.schema.get(key, ())}
            if lost := [f for f in self.schema.get(key, ()) if f["name"] not in declared]:
                update = {"$push": {key: {"$each": lost}}}
                collection("datasets").update_one({"_id": dataset_id(dataset)}, update)

    def _drop_indexes_on_later_fields(self, live: "Snapshot") -> None:
        """A unique index on a field that the copy lacks would refuse its documents."""
        samples, later_fields = collection(live.samples), live.fields - self.fields
        for name, index in samples.index_information().items():
            if any(path.split(".")[0] in later_fields for path, _ in index["key"]):
                samples.drop_index(name)


def drop_abandoned(in_use: Container[str]) -> None:
    """Drops the copies that killed commits left behind. A recent one may still be in the making."""
    for name in collection("datasets").database.list_collection_names():
        if name.startswith(_PREFIX) and (copy := name.removesuffix(".frames")) not in in_use:
            began = ObjectId(copy.removeprefix(_PREFIX)).generation_time
            if datetime.now(UTC) - began > _LONGEST_COMMIT:
                collection(name).drop()


def _compare(before: str, after: str) -> Iterator[tuple[Change, RawBSONDocument, list[str]]]:
    """Walks both collections in order of id, decoding only the documents whose bytes differ."""
    olds, news = _in_order(before), _in_order(after)
    old, new = next(olds, None), next(news, None)
    while old is not None or new is not None:
        if old is not None and new is not None and old.raw == new.raw:
            old, new = next(olds, None), next(news, None)
        elif old is not None and (new is None or old["_id"] < new["_id"]):
            yield "removed", old, []
            old = next(olds, None)
        elif new is not None and (old is None or new["_id"] < old["_id"]):
            yield "added", new, []
            new = next(news, None)
        else:
            assert old is not None and new is not None
            if fields := differing_fields(bson.decode(old.raw), bson.decode(new.raw)):
                yield "changed", new, fields
            old, new = next(olds, None), next(news, None)


def differing_fields(old: Document, new: Document) -> list[str]:
    """Returns the fields in which two states of a sample differ, less those of bookkeeping."""
    pairs = ((name, old.get(name), new.get(name)) for name in old | new if name not in _BOOKKEEPING)
    return [name for name, a, b in pairs if a != b and _without_nulls(a) != _without_nulls(b)]


def _in_order(name: str) -> Iterator[RawBSONDocument]:
    raw: Collection[Any] = collection(name).with_options(CodecOptions(RawBSONDocument))
    return raw.find({}, dict.fromkeys(_BOOKKEEPING, False)).sort("_id")


def _without_nulls(value: Any) -> Any:
    """To FiftyOne a null is the same as no value, and a NaN must equal itself here."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value]
    return "NaN" if value != value else value

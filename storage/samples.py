"""Reads and writes samples as raw documents.

Every write here states the values that it expects to replace, and is refused if somebody has
changed them. Steps reach these through `engine.edit`, which also locks and saves a version.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from typing import Any, TypeVar

import bson
import fiftyone as fo
from bson import ObjectId
from pymongo import DeleteOne, UpdateOne
from pymongo.errors import BulkWriteError, DocumentTooLarge

from agenticvision.storage.database import Document, sample_collection
from agenticvision.storage.sample_state import STATE_FIELD

T = TypeVar("T")

MAX_SAMPLE_BYTES = 16 * 1024 * 1024
"""MongoDB's limit on a document."""

_CHUNK_SIZE = 500


@dataclass(frozen=True)
class SampleUpdate:
    """New values for one sample.

    Attributes:
        values: By field, or by a dotted path into one.
        expected: What those held when they were read. Our own record of the sample is exempt.
    """

    id: ObjectId
    values: Document
    expected: Document

    @classmethod
    def of(cls, stored: Document, values: Document) -> "SampleUpdate":
        """Keeps those of `values` that differ from `stored`, which must be just as it was read."""
        changed = {
            path: value
            for path, value in values.items()
            if not is_same_value(value, value_at(stored, path))
        }
        expected = {path: value_at(stored, path) for path in changed if not _is_state(path)}
        return cls(stored["_id"], changed, expected)


@dataclass
class RefusedUpdates:
    """The samples that a write left as they were.

    Attributes:
        edited: They no longer held the expected values, or are gone.
        too_large: They would have outgrown MongoDB's limit.
    """

    edited: set[ObjectId] = field(default_factory=set)
    too_large: set[ObjectId] = field(default_factory=set)


def in_chunks(items: Iterable[T], size: int = _CHUNK_SIZE) -> Iterator[list[T]]:
    """Yields as many at a time as make a good query or bulk write."""
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def read_samples(
    dataset: fo.Dataset, ids: Iterable[ObjectId], fields: Iterable[str] | None
) -> Iterator[Document]:
    """Yields documents in the order of `ids`, with these `fields` or with all.

    They are read a few at a time, since a cursor that is held for hours would time out.
    """
    projection = None if fields is None else list(fields)
    for chunk in in_chunks(ids):
        found = sample_collection(dataset).find({"_id": {"$in": chunk}}, projection)
        by_id = {sample["_id"]: sample for sample in found}
        yield from (by_id[sample_id] for sample_id in chunk if sample_id in by_id)


def value_at(document: Document, path: str) -> Any:
    """Returns the value at a dotted path, or None if there is none."""
    value: Any = document
    for name in path.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value


def is_same_value(first: object, second: object) -> bool:
    """Compares as the database would store them: a NaN equals itself, and a tuple a list."""
    if first == second:
        return True
    if first is None or second is None:
        return False
    return bson.encode({"": first}) == bson.encode({"": second})


def apply_updates(dataset: fo.Dataset, updates: Sequence[SampleUpdate]) -> RefusedUpdates:
    """Writes each update in one atomic step, if its sample still holds the expected values."""
    refused = RefusedUpdates()
    try:
        matched = sample_collection(dataset).bulk_write(_as_writes(updates), ordered=False)
        is_complete = matched.matched_count == len(updates)
    except (BulkWriteError, DocumentTooLarge) as error:
        if not _is_about_size(error):
            raise
        if len(updates) == 1:
            return RefusedUpdates(too_large={updates[0].id})
        for update in updates:
            refused.too_large |= apply_updates(dataset, [update]).too_large
        is_complete = False

    # MongoDB counts the updates that matched, but does not name them.
    if not is_complete:
        refused.edited = _not_written(dataset, updates) - refused.too_large
    refresh_held_samples(dataset, [update.id for update in updates])
    return refused


def delete_unchanged(dataset: fo.Dataset, samples: Sequence[Document]) -> list[ObjectId]:
    """Deletes the samples that nobody has modified since they were read, and returns their ids."""
    deletions = [
        DeleteOne(
            {"_id": sample["_id"], "last_modified_at": sample.get("last_modified_at")},
            hint="_id_",  # Left to choose, MongoDB would try the index of dates too.
        )
        for sample in samples
    ]
    if not deletions:
        return []
    sample_collection(dataset).bulk_write(deletions, ordered=False)

    ids = [sample["_id"] for sample in samples]
    remaining = {sample["_id"] for sample in read_samples(dataset, ids, ["_id"])}
    deleted = [sample_id for sample_id in ids if sample_id not in remaining]
    if deleted:
        # FiftyOne clears what belongs to them: their frames, and its copies in memory.
        dataset.delete_samples(list(map(str, deleted)))
    return deleted


def update_where(dataset: fo.Dataset, condition: Document, expressions: Document) -> None:
    """Sets paths to what the database works out from each sample, so no edit can come between."""
    values = expressions | {"last_modified_at": datetime.now(UTC)}
    updated = sample_collection(dataset).update_many({"$expr": condition}, [{"$set": values}])
    if updated.modified_count:
        refresh_held_samples(dataset)


def clear_state(dataset: fo.Dataset, key: str) -> None:
    """Takes one key out of our record on every sample. That does not count as modifying them."""
    path = f"{STATE_FIELD}.{key}"
    sample_collection(dataset).update_many({path: {"$exists": True}}, {"$unset": {path: ""}})
    refresh_held_samples(dataset)


def refresh_held_samples(dataset: fo.Dataset, ids: Iterable[ObjectId] | None = None) -> None:
    """Shows our writes in the `fo.Sample` objects that the program holds."""
    held = fo.Sample._instances.get(sample_collection(dataset).name, {})
    for sample_id in list(held) if ids is None else map(str, ids):
        sample = held.get(sample_id)
        if sample is not None:
            # A checkout or a colleague may have removed it, which is no fault of this write.
            with suppress(sample._doc.DoesNotExist):
                sample.reload(include_frames=False)


def stored_size(sample: fo.Sample) -> int:
    return len(bson.encode(sample.to_mongo_dict()))


def _as_writes(updates: Sequence[SampleUpdate]) -> list[UpdateOne]:
    now = datetime.now(UTC)
    writes = []
    for update in updates:
        unchanged = {path: {"$eq": value} for path, value in update.expected.items()}
        values = update.values | {"last_modified_at": now}
        writes.append(UpdateOne({"_id": update.id, **unchanged}, {"$set": values}))
    return writes


def _is_about_size(error: BulkWriteError | DocumentTooLarge) -> bool:
    if isinstance(error, DocumentTooLarge):
        return True
    too_large = (10334, 17419, 17420)  # The server's codes for a document past its limit.
    return all(problem["code"] in too_large for problem in error.details["writeErrors"])


def _not_written(dataset: fo.Dataset, updates: Sequence[SampleUpdate]) -> set[ObjectId]:
    pending = {update.id: update for update in updates}
    fields = {path.partition(".")[0] for update in updates for path in update.values}
    for sample in read_samples(dataset, list(pending), fields):
        if not SampleUpdate.of(sample, pending[sample["_id"]].values).expected:
            del pending[sample["_id"]]
    return set(pending)


def _is_state(path: str) -> bool:
    return path.partition(".")[0] == STATE_FIELD

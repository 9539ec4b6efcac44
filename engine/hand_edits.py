"""Keeps what people enter in a task's fields while the runner is at work on them."""

import zlib
from array import array
from collections.abc import Iterable

import bson
import fiftyone as fo
from bson import ObjectId

from agenticvision.storage.database import Document
from agenticvision.storage.labels import joined_labels
from agenticvision.storage.samples import SampleUpdate, is_same_value, read_samples

_EMPTY = 0


class HandEdits:
    """Remembers what the fields held when the run was planned, as a checksum for each.

    The version is saved after that, so a value that has changed since may be in no version.
    """

    def __init__(self, dataset: fo.Dataset, fields: Iterable[str]) -> None:
        self._dataset = dataset
        self._fields = list(fields)
        self._planned: dict[ObjectId, array[int]] = {}

    def remember(self, stored: Document) -> None:
        checksums = array("I", (_checksum(stored.get(name)) for name in self._fields))
        if any(checksums):
            self._planned[stored["_id"]] = checksums

    def affect(self, update: SampleUpdate) -> bool:
        """Whether the update would replace a value that was entered since the run was planned."""
        return any(
            _checksum(value) != self._planned_checksum(update.id, name)
            for name, value in update.expected.items()
            if name in self._fields
        )

    def merged_with(self, update: SampleUpdate) -> SampleUpdate | None:
        """Returns an update that keeps both ours and theirs, or None if there is none.

        There is one where they have only drawn labels into a field that was empty.
        """
        fields = {path.partition(".")[0] for path in update.values}
        for stored in read_samples(self._dataset, [update.id], fields):
            values = dict(update.values)
            for name, expected in update.expected.items():
                present = stored.get(name)
                if name not in self._fields:
                    if not is_same_value(present, expected):
                        del values[name]
                    continue

                planned = self._planned_checksum(update.id, name)
                if _checksum(present) == planned:
                    continue
                joined = joined_labels(values[name], present) if planned == _EMPTY else None
                if joined is None:
                    return None
                values[name] = joined
            return SampleUpdate.of(stored, values)
        return None

    def _planned_checksum(self, sample_id: ObjectId, name: str) -> int:
        checksums = self._planned.get(sample_id)
        return checksums[self._fields.index(name)] if checksums else _EMPTY


def _checksum(value: object) -> int:
    if value is None:
        return _EMPTY
    return zlib.crc32(bson.encode({"": value})) or 1

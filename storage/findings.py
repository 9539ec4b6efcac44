"""Keeps what a scan has found in a video so far, so that a stopped run goes on from there."""

import io
import math
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import bson
import fiftyone as fo
import numpy as np
from bson import Binary, ObjectId
from bson.codec_options import TypeDecoder, TypeRegistry

from agenticvision.core.formats import FORMAT
from agenticvision.storage.database import Document, collection, dataset_id

FINDINGS = "agv.findings"

_KEPT_FOR = timedelta(days=30)  # For a run that is never resumed.
_FINDINGS_A_READ = 200


class Finding(NamedTuple):
    """What was seen at one moment of a video.

    Attributes:
        timestamp: The time of the frame, as `Video.frames` gives it.
        values: Numbers, texts, NumPy arrays, and lists and dictionaries of them. A tuple is read
            back as a list.
    """

    timestamp: float
    values: Document | None = None


class FindingLog:
    """One task's findings in one video. Going through it yields those that have values.

    Args:
        dataset: The video's dataset.
        sample_id: Its sample.
        task: The task's key.
        work: A fingerprint of the file and of all else that the findings depend on.
    """

    def __init__(self, dataset: fo.Dataset, sample_id: ObjectId, task: str, work: str) -> None:
        self._records = collection(FINDINGS)
        self._task = {"dataset_id": dataset_id(dataset), "sample_id": sample_id, "task": task}
        self._work = self._task | {"work": work, "format": FORMAT}

    def resume(self) -> float | None:
        """Returns the time up to which a stopped run had come, if there was one."""
        self._records.create_index(["sample_id", "work", "timestamp"])
        self._drop_expired()
        last = self._records.find_one(self._work, ["timestamp"], sort=[("timestamp", -1)])
        return last["timestamp"] if last else None

    def add(self, findings: Sequence[Finding], reached: float) -> None:
        """Adds the next findings, which are all that there are up to the time `reached`."""
        kept = [finding for finding in findings if finding.values is not None]
        if not kept or kept[-1].timestamp < reached:
            kept.append(Finding(reached))
        self._records.insert_many([self._record_of(finding) for finding in kept], ordered=True)

    def __iter__(self) -> Iterator[Finding]:
        """They are read a few at a time, since a cursor that is held for long would time out."""
        latest = -math.inf
        while True:
            later = self._work | {"timestamp": {"$gt": latest}, "values": {"$ne": None}}
            records = list(self._records.find(later).sort("timestamp").limit(_FINDINGS_A_READ))
            if not records:
                return
            for record in records:
                yield Finding(record["timestamp"], bson.decode(record["values"], _WITH_ARRAYS))
            latest = records[-1]["timestamp"]

    def clear(self) -> None:
        """Also drops what the task had found in this video by another recipe."""
        self._records.delete_many(self._task)

    def _record_of(self, finding: Finding) -> Document:
        timestamp, values = finding
        encoded = None if values is None else bson.encode(values, codec_options=_WITH_ARRAYS)
        return self._work | {"timestamp": float(timestamp), "values": encoded}

    def _drop_expired(self) -> None:
        """A video's findings go all at once, since a gap among them would not be noticed."""
        expired = {"_id": {"$lt": ObjectId.from_datetime(datetime.now(UTC) - _KEPT_FOR)}}
        for sample_id in self._records.distinct("sample_id", expired):
            self._records.delete_many({"sample_id": sample_id})


def _encoded(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        file = io.BytesIO()
        np.save(file, value, allow_pickle=False)
        return Binary(file.getvalue(), bson.binary.USER_DEFINED_SUBTYPE)
    return value


class _ArrayDecoder(TypeDecoder):
    bson_type = Binary

    def transform_bson(self, value: Binary) -> Any:
        return np.load(io.BytesIO(value), allow_pickle=False)


_WITH_ARRAYS: bson.CodecOptions[Document] = bson.CodecOptions(
    type_registry=TypeRegistry([_ArrayDecoder()], fallback_encoder=_encoded)
)

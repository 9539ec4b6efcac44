"""Keeps a dataset's entries up to date, in memory and on disk, by reading only what has changed.

Reading millions of samples takes far longer than a query may. Nothing here is the truth: a file can
be deleted at any time, and what it holds is checked against the dataset and the store at each use.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zipfile import BadZipFile

import bson
import fiftyone as fo
import numpy as np
from cachetools import LRUCache

from agenticvision.core.errors import StorageError
from agenticvision.core.files import atomic_path
from agenticvision.storage.database import collection, dataset_id, sample_collection
from agenticvision.storage.entry_table import Entries, EntryReader
from agenticvision.storage.id_arrays import Ids, are_among, ids_from, object_ids, places_of
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.samples import in_chunks
from agenticvision.storage.vectors import NOT_EMBEDDED, StoreMark, VectorStore

logger = logging.getLogger(__name__)

_SECONDS_WORTH_SAVING = 0.5
_SECONDS_KEPT_UNUSED = 30 * 24 * 3600
_LONGEST_WRITE = timedelta(minutes=1)  # A sample's time is set before its write, by another clock.
_SAMPLES_AT_ONCE = 10_000


@dataclass(frozen=True)
class _Mark:
    """The state of a dataset and a store. Times are in milliseconds since 1970, or 0 for never."""

    modified_at: int
    deleted_at: int
    count: int
    store: StoreMark


@dataclass(frozen=True)
class _Reading:
    """Entries, the state that they were read from, and when that was."""

    entries: Entries
    mark: _Mark
    read_at: int


_lock = threading.Lock()
_readings = LRUCache[tuple[str, EntryReader], _Reading](maxsize=8)


def current_entries(dataset: fo.Dataset, store: VectorStore, objects: str | None) -> Entries:
    """Returns the entries of a whole dataset. While they hold, it returns the same object."""
    reader = EntryReader(store, objects, dataset.media_type == "video")
    key = sample_collection(dataset).name, reader
    with _lock:
        reading = _Refresh(dataset, reader).of(_readings.get(key))
        _readings[key] = reading
    return reading.entries


class _Refresh:
    """Brings a reading up to the present. What changes meanwhile is seen by the next one."""

    def __init__(self, dataset: fo.Dataset, reader: EntryReader) -> None:
        self._samples = sample_collection(dataset)
        self._reader = reader
        self._now = _milliseconds(datetime.now(UTC))
        self._mark = _mark_of(dataset, reader.store)

    def of(self, earlier: _Reading | None) -> _Reading:
        if earlier and earlier.mark == self._mark:
            return earlier

        path = self._path()
        earlier = earlier or (_loaded(path) if path else None)
        if earlier and earlier.mark == self._mark:
            return earlier

        started_at = time.monotonic()
        entries = self._updated(earlier) if earlier else self._read_all()
        reading = _Reading(entries, self._mark, self._now)
        if path and time.monotonic() - started_at > _SECONDS_WORTH_SAVING:
            _save(reading, path)
        return reading

    def _path(self) -> Path | None:
        folder = self._reader.store.index_folder
        name = fingerprint(self._samples.name, self._reader.objects, self._reader.is_video)
        return folder / "entries" / f"{name}.npz" if folder else None

    def _updated(self, earlier: _Reading) -> Entries:
        is_store_older = np.less(self._mark.store, earlier.mark.store).any()
        if is_store_older:  # Its file has been put back from a copy.
            return self._read_all()

        entries = earlier.entries
        due = self._edited_since(earlier)
        if len(due) > max(self._mark.count / 2, _SAMPLES_AT_ONCE):
            return self._read_all()

        added = np.count_nonzero(~are_among(due, entries.sample_ids))
        is_all_known = earlier.mark.count + added == self._mark.count
        if not is_all_known or earlier.mark.deleted_at != self._mark.deleted_at:
            present = ids_from(self._samples, [{"$sort": {"_id": 1}}])
            entries = entries.where(are_among(entries.sample_ids, present))
            due = np.union1d(due, present[~are_among(present, entries.sample_ids)])

        if earlier.mark.store != self._mark.store:
            outdated = self._reader.store.rows_outdated_since(earlier.mark.store)
            may_differ = np.isin(entries.rows, [NOT_EMBEDDED, *outdated])
            due = np.union1d(due, entries.sample_ids[may_differ])
        return self._with_read_again(entries, due)

    def _edited_since(self, earlier: _Reading) -> Ids:
        while_reading = earlier.read_at - _LONGEST_WRITE // timedelta(milliseconds=1)
        since = bson.DatetimeMS(min(earlier.mark.modified_at, while_reading))
        return ids_from(self._samples, [{"$match": {"last_modified_at": {"$gt": since}}}])

    def _with_read_again(self, entries: Entries, sample_ids: Ids) -> Entries:
        places = places_of(sample_ids, entries.sample_ids)
        fresh = Entries.joined(self._read(sample_ids))
        if fresh.equals(entries.at(places)):
            return entries

        is_kept = np.ones(len(entries.rows), bool)
        is_kept[places] = False
        return Entries.joined([entries.where(is_kept), fresh])

    def _read(self, sample_ids: Ids) -> Iterator[Entries]:
        for chunk in in_chunks(object_ids(sample_ids), _SAMPLES_AT_ONCE):
            pipeline = [{"$match": {"_id": {"$in": chunk}}}, self._reader.projection]
            if samples := list(self._samples.aggregate(pipeline)):
                yield self._reader.entries(samples)

    def _read_all(self) -> Entries:
        samples = self._samples.aggregate([self._reader.projection], batchSize=_SAMPLES_AT_ONCE)
        return Entries.joined(map(self._reader.entries, in_chunks(samples, _SAMPLES_AT_ONCE)))


def _mark_of(dataset: fo.Dataset, store: VectorStore) -> _Mark:
    samples = sample_collection(dataset)
    stored = collection("datasets").find_one(dataset_id(dataset), ["last_deletion_at"]) or {}
    latest = samples.find_one({}, ["last_modified_at"], sort=[("last_modified_at", -1)]) or {}
    return _Mark(
        modified_at=_milliseconds(latest.get("last_modified_at")),
        deleted_at=_milliseconds(stored.get("last_deletion_at")),
        count=samples.estimated_document_count(),
        store=store.change_mark(),
    )


def _milliseconds(moment: datetime | None) -> int:
    return int(bson.DatetimeMS(moment)) if moment else 0


def _save(reading: _Reading, path: Path) -> None:
    """A search does not fail for want of room to make the next one quicker."""
    mark = reading.mark
    state = [reading.read_at, mark.modified_at, mark.deleted_at, mark.count, *mark.store]
    try:
        with atomic_path(path) as partial, partial.open("wb") as file:
            np.savez(file, state=state, **reading.entries.columns)
    except (OSError, StorageError):
        logger.warning("%s could not be saved.", path, exc_info=True)

    for other in path.parent.glob("*.npz"):  # Those of deleted datasets, for one.
        with suppress(OSError):
            if time.time() - other.stat().st_mtime > _SECONDS_KEPT_UNUSED:
                other.unlink()


def _loaded(path: Path) -> _Reading | None:
    try:
        with np.load(path) as file:
            columns = dict(file)
    except (OSError, EOFError, ValueError, BadZipFile):  # It is missing, or a power cut tore it.
        return None

    with suppress(OSError):
        path.touch()
    read_at, modified_at, deleted_at, count, *store = columns.pop("state").tolist()
    mark = _Mark(modified_at, deleted_at, count, StoreMark(*store))
    return _Reading(Entries.of(**columns), mark, read_at)

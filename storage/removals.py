"""Finds the samples that were deleted from a dataset, by a step or by hand.

A sample counts as deleted if the dataset lacks it, although the lists of arrivals or a version that
the dataset came through have it. So no deletion needs recording, and undoing one needs no work.
"""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from datetime import UTC
from typing import NamedTuple

import bson
import fiftyone as fo
from bson import ObjectId

from agenticvision.storage.arrivals import ARRIVAL_FIELDS, Arrival, Arrivals
from agenticvision.storage.database import dataset_id
from agenticvision.storage.pages import DamagedPageError, RawDocument, id_of
from agenticvision.storage.tables import StoredTable
from agenticvision.storage.version_store import Version, VersionEntry, VersionStore
from agenticvision.storage.views import read_view


class _Saved(NamedTuple):
    version: Version
    samples: StoredTable

    @property
    def last_id(self) -> bytes:
        return self.samples.pages[-1].last_id if self.samples.pages else b""


def take_stock(dataset: fo.Dataset) -> list[Arrival]:
    """Returns the deleted samples, and lists the present ones in case they are deleted later.

    A dataset that has been emptied starts over: nothing that it held counts as deleted.
    """
    arrivals = Arrivals(dataset)
    present = {
        sample["_id"].binary: _digest(Arrival.of(sample))
        for sample in read_view(dataset, ARRIVAL_FIELDS)
        if sample.get("filepath")
    }
    if not present:
        arrivals.start_over()
        return []

    removed: dict[ObjectId, Arrival] = {}
    unlisted = set(present)
    for arrival in arrivals.read():
        key = arrival.sample_id.binary
        if key not in present:
            removed.setdefault(arrival.sample_id, arrival)
        elif present[key] == _digest(arrival):
            unlisted.discard(key)
    arrivals.note(map(ObjectId, sorted(unlisted)))

    history = _PastStates(dataset, arrivals.last_forgotten_version())
    for arrival in history.lost_samples(present):
        if arrival.hash or arrival.sample_id not in removed:
            removed[arrival.sample_id] = arrival
    return list(removed.values())


class _PastStates:
    """The versions that a dataset came through, after the one numbered `last_forgotten`."""

    def __init__(self, dataset: fo.Dataset, last_forgotten: int) -> None:
        self._store = VersionStore(dataset_id(dataset), dataset.name)
        self._entries: Mapping[int, VersionEntry] = {
            number: entry
            for number, entry in self._store.entries().items()
            if number > last_forgotten
        }

    def lost_samples(self, present: Collection[bytes]) -> Iterator[Arrival]:
        """Yields the samples that are not `present`, as the last version that had them has them."""
        later: _Saved | None = None
        for saved in self._lineage():
            with suppress(DamagedPageError):  # A damaged version tells nothing.
                if later is None:
                    documents = saved.samples.documents(saved.samples.pages)
                else:
                    documents = self._lost_between(saved, later)
                for document in documents:
                    if id_of(document) not in present:
                        yield from _as_arrival(document, saved.version)
            later = saved

    def _lineage(self) -> Iterator[_Saved]:
        number = self._store.head()
        while number is not None and number in self._entries:
            if saved := self._open(number):
                yield saved
            # Format 1 recorded no parents.
            older = (other for other in self._entries if other < number)
            number = self._entries[number].parent or max(older, default=None)

    def _open(self, number: int) -> _Saved | None:
        with suppress(DamagedPageError):
            samples = self._store.snapshot(number).samples
            if samples.is_whole:
                return _Saved(self._entries[number].version, samples)
        return None

    def _lost_between(self, earlier: _Saved, later: _Saved) -> Iterator[RawDocument]:
        """Most versions have only edited or added samples, which shows without reading them all."""
        last_pages = [page for page in later.samples.pages if page.last_id > earlier.last_id]
        added = sum(id_of(new) > earlier.last_id for new in later.samples.documents(last_pages))
        kept = later.version.sample_count - added
        if kept == earlier.version.sample_count:
            return

        undone_after = self._last_id_of_checkout(earlier, later, kept)
        for pair in earlier.samples.differences(later.samples):
            was_undone = undone_after is not None and pair.id.binary > undone_after
            if pair.old and not pair.new and not was_undone:
                yield pair.old

    def _last_id_of_checkout(self, earlier: _Saved, later: _Saved, kept: int) -> bytes | None:
        """Format 1 did not record a checkout. It shows as a return to an older version's count."""
        if self._entries[later.version.number].parent:
            return None
        for number, entry in self._entries.items():
            is_match = number < earlier.version.number and entry.version.sample_count == kept
            if is_match and (older := self._open(number)):
                return older.last_id
        return None


def _as_arrival(document: RawDocument, version: Version) -> Iterator[Arrival]:
    """Where nothing of the file was recorded, it is the sample's only if it is older."""
    sample = bson.decode(document)
    if not sample.get("filepath"):
        return

    arrival = Arrival.of(sample)
    if arrival.size:
        yield arrival
        return
    saved_at = version.created_at.replace(tzinfo=version.created_at.tzinfo or UTC)
    with suppress(OSError, ValueError):
        if os.path.getmtime(arrival.path) <= saved_at.timestamp():
            yield arrival.measured()


def _digest(arrival: Arrival) -> int:
    return hash((arrival.path, arrival.hash))

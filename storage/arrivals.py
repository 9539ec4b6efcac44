"""Lists of the samples that a dataset has held, by which a deleted one's file is known again.

FiftyOne does not say what it deletes, and a sample may go before any version holds it. So each
ingest lists what it finds and what it adds. A list names the one before it, and the dataset's head
and each version name the last one. Checking out a version thus takes the later lists out of force.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.storage.database import Document, collection, dataset_id
from agenticvision.storage.media import CONTENT_KEY, ORIGIN_KEY, ORIGIN_PATH
from agenticvision.storage.sample_state import STATE_FIELD, SampleState
from agenticvision.storage.samples import in_chunks, read_samples, value_at
from agenticvision.storage.version_store import ARRIVALS, VersionStore

ARRIVAL_FIELDS = (
    "filepath",
    "metadata.size_bytes",
    f"{STATE_FIELD}.format",
    f"{STATE_FIELD}.file",
    f"{STATE_FIELD}.done.{CONTENT_KEY}",
    ORIGIN_PATH,
)
"""What `Arrival.of` reads."""

_SAMPLES_PER_LIST = 2000
_LISTS_PER_READ = 50


class Arrival(NamedTuple):
    """What tells a sample's file from others.

    Attributes:
        size: The file's size in bytes, or 0 if that was not recorded.
        hash: None if no step has read the file.
        origin: For a frame or a page, the fingerprint of its file and its place in that file.
    """

    sample_id: ObjectId
    path: str
    size: int
    hash: str | None
    origin: str | None

    @classmethod
    def of(cls, sample: Document) -> "Arrival":
        state = SampleState.of(sample)
        size = value_at(sample, "metadata.size_bytes") or 0
        content_hash = None
        if state.file:
            size = state.file.size_bytes
            content_hash = state.file.hash
        elif CONTENT_KEY in state.done:
            size_text, _, content_hash = state.done[CONTENT_KEY].partition(":")
            size = int(size_text)

        origin = state.done.get(ORIGIN_KEY)
        return cls(sample["_id"], sample["filepath"], size, content_hash or None, origin)

    def measured(self) -> "Arrival":
        """Returns it with its file's present size, if none was recorded."""
        return self if self.size else self._replace(size=size_of(self.path))


class Arrivals:
    """The lists that are in force for one dataset. Write to them only under the dataset's lock."""

    def __init__(self, dataset: fo.Dataset) -> None:
        self._dataset = dataset
        self._store = VersionStore(dataset_id(dataset), dataset.name)

    def read(self) -> Iterator[Arrival]:
        """Yields every listed sample. Of one that is listed twice, the later entry comes first."""
        list_ids = [link["_id"] for link in self._chain()]
        for chunk in in_chunks(list_ids, _LISTS_PER_READ):
            found = collection(ARRIVALS).find({"_id": {"$in": chunk}}, ["samples"])
            entries = {stored["_id"]: stored["samples"] for stored in found}
            yield from (Arrival(*entry) for list_id in chunk for entry in entries[list_id])

    def note(self, ids: Iterable[ObjectId]) -> None:
        """Lists these samples as they are now."""
        samples = read_samples(self._dataset, ids, ARRIVAL_FIELDS)
        arrivals = (Arrival.of(sample).measured() for sample in samples if sample.get("filepath"))
        for chunk in in_chunks(arrivals, _SAMPLES_PER_LIST):
            self._append({"previous": self._store.last_arrivals(), "samples": chunk})

    def start_over(self) -> None:
        """Takes all lists so far out of force, and with them what the versions so far tell."""
        last_version = max(self._store.entries(), default=0)
        if last_version or self._store.last_arrivals():
            self._append({"previous": None, "samples": [], "after_version": last_version})

    def last_forgotten_version(self) -> int:
        """Returns the last version that was saved before `start_over`, or 0."""
        return max((link.get("after_version", 0) for link in self._chain()), default=0)

    def _append(self, content: Document) -> None:
        stored = {"format": FORMAT, "dataset_id": dataset_id(self._dataset), **content}
        collection(ARRIVALS).create_index("dataset_id")
        self._store.set_last_arrivals(collection(ARRIVALS).insert_one(stored).inserted_id)

    def _chain(self) -> Iterator[Document]:
        """Yields the lists without their samples, the last one first."""
        query = {"dataset_id": dataset_id(self._dataset)}
        links = {link["_id"]: link for link in collection(ARRIVALS).find(query, {"samples": False})}

        link = links.get(self._store.last_arrivals())
        while link:
            require_readable(link["format"], f"The list of the files of {self._dataset.name}")
            yield link
            link = links.get(link["previous"])


def size_of(path: str | os.PathLike[str]) -> int:
    """Returns 0 for a file that cannot be reached."""
    with suppress(OSError, ValueError):
        return os.path.getsize(path)
    return 0

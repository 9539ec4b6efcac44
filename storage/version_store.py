"""How one dataset's versions are stored, and how those of format 1 are brought up to date.

    agv.versions      a record for each version, with its schema and the list of its pages
    agv.heads         for each dataset, the last number given out and the version it came from
    agv.arrivals      the lists of `storage.arrivals`; a head and a version each name their last
    agv.pages.<id>    the pages that the dataset's versions share

Pages are written before the record that lists them, and deleted after it, so a kill leaves no
half version. In format 1 a record named whole copies of the collections, `agv.snapshots.<id>`.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta

import bson
from bson import ObjectId
from pymongo import ReturnDocument

from agenticvision.core.errors import ConflictError, NotFoundError
from agenticvision.core.formats import HISTORY_FORMAT, require_readable
from agenticvision.storage.database import Document, collection
from agenticvision.storage.leases import Lease, holding
from agenticvision.storage.pages import (
    DamagedPageError,
    Page,
    PageStore,
    RawDocument,
    pack_pages,
    unpack_pages,
)
from agenticvision.storage.rebuilding import draft_collection
from agenticvision.storage.runs import RUNS
from agenticvision.storage.snapshots import Snapshot
from agenticvision.storage.tables import LiveTable, StoredTable

logger = logging.getLogger(__name__)

VERSIONS = "agv.versions"
HEADS = "agv.heads"
ARRIVALS = "agv.arrivals"
IS_ARRIVING = "is_arriving"
"""Marks the head of a dataset that is being restored from a backup, and so does not exist yet."""

_COPY_PREFIX = "agv.snapshots."
_LONGEST_COPYING = timedelta(days=1)
_TABLES = ("samples", "frames")


@dataclass(frozen=True)
class Version:
    """A saved state of a dataset.

    Attributes:
        number: Counts from 1, and is never used again for the same dataset.
        message: What the version is.
        created_at: When it was saved, in UTC.
        sample_count: How many samples it has.
        automatic: Whether a step saved it. Most of those are pruned in time.
        author: Who saved it, or ran the step that did.
        via: What they worked through, such as the App or the assistant.
        partial: Whether it holds the work of a step that stopped halfway.
    """

    number: int
    message: str
    created_at: datetime
    sample_count: int
    automatic: bool
    author: str = ""
    via: str = ""
    partial: bool = False

    def __str__(self) -> str:
        made = self.created_at.replace(tzinfo=self.created_at.tzinfo or UTC).astimezone()
        heading = f"Version {self.number}, {made:%Y-%m-%d %H:%M}, {self.sample_count} samples"
        if self.author:
            heading += f", by {self.author}"

        if self.partial:
            return f"{heading}: {self.message} (half done)"
        if self.automatic:
            return f"{heading}: {self.message} (automatic)"
        return f"{heading}: {self.message}"


@dataclass(frozen=True)
class VersionEntry:
    """A version with its place in the history.

    Attributes:
        parent: The version that the dataset came from when this one was saved.
        is_kept: Whether it is spared from pruning, although it is automatic.
    """

    version: Version
    parent: int | None
    is_kept: bool

    @property
    def is_prunable(self) -> bool:
        return self.version.automatic and not self.is_kept


class VersionStore:
    """The records and pages of one dataset. Make a new one for each piece of work.

    Whatever adds or deletes pages must run inside `writing`.
    """

    def __init__(self, dataset_id: ObjectId, name: str) -> None:
        self._id = dataset_id
        self._name = name
        self._lease: Lease | None = None
        self._pages = PageStore(collection(pages_collection(dataset_id)))

    def entries(self) -> dict[int, VersionEntry]:
        """Returns the versions by number, oldest first."""
        entries = {}
        for record in self._records(["version", "parent", "kept"]):
            version = Version(**record["version"])
            entries[version.number] = VersionEntry(
                version, record.get("parent"), record.get("kept", False)
            )
        return entries

    def entry(self, number: int) -> VersionEntry:
        entries = self.entries()
        if number not in entries:
            numbers = ", ".join(map(str, entries)) or "none yet"
            raise NotFoundError(f"{self._name} has no version {number}; it has {numbers}.")
        return entries[number]

    def head(self) -> int | None:
        head = collection(HEADS).find_one(self._id) or {}
        return head.get("current")

    def last_arrivals(self) -> ObjectId | None:
        """Returns the id of the last list of arrivals that is in force."""
        head = collection(HEADS).find_one(self._id) or {}
        return head.get("arrivals")

    def set_last_arrivals(self, list_id: ObjectId) -> None:
        update = {"$set": {"arrivals": list_id}, "$setOnInsert": {"format": HISTORY_FORMAT}}
        collection(HEADS).update_one({"_id": self._id}, update, upsert=True)

    def share_arrivals(self, number: int) -> None:
        """Gives the present lists of arrivals to a version that stands for the present state."""
        self._update(number, {"$set": {"arrivals": self.last_arrivals()}})

    def snapshot(self, number: int) -> Snapshot[StoredTable]:
        """Returns a version's contents. `is_whole` tells whether its pages are all there."""
        self.migrate()
        for record in self._records(["contents"], {"version.number": number}):
            if "contents" in record:
                return self._snapshot_of(record["contents"])
        self.entry(number)
        raise DamagedPageError("Its copy of the samples is missing from the database.")

    def paths(self, numbers: Iterable[int]) -> set[bytes]:
        """Returns the absolute paths that these versions hold."""
        self.migrate()
        return self._pages.paths(self._page_keys({"version.number": {"$in": list(numbers)}}))

    def documents(self) -> Iterator[RawDocument]:
        """Yields the samples and frames in which each version differs from the one before."""
        self.migrate()
        previous = self._snapshot_of(None)
        for record in self._records(["contents"], {"contents": {"$exists": True}}):
            snapshot = self._snapshot_of(record["contents"])
            if snapshot.samples.is_whole and snapshot.frames.is_whole:
                yield from _new_documents(previous.samples, snapshot.samples)
                yield from _new_documents(previous.frames, snapshot.frames)
                previous = snapshot

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keeps other writers out, one of whom might delete a page that this one has just found."""
        with self._locked():
            self.migrate()
            yield

    def capture(self, live: Snapshot[LiveTable]) -> tuple[Snapshot[StoredTable], int]:
        """Stores the pages of a live state, and returns it with its number of samples.

        It becomes a version with `add`. Otherwise, `sweep` deletes its pages again.
        """
        records = self._records(["contents"], {"version.number": self.head()})
        contents = records[0].get("contents") if records else None
        return self._capture(live, self._snapshot_of(contents))

    def next_number(self) -> int:
        head = collection(HEADS).find_one_and_update(
            {"_id": self._id},
            {"$inc": {"last_number": 1}, "$set": {"format": HISTORY_FORMAT}},
            upsert=True,
            return_document=ReturnDocument.AFTER,
        )
        assert head is not None
        return int(head["last_number"])

    def add(self, version: Version, snapshot: Snapshot[StoredTable], is_kept: bool) -> None:
        """Records a captured state as the version that the dataset now comes from."""
        self._require_lock()
        record = {
            "format": HISTORY_FORMAT,
            "dataset_id": self._id,
            "version": asdict(version),
            "parent": self.head(),
            "arrivals": self.last_arrivals(),
            "kept": is_kept,
            "contents": _contents_of(snapshot),
        }
        collection(VERSIONS).create_index("dataset_id")
        collection(VERSIONS).insert_one(record)
        self.move_head(version.number)

    def move_head(self, number: int) -> None:
        records = self._records(["arrivals"], {"version.number": number})
        head = {"current": number, "arrivals": records[0].get("arrivals")}
        collection(HEADS).update_one({"_id": self._id}, {"$set": head})

    def keep(self, number: int) -> None:
        self._update(number, {"$set": {"kept": True}})

    def count_as_whole(self, number: int) -> None:
        self._update(number, {"$set": {"version.partial": False}})

    def drop(self, numbers: Iterable[int]) -> None:
        """Deletes versions, and then the pages that no other version needs."""
        for number in numbers:
            children = {"dataset_id": self._id, "parent": number}
            parent = self.entry(number).parent
            collection(VERSIONS).update_many(children, {"$set": {"parent": parent}})
            self._delete_records({"version.number": number})
        self.sweep()

    def sweep(self) -> None:
        """Deletes the pages that no version needs."""
        self._require_lock()
        self._pages.keep_only(self._page_keys({}))

    @property
    def has_new_pages(self) -> bool:
        return self._pages.has_grown

    def rewrite(self, change: Callable[[Document], Document]) -> None:
        """Passes each document in the versions' pages through `change`, which must keep its id."""
        with self._locked():
            for name in _TABLES:
                self._rewrite_tables(name, change)
            self.sweep()

    def delete(self) -> None:
        """Deletes the whole history. The head goes last, since it is how a history is found."""
        self._delete_records({})
        collection(pages_collection(self._id)).drop()
        draft_collection(self._id).drop()
        collection(RUNS).delete_many({"dataset_id": self._id})
        collection(ARRIVALS).delete_many({"dataset_id": self._id})
        collection(HEADS).delete_one({"_id": self._id})

    def migrate(self) -> None:
        """Turns the full copies of format 1 into pages. After a kill, it goes on where it was.

        A version whose copy is incomplete stays as it is, so that the copy can be brought back.
        """
        pending = self._records(["version", "snapshot"], {"snapshot": {"$exists": True}})
        if any(map(_can_migrate, pending)):
            logger.info("Storing the versions of %s as their differences, once.", self._name)
            with self._locked():
                self._migrate_records()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        if self._lease:
            yield
            return

        with holding(f"versions:{self._id}", f"Saving a version of {self._name}") as lease:
            self._lease = lease
            self._pages = PageStore(collection(pages_collection(self._id)))
            try:
                yield
            finally:
                self._lease = None

    def _migrate_records(self) -> None:
        collection(HEADS).update_one({"_id": self._id}, {"$set": {"format": HISTORY_FORMAT}})
        previous = self._snapshot_of(None)
        for record in self._records(["version", "snapshot", "contents"]):
            number = record["version"]["number"]
            if "contents" in record:
                previous = self._snapshot_of(record["contents"])
            elif _can_migrate(record):
                previous, _ = self._capture(_copy_of(record), previous)
                self._require_lock()
                contents = _contents_of(previous)
                self._update(number, {"$set": {"format": HISTORY_FORMAT, "contents": contents}})
            else:
                continue

            if "snapshot" in record:
                _drop_copy(record)
                self._update(number, {"$unset": {"snapshot": ""}})

    def _rewrite_tables(self, name: str, change: Callable[[Document], Document]) -> None:
        rewritten: dict[Page, Sequence[Page]] = {}
        previous = StoredTable(self._pages)

        for record in self._records(["version", "contents"], {"contents": {"$exists": True}}):
            table = StoredTable(self._pages, unpack_pages(record["contents"][name]))
            if not (table.pages and table.is_whole):
                continue

            for page in table.pages:
                if page not in rewritten:
                    documents = map(change, map(bson.decode, table.documents([page])))
                    rewritten[page] = previous.successor(map(bson.encode, documents)).pages

            pages = [new_page for page in table.pages for new_page in rewritten[page]]
            update = {"$set": {f"contents.{name}": pack_pages(pages)}}
            self._update(record["version"]["number"], update)
            previous = StoredTable(self._pages, pages)

    def _capture(
        self, live: Snapshot[LiveTable], base: Snapshot[StoredTable]
    ) -> tuple[Snapshot[StoredTable], int]:
        sample_count = 0

        def counted_samples() -> Iterator[RawDocument]:
            nonlocal sample_count
            for document in live.samples.scan():
                sample_count += 1
                yield document

        samples = base.samples.successor(counted_samples())
        frames = base.frames.successor(live.frames.scan())
        return Snapshot(samples, frames, live.schema), sample_count

    def _snapshot_of(self, contents: Document | None) -> Snapshot[StoredTable]:
        """Without contents, it is empty."""
        if contents is None:
            return Snapshot(StoredTable(self._pages), StoredTable(self._pages), {})
        samples = StoredTable(self._pages, unpack_pages(contents["samples"]))
        frames = StoredTable(self._pages, unpack_pages(contents["frames"]))
        return Snapshot(samples, frames, contents["schema"])

    def _page_keys(self, query: Document) -> set[bytes]:
        keys: set[bytes] = set()
        for record in self._records([f"contents.{name}" for name in _TABLES], query):
            for packed in record.get("contents", {}).values():
                keys.update(page.key for page in unpack_pages(packed))
        return keys

    def _records(self, fields: list[str], query: Document | None = None) -> list[Document]:
        wanted = {"dataset_id": self._id, **(query or {})}
        records = list(
            collection(VERSIONS).find(wanted, ["format", *fields]).sort("version.number")
        )
        for record in records:
            require_readable(record["format"], f"A version of {self._name}", HISTORY_FORMAT)
        return records

    def _update(self, number: int, update: Document) -> None:
        collection(VERSIONS).update_one({"dataset_id": self._id, "version.number": number}, update)

    def _delete_records(self, query: Document) -> None:
        for record in self._records(["snapshot"], query):
            _drop_copy(record)
            collection(VERSIONS).delete_one({"_id": record["_id"]})

    def _require_lock(self) -> None:
        if not (self._lease and self._lease.is_held()):
            raise ConflictError(
                f"The lock on the versions of {self._name} was lost while the database could not "
                "be reached. No version was harmed; run the step again."
            )


def pages_collection(dataset_id: ObjectId) -> str:
    return f"agv.pages.{dataset_id}"


def forget_deleted_datasets() -> None:
    """FiftyOne does not tell us when it deletes a dataset, so its history is cleared later."""
    ours = {"format": {"$lte": HISTORY_FORMAT}, IS_ARRIVING: {"$exists": False}}
    with_history = set(collection(HEADS).distinct("_id", ours))
    for deleted in with_history - set(collection("datasets").distinct("_id")):
        VersionStore(deleted, "a deleted dataset").delete()


def drop_abandoned_copies() -> None:
    """Drops what killed commits of format 1 left. A recent copy may still be in the making."""
    in_use = set(collection(VERSIONS).distinct("snapshot.samples"))
    for name in collection(VERSIONS).database.list_collection_names():
        copy = name.removesuffix(".frames")
        if name.startswith(_COPY_PREFIX) and copy not in in_use:
            began_at = ObjectId(copy.removeprefix(_COPY_PREFIX)).generation_time
            if datetime.now(UTC) - began_at > _LONGEST_COPYING:
                collection(name).drop()


def _new_documents(old: StoredTable, new: StoredTable) -> Iterator[RawDocument]:
    return (pair.new for pair in old.differences(new) if pair.new)


def _contents_of(snapshot: Snapshot[StoredTable]) -> Document:
    return {
        "samples": pack_pages(snapshot.samples.pages),
        "frames": pack_pages(snapshot.frames.pages),
        "schema": snapshot.schema,
    }


def _can_migrate(record: Document) -> bool:
    """Whether a record of format 1 has all its samples, or has only its copy left to drop."""
    if record["format"] == HISTORY_FORMAT:
        return True
    copy = collection(record["snapshot"]["samples"])
    return bool(copy.count_documents({}) >= record["version"]["sample_count"])


def _copy_of(record: Document) -> Snapshot[LiveTable]:
    copy = record["snapshot"]
    frames = collection(copy["frames"]) if copy["frames"] else None
    return Snapshot(LiveTable(collection(copy["samples"])), LiveTable(frames), copy["schema"])


def _drop_copy(record: Document) -> None:
    for name in _TABLES:
        copy = record.get("snapshot", {}).get(name)
        if copy:
            collection(copy).drop()

"""Puts a dataset back into a saved state, and keeps the edits that people make meanwhile.

The documents that differ are written, each only if it is still as it was read. So an edit by hand
ends up as if it had been made just after the checkout. Where many differ or some come back, and
nobody edits meanwhile, the whole collection is rebuilt instead.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

import bson
import fiftyone as fo
from bson import ObjectId
from bson.raw_bson import RawBSONDocument
from pymongo import DeleteOne, InsertOne, ReplaceOne
from pymongo.errors import BulkWriteError, DuplicateKeyError

from agenticvision.core.errors import ConflictError
from agenticvision.storage.database import (
    Document,
    collection,
    dataset_id,
    frame_collection,
    sample_collection,
)
from agenticvision.storage.merging import merged
from agenticvision.storage.pages import BSON_LENGTH, RawDocument, id_of
from agenticvision.storage.rebuilding import Rebuild
from agenticvision.storage.samples import in_chunks
from agenticvision.storage.snapshots import FIELD_LISTS, Snapshot, live_schema
from agenticvision.storage.tables import LiveTable, StoredTable

Advance = Callable[[int], object]

_DOCUMENTS_PER_WRITE = 1000
_SHARE_WORTH_REBUILDING = 0.15
_FEWEST_ALIKE = 3
_MOST_TRIES = 10
_DUPLICATE_KEY = 11000
_ID_INDEX = "_id_"  # Left to choose, MongoDB would try the index of dates too, for every write.


class Checkout:
    """The way from a dataset's present state, just saved, to another.

    Making one reads all that it will write, so damage is found before anything changes.
    """

    def __init__(
        self,
        dataset: fo.Dataset,
        present: Snapshot[StoredTable],
        target: Snapshot[StoredTable],
        rebuilds: list[Rebuild],
    ) -> None:
        self._dataset = dataset
        self._present = present
        self._target = target

        owner = dataset_id(dataset)
        states = [(present.samples, target.samples), (present.frames, target.frames)]
        self._tables = [
            _TableCheckout(field_list, rebuild, owner, *state)
            for field_list, rebuild, state in zip(FIELD_LISTS, rebuilds, states, strict=False)
        ]

    @property
    def size(self) -> int:
        """How many samples and frames differ."""
        return sum(len(table.removed) + len(table.written) for table in self._tables)

    def run(self, advance: Advance) -> None:
        """Writes the target state. At every moment each sample's fields are declared."""
        for table in self._tables:
            self._declare_lost_fields(table.field_list)
            table.drop_indexes_on(self._later_fields(table.field_list))
        for table in self._tables:
            table.run(advance)
        self._write_schema()
        self._dataset.reload()

    def revert(self) -> None:
        """Like `run`, where the dataset has moved on from `present`. Those edits are all kept."""
        for table in self._tables:
            table.may_rebuild = False
        self.run(lambda _: None)

    def _later_fields(self, field_list: str) -> set[str]:
        """Returns the fields that the target does not have."""
        later = _fields_of(live_schema(self._dataset), field_list)
        return later.keys() - _fields_of(self._target.schema, field_list).keys()

    def _declare_lost_fields(self, field_list: str) -> None:
        declared = _fields_of(live_schema(self._dataset), field_list)
        wanted = _fields_of(self._target.schema, field_list)
        lost = [field for name, field in wanted.items() if name not in declared]
        if lost:
            self._update_dataset({"$push": {field_list: {"$each": lost}}})

    def _write_schema(self) -> None:
        live = live_schema(self._dataset)
        schema = merged(self._present.schema, live, self._target.schema)

        for table in self._tables:
            declared = _fields_of(live, table.field_list)
            known = _fields_of(self._present.schema, table.field_list)
            later = self._later_fields(table.field_list)
            needed = (later - known.keys()) | table.fields_with_values(later & known.keys())
            table.unset(later - needed)

            kept = [field for name, field in declared.items() if name in needed]
            schema[table.field_list] = [*self._target.schema.get(table.field_list, []), *kept]

        update: Document = {"$set": schema}
        if live.keys() - schema.keys():
            update["$unset"] = dict.fromkeys(live.keys() - schema.keys(), "")
        if self._tables[0].removed:
            schema["last_deletion_at"] = datetime.now(UTC)
        self._update_dataset(update)

    def _update_dataset(self, update: Document) -> None:
        touch = {"$currentDate": {"last_modified_at": True}}
        collection("datasets").update_one({"_id": dataset_id(self._dataset)}, update | touch)


def watch_for_edits(dataset: fo.Dataset) -> list[Rebuild]:
    """Returns a rebuild of the samples, and one of the frames if there are any."""
    collections = sample_collection(dataset), frame_collection(dataset)
    return [Rebuild(live, dataset_id(dataset)) for live in collections if live is not None]


def fill_scratch(scratch: fo.Dataset, snapshot: Snapshot[StoredTable]) -> None:
    """Gives a new, empty dataset that nobody else uses the state of a snapshot."""
    owner = dataset_id(scratch)
    if snapshot.schema.get("media_type"):
        scratch.media_type = snapshot.schema["media_type"]
    if snapshot.frames.pages and frame_collection(scratch) is None:  # Groups with a video slice.
        scratch._init_frames()
        scratch.save()

    targets = sample_collection(scratch), frame_collection(scratch)
    for table, target in zip((snapshot.samples, snapshot.frames), targets, strict=True):
        for batch in _batches_to_insert(table, owner):
            assert target is not None
            target.insert_many(batch)

    collection("datasets").update_one({"_id": owner}, {"$set": snapshot.schema})
    scratch.reload()


class _Write(NamedTuple):
    """What one document should become, if it was not modified after `modified_at`."""

    id: ObjectId
    current: RawDocument | None
    modified_at: datetime | None
    document: RawDocument | None

    @property
    def query(self) -> Document:
        return {"_id": self.id, "last_modified_at": self.modified_at}


@dataclass
class _TableCheckout:
    """The checkout of the samples, or of the frames."""

    field_list: str
    rebuild: Rebuild
    owner: ObjectId
    present: StoredTable
    target: StoredTable

    def __post_init__(self) -> None:
        self.collection = self.rebuild.live
        self.removed: list[ObjectId] = []
        self.written: list[ObjectId] = []
        self.may_rebuild = True
        self._clashing: list[_Write] = []
        self._brings_documents_back = False
        for pair in self.present.differences(self.target):
            (self.written if pair.new else self.removed).append(pair.id)
            self._brings_documents_back |= pair.old is None

    def run(self, advance: Advance) -> None:
        if self._is_worth_rebuilding() and self.rebuild.replace_with(self._target_batches(advance)):
            advance(len(self.removed) + len(self.written))
            return

        # Removals come first, since they may free a value of a unique index.
        for ids in (self.removed, self.written):
            for chunk in in_chunks(ids, _DOCUMENTS_PER_WRITE):
                advance(0)
                self._put_back(chunk)
                advance(len(chunk))
        self._settle_clashes()

    def drop_indexes_on(self, fields: set[str]) -> None:
        """A unique index on a field that the target lacks would refuse its documents."""
        for name, index in self.collection.index_information().items():
            if any(path.partition(".")[0] in fields for path, _ in index["key"]):
                self.collection.drop_index(name)

    def fields_with_values(self, fields: Iterable[str]) -> set[str]:
        """Returns those of these fields in which some document still has a value."""
        unseen = set(fields)
        seen: set[str] = set()
        while unseen:
            any_value = {"$or": [{name: {"$ne": None}} for name in unseen]}
            document = self.collection.find_one(any_value, list(unseen))
            if document is None:
                break
            seen |= {name for name in unseen if document.get(name) is not None}
            unseen -= seen
        return seen

    def unset(self, fields: set[str]) -> None:
        """FiftyOne cannot load a document that has an undeclared field, even an empty one."""
        if fields:
            any_field = {"$or": [{name: {"$exists": True}} for name in fields]}
            self.collection.update_many(any_field, {"$unset": dict.fromkeys(fields, "")})

    def _is_worth_rebuilding(self) -> bool:
        many = self.collection.estimated_document_count() * _SHARE_WORTH_REBUILDING
        is_wide = len(self.written) > max(many, _DOCUMENTS_PER_WRITE)
        is_useful = is_wide or self._brings_documents_back
        return self.may_rebuild and is_useful and self.rebuild.keeps_the_order()

    def _target_batches(self, advance: Advance) -> Iterator[list[Any]]:
        for batch in _batches_to_insert(self.target, self.owner):
            advance(0)
            yield batch

    def _put_back(self, ids: Sequence[ObjectId]) -> None:
        present = self.present.find(ids)
        target = self.target.find(ids)
        writes = self._apply_alike(self._writes_for(ids, present, target))
        for _ in range(_MOST_TRIES):
            refused = self._apply(writes)
            if not refused:
                return
            writes = self._writes_for(refused, present, target)
        raise ConflictError(
            "Another program keeps changing the samples that the checkout must write; stop it, "
            "and run the checkout again."
        )

    def _writes_for(
        self,
        ids: Sequence[ObjectId],
        present: dict[ObjectId, RawDocument],
        target: dict[ObjectId, RawDocument],
    ) -> list[_Write]:
        # The times are read first, so that a write is refused after any edit that we did not see.
        times = self.collection.find({"_id": {"$in": list(ids)}}, ["last_modified_at"])
        modified_at = {found["_id"]: found.get("last_modified_at") for found in times}
        live = {
            id_of(document): document
            for document in LiveTable(self.collection).read({"$in": list(ids)})
        }

        writes = []
        for document_id in ids:
            current = live.get(document_id.binary)
            wanted = _merged_document(present.get(document_id), current, target.get(document_id))
            if wanted != current:
                writes.append(_Write(document_id, current, modified_at.get(document_id), wanted))
        return writes

    def _apply_alike(self, writes: Sequence[_Write]) -> list[_Write]:
        """Makes the writes that have a change in common, and returns those that are left.

        Undoing a step often means the same for every sample, and one update of many is much faster.
        """
        alike: dict[tuple[bytes, datetime | None], list[_Write]] = defaultdict(list)
        left = []
        for write in writes:
            update = _as_update(write)
            if update:
                alike[bson.encode(update), write.modified_at].append(write)
            else:
                left.append(write)

        for (update_bytes, _), group in alike.items():
            if len(group) < _FEWEST_ALIKE or not self._update_all(group, bson.decode(update_bytes)):
                left += group
        return left

    def _update_all(self, writes: Sequence[_Write], update: Document) -> bool:
        query = writes[0].query | {"_id": {"$in": [write.id for write in writes]}}
        update["$set"]["last_modified_at"] = datetime.now(UTC)
        try:
            result = self.collection.update_many(query, update, hint=_ID_INDEX)
        except DuplicateKeyError:
            return False
        return result.matched_count == len(writes)

    def _apply(self, writes: Sequence[_Write]) -> list[ObjectId]:
        """Returns the ids of the documents that somebody edited just before their write."""
        if not writes:
            return []

        stamp = _stamp(self.owner)
        clashing: set[int] = set()
        try:
            operations = [_operation(write, stamp) for write in writes]
            result = self.collection.bulk_write(operations, ordered=False).bulk_api_result
        except BulkWriteError as error:
            result = dict(error.details)
            if any(problem["code"] != _DUPLICATE_KEY for problem in result["writeErrors"]):
                raise
            clashing = {problem["index"] for problem in result["writeErrors"]}
        self._clashing += [writes[index] for index in sorted(clashing)]

        done = result["nMatched"] + result["nInserted"] + result["nRemoved"]
        if done + len(clashing) == len(writes):
            return []
        # MongoDB does not say which were refused. The others have nothing left to write.
        return [write.id for index, write in enumerate(writes) if index not in clashing]

    def _settle_clashes(self) -> None:
        """Documents that swap the values of a unique index must all go before any comes back."""
        writes = self._clashing
        self._clashing = []
        for chunk in in_chunks(write for write in writes if write.current):
            self.collection.bulk_write([DeleteOne(write.query, hint=_ID_INDEX) for write in chunk])
        for chunk in in_chunks(writes):
            self._apply([write._replace(current=None) for write in chunk])

        if self._clashing:
            raise ConflictError(
                f"A unique index of the dataset refuses {len(self._clashing)} of the version's "
                "documents; drop that index, and run the checkout again."
            )


def _fields_of(schema: Document, field_list: str) -> dict[str, Document]:
    return {field["name"]: field for field in schema.get(field_list) or []}


def _merged_document(
    present: RawDocument | None, current: RawDocument | None, target: RawDocument | None
) -> RawDocument | None:
    if current in (present, target):
        return target
    states = (bson.decode(raw) if raw else None for raw in (present, current, target))
    document = merged(*states)
    return None if document is None else bson.encode(document)


def _as_update(write: _Write) -> Document | None:
    """Returns the write as an update of only what differs, or None if it cannot be one."""
    if not (write.current and write.document):
        return None
    update: Document = {"$set": {}, "$unset": {}}
    is_possible = _note_changes(bson.decode(write.current), bson.decode(write.document), "", update)
    return update if is_possible else None


def _note_changes(old: Document, new: Document, prefix: str, update: Document) -> bool:
    """Adds to `update` what turns `old` into `new`, and returns whether an update can do that.

    It cannot put keys in another order, which would keep versions from sharing the document's
    page, and it cannot name every key that a document may have.
    """
    if [key for key in old if key in new] != list(new):
        return False

    for key, value in old.items():
        if key in new and new[key] == value:
            continue
        if not key or "." in key or key.startswith("$"):
            return False

        path = prefix + key
        if key not in new:
            update["$unset"][path] = ""
        elif isinstance(value, dict) and isinstance(new[key], dict):
            if not _note_changes(value, new[key], f"{path}.", update):
                return False
        else:
            update["$set"][path] = new[key]
    return True


def _operation(write: _Write, stamp: bytes) -> Any:
    if write.document is None:
        return DeleteOne(write.query, hint=_ID_INDEX)
    document = _stamped(write.document, stamp)
    if write.current:
        return ReplaceOne(write.query, document, hint=_ID_INDEX)
    return InsertOne(document)


def _batches_to_insert(table: StoredTable, owner: ObjectId) -> Iterator[list[Any]]:
    for chunk in in_chunks(table.documents(table.pages), _DOCUMENTS_PER_WRITE):
        stamp = _stamp(owner)
        yield [_stamped(document, stamp) for document in chunk]


def _stamp(owner: ObjectId) -> bytes:
    """Returns the fields that versions leave out, as a BSON document."""
    return bson.encode({"last_modified_at": datetime.now(UTC), "_dataset_id": owner})


def _stamped(document: RawDocument, stamp: bytes) -> RawBSONDocument:
    """Joins two BSON documents. Each is its length, its fields and a closing zero."""
    fields = document[BSON_LENGTH.size : -1] + stamp[BSON_LENGTH.size :]
    return RawBSONDocument(BSON_LENGTH.pack(BSON_LENGTH.size + len(fields)) + fields)

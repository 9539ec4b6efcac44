"""Samples or frames as pages in order of id, whether they are live or in a version."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from bson import CodecOptions, ObjectId
from bson.raw_bson import RawBSONDocument
from pymongo.collection import Collection

from agenticvision.storage.database import Document
from agenticvision.storage.pages import (
    BSON_LENGTH,
    Page,
    PageStore,
    RawDocument,
    id_of,
    paginate,
    split_documents,
)

UNVERSIONED_FIELDS = ("last_modified_at", "_dataset_id")
"""Versions leave these out, and a checkout fills them in."""

_DOCUMENTS_PER_FETCH = 2000
_FIRST_ID = ObjectId(bytes(12))
_FIRST_BATCH = b"\x04firstBatch\0"
_UNDECODED = CodecOptions(RawBSONDocument)


class DocumentPair(NamedTuple):
    """One document in two tables. It is None in a table that does not have it."""

    id: ObjectId
    old: RawDocument | None
    new: RawDocument | None


class Table(ABC):
    """The documents of one collection, at one time."""

    @property
    @abstractmethod
    def pages(self) -> Sequence[Page]: ...

    @abstractmethod
    def documents(self, pages: Iterable[Page]) -> Iterator[RawDocument]:
        """Yields the documents of these pages."""

    def differences(self, new: "Table") -> Iterator[DocumentPair]:
        """Yields the documents whose bytes differ. Pages that both tables have are not read."""
        shared = set(self.pages) & set(new.pages)
        olds = self.documents(page for page in self.pages if page not in shared)
        news = new.documents(page for page in new.pages if page not in shared)
        return _differing(olds, news)


class LiveTable(Table):
    """A collection as it is now. Without a collection, it is empty."""

    def __init__(self, collection: Collection[Document] | None) -> None:
        self._collection = collection

    @cached_property
    def pages(self) -> Sequence[Page]:
        return [page for page, _ in paginate(self.scan())]

    def documents(self, pages: Iterable[Page]) -> Iterator[RawDocument]:
        for page in pages:
            yield from self.read({"$gte": ObjectId(page.first_id), "$lte": ObjectId(page.last_id)})

    def scan(self) -> Iterator[RawDocument]:
        """Yields all documents in order of id. The database fetches the next ones meanwhile."""
        with ThreadPoolExecutor(1) as thread:
            batch = self._fetch({"$gte": _FIRST_ID})
            while batch:
                upcoming = thread.submit(self._fetch, {"$gt": ObjectId(id_of(batch[-1]))})
                yield from batch
                batch = upcoming.result()

    def read(self, ids: Document) -> Iterator[RawDocument]:
        """Yields the documents whose ids meet a condition, in order of id."""
        batch = self._fetch(ids)
        while batch:
            yield from batch
            batch = self._fetch(ids | {"$gt": ObjectId(id_of(batch[-1]))})

    def _fetch(self, ids: Document) -> list[RawDocument]:
        """Returns the first such documents. It holds no cursor, so a slow reader loses nothing."""
        if self._collection is None:
            return []

        command = {
            "find": self._collection.name,
            "filter": {"_id": ids},
            "projection": dict.fromkeys(UNVERSIONED_FIELDS, False),
            "sort": {"_id": 1},
            "batchSize": _DOCUMENTS_PER_FETCH,
            "singleBatch": True,
        }
        reply = self._collection.database.command(command, codec_options=_UNDECODED)
        return _first_batch(bytes(reply.raw))


class StoredTable(Table):
    """A collection as a version has it."""

    def __init__(self, store: PageStore, pages: Sequence[Page] = ()) -> None:
        self._store = store
        self._pages = pages

    @property
    def pages(self) -> Sequence[Page]:
        return self._pages

    @property
    def is_whole(self) -> bool:
        return all(self._store.has(page.key) for page in self._pages)

    def documents(self, pages: Iterable[Page]) -> Iterator[RawDocument]:
        for page in pages:
            yield from split_documents(self._store.read(page.key))

    def find(self, ids: Iterable[ObjectId]) -> dict[ObjectId, RawDocument]:
        """Returns those of these few documents that it has."""
        wanted = {document_id.binary for document_id in ids}
        pages = [page for page, _ in groupby(sorted(wanted), self._page_from) if page]
        found = (document for document in self.documents(pages) if id_of(document) in wanted)
        return {ObjectId(id_of(document)): document for document in found}

    def successor(self, documents: Iterable[RawDocument]) -> "StoredTable":
        """Stores documents, given in order of id, as their differences from this table."""
        pages = []
        for page, content in paginate(documents):
            earlier = self._page_from(page.first_id)
            overlaps = earlier and earlier.first_id <= page.last_id
            self._store.add(page.key, content, earlier.key if earlier and overlaps else None)
            pages.append(page)
        self._store.flush()
        return StoredTable(self._store, pages)

    def _page_from(self, document_id: bytes) -> Page | None:
        """Returns the first page that does not end before this id."""
        index = bisect_left(self._pages, document_id, key=lambda page: page.last_id)
        return self._pages[index] if index < len(self._pages) else None


def _first_batch(reply: bytes) -> list[RawDocument]:
    """Cuts the documents out of a reply, where pymongo would make an object of each.

    A BSON array is its length, then a type, an index and a value for each item, and then a zero.
    """
    position = reply.index(_FIRST_BATCH) + len(_FIRST_BATCH) + BSON_LENGTH.size
    documents = []
    while reply[position]:
        start = reply.index(0, position) + 1
        position = start + BSON_LENGTH.unpack_from(reply, start)[0]
        documents.append(reply[start:position])
    return documents


def _differing(olds: Iterator[RawDocument], news: Iterator[RawDocument]) -> Iterator[DocumentPair]:
    """Walks two streams that are both in order of id."""
    old = next(olds, None)
    new = next(news, None)
    while old or new:
        if old and new and id_of(old) == id_of(new):
            if old != new:
                yield DocumentPair(ObjectId(id_of(old)), old, new)
            old = next(olds, None)
            new = next(news, None)
        elif old and (not new or id_of(old) < id_of(new)):
            yield DocumentPair(ObjectId(id_of(old)), old, None)
            old = next(olds, None)
        elif new:
            yield DocumentPair(ObjectId(id_of(new)), None, new)
            new = next(news, None)

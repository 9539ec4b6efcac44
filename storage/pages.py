"""Pages: runs of documents that are stored once, under the hash of their content.

A collection is cut into pages in order of id. The ids alone decide where a page ends, so an edit
changes one page and leaves the others, which versions then share. A changed page is compressed
against the page that it replaces, and so takes little more room than the bytes that differ.
"""

import hashlib
import os
import re
import struct
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import zstandard
from pymongo import ReplaceOne
from pymongo.collection import Collection

from agenticvision.core.errors import StorageError
from agenticvision.storage.database import Document
from agenticvision.storage.samples import in_chunks

RawDocument = bytes
"""A document as BSON. Most are never decoded."""

BSON_LENGTH = struct.Struct("<i")
"""What a BSON document starts with. It counts its own bytes too."""

_DOCUMENTS_PER_PAGE = 256  # On average.
_MOST_BYTES_PER_PAGE = 2 * 1024 * 1024
_BYTES_PER_WRITE = 4 * 1024 * 1024
_LONGEST_CHAIN = 16  # Reading a page means reading all those that it builds on.
_KEY_BYTES = 16

_PACKED_PAGE = struct.Struct(f"12s12s{_KEY_BYTES}s")

# In BSON, a short string follows the two high bytes of its length, and ends with a zero.
_ABSOLUTE_PATH = re.compile(
    rb"(?<=\0\0)(?:[A-Za-z]:[\\/]|\\\\)[^\0]*" if os.name == "nt" else rb"/(?<=\0\0/)[^\0]*"
)


class DamagedPageError(StorageError):
    """A page is missing from the database, or is not what was stored."""


class Page(NamedTuple):
    """Where a page lies among the ids, and the hash of its content."""

    first_id: bytes
    last_id: bytes
    key: bytes


class _Header(NamedTuple):
    """The keys of the page that a page was compressed against, and of its list of paths."""

    base: bytes | None
    paths: bytes | None


def id_of(document: RawDocument) -> bytes:
    """Returns a document's id, which MongoDB always puts first."""
    return document[9:21]


def split_documents(content: bytes) -> list[RawDocument]:
    """Takes apart documents that were joined end to end."""
    documents = []
    start = 0
    while start < len(content):
        end = start + BSON_LENGTH.unpack_from(content, start)[0]
        documents.append(content[start:end])
        start = end
    return documents


def paginate(documents: Iterable[RawDocument]) -> Iterator[tuple[Page, bytes]]:
    """Cuts documents that come in order of id into pages, and yields each with its content."""
    pending: list[RawDocument] = []
    size = 0
    was_boundary = False
    for document in documents:
        if pending and (was_boundary or size + len(document) > _MOST_BYTES_PER_PAGE):
            yield _page_of(pending)
            pending = []
            size = 0
        pending.append(document)
        size += len(document)
        was_boundary = zlib.crc32(id_of(document)) % _DOCUMENTS_PER_PAGE == 0
    if pending:
        yield _page_of(pending)


def pack_pages(pages: Iterable[Page]) -> bytes:
    return b"".join(_PACKED_PAGE.pack(*page) for page in pages)


def unpack_pages(packed: bytes) -> list[Page]:
    return [Page(*parts) for parts in _PACKED_PAGE.iter_unpack(packed)]


def paths_in(content: bytes) -> set[bytes]:
    """Returns every string of these documents that is an absolute path, without decoding them."""
    return set(_ABSOLUTE_PATH.findall(content))


class PageStore:
    """The pages of one dataset's versions. Make a new one for each piece of work.

    Beside each page lies the list of the files that it names, which is shared in the same way.
    So the files of all versions are known without reading the versions.
    """

    def __init__(self, collection: Collection[Document]) -> None:
        self._collection = collection
        self._unwritten: dict[bytes, Document] = {}
        self._unwritten_bytes = 0
        self.has_grown = False

    def has(self, key: bytes) -> bool:
        """Whether this page is there, with all that it builds on."""
        return self._chain_length(key) is not None

    def read(self, key: bytes) -> bytes:
        stored = self._unwritten.get(key) or self._collection.find_one({"_id": key})
        if stored is None:
            raise DamagedPageError("A part of it is missing from the database.")

        base = _as_dictionary(self.read(stored["base"])) if stored["base"] else None
        try:
            return zstandard.ZstdDecompressor(dict_data=base).decompress(stored["data"])
        except zstandard.ZstdError as error:
            raise DamagedPageError("A part of it is damaged.") from error

    def add(self, key: bytes, content: bytes, replaces: bytes | None) -> None:
        """Stores a page unless it is there. Call `flush` after the last one."""
        if self.has(key):
            return

        paths = b"\0".join(sorted(paths_in(content)))
        paths_key = _key_of(paths)
        if not self.has(paths_key):
            self._put(paths_key, _compress(paths), _Header(None, None))

        base = self._usable_base(replaces)
        data = _compress_against(content, self.read(base)) if base else _compress(content)
        self._put(key, data, _Header(base, paths_key))

    def flush(self) -> None:
        writes = [
            ReplaceOne({"_id": key}, page, upsert=True) for key, page in self._unwritten.items()
        ]
        if writes:
            self._collection.bulk_write(writes)
        self._unwritten.clear()
        self._unwritten_bytes = 0

    def paths(self, keys: Iterable[bytes]) -> set[bytes]:
        """Returns the absolute paths that these pages hold."""
        lists = {self._headers[key].paths for key in keys if key in self._headers}
        paths: set[bytes] = set()
        for list_key in lists:
            if list_key and self.has(list_key):
                paths.update(self.read(list_key).split(b"\0"))
        return paths - {b""}

    def keep_only(self, keys: Iterable[bytes]) -> None:
        """Deletes all but these pages and what they build on."""
        needed: set[bytes] = set()
        unvisited = set(keys)
        while unvisited:
            key = unvisited.pop()
            needed.add(key)
            links = self._headers.get(key, ())
            unvisited.update(link for link in links if link and link not in needed)

        for unneeded in in_chunks(self._headers.keys() - needed, 10_000):
            self._collection.delete_many({"_id": {"$in": unneeded}})
        del self._headers

    @cached_property
    def _headers(self) -> dict[bytes, _Header]:
        found = self._collection.find({}, ["base", "paths"])
        return {page["_id"]: _Header(page["base"], page["paths"]) for page in found}

    def _chain_length(self, key: bytes | None) -> int | None:
        """Returns how many pages it takes to read this one, or None if one of them is missing."""
        length = 0
        while key:
            header = self._headers.get(key)
            if header is None or (header.paths and header.paths not in self._headers):
                return None
            key = header.base
            length += 1
        return length

    def _usable_base(self, key: bytes | None) -> bytes | None:
        length = self._chain_length(key)
        return key if length and length < _LONGEST_CHAIN else None

    def _put(self, key: bytes, data: bytes, header: _Header) -> None:
        self._headers[key] = header
        self._unwritten[key] = {**header._asdict(), "data": data}
        self._unwritten_bytes += len(data)
        self.has_grown = True
        if self._unwritten_bytes > _BYTES_PER_WRITE:
            self.flush()


def _page_of(documents: Sequence[RawDocument]) -> tuple[Page, bytes]:
    content = b"".join(documents)
    return Page(id_of(documents[0]), id_of(documents[-1]), _key_of(content)), content


def _key_of(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:_KEY_BYTES]


def _as_dictionary(content: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(content, dict_type=zstandard.DICT_TYPE_RAWCONTENT)


def _compress(content: bytes) -> bytes:
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(content)


def _compress_against(content: bytes, base: bytes) -> bytes:
    """The window and the hash table are sized so that all of `base` can be matched."""
    size_log = max(len(content) + len(base), 1 << 16).bit_length()
    parameters = zstandard.ZstdCompressionParameters(
        strategy=zstandard.STRATEGY_FAST,
        window_log=size_log,
        hash_log=size_log - 3,
        min_match=7,
        write_checksum=True,
    )
    compressor = zstandard.ZstdCompressor(
        dict_data=_as_dictionary(base), compression_params=parameters
    )
    return compressor.compress(content)

"""Everything that the database holds of a dataset, and the files that it refers to."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

import bson

from agenticvision.storage.database import Document, collection
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.pages import paths_in
from agenticvision.storage.runs import RUNS
from agenticvision.storage.tables import LiveTable
from agenticvision.storage.version_store import (
    ARRIVALS,
    HEADS,
    VERSIONS,
    VersionStore,
    pages_collection,
)

_RUN_KINDS = ("annotation_runs", "brain_methods", "evaluations", "runs")


class DatasetSummary(NamedTuple):
    """What a project's card shows of one dataset."""

    sample_count: int
    edited_at: datetime
    thumbnail: str | None


class Media(NamedTuple):
    """The paths of the files that samples name, and the content hashes that they have noted."""

    paths: set[str]
    hashes: set[str]


@dataclass(frozen=True)
class DatasetRecords:
    """A dataset as the database has it. It need not be loaded, or even exist yet.

    Attributes:
        document: FiftyOne's own record of it.
    """

    document: Document

    @classmethod
    def named(cls, name: str) -> "DatasetRecords":
        return cls(collection("datasets").find_one({"name": name}) or {})

    @property
    def name(self) -> str:
        return str(self.document.get("name"))

    @property
    def versions(self) -> VersionStore:
        return VersionStore(self.document["_id"], self.name)

    def shared_queries(self) -> dict[str, Document]:
        """For each collection that datasets share, returns the query for this one's records.

        The records that others are found through come first.
        """
        key = self.document["_id"]
        runs = [run for kind in _RUN_KINDS for run in (self.document.get(kind) or {}).values()]
        results = collection("runs").distinct("results", {"_id": {"$in": runs}})
        return {
            "views": {"_id": {"$in": self.document.get("saved_views") or []}},
            "workspaces": {"_id": {"$in": self.document.get("workspaces") or []}},
            "runs": {"_id": {"$in": runs}},
            "fs.files": {"_id": {"$in": results}},
            "fs.chunks": {"files_id": {"$in": results}},
            "tags": {"_dataset_id": key},  # FiftyOne's tags on spans of time.
            "execution_store": {"dataset_id": key},
            VERSIONS: {"dataset_id": key},
            HEADS: {"_id": key},
            ARRIVALS: {"dataset_id": key},
            RUNS: {"dataset_id": key},
        }

    def live_collections(self) -> list[str]:
        """Returns the names of the collections of its samples and frames."""
        names = (self.document.get(f"{kind}_collection_name") for kind in ("sample", "frame"))
        return [name for name in names if name]

    def contents(self) -> Iterator[tuple[str, Iterable[Mapping[str, Any]]]]:
        """Yields all its documents, in groups that are named as in a backup."""
        yield "dataset", [self.document]
        for name, query in self.shared_queries().items():
            yield f"shared/{name}", collection(name).find(query)
        for name in self.live_collections():
            yield f"own/{name}", collection(name).find()
            yield f"indexes/{name}", collection(name).list_indexes()
        yield "pages", collection(pages_collection(self.document["_id"])).find()

    def media(self) -> Media:
        """Returns the files that its samples stand for, now or in any version."""
        media_fields = self.document["app_config"].get("media_fields", ())
        media_keys = {field.rpartition(".")[2] for field in media_fields}

        media = Media(set(), set())
        for document in self._documents_ever():
            for key, text in _texts_in(bson.decode(document)):
                is_media = key.endswith(("filepath", "_path")) or key in media_keys
                if is_media and os.path.isabs(text):
                    media.paths.add(text)
                elif key == "hash":
                    media.hashes.add(text)
        return media

    def live_paths(self) -> set[bytes]:
        """Returns each text in any field of its present samples that is an absolute path."""
        paths: set[bytes] = set()
        for document in self._live_documents():
            paths |= paths_in(document)
        return paths

    def summary(self) -> DatasetSummary:
        samples = collection(self.document["sample_collection_name"])
        latest = samples.find_one({}, ["last_modified_at"], sort=[("last_modified_at", -1)]) or {}
        times = [record.get("last_modified_at") for record in (self.document, latest)]
        edited_at = max(filter(None, times), default=self.document["created_at"])

        first = samples.find_one({}, ["filepath", PREVIEW_FIELD])
        thumbnail = None
        if first and self.document.get("media_type") == "image":
            thumbnail = first.get(PREVIEW_FIELD) or first["filepath"]

        sample_count = samples.count_documents({}, hint="_id_")
        return DatasetSummary(
            sample_count, edited_at.replace(tzinfo=edited_at.tzinfo or UTC), thumbnail
        )

    def _live_documents(self) -> Iterator[bytes]:
        for name in self.live_collections():
            yield from LiveTable(collection(name)).scan()

    def _documents_ever(self) -> Iterator[bytes]:
        yield from self._live_documents()
        yield from self.versions.documents()


def all_dataset_records() -> list[DatasetRecords]:
    """Returns every dataset, also those that FiftyOne makes for views and does not list."""
    return [DatasetRecords(document) for document in collection("datasets").find()]


def _texts_in(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Yields every string in a document, with the name of its field."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _texts_in(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _texts_in(item, key)

"""Puts the datasets of a backup into the database, so that a kill leaves nothing for good.

A restore is noted before it writes anything. It then stages its datasets, under new ids, where
nothing lists them. Only at the end does it publish them. So the note of a killed restore says what
to do: if no dataset is published yet, delete all; otherwise, publish the rest.
"""

import json
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from bson import ObjectId

from agenticvision.core.errors import ConflictError, InvalidInputError
from agenticvision.core.formats import HISTORY_FORMAT
from agenticvision.storage.database import Document, collection, id_of_dataset
from agenticvision.storage.dataset_records import DatasetRecords
from agenticvision.storage.names import dataset_slug
from agenticvision.storage.projects import MEMBERS, Manifest, Project, default_project
from agenticvision.storage.samples import in_chunks
from agenticvision.storage.version_store import HEADS, IS_ARRIVING, pages_collection

RESTORES = "agv.restores"

_ID_IN_NAME = re.compile(r"[\da-f]{24}")
_PAGES_PER_WRITE = 50

Rewrite = Callable[[Any], Any]


class BackedUpDataset(Protocol):
    """One dataset's documents, in the groups that `DatasetRecords.contents` names."""

    def names(self, kind: str) -> list[str]:
        """Returns the collections that it has of a kind: "shared" or "own"."""

    def read(self, group: str) -> Iterator[Document]: ...


@dataclass(frozen=True)
class Restore:
    """The note of a restore that has begun.

    Attributes:
        key: The same for restores of the same archive under the same names.
        project: The project that it makes.
        manifest: What that project will say of itself.
    """

    key: str
    project: Project
    manifest: Manifest

    @classmethod
    def begin(cls, key: str, project: Project, manifest: Manifest) -> "Restore":
        note = {"format": HISTORY_FORMAT, "key": key, "manifest": manifest.model_dump()}
        collection(RESTORES).insert_one({"_id": str(project.folder), **note, "datasets": []})
        return cls(key, project, manifest)

    @property
    def is_visible(self) -> bool:
        """Whether people may have begun to work with what it has published."""
        ids = [dataset.document["_id"] for dataset in self._datasets()]
        has_dataset = collection("datasets").find_one({"_id": {"$in": ids}}, ["_id"])
        return bool(has_dataset) or self.project.manifest_path.exists()

    def stage(
        self, sources: Iterable[BackedUpDataset], suffix: str, new_paths: Mapping[str, str]
    ) -> dict[str, str]:
        """Writes all but the datasets' own records, and returns their new ids by the old ones."""
        sources = list(sources)
        old_ids = [_document_of(source)["_id"] for source in sources]
        new_ids = {old_id: ObjectId() for old_id in old_ids}
        new_id_texts = {str(old_id): str(new_id) for old_id, new_id in new_ids.items()}

        replacements: dict[Any, Any] = {**new_paths, **new_id_texts}
        replacements.update(new_ids)
        for source in sources:
            replacements = _new_names(source) | replacements
            self._stage_dataset(source, suffix, _rewriter(replacements))
        return new_id_texts

    def publish(self) -> None:
        """Makes the staged datasets and the project visible. It can be called again."""
        for dataset in self._datasets():
            key = dataset.document["_id"]
            is_staged = collection(HEADS).find_one({"_id": key, IS_ARRIVING: True})
            if is_staged and not collection("datasets").find_one(key, ["_id"]):
                slug = require_free_dataset_name(dataset.name)
                self.project.add_id(key)
                collection("datasets").insert_one(dataset.document | {"slug": slug})
            collection(HEADS).update_one({"_id": key}, {"$unset": {IS_ARRIVING: ""}})

        if not self.project.manifest_path.exists():
            with Manifest.editing(self.project.manifest_path) as manifest:
                vars(manifest).update(vars(self.manifest))

    def undo(self) -> None:
        """Deletes all that was staged, and then the note. It can be called again."""
        for dataset in self._datasets():
            dataset.versions.delete()
            for name, query in reversed(dataset.shared_queries().items()):
                collection(name).delete_many(query)
            for name in dataset.live_collections():
                collection(name).drop()
            collection(MEMBERS).delete_one({"_id": dataset.document["_id"]})

        shutil.rmtree(self.project.folder, ignore_errors=True)
        self.end()

    def end(self) -> None:
        collection(RESTORES).delete_one(self._query)

    @property
    def _query(self) -> Document:
        return {"_id": str(self.project.folder)}

    def _datasets(self) -> list[DatasetRecords]:
        note = collection(RESTORES).find_one(self._query) or {}
        return [DatasetRecords(document) for document in note.get("datasets", ())]

    def _stage_dataset(self, source: BackedUpDataset, suffix: str, rewrite: Rewrite) -> None:
        """Each thing is written after the record through which `undo` finds it."""
        document = rewrite(_document_of(source))
        name = document["name"] + suffix
        document |= {"name": name, "persistent": True}
        collection(RESTORES).update_one(self._query, {"$push": {"datasets": document}})
        dataset = DatasetRecords(document)

        head = {"_id": document["_id"], "format": HISTORY_FORMAT}
        for stored in source.read(f"shared/{HEADS}"):
            head = rewrite(stored)
        collection(HEADS).insert_one(head | {IS_ARRIVING: True})

        backed_up = source.names("shared")  # An older release had fewer collections.
        for shared in (name for name in dataset.shared_queries() if name in backed_up):
            records = source.read(f"shared/{shared}")
            if shared == "views":
                records = map(_without_copies, records)
            if shared != HEADS:
                _insert(shared, map(rewrite, records))

        for own in source.names("own"):
            _insert(rewrite(own), map(rewrite, source.read(f"own/{own}")))
            _create_indexes(rewrite(own), source.read(f"indexes/{own}"))

        _insert(pages_collection(document["_id"]), source.read("pages"), _PAGES_PER_WRITE)
        versions = dataset.versions
        versions.rewrite(rewrite)
        versions.migrate()


def unfinished_restores() -> list[Restore]:
    """Returns the restores into this home that have not ended."""
    restores = []
    for note in collection(RESTORES).find({"format": HISTORY_FORMAT}, {"datasets": False}):
        project = Project(Path(note["_id"]))
        if project.folder.parent == default_project().folder.parent:
            restores.append(Restore(note["key"], project, Manifest(**note["manifest"])))
    return restores


def require_free_dataset_name(name: str) -> str:
    """Returns the slug that a dataset of this name would get."""
    if id_of_dataset(name):
        raise ConflictError(f"The dataset {name} exists; rename it, or give a suffix.")
    try:
        return dataset_slug(name)
    except ValueError:
        raise InvalidInputError(f"{name!r} cannot name a dataset; give another suffix.") from None


def _document_of(source: BackedUpDataset) -> Document:
    (document,) = source.read("dataset")
    return document


def _new_names(source: BackedUpDataset) -> dict[Any, Any]:
    """Returns a new id for each of its records, and a new name for each of its collections."""
    new_names: dict[Any, Any] = {}
    for shared in source.names("shared"):
        new_names.update((record["_id"], ObjectId()) for record in source.read(f"shared/{shared}"))

    # The collections of samples and of their frames have the same id in their names.
    new_ids: defaultdict[str, str] = defaultdict(lambda: str(ObjectId()))
    for own in source.names("own"):
        new_names[own] = _ID_IN_NAME.sub(lambda old_id: new_ids[old_id[0]], own)
    return new_names


def _rewriter(replacements: Mapping[Any, Any]) -> Rewrite:
    """Returns a function that replaces these texts and ids, wherever they are in a document."""

    def rewrite(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: rewrite(item) for key, item in value.items()}
        if isinstance(value, list):
            return [rewrite(item) for item in value]
        if isinstance(value, str | ObjectId):
            return replacements.get(value, value)
        return value

    return rewrite


def _without_copies(view: Document) -> Document:
    """A view of patches or clips names the copy that it made, which belongs to the original."""
    stages = []
    for text in view["view_stages"]:
        stage = json.loads(text)
        kwargs = [[name, None if name == "_state" else value] for name, value in stage["kwargs"]]
        stages.append(json.dumps(stage | {"kwargs": kwargs}))
    return view | {"view_stages": stages}


def _insert(name: str, documents: Iterable[Document], chunk_size: int = 500) -> None:
    for chunk in in_chunks(documents, chunk_size):
        collection(name).insert_many(chunk)


def _create_indexes(name: str, indexes: Iterable[Document]) -> None:
    wanted = [index for index in indexes if index["name"] != "_id_"]
    if wanted:
        collection(name).database.command("createIndexes", name, indexes=wanted)

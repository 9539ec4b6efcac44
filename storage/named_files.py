"""Finds the files that samples name: their own, those of other media fields, and their masks."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

import fiftyone as fo

from agenticvision.core.access import LABEL_FILES
from agenticvision.storage.database import Document, collection, dataset_id

_DESCRIPTION = (
    "app_config",
    "frame_collection_name",
    "frame_fields",
    "sample_collection_name",
    "sample_fields",
)


@dataclass(frozen=True)
class PathField:
    """A field that holds paths, in the collection of a dataset's samples or frames."""

    collection_name: str
    name: str

    def among(self, paths: Collection[str]) -> set[str]:
        """Returns those of `paths` that the field holds."""
        query = {self.name: {"$in": list(paths)}}
        return set(paths).intersection(collection(self.collection_name).distinct(self.name, query))

    def paths(self) -> Iterator[str]:
        query = {self.name: {"$type": "string"}}
        projection = {"_id": False, self.name: True}
        for document in collection(self.collection_name).find(query, projection):
            yield from texts_in(document)


def path_fields(dataset: fo.Dataset | None = None) -> list[PathField]:
    """Returns those of one dataset or of all. Each `filepath` comes first, since it is indexed."""
    query = {} if dataset is None else {"_id": dataset_id(dataset)}
    descriptions = collection("datasets").find(query, _DESCRIPTION)
    fields = [field for description in descriptions for field in _path_fields_in(description)]
    return sorted(fields, key=lambda field: field.name != "filepath")


def named_files(dataset: fo.Dataset) -> Iterator[str]:
    """Yields every path that the dataset names now."""
    for field in path_fields(dataset):
        yield from field.paths()


def _path_fields_in(description: Document) -> Iterator[PathField]:
    media_fields = (description.get("app_config") or {}).get("media_fields") or []
    for name in {"filepath", *media_fields, *_label_files_in(description.get("sample_fields"))}:
        yield PathField(description["sample_collection_name"], name)
    for name in _label_files_in(description.get("frame_fields")):
        yield PathField(description["frame_collection_name"], name)


def _label_files_in(fields: list[Document] | None, prefix: str = "") -> Iterator[str]:
    for field in fields or ():
        path = prefix + field["name"]
        if field["name"] in LABEL_FILES:
            yield path
        yield from _label_files_in(field.get("fields"), f"{path}.")


def texts_in(value: object) -> Iterator[str]:
    """Yields every string among the values of a document, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from texts_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item)


def with_texts_changed(value: Any, change: Callable[[str], str]) -> Any:
    """Returns a copy of a document in which every string value has gone through `change`."""
    if isinstance(value, dict):
        return {key: with_texts_changed(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [with_texts_changed(item, change) for item in value]
    return change(value) if isinstance(value, str) else value

"""Reaches FiftyOne's datasets and the MongoDB collections behind them.

Steps write a sample's results and fingerprints in one atomic update, and versions read and write
raw documents. FiftyOne's public API can do neither.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from fiftyone.core.odm import get_db_conn
from pymongo.collection import Collection

from agenticvision.core.errors import unknown_name
from agenticvision.storage.mongodb import ensure_mongodb
from agenticvision.storage.names import allow_any_name

Document = dict[str, Any]

_MOST_TRIES = 5

allow_any_name()  # Here, since every step, command and server reaches datasets through this module.


def load_dataset(name: str) -> fo.Dataset:
    ensure_mongodb()
    if not fo.dataset_exists(name):
        raise unknown_name("dataset", name, fo.list_datasets())
    return fo.load_dataset(name)


def dataset_of(samples: SampleCollection) -> fo.Dataset:
    """Returns the user's dataset, also for a view of patches, clips or frames."""
    return samples._root_dataset


def reload_if_stale(dataset: fo.Dataset) -> None:
    """Reloads a dataset that another process has changed, which FiftyOne does not notice."""
    stored = collection("datasets").find_one(dataset_id(dataset), ["last_modified_at"]) or {}
    known = dataset.last_modified_at
    latest = stored.get("last_modified_at")
    # MongoDB keeps a time only to the millisecond.
    if known and latest and abs(latest.timestamp() - known.timestamp()) >= 0.001:
        dataset.reload()


def dataset_id(dataset: fo.Dataset) -> ObjectId:
    return ObjectId(dataset._doc.id)


def id_of_dataset(name: str) -> ObjectId | None:
    """Looks a name up without loading the dataset."""
    stored = collection("datasets").find_one({"name": name}, ["_id"])
    return stored["_id"] if stored else None


def collection(name: str) -> Collection[Document]:
    return get_db_conn()[name]


def sample_collection(dataset: fo.Dataset) -> Collection[Document]:
    return collection(dataset._sample_collection_name)


def frame_collection(dataset: fo.Dataset) -> Collection[Document] | None:
    name = dataset._frame_collection_name
    return collection(name) if name else None


def change_mark(dataset: fo.Dataset) -> object:
    """Returns a value that differs after a sample is added, edited or deleted. It is quick."""
    samples = sample_collection(dataset)
    stored = collection("datasets").find_one(dataset_id(dataset), ["last_deletion_at"]) or {}

    # The count shows deletions that FiftyOne did not note, but a crash can leave it at zero.
    deletions = stored.get("last_deletion_at"), samples.estimated_document_count()
    return samples.name, _last_modification(dataset), deletions


def _last_modification(dataset: fo.Dataset) -> datetime | None:
    """Returns when a sample was last added or edited. It reads only an index."""
    newest_first = [("last_modified_at", -1)]
    latest = sample_collection(dataset).find_one({}, ["last_modified_at"], sort=newest_first)
    return latest.get("last_modified_at") if latest else None


def add_fields(dataset: fo.Dataset, fields: Mapping[str, fo.Field]) -> None:
    """The App's threads share the object, and a reload by one of them can drop what was added."""
    for _ in range(_MOST_TRIES):
        dataset._merge_sample_field_schema(dict(fields))
        if not undeclared_fields(dataset, fields):
            return
        dataset.reload()


def undeclared_fields(dataset: fo.Dataset, paths: Iterable[str]) -> list[str]:
    """Goes by the database, since another thread may be reloading the object's own schema."""
    stored = collection("datasets").find_one(dataset_id(dataset), ["sample_fields.name"]) or {}
    declared = {field["name"] for field in stored.get("sample_fields", [])}
    return sorted({path.partition(".")[0] for path in paths} - declared)

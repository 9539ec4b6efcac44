"""Ids as arrays of hexadecimal bytes, which take a third of the memory of Python's strings."""

from collections.abc import Iterable, Iterator

import numpy as np
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from numpy.typing import NDArray
from pymongo.collection import Collection

from agenticvision.storage.database import Document, collection

Ids = NDArray[np.bytes_]
Places = NDArray[np.intp]

_ID_TYPE = "S24"
# A BSON document that holds only an id: its length, the field's type and name, the id, and a zero.
_BARE_DOCUMENT = np.dtype([("head", "V9"), ("id", "V12"), ("tail", "V1")])


def id_array(ids: Iterable[str | bytes] | Ids) -> Ids:
    return np.asarray(ids if isinstance(ids, np.ndarray) else list(ids), _ID_TYPE)


def object_ids(ids: Ids) -> Iterator[ObjectId]:
    return (ObjectId(hexadecimal.decode()) for hexadecimal in ids)


def ids_of_view(samples: SampleCollection) -> Ids:
    """Returns the ids of a view's samples, sorted."""
    source = collection(samples._dataset._sample_collection_name)
    return ids_from(source, samples._pipeline())


def ids_from(source: Collection[Document], stages: list[Document]) -> Ids:
    """Returns the ids of what a pipeline gives, sorted. No document is decoded for that."""
    pipeline = [*stages, {"$project": {"_id": True}}]
    pieces = [id_array([])]
    for batch in source.aggregate_raw_batches(pipeline, allowDiskUse=True):
        packed = np.frombuffer(batch, _BARE_DOCUMENT)["id"].tobytes()
        pieces.append(np.frombuffer(packed.hex().encode(), _ID_TYPE))

    ids = np.concatenate(pieces)
    ids.sort(kind="stable")  # They mostly come in order, which this kind of sort is quick on.
    return ids


def are_among(ids: Ids, sorted_ids: Ids) -> NDArray[np.bool_]:
    if not len(sorted_ids):
        return np.zeros(len(ids), bool)
    nearest = sorted_ids.take(np.searchsorted(sorted_ids, ids), mode="clip")
    return np.asarray(nearest == ids)


def places_of(ids: Ids, sorted_ids: Ids) -> Places:
    """Returns every place in `sorted_ids` that holds one of `ids`, which must all differ."""
    firsts = np.searchsorted(sorted_ids, ids, "left")
    counts = np.searchsorted(sorted_ids, ids, "right") - firsts
    counted_before = np.cumsum(counts) - counts
    return np.arange(counts.sum()) + np.repeat(firsts - counted_before, counts)

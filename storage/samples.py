"""Reads and writes samples as raw documents."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import islice

import fiftyone as fo
from bson import ObjectId
from pymongo import UpdateOne

from agenticvision.storage.database import Document, sample_collection

_IDS_PER_QUERY = 500


def read_samples(
    dataset: fo.Dataset, ids: Sequence[ObjectId], fields: Iterable[str]
) -> Iterator[Document]:
    """Raw documents in the order given, a few at a time: a cursor held for hours would time out."""
    projection = list(fields)
    for start in range(0, len(ids), _IDS_PER_QUERY):
        wanted = list(ids[start : start + _IDS_PER_QUERY])
        found = sample_collection(dataset).find({"_id": {"$in": wanted}}, projection)
        by_id = {sample["_id"]: sample for sample in found}
        yield from (by_id[key] for key in wanted if key in by_id)


def in_chunks(samples: Iterator[Document]) -> Iterator[list[Document]]:
    """As many at a time as make a good bulk write."""
    while some := list(islice(samples, _IDS_PER_QUERY)):
        yield some


def write_samples(dataset: fo.Dataset, updates: Mapping[ObjectId, Document]) -> None:
    if updates:
        now = {"last_modified_at": datetime.now(UTC)}
        writes = [
            UpdateOne({"_id": key}, {"$set": values | now}) for key, values in updates.items()
        ]
        dataset._bulk_write(writes, ids=[str(key) for key in updates])


def tag_label(
    dataset: fo.Dataset, sample_id: ObjectId, root: str, label_id: ObjectId, tags: list[str]
) -> None:
    """Writes only that label's tags, so that people can review one sample at the same time."""
    place = f"{root}.$" if "." in root else root
    update = {"$set": {f"{place}.tags": tags, "last_modified_at": datetime.now(UTC)}}
    write = UpdateOne({"_id": sample_id, f"{root}._id": label_id}, update)
    dataset._bulk_write([write], ids=[str(sample_id)])

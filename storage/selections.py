"""Views of listed samples or labels, however many there are.

FiftyOne puts the ids into the query, which MongoDB limits to 16 MB. So a long list goes into a
collection of its own, which the view looks each sample up in. Such a view lasts for a week.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta

import fiftyone as fo
from bson import ObjectId
from fiftyone import ViewField as F
from fiftyone.core.collections import SampleCollection

from agenticvision.storage.database import Document, collection, dataset_of, sample_collection
from agenticvision.storage.samples import in_chunks

MOST_IDS_IN_A_QUERY = 100_000

_PREFIX = "agv.selections."
_KEPT_FOR = timedelta(days=7)
_FOUND = "_agv_selected"


def select_ids(samples: SampleCollection, ids: Sequence[ObjectId]) -> SampleCollection:
    """Returns the part of a dataset or view that has these ids, which must all differ."""
    if len(ids) <= MOST_IDS_IN_A_QUERY:
        return samples.select([str(sample_id) for sample_id in ids])
    if _are_all(dataset_of(samples), ids):
        return samples

    stages = _looked_up({"_id": sample_id} for sample_id in ids)
    return _with_stages(samples, [*stages, {"$unset": _FOUND}])


def select_label_ids(
    dataset: fo.Dataset, field: str, label_ids: Mapping[ObjectId, Sequence[ObjectId]]
) -> SampleCollection:
    """Returns a view of only these labels of `field`. They are listed by their sample's id."""
    if sum(map(len, label_ids.values())) <= MOST_IDS_IN_A_QUERY:
        ids = [label_id for listed in label_ids.values() for label_id in listed]
        # select_labels would hide the other fields of labels, such as the boxes' outlines.
        return select_ids(dataset, list(label_ids)).filter_labels(field, F("_id").is_in(ids))

    labels_path = dataset._get_label_field_root(field)[0]
    is_listed = {"$in": ["$$this._id", {"$first": f"${_FOUND}.labels"}]}
    stages = _looked_up({"_id": key, "labels": listed} for key, listed in label_ids.items())
    stages.append(
        {"$set": {labels_path: {"$filter": {"input": f"${labels_path}", "cond": is_listed}}}}
    )
    return _with_stages(dataset, [*stages, {"$unset": _FOUND}])


def _are_all(dataset: fo.Dataset, ids: Sequence[ObjectId]) -> bool:
    samples = sample_collection(dataset)
    if samples.count_documents({}, hint="_id_") != len(ids):
        return False
    listed = set(ids)
    return all(sample["_id"] in listed for sample in samples.find({}, ["_id"]).hint("_id_"))


def _looked_up(entries: Iterable[Document]) -> list[Document]:
    """Stores a selection, and returns the stages that keep the samples which it lists."""
    _drop_expired()
    selection = collection(f"{_PREFIX}{ObjectId()}")
    for chunk in in_chunks(entries, 10_000):
        selection.insert_many(chunk)

    lookup = {"from": selection.name, "localField": "_id", "foreignField": "_id", "as": _FOUND}
    return [{"$lookup": lookup}, {"$match": {_FOUND: {"$ne": []}}}]


def _with_stages(samples: SampleCollection, stages: list[Document]) -> SampleCollection:
    return samples.add_stage(fo.Mongo(stages, _needs_frames=False))


def _drop_expired() -> None:
    ours = {"name": {"$regex": r"^agv\.selections\."}}
    for name in collection("datasets").database.list_collection_names(filter=ours):
        made_at = ObjectId(name.removeprefix(_PREFIX)).generation_time
        if datetime.now(UTC) - made_at > _KEPT_FOR:
            collection(name).drop()

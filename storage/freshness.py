"""Tells an App whether what its grid shows is out of date."""

import fiftyone as fo
from bson import ObjectId

from agenticvision.storage.database import collection, dataset_id, sample_collection
from agenticvision.storage.runs import count_ended_runs


def grid_mark(dataset: fo.Dataset) -> str:
    """Differs after a step has changed the dataset, or anyone has deleted a sample.

    Edits by hand leave it alone: one person's labelling must not keep redrawing another's grid.
    """
    stored = collection("datasets").find_one(dataset_id(dataset), ["last_deletion_at"]) or {}
    return f"{dataset_id(dataset)} {stored.get('last_deletion_at')} {count_ended_runs(dataset)}"


def missing_ids(dataset: fo.Dataset, ids: list[str]) -> list[str]:
    """Returns those of the ids that no sample has."""
    wanted = {"_id": {"$in": [ObjectId(sample_id) for sample_id in ids]}}
    found = {str(sample["_id"]) for sample in sample_collection(dataset).find(wanted, ["_id"])}
    return [sample_id for sample_id in ids if sample_id not in found]

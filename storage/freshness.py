"""Tells an App whether what its grid shows is out of date."""

from dataclasses import dataclass

from bson import ObjectId

from agenticvision.storage.database import Document, collection
from agenticvision.storage.runs import RUNS

_NEEDED = [
    "last_deletion_at",
    "sample_fields.name",
    "sample_collection_name",
    "app_config.sidebar_groups",
]
_BY_HAND = {"key": {"$in": ["", None]}, "run.saved_version": None}  # A verdict, for one.


@dataclass(frozen=True)
class GridState:
    """What a grid needs to stay true to its dataset.

    Attributes:
        mark: Differs after a step has changed the dataset, or anyone has deleted a sample. Edits
            by hand leave it alone: one person's labelling must not keep redrawing another's grid.
        fields: The names of the dataset's fields.
        sidebar_groups: The stored groups, each with its `name`, `paths` and `expanded`.
        deleted: Those of the selected samples that are gone.
    """

    mark: str
    fields: list[str]
    sidebar_groups: list[Document]
    deleted: list[str]


def grid_state(dataset_name: str, selected: list[str]) -> GridState | None:
    """Returns None if there is no such dataset.

    It is asked often, so it does not load or reload the object that running steps share.
    """
    stored = collection("datasets").find_one({"name": dataset_name}, _NEEDED)
    if stored is None:
        return None

    ended = {"dataset_id": stored["_id"], "run.status": {"$ne": "running"}}
    run_count = collection(RUNS).count_documents({**ended, "$nor": [_BY_HAND]})

    wanted = {"_id": {"$in": [ObjectId(sample_id) for sample_id in selected]}}
    samples = collection(stored["sample_collection_name"]).find(wanted, ["_id"])
    kept = {str(sample["_id"]) for sample in samples}

    return GridState(
        mark=f"{stored['_id']} {stored.get('last_deletion_at')} {run_count}",
        fields=[field["name"] for field in stored["sample_fields"]],
        sidebar_groups=(stored.get("app_config") or {}).get("sidebar_groups") or [],
        deleted=[sample_id for sample_id in selected if sample_id not in kept],
    )

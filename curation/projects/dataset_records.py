"""Everything that the database holds of a dataset, and the files that it refers to."""

from collections.abc import Iterator
from typing import Any

from agenticvision.storage.database import Document, collection
from agenticvision.storage.history import HEADS, VERSIONS
from agenticvision.storage.runs import RUNS

_RUN_KINDS = ("annotation_runs", "brain_methods", "evaluations", "runs")


def records_of(dataset: Document) -> dict[str, Document]:
    """For each collection that datasets share, the query for this one's records."""
    key = dataset["_id"]
    runs = [run for kind in _RUN_KINDS for run in (dataset.get(kind) or {}).values()]
    results = collection("runs").distinct("results", {"_id": {"$in": runs}})
    return {
        "views": {"_id": {"$in": dataset.get("saved_views") or []}},
        "workspaces": {"_id": {"$in": dataset.get("workspaces") or []}},
        "runs": {"_id": {"$in": runs}},
        "fs.files": {"_id": {"$in": results}},
        "fs.chunks": {"files_id": {"$in": results}},
        "tags": {"_dataset_id": key},  # FiftyOne's tags on spans of time.
        "execution_store": {"dataset_id": key},
        VERSIONS: {"dataset_id": key},
        HEADS: {"_id": key},
        RUNS: {"dataset_id": key},
    }


def own_collections(dataset: Document) -> list[str]:
    """Those of its samples and frames, now and in every version."""
    snapshots = [
        each["snapshot"] for each in collection(VERSIONS).find({"dataset_id": dataset["_id"]})
    ]
    names = [dataset["sample_collection_name"], dataset.get("frame_collection_name")]
    return list(
        filter(None, names + [each[part] for each in snapshots for part in ("samples", "frames")])
    )


def texts_in(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Every string in a document, with the name of its field."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from texts_in(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item, key)

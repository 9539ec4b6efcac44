"""The record of what was run on a dataset."""

from dataclasses import dataclass
from datetime import datetime

import fiftyone as fo

from agenticvision.core.formats import require_readable
from agenticvision.storage.database import Document, collection, dataset_id

RUNS = "agv.runs"


@dataclass(frozen=True)
class Run:
    """
    Attributes:
        recipe: The parameters and models of each part of the work.
        finished_at: None if the run is still going, failed or was killed.
    """

    step: str
    recipe: Document
    package_version: str
    started_at: datetime
    finished_at: datetime | None = None
    processed: int = 0
    skipped: int = 0
    author: str = ""
    via: str = ""


def runs(dataset: fo.Dataset) -> list[Run]:
    """The runs that had work to do on `dataset`, oldest first."""
    records = list(collection(RUNS).find({"dataset_id": dataset_id(dataset)}).sort("_id"))
    for record in records:
        require_readable(record["format"], f"A run of {dataset.name}")
    return [Run(**record["run"]) for record in records]

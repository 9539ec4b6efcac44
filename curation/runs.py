"""The record of what was run on a dataset, with which parameters, models and release."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

import fiftyone as fo

from agenticvision import __version__
from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.core.identity import author, via
from agenticvision.curation.database import Document, collection, dataset_id
from agenticvision.curation.reports import Report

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


@contextmanager
def recording(step: str, recipe: Document, report: Report) -> Iterator[None]:
    run = Run(step, recipe, __version__, datetime.now(UTC), author=author(), via=via())
    record = {"format": FORMAT, "dataset_id": dataset_id(report.dataset), "run": vars(run)}
    key = collection(RUNS).insert_one(record).inserted_id
    yield
    ending = {
        "run.finished_at": datetime.now(UTC),
        "run.processed": report.processed,
        "run.skipped": len(report.skipped),
    }
    collection(RUNS).update_one({"_id": key}, {"$set": ending})

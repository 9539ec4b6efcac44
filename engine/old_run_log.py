"""The record of what was run on a dataset, with which parameters, models and release."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from agenticvision import __version__
from agenticvision.core.formats import FORMAT
from agenticvision.core.identity import author, via
from agenticvision.engine.reports import Report
from agenticvision.storage.database import Document, collection, dataset_id
from agenticvision.storage.runs import RUNS, Run


@contextmanager
def record_run(step: str, recipe: Document, report: Report) -> Iterator[None]:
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

"""The record of what was run on a dataset, and of whether it finished."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Literal

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.storage.database import Document, collection, dataset_id
from agenticvision.storage.leases import live_leases

RUNS = "agv.runs"

RunStatus = Literal["running", "done", "failed", "interrupted"]


@dataclass(frozen=True)
class Run:
    """One run of a step on a dataset.

    Attributes:
        step: The step's name.
        recipe: The parameters and models of each part of the work.
        package_version: The release that ran it.
        started_at: When it began to write.
        finished_at: None unless its status is "done".
        processed: How many samples it worked on.
        skipped: How many it could not use.
        author: Who ran it.
        via: What they worked through, such as the App or the assistant.
        status: "running", "done", "failed", or "interrupted" if it was stopped or killed.
        saved_version: The version that holds the dataset as it was before.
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
    status: RunStatus = "running"
    saved_version: int | None = None


@dataclass(frozen=True)
class Purpose:
    """What the assistant ran a step for.

    Attributes:
        request_id: The same for all the runs of one request.
        request: The request, as it was typed.
        reason: What the step was to do, and why it was planned.
        is_undo: Whether it goes back to a version in order to undo the changes since.
    """

    request_id: str
    request: str
    reason: str
    is_undo: bool = False


@dataclass(frozen=True)
class RunRecord:
    """A run, with what it takes to go on with it.

    Attributes:
        key: The same for runs with the same step, arguments and view.
        turn: The lease under which it ran. It is still running only while that is held.
        mark: What it leaves on each sample that it must not change twice, if it does. Until such a
            run finishes, the dataset is between two states.
        is_settled: Whether the user has since committed or left the state that it stopped in.
        way_back: If it is one of several steps that are undone together, the version before them.
        purpose: What the assistant ran it for, if it did.
    """

    id: ObjectId
    run: Run
    key: str | None = None
    turn: ObjectId | None = None
    mark: str | None = None
    is_settled: bool = False
    way_back: int | None = None
    purpose: Purpose | None = None


def runs(dataset: fo.Dataset) -> list[Run]:
    """Lists the runs that had work to do on a dataset, oldest first.

    Args:
        dataset: The dataset whose runs to list.

    Returns:
        Each run with its parameters, models, author and status.

    Example:
        for run in agv.runs(dataset):
            print(run.step, run.status, run.processed)
    """
    return [record.run for record in _read(dataset, {})]


def save_run(dataset: fo.Dataset, record: RunRecord) -> None:
    stored = asdict(record) | {"format": FORMAT, "dataset_id": dataset_id(dataset)}
    collection(RUNS).replace_one({"_id": stored.pop("id")}, stored, upsert=True)


def run_to_resume(dataset: fo.Dataset, key: str) -> RunRecord | None:
    """Returns the last run of this very call, if it stopped before its end."""
    for record in _read(dataset, {"key": key})[-1:]:
        if record.run.status in ("failed", "interrupted"):
            return record
    return None


def count_finished_runs(dataset: fo.Dataset, key: str) -> int:
    """Counts the runs of this very call that reached their end."""
    return sum(record.run.status == "done" for record in _read(dataset, {"key": key}))


def runs_of_turn(dataset: fo.Dataset, turn: ObjectId) -> list[RunRecord]:
    """Returns the runs that were made under one hold of the dataset's lock, oldest first."""
    return _read(dataset, {"turn": turn})


def run_records(dataset: fo.Dataset) -> list[RunRecord]:
    """Returns the records of all of a dataset's runs, oldest first."""
    return _read(dataset, {})


def unfinished_runs(dataset: fo.Dataset) -> list[RunRecord]:
    """Returns the runs that stopped before their end, and were neither run again nor settled."""
    stopped = _read(dataset, {"run.finished_at": None, "is_settled": False})
    return [record for record in stopped if run_to_resume(dataset, record.key or "") == record]


def half_done_checkout(dataset: fo.Dataset) -> Run | None:
    """Returns the last run, if it is a checkout that has left the dataset between two states."""
    for record in _read(dataset, {})[-1:]:
        is_half_done = record.mark and not record.is_settled and not record.run.finished_at
        if is_half_done and record.run.step == "checkout":
            return record.run
    return None


def settle_runs(dataset: fo.Dataset, sparing: ObjectId | None = None) -> None:
    """Notes that the user has chosen a state, so that no stopped run counts as unfinished."""
    stopped = {"dataset_id": dataset_id(dataset), "run.finished_at": None, "_id": {"$ne": sparing}}
    collection(RUNS).update_many(stopped, {"$set": {"is_settled": True}})


def _read(dataset: fo.Dataset, query: Document) -> list[RunRecord]:
    found = collection(RUNS).find({"dataset_id": dataset_id(dataset), **query})
    records = []
    for stored in found.sort(["run.started_at", "_id"]):
        require_readable(stored["format"], f"A run of {dataset.name}")
        records.append(_record_of(stored))
    return records


def _record_of(stored: Document) -> RunRecord:
    run = Run(**stored["run"])
    if run.finished_at:
        run = replace(run, status="done")
    elif run.status == "running" and stored.get("turn") not in _live_turns():
        run = replace(run, status="interrupted")

    details = {
        name: stored[name]
        for name in ("key", "turn", "mark", "is_settled", "way_back")
        if name in stored
    }
    purpose = Purpose(**stored["purpose"]) if stored.get("purpose") else None
    return RunRecord(stored["_id"], run, purpose=purpose, **details)


def _live_turns() -> set[ObjectId]:
    return {lease.turn for lease in live_leases()}

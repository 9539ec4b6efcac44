"""Takes per-sample tasks through a view in one pass, decoding each image once."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.settings import settings
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.ray_workers import cluster_for
from agenticvision.engine.reports import Report, Skipped
from agenticvision.engine.run_log import record_run
from agenticvision.engine.task import Task
from agenticvision.engine.worker import Result, Worker, checked_item, due_tasks
from agenticvision.storage import database, schema
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.history import History
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import STATE_FIELD, STATE_SCHEMA, FileRecord, SampleState
from agenticvision.storage.samples import read_samples, write_samples
from agenticvision.storage.views import image_view, require_samples

_SECONDS_BETWEEN_WRITES = 0.5  # The most finished work that a kill can cost.


def run_tasks(
    samples: SampleCollection,
    tasks: Iterable[Task],
    step: str,
    label: str,
    ids: Sequence[ObjectId] | None = None,
) -> Report:
    """Brings `samples` up to date. A task may read what an earlier one wrote.

    The ids are fixed first, since the work may change the view. Pass `ids` if they already are.
    """
    images = image_view(samples)
    ids = images.values("_id") if ids is None else ids
    if not ids:
        require_samples(images)
    return _Runner(database.dataset_of(images), tasks).run(ids, step, label)


def finished_samples(
    report: Report, ids: Sequence[ObjectId], fields: Iterable[str] = ()
) -> Iterator[tuple[Document, FileRecord]]:
    """Reads back those of `ids` that a run did not skip, each with the record of its file."""
    skipped = {path for path, _ in report.skipped}
    for stored in read_samples(report.dataset, ids, ["filepath", STATE_FIELD, *fields]):
        if stored["filepath"] not in skipped and (file := SampleState.of(stored).file):
            yield stored, file


@dataclass
class _Plan:
    ids: list[ObjectId] = field(default_factory=list)
    tasks: set[Task] = field(default_factory=set)
    overwrites: bool = False
    disk_needed: int = 0


class _Runner:
    def __init__(self, dataset: fo.Dataset, tasks: Iterable[Task]) -> None:
        self.dataset = dataset
        self.tasks = list({task.key: task for task in tasks}.values())
        self.fields = {name: spec for task in self.tasks for name, spec in task.fields.items()}
        self.report = Report(self.dataset)

    def run(self, ids: Sequence[ObjectId], step: str, label: str) -> Report:
        schema.check_fields(self.dataset, self.fields | STATE_SCHEMA)
        plan = self.plan(ids)
        if not plan.ids:
            return self.report
        local = Worker(self.tasks, [task for task in self.tasks if task in plan.tasks])
        with cluster_for(local) if settings().ray and plan.tasks else nullcontext(local) as worker:
            worker.load()
            self.make_ready(plan, step)
            recipes = {task.key: task.recipe | task.remarks for task in self.tasks}
            with record_run(step, recipes, self.report):
                self.work_through(worker.run(self.read(plan.ids)), label, len(plan.ids))
        return self.report

    def make_ready(self, plan: _Plan, step: str) -> None:
        if plan.disk_needed:
            current_project().require_space(plan.disk_needed)
        if plan.overwrites:
            self.report.saved_version = History(self.dataset).ensure_saved(step).number
        schema.declare_fields(self.dataset, self.fields | STATE_SCHEMA)

    def read(self, ids: Sequence[ObjectId]) -> Iterator[Document]:
        names = ["filepath", "metadata", PREVIEW_FIELD, STATE_FIELD, *self.fields]
        names += [name for task in self.tasks for name in task.reads]
        return read_samples(self.dataset, ids, names)

    def plan(self, ids: Sequence[ObjectId]) -> _Plan:
        """Finds the work without decoding."""
        plan, groups = _Plan(), defaultdict(list)
        for item in map(checked_item, self.read(ids)):
            due = due_tasks(item, self.tasks)
            is_known = item.state.file or item.problems
            if is_known and not due and not item.state.as_update(item.stored):
                self.count(Result.of(item))
                continue
            groups[tuple(name for task in due for name in task.group(item))].append(
                item.stored["_id"]
            )
            plan.tasks.update(due)
            plan.overwrites |= any(item[name] is not None for task in due for name in task.fields)
            plan.disk_needed += sum(task.disk_needed(item) for task in due)
        plan.ids = [key for members in groups.values() for key in members]
        return plan

    def work_through(self, batches: Iterator[list[Result]], label: str, total: int) -> None:
        pending: dict[ObjectId, Document] = {}
        last_write = time.monotonic()
        try:
            with progress_bar(label, total) as advance:
                for batch in batches:
                    pending |= {result.id: result.update for result in batch if result.update}
                    for result in batch:
                        self.count(result)
                    if time.monotonic() - last_write > _SECONDS_BETWEEN_WRITES:
                        write_samples(self.dataset, pending)
                        pending, last_write = {}, time.monotonic()
                    for _ in batch:
                        advance()
        finally:
            write_samples(self.dataset, pending)

    def count(self, result: Result) -> None:
        self.report.skipped += [Skipped(result.path, reason) for reason in result.problems]
        self.report.processed += result.processed
        self.report.unchanged += not (result.processed or result.problems)

"""Takes per-sample tasks through a view in one pass, decoding each image once."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.settings import settings
from agenticvision.engine.edit import Edit, editing
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.ray_cluster import cluster_for
from agenticvision.engine.reports import Report
from agenticvision.engine.results import FailureStreak, ResultWriter
from agenticvision.engine.task import Task
from agenticvision.engine.worker import SampleResult, Worker, checked_item, due_tasks
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PREVIEW_FIELD, Role
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import STATE_FIELD, STATE_SCHEMA, FileRecord, SampleState
from agenticvision.storage.samples import read_samples
from agenticvision.storage.views import image_view, require_samples, sample_ids

_SECONDS_BETWEEN_WRITES = 0.5  # The most finished work that a kill can cost.


def run_tasks(
    samples: SampleCollection,
    tasks: Iterable[Task],
    label: str,
    ids: Sequence[ObjectId] | None = None,
) -> Report:
    """Brings the samples up to date, in the running step's edit.

    Args:
        samples: The images to work on.
        tasks: The work, in order. A task may read what an earlier one wrote.
        label: Names the work on the progress bar.
        ids: The samples' ids, if they are fixed already. They are fixed first in any case, since
            the work may change what the view holds.

    Raises:
        StepFailedError: If many samples in a row fail in the same way.
    """
    images = image_view(samples)
    ids = sample_ids(images) if ids is None else ids
    if not ids:
        require_samples(images)

    distinct_tasks = list({task.key: task for task in tasks}.values())
    only_reads = not any(task.fields for task in distinct_tasks)
    with editing(images, label, shared=only_reads) as edit:
        report = _Runner(edit, distinct_tasks).run(ids, label)
        edit.complete(report)
    return report


def finished_samples(
    report: Report, ids: Sequence[ObjectId], fields: Iterable[str] = ()
) -> Iterator[tuple[Document, FileRecord]]:
    """Reads back those of `ids` that a run did not skip, each with the record of its file."""
    skipped_ids = {skipped.sample_id for skipped in report.skipped}
    for stored in read_samples(report.dataset, ids, ["filepath", STATE_FIELD, *fields]):
        file = SampleState.of(stored).file
        if file and str(stored["_id"]) not in skipped_ids:
            yield stored, file


@dataclass
class _DueWork:
    """The samples that are not up to date, in the order to take them, and what they need."""

    ids: list[ObjectId] = field(default_factory=list)
    tasks: set[Task] = field(default_factory=set)
    disk_needed: int = 0


class _Runner:
    def __init__(self, edit: Edit, tasks: list[Task]) -> None:
        self._edit = edit
        self._tasks = tasks
        self._fields = list(dict.fromkeys(name for task in tasks for name in task.fields))
        self._results = ResultWriter(edit, self._fields)

    def run(self, ids: Sequence[ObjectId], label: str) -> Report:
        self._edit.declare(STATE_SCHEMA, Role.RECORD)
        for task in self._tasks:
            self._edit.declare(task.fields, task.role)

        due = self._find_due_work(ids)
        if not due.ids:
            return self._results.report

        local = Worker(self._tasks, [task for task in self._tasks if task in due.tasks])
        uses_ray = settings().ray and due.tasks
        with cluster_for(local) if uses_ray else nullcontext(local) as worker:
            worker.load()
            if due.disk_needed:
                current_project().require_space(due.disk_needed)

            self._edit.record(**{task.key: task.recipe | task.remarks for task in self._tasks})
            if due.tasks and not self._edit.only_reads:
                self._edit.start_run()
            self._save_as_they_come(worker.run(self._read(due.ids)), label, len(due.ids))
        return self._results.report

    def _read(self, ids: Sequence[ObjectId]) -> Iterator[Document]:
        names = ["filepath", "metadata", PREVIEW_FIELD, STATE_FIELD, *self._fields]
        names += [name for task in self._tasks for name in task.reads]
        return read_samples(self._edit.dataset, ids, names)

    def _find_due_work(self, ids: Sequence[ObjectId]) -> _DueWork:
        """Decodes nothing. The samples that need no work are counted in the report."""
        due = _DueWork()
        groups = defaultdict(list)
        for item in map(checked_item, self._read(ids)):
            tasks = due_tasks(item, self._tasks)
            is_known = item.state.file or item.problems
            if is_known and not tasks and not item.state.as_update(item.stored):
                self._results.count(item.problems, processed=False)
                continue

            group = tuple(name for task in tasks for name in task.group(item))
            groups[group].append(item.stored["_id"])
            due.tasks.update(tasks)
            due.disk_needed += sum(task.disk_needed(item) for task in tasks)
            self._results.expect(item.stored)

        due.ids = [sample_id for members in groups.values() for sample_id in members]
        return due

    def _save_as_they_come(
        self, batches: Iterator[list[SampleResult]], label: str, total: int
    ) -> None:
        unsaved: list[SampleResult] = []
        saved_at = time.monotonic()
        failures = FailureStreak()
        try:
            with progress_bar(label, total) as advance:
                for batch in batches:
                    unsaved += batch
                    if time.monotonic() - saved_at > _SECONDS_BETWEEN_WRITES:
                        results, unsaved = unsaved, []
                        self._results.save(results)
                        saved_at = time.monotonic()
                    for result in batch:
                        failures.add(result)
                        advance()
        finally:
            self._results.save(unsaved)

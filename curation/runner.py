"""Takes per-sample tasks through a view in one pass, decoding each image once."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import AgenticVisionError, SampleError, first_line
from agenticvision.curation import database, schema
from agenticvision.curation.database import Document
from agenticvision.curation.fingerprints import (
    STATE_FIELD,
    STATE_SCHEMA,
    FileRecord,
    State,
    file_status,
)
from agenticvision.curation.parallel import in_threads
from agenticvision.curation.previews import save_preview
from agenticvision.curation.progress import counting
from agenticvision.curation.projects import default_project
from agenticvision.curation.reports import Report, Skipped
from agenticvision.curation.runs import recording
from agenticvision.curation.task import Item, Task
from agenticvision.curation.versions import History
from agenticvision.vision.images import load_image, pixel_count

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_WRITES = 0.5  # The most finished work that a kill can cost.
_PIXELS_PER_BATCH = 50_000_000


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
    images = database.image_view(samples)
    ids = images.values("_id") if ids is None else ids
    if not ids:
        database.require_samples(images)
    return _Runner(database.dataset_of(images), tasks).run(ids, step, label)


def finished_samples(
    report: Report, ids: Sequence[ObjectId], fields: Iterable[str] = ()
) -> Iterator[tuple[Document, FileRecord]]:
    """Reads back those of `ids` that a run did not skip, each with the record of its file."""
    skipped = {path for path, _ in report.skipped}
    for stored in database.read_samples(report.dataset, ids, ["filepath", STATE_FIELD, *fields]):
        if stored["filepath"] not in skipped and (file := State.of(stored).file):
            yield stored, file


@dataclass
class _Plan:
    ids: list[ObjectId] = field(default_factory=list)
    tasks: set[Task] = field(default_factory=set)
    overwrites: bool = False
    disk_needed: int = 0

    @property
    def batch_size(self) -> int:
        """The smallest that a task asks for, so that slow work is saved image by image."""
        return min((task.batch_size for task in self.tasks if not task.light), default=1)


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
        for task in self.tasks:
            if task in plan.tasks:
                task.load()
        if plan.disk_needed:
            default_project().require_space(plan.disk_needed)
        if plan.overwrites:
            self.report.saved_version = History(self.dataset).safeguard(step).number
        schema.declare_fields(self.dataset, self.fields | STATE_SCHEMA)
        with recording(
            step, {task.key: task.recipe | task.remarks for task in self.tasks}, self.report
        ):
            self.work_through(plan, label)
        return self.report

    def read(self, ids: Sequence[ObjectId]) -> Iterator[Document]:
        names = ["filepath", "metadata", schema.PREVIEW_FIELD, STATE_FIELD, *self.fields]
        names += [name for task in self.tasks for name in task.reads]
        return database.read_samples(self.dataset, ids, names)

    def plan(self, ids: Sequence[ObjectId]) -> _Plan:
        """Finds the work without decoding."""
        plan, groups = _Plan(), defaultdict(list)
        for item in map(_check_file, self.read(ids)):
            due = self.due(item, self.tasks)
            is_known = item.state.file or item.problems
            if is_known and not due and not item.state.as_update(item.stored):
                self.count(item)
                continue
            groups[tuple(name for task in due for name in task.group(item))].append(
                item.stored["_id"]
            )
            plan.tasks.update(due)
            plan.overwrites |= any(item[name] is not None for task in due for name in task.fields)
            plan.disk_needed += sum(task.disk_needed(item) for task in due)
        plan.ids = [key for members in groups.values() for key in members]
        return plan

    @staticmethod
    def due(item: Item, tasks: Iterable[Task]) -> list[Task]:
        if item.problems:
            return []
        return [task for task in tasks if item.state.file is None or not task.is_current(item)]

    def work_through(self, plan: _Plan, label: str) -> None:
        pending: dict[ObjectId, Document] = {}
        last_write = time.monotonic()
        try:
            with counting(label, len(plan.ids)) as advance:
                for batch in _batches(
                    in_threads(self.begin, self.read(plan.ids), _pixels_in), plan.batch_size
                ):
                    self.finish(batch)
                    for item in batch:
                        if update := item.results | item.state.as_update(item.stored):
                            pending[item.stored["_id"]] = update
                        self.count(item)
                    if time.monotonic() - last_write > _SECONDS_BETWEEN_WRITES:
                        database.write_samples(self.dataset, pending)
                        pending, last_write = {}, time.monotonic()
                    for _ in batch:
                        advance()
        finally:
            database.write_samples(self.dataset, pending)

    def begin(self, stored: Document) -> Item:
        """Decodes an image if that is needed, and runs the light tasks on it."""
        item = _check_file(stored)
        if not item.problems and item.state.file is None:
            _decode(item)
        # Asked in turn, since one task's result can make a later one due.
        for task in self.tasks:
            if not self.due(item, [task]):
                continue
            if task.wants_pixels(item) and item.image is None:
                _decode(item)
            if task.light and not item.problems:
                _apply(task, [item])
        if not self.due(item, (task for task in self.tasks if not task.light)):
            item.image = None
        return item

    def finish(self, batch: list[Item]) -> None:
        usable = [item for item in batch if not item.problems]
        for task in self.tasks:
            if not task.light and (due := [item for item in usable if not task.is_current(item)]):
                _apply(task, due)

    def count(self, item: Item) -> None:
        self.report.skipped += [Skipped(item.path, reason) for reason in item.problems]
        self.report.processed += item.processed
        self.report.unchanged += not (item.processed or item.problems)


def _batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    batch: list[Item] = []
    for item in items:
        batch.append(item)
        held = sum(each.image.width * each.image.height for each in batch if each.image)
        if len(batch) == size or held > _PIXELS_PER_BATCH:
            yield batch
            batch = []
    if batch:
        yield batch


def _pixels_in(stored: Document) -> int:
    file = State.of(stored).file
    return file.pixels if file else pixel_count(stored["filepath"])


def _check_file(stored: Document) -> Item:
    """An item whose file record is None unless it is known to match the file on disk."""
    item = Item(stored, State.of(stored))
    try:
        item.state.file = item.state.file and item.state.file.confirmed(item.path)
    except SampleError as error:
        item.problems.append(str(error))
    return item


def _decode(item: Item) -> None:
    status = file_status(item.path)  # Taken first: a write during the read then shows next time.
    try:
        item.image = load_image(item.path)
    except SampleError as error:
        item.problems.append(str(error))
        return
    was_replaced = item.state.file is None and item.stored.get(STATE_FIELD)
    if was_replaced or not item["metadata"]:
        item.update({"metadata": schema.metadata_of(item.image)})
    if was_replaced and item[schema.PREVIEW_FIELD]:
        item.update({schema.PREVIEW_FIELD: save_preview(item.image)})
    item.state.file = FileRecord.of(item.image, status)


def _apply(task: Task, items: list[Item]) -> None:
    """Runs a task so that a failure costs only the sample that caused it."""
    try:
        results = task.process(items)
    except Exception as error:
        if isinstance(error, AgenticVisionError) and not isinstance(error, SampleError):
            raise  # A fault of the set-up, which every sample would meet.
        if len(items) > 1:
            for item in items:
                _apply(task, [item])
            return
        logger.debug("%s failed on %s", task.key, items[0].path, exc_info=True)
        items[0].problems.append(f"{task.key} failed ({first_line(error)})")
        items[0].update({name: None for name in task.fields if items[0][name] is not None})
        return
    for item, values in zip(items, results, strict=True):
        item.update(values)
        task.mark_done(item)
        item.processed = True

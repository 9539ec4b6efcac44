"""Takes samples' documents through tasks. It needs their files, but no database."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass

from agenticvision.core.devices import device_turn
from agenticvision.core.errors import AgenticVisionError, Cause, SampleError, first_line
from agenticvision.core.full_disk import raise_if_disk_is_full
from agenticvision.core.libraries import release_freed_memory
from agenticvision.engine.reports import Skipped
from agenticvision.engine.task import Item, Task
from agenticvision.engine.threads import in_threads, opencv_on_one_core
from agenticvision.storage import schema
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.media import save_preview
from agenticvision.storage.sample_state import STATE_FIELD, FileRecord, SampleState, file_status
from agenticvision.storage.samples import SampleUpdate
from agenticvision.vision.images import load_image, pixel_count

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_RELEASES = 5
_PIXELS_PER_BATCH = 50_000_000


@dataclass(frozen=True)
class SampleResult:
    """What became of one sample in a worker."""

    update: SampleUpdate
    problems: list[Skipped]
    processed: bool

    @classmethod
    def of(cls, item: Item) -> "SampleResult":
        values = item.results | item.state.as_update(item.stored)
        return cls(SampleUpdate.of(item.stored, values), item.problems, item.processed)

    @classmethod
    def failure(cls, stored: Document, reason: str) -> "SampleResult":
        problem = Skipped(stored["filepath"], reason, Cause.FAILED, stored["_id"])
        return cls(SampleUpdate.of(stored, {}), [problem], processed=False)


class Worker:
    """Runs `tasks` in order. Only those that are `needed`, having work to do, load their models."""

    def __init__(self, tasks: list[Task], needed: list[Task]) -> None:
        self.tasks = tasks
        self.needed = needed
        # The smallest that a task asks for, so that slow work is saved image by image.
        self.batch_size = min((task.batch_size for task in needed if not task.light), default=1)
        self._released_at = time.monotonic()

    @property
    def _heavy_tasks(self) -> list[Task]:
        return [task for task in self.tasks if not task.light]

    def load(self) -> None:
        for task in self.needed:
            with device_turn():
                task.load()

    def run(
        self, samples: Iterable[Document], threads: bool = True
    ) -> Iterator[list[SampleResult]]:
        """Yields the results batch by batch."""
        if threads:
            items = in_threads(self._run_light_tasks, samples, _pixels_in)
        else:
            items = map(self._run_light_tasks, samples)

        needs_all_cores = any(task.uses_all_cores and not task.light for task in self.needed)
        with nullcontext() if needs_all_cores else opencv_on_one_core:
            for batch in _batches(items, self.batch_size):
                self._run_heavy_tasks(batch)
                yield [SampleResult.of(item) for item in batch]
                self._release_memory_now_and_then()

    def _release_memory_now_and_then(self) -> None:
        if time.monotonic() - self._released_at > _SECONDS_BETWEEN_RELEASES:
            release_freed_memory()
            self._released_at = time.monotonic()

    def _run_light_tasks(self, stored: Document) -> Item:
        """Also decodes the image, if any task needs it."""
        item = checked_item(stored)
        if not item.problems and item.state.file is None:
            _decode(item)

        # Asked in turn, since one task's result can make a later one due.
        for task in self.tasks:
            if not due_tasks(item, [task]):
                continue
            if task.wants_pixels(item) and item.image is None:
                _decode(item)
            if task.light and not item.problems:
                _apply(task, [item])

        if not due_tasks(item, self._heavy_tasks):
            item.image = None
        return item

    def _run_heavy_tasks(self, batch: list[Item]) -> None:
        usable = [item for item in batch if not item.problems]
        for task in self._heavy_tasks:
            due = [item for item in usable if not task.is_current(item)]
            if due:
                with device_turn():
                    _apply(task, due)


def checked_item(stored: Document) -> Item:
    """Returns an item whose file record is None unless it is known to match the file on disk."""
    item = Item(stored, SampleState.of(stored))
    if item.state.file:
        try:
            item.state.file = item.state.file.confirmed(item.path)
        except SampleError as error:
            item.skip(error)
    return item


def due_tasks(item: Item, tasks: Iterable[Task]) -> list[Task]:
    if item.problems:
        return []
    return [task for task in tasks if item.state.file is None or not task.is_current(item)]


def raise_if_set_up_is_at_fault(error: Exception) -> None:
    """Raises an error again if every sample would meet it."""
    raise_if_disk_is_full(error)
    if isinstance(error, AgenticVisionError) and not isinstance(error, SampleError):
        raise error


def _batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    batch: list[Item] = []
    pixels_held = 0
    for item in items:
        batch.append(item)
        if item.image:
            pixels_held += item.image.width * item.image.height
        if len(batch) == size or pixels_held > _PIXELS_PER_BATCH:
            yield batch
            batch = []
            pixels_held = 0
    if batch:
        yield batch


def _pixels_in(stored: Document) -> int:
    file = SampleState.of(stored).file
    return file.pixels if file else pixel_count(stored["filepath"])


def _decode(item: Item) -> None:
    status = file_status(item.path)  # Taken first: a write during the read then shows next time.
    try:
        item.image = load_image(item.path)
    except SampleError as error:
        item.skip(error)
        return

    was_replaced = item.state.file is None and item.stored.get(STATE_FIELD)
    if was_replaced or not item["metadata"]:
        item.update({"metadata": schema.metadata_of(item.image)})
    if was_replaced and item[PREVIEW_FIELD]:
        item.update({PREVIEW_FIELD: save_preview(item.image)})
    item.state.file = FileRecord.of(item.image, status)


def _apply(task: Task, items: list[Item]) -> None:
    """Runs a task so that a failure holds up only the sample that caused it."""
    try:
        results = task.process(items)
    except Exception as error:
        raise_if_set_up_is_at_fault(error)
        if len(items) > 1:
            for item in items:
                _apply(task, [item])
            return

        logger.debug("%s failed on %s", task.key, items[0].path, exc_info=True)
        items[0].skip(SampleError(f"{task.key} failed ({first_line(error)})", Cause.FAILED))
        return

    for item, values in zip(items, results, strict=True):
        item.update(values)
        task.mark_done(item)
        item.processed = True

"""Takes samples' documents through tasks. It needs their files, but no database."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bson import ObjectId

from agenticvision.core.errors import AgenticVisionError, SampleError, first_line
from agenticvision.core.libraries import release_freed_memory
from agenticvision.engine.task import Item, Task
from agenticvision.engine.threads import in_threads
from agenticvision.storage import schema
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.media import save_preview
from agenticvision.storage.sample_state import STATE_FIELD, FileRecord, SampleState, file_status
from agenticvision.vision.images import load_image, pixel_count

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_RELEASES = 5
_PIXELS_PER_BATCH = 50_000_000


class Result(NamedTuple):
    """What became of one sample. `update` is to be set on its document."""

    id: ObjectId
    path: str
    update: Document
    problems: list[str]
    processed: bool

    @classmethod
    def of(cls, item: Item) -> "Result":
        update = item.results | item.state.as_update(item.stored)
        return cls(item.stored["_id"], item.path, update, item.problems, item.processed)


def due_tasks(item: Item, tasks: Iterable[Task]) -> list[Task]:
    if item.problems:
        return []
    return [task for task in tasks if item.state.file is None or not task.is_current(item)]


class Worker:
    """`needed` are those of the tasks that have work to do."""

    def __init__(self, tasks: list[Task], needed: list[Task]) -> None:
        self.tasks, self.needed, self._last_release = tasks, needed, time.monotonic()
        # The smallest that a task asks for, so that slow work is saved image by image.
        self.batch_size = min((task.batch_size for task in needed if not task.light), default=1)

    def load(self) -> None:
        for task in self.needed:
            task.load()

    def run(self, samples: Iterable[Document], threads: bool = True) -> Iterator[list[Result]]:
        begun = (
            in_threads(self._begin, samples, _pixels_in) if threads else map(self._begin, samples)
        )
        for batch in _batches(begun, self.batch_size):
            self._finish(batch)
            yield list(map(Result.of, batch))
            if time.monotonic() - self._last_release > _SECONDS_BETWEEN_RELEASES:
                release_freed_memory()
                self._last_release = time.monotonic()

    def _begin(self, stored: Document) -> Item:
        """Decodes an image if that is needed, and runs the light tasks on it."""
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
        if not due_tasks(item, (task for task in self.tasks if not task.light)):
            item.image = None
        return item

    def _finish(self, batch: list[Item]) -> None:
        usable = [item for item in batch if not item.problems]
        for task in self.tasks:
            if not task.light and (
                open_items := [item for item in usable if not task.is_current(item)]
            ):
                _apply(task, open_items)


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
    file = SampleState.of(stored).file
    return file.pixels if file else pixel_count(stored["filepath"])


def checked_item(stored: Document) -> Item:
    """An item whose file record is None unless it is known to match the file on disk."""
    item = Item(stored, SampleState.of(stored))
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
    if was_replaced and item[PREVIEW_FIELD]:
        item.update({PREVIEW_FIELD: save_preview(item.image)})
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

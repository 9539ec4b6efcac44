"""Takes a task through videos, one by one."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import SampleError
from agenticvision.core.settings import settings
from agenticvision.engine.edit import Edit, editing
from agenticvision.engine.progress import check_cancelled, progress_bar
from agenticvision.engine.ray_videos import video_cluster_for
from agenticvision.engine.reports import Report
from agenticvision.engine.results import FailureStreak, ResultWriter
from agenticvision.engine.video_task import Stretch, VideoItem, VideoTask
from agenticvision.engine.video_worker import Part, Scan, VideoWorker, failure_of
from agenticvision.engine.worker import SampleResult
from agenticvision.storage.clips import joined
from agenticvision.storage.fields import Role
from agenticvision.storage.findings import FindingLog
from agenticvision.storage.media import metadata_of, record_of
from agenticvision.storage.sample_state import STATE_FIELD, STATE_SCHEMA, SampleState, fingerprint
from agenticvision.storage.samples import read_samples
from agenticvision.storage.views import frames_shown, require_samples
from agenticvision.vision.video import Video

Supports = list[tuple[int, int]]


def run_video_task(samples: SampleCollection, task: VideoTask, label: str) -> Report:
    """Brings videos up to date, in the running step's edit.

    Of a file that is cut off, what can be decoded is used. It counts as processed, and is listed
    among the skipped too.

    Args:
        samples: The videos, or clips of them. The report counts videos in either case.
        task: The work.
        label: Names the work on the progress bar, which counts seconds of video.

    Raises:
        InvalidInputError: If there are no samples, or they are not videos.
        StepFailedError: If many videos in a row fail in the same way.
    """
    supports = frames_shown(samples)
    if not supports:
        require_samples(samples)

    with editing(samples, label, shared=task.only_reads) as edit:
        report = _VideoRunner(edit, task, supports).run(label)
        edit.complete(report)
    return report


@dataclass
class _Underway:
    """A video that is being scanned.

    Attributes:
        seconds_shown: How much of it the progress bar has counted.
    """

    item: VideoItem
    log: FindingLog
    seconds_shown: int = 0


class _VideoRunner:
    def __init__(self, edit: Edit, task: VideoTask, supports: dict[ObjectId, Supports]) -> None:
        self._edit = edit
        self._task = task
        self._supports = supports
        self._results = ResultWriter(edit, task.fields)
        self._failures = FailureStreak()
        self._due_seconds: dict[ObjectId, int] = {}
        self._underway: dict[ObjectId, _Underway] = {}

    def run(self, label: str) -> Report:
        self._edit.declare(STATE_SCHEMA, Role.RECORD)
        self._edit.declare(self._task.fields, self._task.role)

        self._find_due_videos()
        if not self._due_seconds:
            return self._results.report

        local = VideoWorker(self._task)
        with video_cluster_for(local) if settings().ray else nullcontext(local) as worker:
            worker.load()
            self._edit.record(**{self._task.key: self._task.recipe | self._task.remarks})
            if not self._edit.only_reads:
                self._edit.start_run()

            total = sum(self._due_seconds.values())
            with (
                progress_bar(f"{label}, in seconds of video", total, "s") as advance,
                closing(worker.run(self._scans(advance))) as parts,
            ):
                for part in parts:
                    self._take_in(part, advance)
        return self._results.report

    def _find_due_videos(self) -> None:
        """Those that need no work are counted in the report."""
        for item in self._items(self._supports):
            check_cancelled()
            is_due = self._is_due(item)
            self._edit.write([SampleResult.of(item).update])  # What was learnt of the file.
            if is_due:
                self._results.expect(item.stored)
                self._due_seconds[item.stored["_id"]] = max(_seconds_in(item), 1)
            else:
                self._results.count(item.problems, processed=False)

    def _items(self, ids: Iterable[ObjectId]) -> Iterator[VideoItem]:
        dataset = self._edit.dataset
        names = ["filepath", "metadata", STATE_FIELD, *self._task.fields, *self._task.reads]
        for stored in read_samples(dataset, ids, names):
            supports = joined(self._supports[stored["_id"]]) if self._task.takes_clips else []
            yield VideoItem(stored, SampleState.of(stored), dataset=dataset, supports=supports)

    def _is_due(self, item: VideoItem) -> bool:
        """Also opens a video that is, and brings what the item knows of its file up to date."""
        try:
            if item.state.file:
                item.state.file = item.state.file.confirmed(item.path)
            if item.state.file and item["metadata"] and self._task.is_current(item):
                return False
            _open(item)
        except SampleError as error:
            item.skip(error)
            return False
        return not self._task.is_current(item)

    def _scans(self, advance: Callable[[int], object]) -> Iterator[Scan]:
        """Reads each sample anew as its turn comes, which may be hours after it was found due."""
        for sample_id, seconds in self._due_seconds.items():
            item = next(self._items([sample_id]), None)
            if item and self._is_due(item):
                yield self._begin(item)
                continue

            if item:
                self._results.count(item.problems, processed=False)
            advance(seconds)

    def _begin(self, item: VideoItem) -> Scan:
        sample_id = item.stored["_id"]
        inputs = self._task.inputs(item)
        work = fingerprint(
            item.file.hash, self._task.recipe_fingerprint(item), inputs, item.supports
        )
        log = FindingLog(item.dataset, sample_id, self._task.key, work)
        self._underway[sample_id] = _Underway(item, log)

        stretches = [Stretch(item.video, start, end, inputs) for start, end in _spans(item)]
        scan = Scan(sample_id, stretches if item.supports else [Stretch(item.video, inputs=inputs)])
        reached = log.resume()
        return scan if reached is None else scan.after(reached)

    def _take_in(self, part: Part, advance: Callable[[int], object]) -> None:
        video = self._underway[part.sample_id]
        seconds = self._due_seconds[part.sample_id]
        if part.findings:
            reached = part.findings[-1].timestamp
            video.log.add(self._task.keep(video.item, part.findings), reached)

        if part.is_last:
            self._finish(self._underway.pop(part.sample_id), part)
        else:
            seconds = min(_seconds_in(video.item, until=reached), seconds)
        advance(seconds - video.seconds_shown)
        video.seconds_shown = seconds

    def _finish(self, video: _Underway, last_part: Part) -> None:
        item = video.item
        if last_part.failure:
            item.skip(SampleError(*last_part.failure))

        if last_part.is_cut_off or not last_part.failure:
            try:
                item.update(self._task.finish(item, video.log, self._edit))
            except Exception as error:
                item.skip(SampleError(*failure_of(self._task, error)))
            else:
                self._task.mark_done(item)
                item.processed = True

        result = SampleResult.of(item)
        self._results.save([result])
        if item.processed:
            video.log.clear()
        self._failures.add(result)


def _open(item: VideoItem) -> None:
    """If the file is new or has been replaced, the item learns it."""
    item.video = Video.open(item.path)
    was_replaced = item.state.file is None and item.stored.get(STATE_FIELD)
    if was_replaced or not item["metadata"]:
        item.update({"metadata": metadata_of(item.video)})
    if item.state.file is None:
        item.state.file = record_of(item.video)


def _spans(item: VideoItem) -> list[tuple[float, float]]:
    """Returns the seconds at which its clips start and end, or else the whole video does."""
    rate = item.video.frame_rate
    spans = [((first - 1) / rate, last / rate) for first, last in item.supports]
    return spans or [(0.0, item.video.duration)]


def _seconds_in(item: VideoItem, until: float = float("inf")) -> int:
    return round(sum(max(min(end, until) - start, 0) for start, end in _spans(item)))

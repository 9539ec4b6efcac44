"""Embeds the frames at which videos change."""

from collections.abc import Iterator

from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import SampleError
from agenticvision.engine.edit import Edit, editing
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Report, Skipped
from agenticvision.engine.vector_task import VectorTask
from agenticvision.storage.database import Document
from agenticvision.storage.fields import Role
from agenticvision.storage.media import metadata_of, record_of
from agenticvision.storage.sample_state import STATE_FIELD, STATE_SCHEMA, SampleState
from agenticvision.storage.samples import SampleUpdate, in_chunks, read_samples
from agenticvision.storage.views import require_samples, sample_ids
from agenticvision.vision.scene_changes import ChangeWatcher
from agenticvision.vision.video import Frame, Video


def embed_videos(videos: SampleCollection, task: VectorTask, fps: float) -> Report:
    """Embeds the videos that have not yet been seen at `fps` frames a second or more."""
    require_samples(videos)
    ids = sample_ids(videos)

    with (
        editing(videos, "Indexing", shared=True) as edit,
        progress_bar("Indexing", len(ids), "video") as advance,
    ):
        edit.declare(STATE_SCHEMA, Role.RECORD)
        edit.record(**{task.key: task.recipe | {"fps": fps}})
        report = Report(edit.dataset)

        for sample in read_samples(edit.dataset, ids, ["filepath", "metadata", STATE_FIELD]):
            try:
                video_hash = _current_hash(edit, sample)
                if task.store.indexed_rate(video_hash) >= fps:
                    report.unchanged += 1
                else:
                    edit.start_run()
                    _embed_video(Video.open(sample["filepath"]), video_hash, task, fps)
                    report.processed += 1
            except SampleError as error:
                report.skipped.append(Skipped.of(sample["filepath"], error, sample["_id"]))
            advance()

        edit.complete(report)
    return report


def _current_hash(edit: Edit, sample: Document) -> str:
    """Returns the hash of a sample's file. If the file is new or replaced, the sample learns it."""
    state = SampleState.of(sample)
    if state.file:
        state.file = state.file.confirmed(sample["filepath"])

    values = {}
    if state.file is None:
        video = Video.open(sample["filepath"])
        state.file = record_of(video)
        was_replaced = bool(sample.get(STATE_FIELD))
        if was_replaced or not sample.get("metadata"):
            values["metadata"] = metadata_of(video).to_dict()

    edit.write([SampleUpdate.of(sample, values | state.as_update(sample))])
    return state.file.hash


def _embed_video(video: Video, video_hash: str, task: VectorTask, fps: float) -> None:
    """A killed run keeps its vectors, so the next one decodes up to them without embedding."""
    known = task.store.timestamps(video_hash)
    changes = _ChangedFrames(video, fps)
    new_frames = (frame for frame in changes if frame.timestamp not in known)

    for frames in in_chunks(new_frames, task.batch_size):
        vectors = task.embed([frame.pixels for frame in frames])
        timestamps = [frame.timestamp for frame in frames]
        task.store.add([video_hash] * len(frames), vectors, timestamps)

    # What there is of a cut-off file can still be found.
    task.store.finish_video(video_hash, fps, changes.seconds_seen)
    if changes.error:
        raise changes.error


class _ChangedFrames:
    """Yields the sampled frames that differ from the last one kept, as far as the file decodes.

    Attributes:
        seconds_seen: How far the frames have reached.
        error: Why they ended early, if they did.
    """

    def __init__(self, video: Video, fps: float) -> None:
        self.seconds_seen = 0.0
        self.error: SampleError | None = None
        self._video = video
        self._fps = fps

    def __iter__(self) -> Iterator[Frame]:
        watcher = ChangeWatcher()
        seconds_a_frame = 1 / min(self._fps, self._video.frame_rate)
        try:
            for frame in self._video.frames(self._fps):
                self.seconds_seen = min(frame.timestamp + seconds_a_frame, self._video.duration)
                if watcher.keeps(frame.pixels):
                    yield frame
        except SampleError as error:
            self.error = error

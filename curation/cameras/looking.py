"""Keeps a glimpse of each image, and of each video now and then, by the file's content hash."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import fiftyone as fo
import numpy as np
from bson import ObjectId

from agenticvision.engine.edit import Edit
from agenticvision.engine.reports import Report
from agenticvision.engine.runner import run_tasks
from agenticvision.engine.vector_task import VectorTask
from agenticvision.engine.video_runner import run_video_task
from agenticvision.engine.video_task import Stretch, VideoItem, VideoTask
from agenticvision.storage.database import Document
from agenticvision.storage.findings import Finding
from agenticvision.storage.sample_state import STATE_FIELD, FileRecord, SampleState, file_status
from agenticvision.storage.samples import read_samples
from agenticvision.storage.selections import select_ids
from agenticvision.storage.vectors import VectorStore, vector_store
from agenticvision.vision.cameras.glimpses import Glimpse, packed_glimpse
from agenticvision.vision.pixels import Floats, Pixels

_IDENTITY = "camera-glimpses-1"
_STORED_TYPE = "u1"
_LABEL = "Looking at the cameras' pictures"

# A video is glimpsed each second. A long one has longer steps, which saves time and disk.
_GLIMPSES_OF_A_VIDEO = 300
_LONGEST_STEP = 5


class GlimpseTask(VectorTask):
    """Takes a glimpse of each image. It needs no model."""

    key = "glimpse"
    light = True
    stored_type = _STORED_TYPE

    def __init__(self) -> None:
        super().__init__(_IDENTITY)

    def embed(self, images: Sequence[Pixels]) -> Floats:
        return np.stack([packed_glimpse(pixels) for pixels in images])


class VideoGlimpseTask(VideoTask):
    """Takes glimpses of each video. The store itself is the record of what is done."""

    key = "glimpse"
    takes_clips = False
    only_reads = True

    def __init__(self) -> None:
        self.recipe = {"model": _IDENTITY}
        self.fields = {}

    def scan(self, stretch: Stretch) -> Iterator[Finding]:
        for frame in stretch.frames(_rate_for(stretch.video.duration)):
            yield Finding(frame.timestamp, {"glimpse": packed_glimpse(frame.pixels)})

    def keep(self, item: VideoItem, findings: Sequence[Finding]) -> Sequence[Finding]:
        glimpses = {time: values["glimpse"] for time, values in findings if values}
        if glimpses:
            hashes = [item.file.hash] * len(glimpses)
            _store().add(hashes, np.stack(list(glimpses.values())), list(glimpses))
        return []

    def finish(self, item: VideoItem, findings: Iterable[Finding], edit: Edit) -> Document:
        duration = item.video.duration
        _store().finish_video(item.file.hash, _rate_for(duration), duration)
        return {}

    def is_current(self, item: VideoItem) -> bool:
        return _store().indexed_rate(item.file.hash) > 0

    def mark_done(self, item: VideoItem) -> None:
        """The store has the mark."""


class TimedGlimpse(NamedTuple):
    """`offset` is in seconds from a video's first frame, and None for an image."""

    offset: float | None
    glimpse: Glimpse


class Glimpses:
    """Looks at those of some samples that are new, and reads the glimpses of all of them back.

    Attributes:
        run: What the looking did, and which files could not be read.
        files: The file of each sample that has glimpses.
    """

    def __init__(self, dataset: fo.Dataset, ids: Sequence[ObjectId]) -> None:
        self._store = _store()
        self._are_videos = dataset.media_type == "video"

        if not ids:
            self.run = Report(dataset)
        elif self._are_videos:
            self.run = run_video_task(select_ids(dataset, ids), VideoGlimpseTask(), _LABEL)
        else:
            self.run = run_tasks(dataset, [GlimpseTask()], _LABEL, ids)

        skipped_ids = {skipped.sample_id for skipped in self.run.skipped}
        self.files: dict[ObjectId, FileRecord] = {}
        for sample in read_samples(dataset, ids, ["filepath", STATE_FIELD]):
            file = SampleState.of(sample).file
            if file and (str(sample["_id"]) not in skipped_ids or self._is_cut_off(sample, file)):
                self.files[sample["_id"]] = file

    def of(self, sample_id: ObjectId, most: int | None = None) -> list[TimedGlimpse]:
        """Returns a sample's glimpses in order, or at `most` so many, spread over them."""
        file_hash = self.files[sample_id].hash
        times = sorted(self._store.timestamps(file_hash))
        if most and len(times) > most:
            times = [times[int((place + 0.5) * len(times) / most)] for place in range(most)]

        return [
            TimedGlimpse(time if self._are_videos else None, Glimpse.unpacked(packed))
            for time, packed in zip(times, self._store.at(file_hash, times), strict=True)
        ]

    def _is_cut_off(self, sample: Document, file: FileRecord) -> bool:
        """What there is of such a video can be judged, unlike a file that has gone or changed."""
        is_same_file = file.status == file_status(sample["filepath"])
        return is_same_file and self._store.indexed_rate(file.hash) > 0


def _store() -> VectorStore:
    return vector_store(_IDENTITY, _STORED_TYPE)


def _rate_for(duration: float) -> float:
    step = min(max(duration // _GLIMPSES_OF_A_VIDEO, 1), _LONGEST_STEP)
    return 1 / step

"""Gives a video's labels to its frames, whether they become samples or stay in the video."""

from bisect import bisect_right
from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import NamedTuple

import fiftyone as fo

from agenticvision.core.errors import SampleError
from agenticvision.curation.ingest.images import ImageIntake
from agenticvision.curation.ingest.intake import Intake
from agenticvision.curation.ingest.parts import Parts
from agenticvision.curation.ingest.readers.annotation_store import AnnotationStore
from agenticvision.curation.ingest.readers.attribute_types import AttributeTypes
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.frame_labels import FrameLabels
from agenticvision.curation.ingest.readers.to_labels import to_labels
from agenticvision.curation.ingest.spans import Span
from agenticvision.engine.progress import check_cancelled
from agenticvision.storage.labels import LabelFields
from agenticvision.storage.media import ORIGIN_PATH, metadata_of
from agenticvision.storage.samples import value_at
from agenticvision.storage.views import read_view
from agenticvision.vision.tracking.numbered_frames import numbers_of_frames
from agenticvision.vision.video import Frame, Video


class _LabelledFrame(NamedTuple):
    """A frame that was cut out of a video, now or earlier, and its number in the labels."""

    labels: FrameLabels
    number: int
    is_new: bool


class _FrameSize(NamedTuple):
    width: int
    height: int
    orientation: int = 1  # Frames are upright.


class LabelledFrames:
    """Notes the frames that are cut out of labelled videos, and then labels their samples.

    They get their labels as held images do. So corrections and conflicts work as for any others,
    and the next call makes good a run that was killed in between.
    """

    def __init__(self, intake: Intake, delivery: Delivery, parts: Parts) -> None:
        self._intake = intake
        self._delivery = delivery
        self._parts = parts
        self._by_origin: dict[str, _LabelledFrame] = {}

    def frames_of(self, video: Video, fps: float, span: Span) -> Iterator[tuple[int | None, Frame]]:
        """Yields frames at this rate, each with its number if the video has labels."""
        labels = self._delivery.frame_labels.get(video.path)
        if labels is None:
            frames = video.frames(fps, start=span.start, end=span.end)
            yield from ((None, frame) for frame in frames)
            return

        _check_length(self._intake, video, labels)
        first = labels.first_number
        for index, frame in video.numbered_frames(fps, lambda i: labels.steps_over(first + i)):
            if frame.timestamp >= span.end:
                return
            if span.holds(frame.timestamp):
                yield first + index, frame

    def note(self, video: Video, number: int | None, timestamp: float) -> bool:
        """Returns whether the frame has labels and is held, so that `give_labels` counts it."""
        labels = self._delivery.frame_labels.get(video.path)
        if labels is None or number is None or not labels.labels(number):
            return False

        is_held = self._parts.holds(video.path, timestamp)
        origin = self._parts.origin(video.path, timestamp)
        self._by_origin.setdefault(origin, _LabelledFrame(labels, number, is_new=not is_held))
        return is_held

    def note_held_frames(self, video: Video) -> None:
        """Notes the frames that were cut out earlier, for labels that come without their video."""
        labels = self._delivery.frame_labels[video.path]
        _check_length(self._intake, video, labels)

        count = 0
        for number, timestamp in enumerate(video.timestamps(), labels.first_number):
            check_cancelled()
            if self._parts.holds(video.path, timestamp):
                count += self.note(video, number, timestamp)
        if not count:
            reason = f"the dataset holds none of the frames of {video.path.name} that it labels"
            self._intake.skip(labels.source, SampleError(reason))

    def give_labels(self, field: str) -> None:
        if not self._by_origin:
            return
        for_frames = copy(self._delivery)
        for_frames.is_labels_only = True
        for_frames.annotations = AnnotationStore()
        for_frames.folder_classes = {}
        for_frames.partly_read = set()

        for sample in read_view(self._intake.dataset, ["filepath", ORIGIN_PATH]):
            if frame := self._by_origin.get(value_at(sample, ORIGIN_PATH)):
                path = Path(sample["filepath"])
                for_frames.annotations.add(path, frame.labels.annotation(frame.number))
                if frame.number in frame.labels.partly_read:
                    for_frames.partly_read.add(path)
                if frame.is_new:
                    self._intake.note_added(sample["_id"])
        ImageIntake(self._intake, for_frames, field).run()


def label_whole_video(
    intake: Intake,
    sample: fo.Sample,
    video: Video,
    labels: FrameLabels,
    field: str,
    numbers: range | None = None,
) -> None:
    """Puts the labels on the frames of a sample that is not yet added. FiftyOne counts from 1.

    A sample that is a clip has only the frames of these `numbers`, and counts them from 1 too.
    """
    _check_length(intake, video, labels)
    size = _FrameSize(video.width, video.height)
    annotations = map(labels.annotation, labels.shapes)
    types = AttributeTypes(intake.dataset, LabelFields(f"frames.{field}"), annotations)

    # The file of labels counts frames, and the App goes by time. They differ if the rate varies.
    in_app = numbers_of_frames(video.path, video.frame_rate)
    for index, in_video in enumerate(numbers or range(1, metadata_of(video).total_frame_count + 1)):
        counted = in_video if in_app is None else bisect_right(in_app, in_video)
        number = labels.first_number + counted - 1
        if labels.labels(number):
            values = to_labels(labels.annotation(number), size, LabelFields(field), {}, types)
            filled = {name: value for name, value in values.items() if value is not None}
            sample.frames[index + 1] = fo.Frame(**filled)
            intake.report.boxes += len(filled[field].detections)


def _check_length(intake: Intake, video: Video, labels: FrameLabels) -> None:
    """Labels that outlast the video may have been made for another cut of it."""
    frame_count = metadata_of(video).total_frame_count
    labelled_count = max(labels.shapes, default=0) - labels.first_number + 1
    if labelled_count > frame_count:
        reason = f"it labels {labelled_count:,} frames, and {video.path.name} has {frame_count:,}"
        intake.skip(labels.source, SampleError(reason))

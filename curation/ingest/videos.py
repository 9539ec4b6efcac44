"""Adds the frames of videos."""

import mimetypes
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import fiftyone as fo

from agenticvision.core.errors import InvalidInputError, NotFoundError, SampleError
from agenticvision.curation.ingest.capture.record import Reading
from agenticvision.curation.ingest.holdings import FRAMES
from agenticvision.curation.ingest.intake import Intake, printable, require_storable
from agenticvision.curation.ingest.labelled_frames import LabelledFrames
from agenticvision.curation.ingest.parts import Parts
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.spans import Span
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Skipped
from agenticvision.storage.fields import Role
from agenticvision.storage.projects import current_project
from agenticvision.storage.regions import IgnoredRegions
from agenticvision.vision.scene_changes import ChangeWatcher
from agenticvision.vision.video import VIDEO_SUFFIXES, Video

JPEG_BYTES_PER_PIXEL = 0.3
FRAME_SCHEMA = {
    FRAMES.file_field: fo.StringField(description="The video that the frame is from"),
    FRAMES.position_field: fo.FloatField(description="Seconds from the video's first frame"),
}

# The App tells a video by its file's MIME type, and does not play the preview of a .ts or a .dav.
for _suffix in VIDEO_SUFFIXES:
    if not (mimetypes.guess_type(f"a{_suffix}")[0] or "").startswith("video/"):
        mimetypes.add_type(f"video/x-{_suffix[1:]}", _suffix)


@dataclass(frozen=True)
class Sampling:
    """Which frames of a video become samples.

    Attributes:
        fps: The frames a second, for a video that `rates` does not name.
        rates: Other rates, by a pattern for a video's path such as "pier.mp4" or "night/*".
        changes_only: Whether only the frames in which the scene has changed are kept.
        span: The part of each video to take.
    """

    fps: float
    rates: Mapping[str, float] = field(default_factory=dict)
    changes_only: bool = False
    span: Span = field(default_factory=Span)

    def rate_of(self, path: Path) -> float:
        fitting = (rate for pattern, rate in self.rates.items() if _fits(path, pattern))
        return next(fitting, self.fps)

    def frame_count(self, video: Video) -> int:
        return self.span.frame_count(video, self.rate_of(video.path))

    def reaching(self, videos: Iterable[Video], skipped: list[Skipped]) -> Iterator[Video]:
        """Yields the videos that last until the span starts, and adds the others to `skipped`."""
        for video in videos:
            try:
                self.span.require_in(video)
                yield video
            except SampleError as error:
                skipped.append(Skipped.of(video.path, error))

    def check(self, videos: Sequence[Path]) -> None:
        """Refuses a pattern that fits no video, since it is probably misspelt."""
        if not (videos or self.span.is_everything):
            raise InvalidInputError("start and end take a part of a video, and there is none here.")
        for pattern in self.rates:
            if not any(_fits(path, pattern) for path in videos):
                raise NotFoundError(f"rates names {pattern!r}, and no video here fits that.")


def open_videos(paths: Iterable[Path], skipped: list[Skipped]) -> Iterator[Video]:
    """Yields the videos that can be read, and adds the others to `skipped`."""
    for path in paths:
        try:
            require_storable(path)
            yield Video.open(path)
        except SampleError as error:
            skipped.append(Skipped.of(printable(path), error))


def add_frames(intake: Intake, delivery: Delivery, sampling: Sampling, field: str) -> None:
    """Adds and labels the frames that the dataset lacks, and follows videos that have moved."""
    skipped = intake.report.skipped
    videos = list(sampling.reaching(open_videos(delivery.videos, skipped), skipped))
    if not videos:
        return

    parts = Parts(intake, FRAMES)
    if not (parts.holds_any or sampling.changes_only):  # Otherwise most frames may be left out.
        pixels = sum(sampling.frame_count(video) * video.width * video.height for video in videos)
        current_project().require_space(round(JPEG_BYTES_PER_PIXEL * pixels))
    intake.edit.declare(FRAME_SCHEMA, Role.SOURCE)
    paths = [video.path for video in videos]
    parts.follow_moves(paths)
    parts.correct_held(paths)

    labelled = LabelledFrames(intake, delivery, parts)
    with progress_bar("Reading frames", sum(map(sampling.frame_count, videos))) as advance:
        for video in videos:
            split = delivery.splits.get(video.path)
            intake.add(_new_frames(intake, parts, video, sampling, split, labelled, advance))
    labelled.give_labels(field)


def label_held_frames(intake: Intake, delivery: Delivery, field: str) -> None:
    """Gives tracks that come alone to their frames. Only the video tells each one's number."""
    if not delivery.frame_labels:
        return

    labelled = LabelledFrames(intake, delivery, Parts(intake, FRAMES))
    for path, labels in delivery.frame_labels.items():
        try:
            labelled.note_held_frames(Video.open(path))
        except SampleError as error:
            reason = f"its frames are counted in {path}, which cannot be read ({error})"
            intake.skip(labels.source, SampleError(reason))
    labelled.give_labels(field)


def _fits(path: Path, pattern: str) -> bool:
    if pattern in (path.name, path.stem):
        return True
    return bool(pattern.strip("./")) and path.match(pattern)  # `match` refuses an empty pattern.


def _new_frames(
    intake: Intake,
    parts: Parts,
    video: Video,
    sampling: Sampling,
    split: str | None,
    labelled: LabelledFrames,
    advance: Callable[[], object],
) -> Iterator[fo.Sample]:
    watcher = ChangeWatcher()
    header = Reading(video.camera, video.recorded_at)
    capture = intake.captures.of(video.path, header, video.duration)
    region = IgnoredRegions.of(intake.edit.dataset).for_camera(capture.camera)
    frames = labelled.frames_of(video, sampling.rate_of(video.path), sampling.span)
    try:
        for number, (timestamp, pixels) in frames:
            advance()
            if sampling.changes_only and not watcher.keeps(region.blanked(pixels)):
                continue
            is_counted_later = labelled.note(video, number, timestamp)
            if is_counted_later or not parts.is_wanted(video.path, timestamp):
                continue
            yield from parts.cut_out(pixels, video.path, timestamp, split, capture)
    except SampleError as error:
        intake.skip(video.path, error)

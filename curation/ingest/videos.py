"""Adds videos, as frames or whole."""

import mimetypes
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

import fiftyone as fo

from agenticvision.core.errors import NotFoundError, SampleError
from agenticvision.core.files import atomic_path
from agenticvision.curation.ingest.holdings import FRAMES
from agenticvision.curation.ingest.intake import Intake, printable, require_storable
from agenticvision.curation.ingest.labelled_frames import LabelledFrames, label_whole_video
from agenticvision.curation.ingest.parts import Parts
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.replaced_files import FileFacts, reread_replaced
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Skipped
from agenticvision.storage.fields import PREVIEW_FIELD, Role
from agenticvision.storage.media import metadata_of, record_of
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import FileRecord, SampleState
from agenticvision.vision.scene_changes import ChangeWatcher
from agenticvision.vision.video import VIDEO_SUFFIXES, Video

JPEG_BYTES_PER_PIXEL = 0.3
_PREVIEW_BYTES_PER_BYTE = 2  # H.264 takes more room than the newer codecs that need a preview.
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
    """

    fps: float
    rates: Mapping[str, float] = field(default_factory=dict)
    changes_only: bool = False

    def rate_of(self, path: Path) -> float:
        fitting = (rate for pattern, rate in self.rates.items() if _fits(path, pattern))
        return next(fitting, self.fps)

    def frame_count(self, video: Video) -> int:
        return video.frame_count(self.rate_of(video.path))

    def check(self, videos: Sequence[Path]) -> None:
        """Refuses a pattern that fits no video, since it is probably misspelt."""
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
    videos = list(open_videos(delivery.videos, intake.report.skipped))
    if not videos:
        return

    parts = Parts(intake, FRAMES)
    if not (parts.holds_any or sampling.changes_only):  # Otherwise most frames may be left out.
        pixels = sum(sampling.frame_count(video) * video.width * video.height for video in videos)
        current_project().require_space(round(JPEG_BYTES_PER_PIXEL * pixels))
    intake.edit.declare(FRAME_SCHEMA, Role.SOURCE)
    parts.follow_moves([video.path for video in videos])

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


def add_videos(intake: Intake, delivery: Delivery, field: str) -> None:
    """Adds the whole videos that the dataset lacks, and follows those that have moved."""
    known = intake.holdings.find(delivery.videos)
    reread_replaced(intake, known.held, lambda path: _facts_of(Video.open(path)))
    intake.follow_moves(known.held)
    intake.count_known(known)
    for path in known.held.keys() & delivery.frame_labels.keys():
        reason = f"the dataset holds {path.name} already, and its frames keep the labels they have"
        intake.skip(delivery.frame_labels[path].source, SampleError(reason))

    new_paths = known.new_among(delivery.videos)
    with progress_bar("Reading videos", len(new_paths), "video") as advance:
        for video in open_videos(new_paths, intake.report.skipped):
            try:
                sample = _whole_video(intake, video, delivery.splits.get(video.path))
                if labels := delivery.frame_labels.get(video.path):
                    label_whole_video(intake, sample, video, labels, field)
                intake.add([sample])
            except SampleError as error:
                intake.skip(video.path, error)
            advance()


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
    try:
        for number, (timestamp, pixels) in labelled.frames_of(video, sampling.rate_of(video.path)):
            advance()
            if sampling.changes_only and not watcher.keeps(pixels):
                continue
            is_counted_later = labelled.note(video, number, timestamp)
            if is_counted_later or not parts.is_wanted(video.path, timestamp):
                continue

            captured_at = video.recorded_at and video.recorded_at + timedelta(seconds=timestamp)
            yield from parts.cut_out(
                pixels, video.path, timestamp, split, camera=video.camera, captured_at=captured_at
            )
    except SampleError as error:
        intake.skip(video.path, error)


def _facts_of(video: Video) -> FileFacts:
    record = record_of(video)
    preview = None if video.plays_in_browsers else _save_preview(video, record)
    return FileFacts(record, metadata_of(video), preview)


def _whole_video(intake: Intake, video: Video, split: str | None) -> fo.Sample:
    record, metadata, preview = _facts_of(video)
    return intake.new_sample(
        video.path,
        split,
        SampleState(record).to_document(),
        media_type="video",
        metadata=metadata,
        camera=video.camera,
        captured_at=video.recorded_at,
        **{PREVIEW_FIELD: preview},
    )


def _save_preview(video: Video, record: FileRecord) -> str:
    project = current_project()
    path = project.previews / f"{record.hash}.mp4"
    if not path.exists():
        project.require_space(_PREVIEW_BYTES_PER_BYTE * record.size_bytes)
        with atomic_path(path) as partial:
            video.write_preview(partial)
    return str(path)

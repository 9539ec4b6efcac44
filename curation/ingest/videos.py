"""Videos, as frames or whole."""

import mimetypes
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

import fiftyone as fo

from agenticvision.core.errors import AgenticVisionError, SampleError
from agenticvision.core.files import atomic_path, file_hash
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.writer import Intake, printable, require_storable
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Skipped
from agenticvision.storage import schema
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.media import metadata_of, origins_in, record_of
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import SampleState, fingerprint
from agenticvision.vision.scene_changes import ChangeWatcher
from agenticvision.vision.video import VIDEO_SUFFIXES, Video

_BYTES_PER_PIXEL = 0.3  # Of a frame as a JPEG.
_FRAME_FIELDS = {
    "video_filepath": fo.StringField(description="The video that the frame is from"),
    "timestamp": fo.FloatField(description="Seconds from the video's first frame"),
}

# The App tells a video by its file's MIME type, and does not play the preview of a .ts or a .dav.
for _suffix in VIDEO_SUFFIXES:
    if not (mimetypes.guess_type(f"a{_suffix}")[0] or "").startswith("video/"):
        mimetypes.add_type(f"video/x-{_suffix[1:]}", _suffix)


@dataclass(frozen=True)
class Sampling:
    """`rates` are by a pattern for a video's path, such as "pier.mp4" or "night/*"."""

    fps: float
    rates: Mapping[str, float] = field(default_factory=dict)
    changes_only: bool = False

    def rate_of(self, path: Path) -> float:
        fitting = (rate for name, rate in self.rates.items() if _fits(path, name))
        return next(fitting, self.fps)

    def check(self, videos: Sequence[Path]) -> None:
        for name in self.rates:
            if not any(_fits(path, name) for path in videos):
                raise AgenticVisionError(f"rates names {name!r}, and no video here fits that.")


def _fits(path: Path, name: str) -> bool:
    return name in (path.name, path.stem) or bool(name.strip("./") and path.match(name))


def open_videos(paths: Sequence[Path], skipped: list[Skipped]) -> Iterator[Video]:
    for path in paths:
        try:
            require_storable(path)
            yield Video.open(path)
        except SampleError as error:
            skipped.append(Skipped(printable(path), str(error)))


def add_frames(intake: Intake, delivery: Delivery, sampling: Sampling) -> None:
    videos = list(open_videos(delivery.videos, intake.report.skipped))
    if not videos:
        return
    counts = [video.frame_count(sampling.rate_of(video.path)) for video in videos]
    held = origins_in(intake.dataset)
    if not (held or sampling.changes_only):
        pixels = sum(n * each.width * each.height for n, each in zip(counts, videos, strict=True))
        current_project().require_space(round(_BYTES_PER_PIXEL * pixels))
    schema.check_fields(intake.dataset, _FRAME_FIELDS)
    schema.declare_fields(intake.dataset, _FRAME_FIELDS)
    with progress_bar("Reading frames", sum(counts)) as advance:
        for video in videos:
            split = delivery.splits.get(video.path)
            intake.add(_frames(intake, video, sampling, split, held, advance))


def _frames(
    intake: Intake,
    video: Video,
    sampling: Sampling,
    split: str | None,
    held: set[str],
    advance: Callable[[], object],
) -> Iterator[fo.Sample]:
    watcher, key = ChangeWatcher(), file_hash(video.path)
    try:
        for timestamp, pixels in video.frames(sampling.rate_of(video.path)):
            advance()
            if sampling.changes_only and not watcher.keeps(pixels):
                continue
            if (origin := fingerprint(key, timestamp)) in held:
                intake.report.unchanged += 1
                continue
            held.add(origin)
            yield intake.cut_out(
                pixels,
                origin,
                split,
                camera=video.camera,
                captured_at=video.recorded_at and video.recorded_at + timedelta(seconds=timestamp),
                video_filepath=str(video.path),
                timestamp=timestamp,
            )
    except SampleError as error:
        intake.skip(video.path, error)


def add_videos(intake: Intake, delivery: Delivery) -> None:
    held = intake.already_held(delivery.videos)
    intake.report.unchanged += len(held)
    new = [path for path in delivery.videos if path not in held]
    with progress_bar("Reading videos", len(new), "video") as advance:
        for video in open_videos(new, intake.report.skipped):
            intake.add([_whole(intake, video, delivery.splits.get(video.path))])
            advance()


def _whole(intake: Intake, video: Video, split: str | None) -> fo.Sample:
    record = record_of(video)
    preview = None if video.plays_in_browsers else current_project().previews / f"{record.hash}.mp4"
    if preview and not preview.exists():
        current_project().require_space(2 * record.size_bytes)
        with atomic_path(preview) as partial:
            video.write_preview(partial)
    fields = {"metadata": metadata_of(video), PREVIEW_FIELD: preview and str(preview)}
    return intake.sample(
        video.path,
        split,
        SampleState(record),
        video.camera,
        video.recorded_at,
        media_type="video",
        **fields,
    )

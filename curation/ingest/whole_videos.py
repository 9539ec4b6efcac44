"""Adds videos as samples of their own, whole or as the clips that `start` and `end` choose."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import fiftyone as fo

from agenticvision.core.errors import SampleError
from agenticvision.core.files import atomic_path
from agenticvision.curation.ingest.capture.record import Capture, Reading
from agenticvision.curation.ingest.held_captures import correct_captures
from agenticvision.curation.ingest.holdings import FRAMES
from agenticvision.curation.ingest.intake import Intake
from agenticvision.curation.ingest.labelled_frames import label_whole_video
from agenticvision.curation.ingest.parts import HeldPart, Parts
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.replaced_files import FileFacts, reread_replaced
from agenticvision.curation.ingest.spans import Span, without
from agenticvision.curation.ingest.videos import FRAME_SCHEMA, open_videos
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import some_of
from agenticvision.storage.fields import PREVIEW_FIELD, Role
from agenticvision.storage.media import ORIGIN_KEY, metadata_of, record_of
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import FileRecord, SampleState
from agenticvision.storage.samples import read_samples, value_at
from agenticvision.vision.video import Video
from agenticvision.vision.video_clips import write_clip

_BYTES_PER_SOURCE_BYTE = 2  # H.264 takes more room than the newer codecs.
_FRAME_COUNT_PATH = "metadata.total_frame_count"


def add_videos(intake: Intake, delivery: Delivery, field: str, span: Span) -> None:
    """Adds what the dataset lacks of the videos, and follows those that have moved."""
    known = intake.find(delivery.videos)
    reread_replaced(intake, known.held, lambda path: _facts_of(Video.open(path)))
    intake.follow_moves(known.held)
    correct_captures(intake, {file.sample_id: path for path, file in known.held.items()})
    intake.count_known(known)
    for path in known.held.keys() & delivery.frame_labels.keys():
        reason = f"the dataset holds {path.name} already, and its frames keep the labels they have"
        intake.skip(delivery.frame_labels[path].source, SampleError(reason))

    new_paths = known.new_among(delivery.videos)
    adder = _Adder(intake, delivery, field, new_paths)
    with progress_bar("Reading videos", len(new_paths), "video") as advance:
        for video in open_videos(new_paths, intake.report.skipped):
            try:
                adder.add(video, span)
            except SampleError as error:
                intake.skip(video.path, error)
            advance()
    adder.note_overlaps()


class _Adder:
    """Adds videos that the dataset does not hold whole, though it may hold clips of them."""

    def __init__(self, intake: Intake, delivery: Delivery, field: str, paths: list[Path]) -> None:
        self._intake = intake
        self._delivery = delivery
        self._field = field
        self._overlapping: list[str] = []

        self._parts = Parts(intake, FRAMES)
        self._parts.follow_moves(paths)
        self._clips: dict[Path, list[HeldPart]] = defaultdict(list)
        for clip in self._parts.correct_held(paths):
            self._clips[clip.path].append(clip)

    def add(self, video: Video, span: Span) -> None:
        span.require_in(video)
        header = Reading(video.camera, video.recorded_at)
        held_clips = self._clips[video.path]
        numbers = span.frame_numbers(video)

        if span.is_everything or (numbers == Span().frame_numbers(video) and not held_clips):
            capture = self._intake.captures.of(video.path, header, video.duration)
            self._add_whole(video, capture)
            if held_clips:
                self._overlapping.append(video.path.name)
            return

        if not numbers:
            raise SampleError("none of its frames lies between start and end")
        missing = without(numbers, self._numbers_of(held_clips, video))
        self._intake.report.unchanged += not missing
        capture = self._intake.captures.of(video.path, header, video.duration)
        for run in missing:
            self._add_clip(video, run, capture)

    def note_overlaps(self) -> None:
        if self._overlapping:
            self._intake.report.notes.append(
                f"The dataset now holds {some_of(self._overlapping, 3)} both whole and as clips."
            )

    def _add_whole(self, video: Video, capture: Capture) -> None:
        record, metadata, preview = _facts_of(video)
        sample = self._intake.new_sample(
            video.path,
            self._delivery.splits.get(video.path),
            SampleState(record).to_document(),
            capture,
            media_type="video",
            metadata=metadata,
            **{PREVIEW_FIELD: preview},
        )
        self._add_labelled(sample, video)

    def _add_clip(self, video: Video, numbers: range, capture: Capture) -> None:
        """The clip is a new file, since FiftyOne knows no sample that is a part of one."""
        start = round((numbers.start - 1) / video.frame_rate, 6)
        if not self._parts.is_wanted(video.path, start):
            return

        origin = self._parts.origin(video.path, start)
        clip = Video.open(_save_clip(video, numbers, origin))
        self._intake.edit.declare(FRAME_SCHEMA, Role.SOURCE)
        sample = self._intake.new_sample(
            clip.path,
            self._delivery.splits.get(video.path),
            SampleState(record_of(clip), {ORIGIN_KEY: origin}).to_document(),
            capture,
            media_type="video",
            metadata=metadata_of(clip),
            **{FRAMES.file_field: str(video.path), FRAMES.position_field: start},
        )
        self._add_labelled(sample, video, numbers)

    def _add_labelled(self, sample: fo.Sample, video: Video, numbers: range | None = None) -> None:
        if labels := self._delivery.frame_labels.get(video.path):
            label_whole_video(self._intake, sample, video, labels, self._field, numbers)
        self._intake.add([sample])

    def _numbers_of(self, clips: Sequence[HeldPart], video: Video) -> list[range]:
        firsts = {clip.sample_id: video.frame_number(clip.position) for clip in clips}
        samples = read_samples(self._intake.dataset, firsts, [_FRAME_COUNT_PATH])
        counts = {sample["_id"]: value_at(sample, _FRAME_COUNT_PATH) or 0 for sample in samples}
        return [range(firsts[key], firsts[key] + count) for key, count in counts.items()]


def _facts_of(video: Video) -> FileFacts:
    record = record_of(video)
    preview = None if video.plays_in_browsers else _save_preview(video, record)
    return FileFacts(record, metadata_of(video), preview)


def _save_preview(video: Video, record: FileRecord) -> str:
    project = current_project()
    path = project.previews / f"{record.hash}.mp4"
    if not path.exists():
        project.require_space(_BYTES_PER_SOURCE_BYTE * record.size_bytes)
        with atomic_path(path) as partial:
            video.write_preview(partial)
    return str(path)


def _save_clip(video: Video, numbers: range, origin: str) -> Path:
    project = current_project()
    path = project.frames / f"{origin}-{len(numbers)}.mp4"
    if not path.exists():
        share = len(numbers) / (video.duration * video.frame_rate)
        project.require_space(round(_BYTES_PER_SOURCE_BYTE * share * video.path.stat().st_size))
        with atomic_path(path) as partial:
            write_clip(video, numbers[0], numbers[-1], partial)
    return path

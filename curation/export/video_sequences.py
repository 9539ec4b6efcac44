"""Writes whole videos in a format for tracks."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import Cause, InvalidInputError, SampleError
from agenticvision.core.files import require_space
from agenticvision.curation.export.contents import Contents
from agenticvision.curation.export.names import UniqueNames
from agenticvision.curation.export.report import ExportReport
from agenticvision.curation.export.sequence_labels import SequenceLabels, StoredFrame
from agenticvision.curation.export.sequence_writer import SequenceInfo
from agenticvision.curation.export.tally import TALLIED_FIELDS
from agenticvision.engine.progress import check_cancelled, progress_bar
from agenticvision.engine.reports import Skipped, counted
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.frame_states import FrameStates
from agenticvision.storage.frames import read_frames
from agenticvision.storage.label_states import LabelState
from agenticvision.storage.labels import tags_of
from agenticvision.storage.media import metadata_of
from agenticvision.storage.samples import value_at
from agenticvision.storage.selections import select_ids
from agenticvision.storage.splits import split_of
from agenticvision.storage.views import aggregate_frames, read_view, shows_whole_samples
from agenticvision.vision.images import encode
from agenticvision.vision.tracking.numbered_frames import frames_at, numbers_of_frames
from agenticvision.vision.video import Video

JPEG_BYTES_PER_PIXEL = 0.4

WAITING_ADVICE = (
    "Give their tracks a verdict and run accept_labels; otherwise include=['partly_labelled'] "
    "takes them."
)
_FEWEST_FOR_A_STEP = 3


class VideoSequences:
    """Writes each video whose review is finished, from its first labelled frame to its last."""

    def __init__(self, videos: SampleCollection, labels: SequenceLabels, report: ExportReport):
        self._view = videos
        self._dataset = dataset_of(videos)
        self._labels = labels
        self._writer = labels.writer
        self._request = labels.request
        self._report = report
        self._states = FrameStates(self._dataset, labels.request.field)
        self._left_out: Counter[str] = Counter()

    def write(self) -> Contents:
        fields = ["filepath", "metadata", "camera", *TALLIED_FIELDS]
        videos = list(read_view(self._view, fields))
        with progress_bar("Exporting", len(videos), "video") as advance:
            for stored, name in zip(videos, _names_of(videos), strict=True):
                try:
                    self._write_video(stored, name)
                except SampleError as error:
                    self._report.skipped.append(
                        Skipped.of(stored["filepath"], error, stored["_id"])
                    )
                advance()

        notes = self._notes()
        if notes and not self._labels.tally.samples:
            raise InvalidInputError(" ".join(["No video is left to export.", *notes]))
        return Contents(self._view, self._request, left_out=dict(self._left_out), notes=notes)

    def _write_video(self, stored: Document, name: str) -> None:
        video = Video.open(stored["filepath"])
        rate = value_at(stored, "metadata.frame_rate") or video.frame_rate
        length = value_at(stored, "metadata.total_frame_count")
        length = length or metadata_of(video).total_frame_count

        frames = self._frames_to_write(stored["_id"], length)
        if not frames:
            return

        split = split_of(tags_of(stored))
        info = SequenceInfo(name, split, frames, length, rate, (video.width, video.height))
        write_pictures = self._copy if self._writer.keeps_videos else self._cut
        info, numbers = write_pictures(video, info)

        def stored_frames() -> Iterator[StoredFrame]:
            for frame in self._shown_frames(stored["_id"]):
                for number in numbers.get(frame["frame_number"], ()):
                    yield StoredFrame(number, frame, (video.width, video.height))

        self._labels.write(info, stored_frames)
        self._labels.tally.add_sample(stored)

    def _frames_to_write(self, video_id: ObjectId, length: int) -> range:
        """Returns an empty range for a video that is left out."""
        include = self._request.include
        states: Counter[LabelState] = Counter()
        known = []
        for frame in read_frames(self._dataset, video_id, self._states.tag_paths, last=length):
            state = self._states.of(frame)
            states[state] += 1
            if state is not LabelState.UNLABELLED or self._states.is_found_empty(frame):
                known.append(frame["frame_number"])

        if waiting := states[LabelState.PARTLY_LABELLED]:
            if LabelState.PARTLY_LABELLED not in include:
                self._left_out[LabelState.PARTLY_LABELLED.value] += 1
                return range(0)
            self._labels.remarks.add("Included {} on which tracks still wait.", "frame", waiting)
        elif not states[LabelState.LABELLED] and LabelState.UNLABELLED not in include:
            self._left_out[LabelState.UNLABELLED.value] += 1
            return range(0)

        frames = range(1, length + 1) if LabelState.UNLABELLED in include else _span_of(known)
        remarks = self._labels.remarks
        remarks.add(
            "Wrote {} that nobody has labelled as empty.", "frame", len(frames) - len(known)
        )
        remarks.add(
            "Left out {} before, between or after the labelled; include=['unlabelled'] takes them.",
            "unlabelled frame",
            length - len(frames),
        )
        return frames

    def _copy(self, video: Video, info: SequenceInfo) -> tuple[SequenceInfo, dict[int, list[int]]]:
        """Returns the sequence as it was written, and the numbers that each frame has in it."""
        in_app = numbers_of_frames(video.path, info.frame_rate)
        path = self._writer.root / "data" / f"{info.name}{video.path.suffix}"
        path.parent.mkdir(exist_ok=True)
        shutil.copyfile(video.path, path)

        info = replace(info, source=path.name)
        if in_app is None:
            return info, {number: [number] for number in info.frames}

        numbers = defaultdict(list)
        for place, number in enumerate(in_app, 1):
            if number in info.frames:
                numbers[number].append(place)
        frames = _span_of([place for places in numbers.values() for place in places] or [1])
        return replace(info, frames=frames, length=len(in_app)), numbers

    def _cut(self, video: Video, info: SequenceInfo) -> tuple[SequenceInfo, dict[int, list[int]]]:
        """Like `_copy`. Of a file that is cut off, it writes the frames that are there."""
        needed_bytes = round(JPEG_BYTES_PER_PIXEL * video.width * video.height * len(info.frames))
        require_space(self._writer.root, needed_bytes, "choose fewer videos or another place")
        folder = self._writer.stills_folder(info.name, info.split)

        count = 0
        for number, pixels in frames_at(video.path, info.frames, info.frame_rate):
            check_cancelled()
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{self._writer.still_name(number)}.jpg").write_bytes(encode(pixels, ".jpg"))
            count += 1

        if not count:
            raise SampleError("it ends before its first labelled frame", Cause.UNUSABLE)
        missing = len(info.frames) - count
        self._labels.remarks.add("Left out {} past the end of a video's file.", "frame", missing)
        frames = info.frames[:count]
        return replace(info, frames=frames), {number: [number] for number in frames}

    def _shown_frames(self, video_id: ObjectId) -> Iterator[Document]:
        """Yields the stored frames in order, without the labels that the view hides."""
        fields = self._labels.fields
        if shows_whole_samples(self._view):
            return read_frames(self._dataset, video_id, fields)
        stages = [{"$project": dict.fromkeys(["frame_number", *fields], True)}]
        return aggregate_frames(select_ids(self._view, [video_id]), stages)

    def _notes(self) -> list[str]:
        notes = []
        if count := self._left_out[LabelState.PARTLY_LABELLED.value]:
            notes.append(f"Left out {counted(count, 'partly labelled video')}. {WAITING_ADVICE}")
        if count := self._left_out[LabelState.UNLABELLED.value]:
            videos = counted(count, "unlabelled video")
            notes.append(f"Left out {videos}; include=['unlabelled'] takes them.")
        return notes


def _span_of(numbers: Sequence[int]) -> range:
    """Returns those from the first to the last, or every nth if they are just that."""
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    is_every_nth = len(steps) == 1 and len(numbers) >= _FEWEST_FOR_A_STEP
    return range(numbers[0], numbers[-1] + 1, steps.pop() if is_every_nth else 1)


def _names_of(videos: Sequence[Document]) -> Iterator[str]:
    """Cameras often give their files the same names."""
    names = UniqueNames()
    stems = Counter(Path(video["filepath"]).stem for video in videos)
    for video in videos:
        stem = Path(video["filepath"]).stem
        camera = video.get("camera")
        yield names.new(f"{camera}_{stem}" if camera and stems[stem] > 1 else stem)

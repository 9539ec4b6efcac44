"""Chooses a few varied frames of each track, as a set of images that any format can hold."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError, SampleError, StepFailedError
from agenticvision.core.files import scratch_path
from agenticvision.curation.export.contents import training_set
from agenticvision.curation.export.formats import BOX_FORMATS
from agenticvision.curation.export.report import ExportReport
from agenticvision.curation.export.request import ExportRequest
from agenticvision.curation.export.sequences import classes_to_write, require_tracks
from agenticvision.curation.export.tally import TALLIED_FIELDS
from agenticvision.curation.export.video_sequences import WAITING_ADVICE
from agenticvision.engine.progress import check_cancelled, progress_bar
from agenticvision.engine.reports import Skipped, counted
from agenticvision.storage.clips import parts_shown
from agenticvision.storage.database import Document, add_fields, dataset_of
from agenticvision.storage.frame_states import FrameStates
from agenticvision.storage.frames import read_frames
from agenticvision.storage.label_states import LabelState
from agenticvision.storage.labels import LabelFields, tags_of
from agenticvision.storage.moments import still_sequences
from agenticvision.storage.samples import in_chunks, read_samples
from agenticvision.storage.selections import select_ids
from agenticvision.storage.splits import split_of
from agenticvision.storage.targets import targets_in
from agenticvision.storage.track_pictures import frame_rate_of, glimpse_of
from agenticvision.storage.tracks import holds_videos, list_tracks, track_id
from agenticvision.storage.views import read_view, require_samples
from agenticvision.vision.images import encode
from agenticvision.vision.tracking.numbered_frames import frames_at
from agenticvision.vision.tracking.varied_frames import Glimpse, varied_frames

USUAL_FRAMES_PER_TRACK = 5

_OF_THE_VIDEO = ("batch", "origin", "licence", "camera")
_SETTINGS = ("info", "skeletons", "default_skeleton")


@dataclass
class ThinnedSet:
    """What is to be exported.

    Attributes:
        samples: The chosen images, each with all of its labels.
        left_out: How many frames were no training data, by the reason.
        skipped: The videos that could not be read.
    """

    samples: SampleCollection
    notes: list[str] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)

    def add_to(self, report: ExportReport) -> None:
        report.notes[:0] = self.notes
        report.left_out |= self.left_out
        report.skipped += self.skipped


@contextmanager
def thinned_set(
    samples: SampleCollection, request: ExportRequest, per_track: int | None, beside: Path
) -> Iterator[ThinnedSet]:
    """Yields the frames of the tracks that the view shows. A video's lie in `beside` meanwhile.

    Without `per_track`, stills are yielded as they are, and so are videos for a format of videos.
    """
    if per_track and request.format not in BOX_FORMATS:
        raise InvalidInputError(
            f"frames_per_track is for boxes on images, as in yolo, and not for {request.format}."
        )
    if not (per_track or (holds_videos(samples) and request.format in BOX_FORMATS)):
        yield ThinnedSet(samples)
        return

    require_samples(samples)
    require_tracks(samples, request)
    per_track = per_track or USUAL_FRAMES_PER_TRACK
    if not holds_videos(samples):
        yield _thinned_stills(samples, request, per_track)
        return

    scratch = fo.Dataset()
    try:
        with scratch_path(beside) as folder:
            folder.mkdir()
            yield _VideoThinner(samples, request, per_track, scratch, folder).run()
    finally:
        scratch.delete()


def _thinned_stills(
    samples: SampleCollection, request: ExportRequest, per_track: int
) -> ThinnedSet:
    """Images that show no track stay, and augmented copies too."""
    contents = training_set(samples, request)
    dataset = dataset_of(samples)
    places = {
        moment.sample_id: (sequence, moment.number)
        for sequence, moments in still_sequences(dataset).items()
        for moment in moments
    }

    ids: list[ObjectId] = []
    tracks: dict[tuple[str, str], list[Glimpse]] = defaultdict(list)
    for row, still in enumerate(read_view(contents.view, ["tags", request.field])):
        ids.append(still["_id"])
        if still["_id"] not in places:
            continue

        sequence, _ = places[still["_id"]]
        for box in targets_in(still.get(request.field)):
            if key := track_id(box, sequence):
                tracks[split_of(tags_of(still)), key].append(glimpse_of(row, box))

    for track in tracks.values():
        track.sort(key=lambda glimpse: places[ids[glimpse.frame]])
    tracked = {glimpse.frame for track in tracks.values() for glimpse in track}
    picked = varied_frames(tracks.values(), per_track)

    kept = [key for row, key in enumerate(ids) if row in picked or row not in tracked]
    note = _note(len(picked), len(tracked), len(tracks), per_track)
    return ThinnedSet(select_ids(dataset, kept), [note, *contents.notes], contents.left_out)


class _VideoThinner:
    """Fills a scratch dataset with the chosen frames of each video."""

    def __init__(
        self,
        videos: SampleCollection,
        request: ExportRequest,
        per_track: int,
        scratch: fo.Dataset,
        folder: Path,
    ) -> None:
        self._view = videos
        self._dataset = dataset_of(videos)
        self._request = request
        self._per_track = per_track
        self._scratch = scratch
        self._folder = folder
        self._states = FrameStates(self._dataset, request.field)
        self._counts: Counter[str] = Counter()

        schema = self._dataset.get_frame_field_schema()
        names = LabelFields(request.field).all
        self._label_fields = {name: schema[name] for name in names if name in schema}

    def run(self) -> ThinnedSet:
        self._declare_fields()
        shown = {track.id for track in list_tracks(self._view, self._request.field)}
        parts = parts_shown(self._view)
        result = ThinnedSet(self._scratch)

        fields = ["filepath", "metadata", "captured_at", *_OF_THE_VIDEO, *TALLIED_FIELDS]
        with progress_bar("Choosing frames", len(parts), "video") as advance:
            for video in read_samples(self._dataset, parts, fields):
                numbers = self._choose(video["_id"], shown, parts[video["_id"]])
                try:
                    for chunk in in_chunks(self._stills_of(video, numbers)):
                        self._scratch.add_samples(chunk, progress=False)
                except SampleError as error:
                    result.skipped.append(Skipped.of(video["filepath"], error, video["_id"]))
                advance()

        self._sum_up(result)
        return result

    def _declare_fields(self) -> None:
        self._scratch.media_type = "image"
        for setting in _SETTINGS:
            setattr(self._scratch, setting, deepcopy(getattr(self._dataset, setting)))
        classes_to_write(self._dataset, self._request)  # It refuses a class that there is not.
        every_class = classes_to_write(self._dataset, replace(self._request, classes=None))
        self._scratch.classes = {self._request.field: every_class}
        self._scratch.save()
        add_fields(self._scratch, {name: each.copy() for name, each in self._label_fields.items()})

    def _choose(
        self, video_id: ObjectId, shown: Collection[str], parts: list[tuple[int, int]]
    ) -> set[int]:
        """Only frames on which no track waits can be chosen, so that none lacks a box."""
        field, classes = self._request.field, self._request.classes
        passing = {LabelState.LABELLED, *map(LabelState, self._request.include)}

        tracks: dict[str, list[Glimpse]] = defaultdict(list)
        for frame in read_frames(self._dataset, video_id, self._states.reads):
            number = frame["frame_number"]
            if parts and not any(first <= number <= last for first, last in parts):
                continue
            if (state := self._states.of(frame)) not in passing:
                self._counts[state] += 1
                continue

            for box in targets_in(frame.get(field)):
                key = track_id(box, video_id)
                if key and key in shown and (classes is None or box["label"] in classes):
                    tracks[key].append(glimpse_of(number, box))

        self._counts["tracks"] += len(tracks)
        self._counts["tracked"] += len({each.frame for track in tracks.values() for each in track})
        return varied_frames(tracks.values(), self._per_track)

    def _stills_of(self, video: Document, numbers: Collection[int]) -> Iterator[fo.Sample]:
        if not numbers:
            return
        rate = frame_rate_of(video)
        of_video = {name: video[name] for name in _OF_THE_VIDEO if video.get(name) is not None}

        for number, pixels in frames_at(Path(video["filepath"]), numbers, rate):
            check_cancelled()
            path = self._folder / f"{video['_id']}_{number}.jpg"
            path.write_bytes(encode(pixels, ".jpg"))

            seconds = (number - 1) / rate
            still = fo.Sample(
                str(path), tags_of(video), video_filepath=video["filepath"], **of_video
            )
            still["timestamp"] = seconds
            if started_at := video.get("captured_at"):
                still["captured_at"] = started_at + timedelta(seconds=seconds)
            for frame in read_frames(
                self._dataset, video["_id"], self._label_fields, number, number
            ):
                for name, kind in self._label_fields.items():
                    still[name] = kind.to_python(frame[name]) if frame.get(name) else None
            self._counts["picked"] += 1
            yield still

    def _sum_up(self, result: ThinnedSet) -> None:
        counts = self._counts
        if waiting := counts[LabelState.PARTLY_LABELLED]:
            result.left_out[LabelState.PARTLY_LABELLED.value] = waiting
            frames = counted(waiting, "partly labelled frame")
            result.notes.append(f"Left out {frames}. {WAITING_ADVICE}")

        if result.skipped and not counts["picked"]:
            path, reason = result.skipped[0]
            raise StepFailedError(f"No video can be read. {path}: {reason}.")
        if not counts["picked"]:
            lack = f"No labelled frame here shows a track of {self._request.field}."
            raise InvalidInputError(" ".join([lack, *result.notes]))
        note = _note(counts["picked"], counts["tracked"], counts["tracks"], self._per_track)
        result.notes.insert(0, note)


def _note(picked: int, tracked: int, tracks: int, per_track: int) -> str:
    return (
        f"Chose {picked:,} of {counted(tracked, 'tracked frame')}, which show "
        f"{counted(tracks, 'track')}: at least {per_track} of each, unless it has fewer."
    )

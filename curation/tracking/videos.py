"""Tracks the objects of videos: detects on key frames, and writes a box to every frame."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import tee

from agenticvision.curation.tracking.spotting import Spotter, outside
from agenticvision.curation.tracking.writing import KeptTracks, Tally, TrackWriter, tracks_field
from agenticvision.engine.edit import Edit
from agenticvision.engine.frame_edits import create_frame_fields, update_frames
from agenticvision.engine.progress import check_cancelled
from agenticvision.engine.threads import in_threads
from agenticvision.engine.video_task import Stretch, VideoItem, VideoTask
from agenticvision.storage.database import Document
from agenticvision.storage.fields import Role
from agenticvision.storage.findings import Finding
from agenticvision.storage.frames import frames_by_number, has_frame_values, read_frames
from agenticvision.storage.regions import CAMERA_READS, IgnoredRegions
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.samples import in_chunks, value_at
from agenticvision.vision.regions import Region
from agenticvision.vision.tracking.camera_motion import Sketch, shift_between, sketch_of
from agenticvision.vision.tracking.key_frames import KeyFrame, Sightings
from agenticvision.vision.tracking.linking import TrackedBox, Tracks, linked
from agenticvision.vision.tracking.numbering import shown_frames
from agenticvision.vision.video import Frame

_Frames = Iterator[tuple[int, list[TrackedBox]]]


class TrackVideos(VideoTask):
    """Its findings are the detections. They are linked once a video has been scanned."""

    reads = CAMERA_READS

    def __init__(self, spotter: Spotter, fps: float, field: str, regions: IgnoredRegions) -> None:
        self.key = f"tracks:{field}"
        self.recipe = spotter.recipe | {"fps": fps}
        self.fields = {}
        self.tally = Tally()
        self._spotter = spotter
        self._fps = fps
        self._field = field
        self._regions = regions

    def load(self) -> None:
        self._spotter.load()

    def inputs(self, item: VideoItem) -> object:
        return self._regions.for_sample(item.stored).as_lists() or None

    def is_current(self, item: VideoItem) -> bool:
        """Clearing the field has a video tracked again."""
        is_filled = has_frame_values(item.dataset, item.stored["_id"], self._field)
        return is_filled and super().is_current(item)

    def scan(self, stretch: Stretch) -> Iterator[Finding]:
        region = Region.of(stretch.inputs or ())
        frames = _key_frames_of(stretch, self._fps)

        previous = None
        if stretch.after is not None and stretch.after >= stretch.start:
            done = next(replace(stretch, start=stretch.after, after=None).frames(), None)
            previous = sketch_of(done.pixels) if done else None

        for timestamp, sightings, sketch in self._looked_at(frames):
            shift = None if previous is None else shift_between(previous, sketch, sightings.boxes)
            values = {
                "sightings": outside(region, sightings).packed(),
                "shift": shift,
                "thresholds": self._spotter.thresholds,
            }
            yield Finding(timestamp, values)
            previous = sketch

    def finish(self, item: VideoItem, findings: Iterable[Finding], edit: Edit) -> Document:
        first = next(iter(findings), None)
        if first is None or first.values is None:
            return {}
        confidence, review_below = first.values["thresholds"]

        video_id = item.stored["_id"]
        create_frame_fields(edit, {self._field: tracks_field()}, Role.PREDICTIONS)
        kept = self._kept_tracks(item)
        self.tally.kept += len(kept.touched)
        if kept.touched:
            edit.keep_version()

        seed = fingerprint(str(video_id), self._field)
        writer = TrackWriter(seed, kept, kept.free_indexes(), review_below, self.tally)
        with linked(map(_as_key_frame, findings), confidence) as tracks:
            if kept:
                writer.find_repeats(self._with_values(item, _boxes_by_frame(item, tracks)))
                writer.count_key_frames(_boxes_by_frame(item, tracks))

            frames = _boxes_by_frame(item, tracks)
            stored = ((number, writer.stored_boxes(number, boxes)) for number, boxes in frames)
            update_frames(edit, video_id, self._field, stored, writer.merged)
        return {}

    def _looked_at(self, frames: Iterable[Frame]) -> Iterator[tuple[float, Sightings, Sketch]]:
        def look_at(frame: Frame) -> tuple[float, Sightings, Sketch]:
            sightings = self._spotter.sightings_on(frame.pixels)
            return frame.timestamp, sightings, sketch_of(frame.pixels)

        if not self._spotter.is_light:
            return map(look_at, frames)
        return _in_threads_to_the_end(look_at, frames)

    def _kept_tracks(self, item: VideoItem) -> KeptTracks:
        kept = KeptTracks()
        for frame in read_frames(item.dataset, item.stored["_id"], [self._field]):
            number = frame["frame_number"]
            is_tracked = any(number in numbers for numbers in _frame_ranges(item))
            kept.note(frame.get(self._field), is_tracked)
        return kept

    def _with_values(
        self, item: VideoItem, frames: _Frames
    ) -> Iterator[tuple[int, list[TrackedBox], Document | None]]:
        for chunk in in_chunks(frames):
            numbers = [number for number, _ in chunk]
            stored = frames_by_number(item.dataset, item.stored["_id"], numbers, self._field)
            for number, boxes in chunk:
                yield number, boxes, stored.get(number, {}).get(self._field)

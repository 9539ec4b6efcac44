"""Tracks the objects of videos: detects on key frames, and writes a box to every frame."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from agenticvision.core.errors import UnreadableVideoError
from agenticvision.curation.tracking.kept import KeptTracks
from agenticvision.curation.tracking.spotting import Spotter, outside
from agenticvision.curation.tracking.video_frames import VideoFrames
from agenticvision.curation.tracking.writing import Tally, TrackWriter, tracks_field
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
from agenticvision.storage.samples import in_chunks
from agenticvision.vision.regions import Region
from agenticvision.vision.tracking.camera_motion import Sketch, shift_between, sketch_of
from agenticvision.vision.tracking.key_frames import KeyFrame, Sightings
from agenticvision.vision.tracking.linking import TrackedBox, linked
from agenticvision.vision.video import Frame
from agenticvision.vision.video_decoding import TIME_SLACK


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
        previous = _sketch_of_last_done(stretch)

        for timestamp, sightings, sketch in self._looked_at(_key_frames_of(stretch, self._fps)):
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
        frames = VideoFrames(item, self._fps, findings)

        create_frame_fields(edit, {self._field: tracks_field()}, Role.PREDICTIONS)
        kept = self._kept_tracks(item, frames)
        if kept.touched:
            edit.keep_version()

        video_id = item.stored["_id"]
        seed = fingerprint(str(video_id), self._field)
        writer = TrackWriter(seed, kept, kept.free_indexes([item.path]), review_below, self.tally)
        with linked(map(_as_key_frame, findings), confidence, self._spotter.keeps_faint) as tracks:
            if kept:
                writer.find_repeats(self._with_values(item, frames.with_boxes(tracks)))
                writer.count_key_frames(frames.with_boxes(tracks))

            numbered = frames.with_boxes(tracks)
            stored = ((number, writer.stored_boxes(number, boxes)) for number, boxes in numbered)
            update_frames(edit, video_id, self._field, stored, writer.merged)

        self.tally.kept += len(kept.touched)
        self.tally.note_losses(tracks)
        return {}

    def _looked_at(self, frames: Iterable[Frame]) -> Iterator[tuple[float, Sightings, Sketch]]:
        """The frames before the end of a cut-off file are all yielded, and then its error."""
        failures = []

        def readable_frames() -> Iterator[Frame]:
            try:
                yield from frames
            except UnreadableVideoError as error:
                failures.append(error)

        def look_at(frame: Frame) -> tuple[float, Sightings, Sketch]:
            sightings = self._spotter.sightings_on(frame.pixels)
            return frame.timestamp, sightings, sketch_of(frame.pixels)

        if self._spotter.is_light:
            yield from in_threads(look_at, readable_frames(), lambda frame: frame.pixels.size // 3)
        else:
            yield from map(look_at, readable_frames())
        if failures:
            raise failures[0]

    def _kept_tracks(self, item: VideoItem, frames: VideoFrames) -> KeptTracks:
        kept = KeptTracks()
        for frame in read_frames(item.dataset, item.stored["_id"], [self._field]):
            kept.note(frame.get(self._field), frame["frame_number"] in frames, item.path)
        return kept

    def _with_values(
        self, item: VideoItem, frames: Iterable[tuple[int, list[TrackedBox]]]
    ) -> Iterator[tuple[int, list[TrackedBox], Document | None]]:
        for chunk in in_chunks(frames):
            numbers = [number for number, _ in chunk]
            stored = frames_by_number(item.dataset, item.stored["_id"], numbers, self._field)
            for number, boxes in chunk:
                yield number, boxes, stored.get(number, {}).get(self._field)


def _key_frames_of(stretch: Stretch, fps: float) -> Iterator[Frame]:
    """The last frame is a key frame too, so that tracks reach the end."""
    latest = stretch.after
    for frame in stretch.frames(fps):
        latest = frame.timestamp
        yield frame
    yield from deque(replace(stretch, after=latest).frames(), maxlen=1)


def _sketch_of_last_done(stretch: Stretch) -> Sketch | None:
    """A scan that is resumed goes on from the picture at which it stopped."""
    if stretch.after is None or stretch.after < stretch.start - TIME_SLACK:
        return None
    frame = next(replace(stretch, start=stretch.after, after=None).frames(), None)
    return sketch_of(frame.pixels) if frame else None


def _as_key_frame(finding: Finding) -> KeyFrame:
    check_cancelled()
    assert finding.values is not None
    shift = finding.values["shift"]
    sightings = Sightings.unpacked(finding.values["sightings"])
    return KeyFrame(finding.timestamp, sightings, shift and (shift[0], shift[1]))

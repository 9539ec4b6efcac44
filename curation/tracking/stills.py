"""Tracks the objects of frames that are samples of their own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import bson
import numpy as np
from bson import ObjectId

from agenticvision.curation.tracking.kept import KeptTracks
from agenticvision.curation.tracking.sequences import Still, StillSequence, sequences_among
from agenticvision.curation.tracking.spotting import Spotter, outside
from agenticvision.curation.tracking.writing import Tally, TrackWriter, tracks_field
from agenticvision.engine.edit import Edit
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Report
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.engine.vector_task import VectorTask
from agenticvision.storage.database import Document
from agenticvision.storage.fields import Role
from agenticvision.storage.regions import CAMERA_READS, IgnoredRegions
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.samples import in_chunks, read_samples
from agenticvision.storage.tracks import PLACE_FIELDS, sequence_of
from agenticvision.storage.views import read_view
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.regions import Region
from agenticvision.vision.tracking.camera_motion import SKETCH_SHAPE, shift_between, sketch_of
from agenticvision.vision.tracking.key_frames import KeyFrame, Sightings
from agenticvision.vision.tracking.linking import TrackedBox, Tracks, linked


class SpotTask(VectorTask):
    """Keeps each image's detections by its content hash, as a row of bytes."""

    key = "tracking"
    batch_size = 1
    stored_type = "u1"

    def __init__(self, spotter: Spotter) -> None:
        super().__init__(f"sightings-{fingerprint(spotter.recipe)}")
        self.recipe = spotter.recipe
        self._spotter = spotter

    def load(self) -> None:
        self._spotter.load()
        self.light = self._spotter.is_light

    def embed(self, images: Sequence[Pixels]) -> Floats:
        (pixels,) = images
        seen = {
            "sightings": self._spotter.sightings_on(pixels).packed(),
            "sketch": sketch_of(pixels).tobytes(),
            "thresholds": self._spotter.thresholds,
        }
        return np.frombuffer(bson.encode(seen), np.uint8)[None].astype(np.float32)

    def seen_on(self, file_hash: str) -> Document:
        row = self.store.get(file_hash)
        assert row is not None, "only images that the task has done are asked for"
        return bson.decode(row.astype(np.uint8).tobytes())


@dataclass(frozen=True, slots=True)
class _KeyStill:
    file_hash: str
    region: Region


class StillTracker:
    """Detects on the key stills, and then links and writes sequence by sequence.

    Linking is quick, so it is done anew each time. It writes only what comes out differently.
    """

    def __init__(self, edit: Edit, spotter: Spotter, field: str, regions: IgnoredRegions) -> None:
        self.tally = Tally()
        self._edit = edit
        self._task = SpotTask(spotter)
        self._keeps_faint = spotter.keeps_faint
        self._field = field
        self._regions = regions
        self._key_stills: dict[ObjectId, _KeyStill] = {}
        self._kept = KeptTracks()

    def run(self, ids: Sequence[ObjectId], fps: float) -> Report:
        dataset = self._edit.dataset
        self._edit.declare({self._field: tracks_field()}, Role.PREDICTIONS)
        sequences = sequences_among(dataset, ids, fps)

        key_ids = [still.id for each in sequences for still in each.stills if still.is_key]
        detection = run_tasks(dataset, [self._task], "Detecting", key_ids)
        for stored, file in finished_samples(detection, key_ids, CAMERA_READS):
            self._key_stills[stored["_id"]] = _KeyStill(file.hash, self._regions.for_sample(stored))

        unreadable = set(key_ids) - self._key_stills.keys()
        self._note_kept_tracks(set(ids) - unreadable)

        report = Report(dataset, skipped=detection.skipped)
        with progress_bar("Linking", len(ids)) as advance:
            for sequence in sequences:
                stills = [still for still in sequence.stills if still.id not in unreadable]
                self._track(sequence._replace(stills=stills), report)
                advance(len(sequence.stills))
        return report

    def _note_kept_tracks(self, tracked_ids: set[ObjectId]) -> None:
        for still in read_view(self._edit.dataset, [*PLACE_FIELDS, self._field]):
            is_tracked = still["_id"] in tracked_ids
            self._kept.note(still.get(self._field), is_tracked, sequence_of(still))

        self.tally.kept = len(self._kept.touched)
        if self._kept.touched:
            self._edit.keep_version()

    def _track(self, sequence: StillSequence, report: Report) -> None:
        keys = [still for still in sequence.stills if still.is_key]
        if not keys:
            return
        first = self._task.seen_on(self._key_stills[keys[0].id].file_hash)
        confidence, review_below = first["thresholds"]

        seed = fingerprint(str(keys[0].id), self._field)
        indexes = self._kept.free_indexes(sequence.homes)
        writer = TrackWriter(seed, self._kept, indexes, review_below, self.tally)
        key_frames = self._key_frames(keys, sequence.is_timed)
        with linked(key_frames, confidence, self._keeps_faint) as tracks:
            self.tally.note_losses(tracks)
            if self._kept:
                writer.find_repeats(self._with_values(sequence.stills, tracks))
                writer.count_key_frames(_boxes_by_place(sequence.stills, tracks))

            for chunk in in_chunks(_boxes_by_place(sequence.stills, tracks)):
                boxes = {
                    sequence.stills[place].id: writer.stored_boxes(place, new)
                    for place, new in chunk
                }
                self._write(boxes, writer, report)

    def _key_frames(self, keys: Sequence[Still], is_timed: bool) -> Iterator[KeyFrame]:
        previous = None
        for still in keys:
            key = self._key_stills[still.id]
            seen = self._task.seen_on(key.file_hash)
            sightings = Sightings.unpacked(seen["sightings"])
            sketch = np.frombuffer(seen["sketch"], np.uint8).reshape(SKETCH_SHAPE)

            shift = None if previous is None else shift_between(previous, sketch, sightings.boxes)
            yield KeyFrame(still.time, outside(key.region, sightings), shift, is_timed)
            previous = sketch

    def _with_values(
        self, stills: Sequence[Still], tracks: Tracks
    ) -> Iterator[tuple[int, list[TrackedBox], Document | None]]:
        for chunk in in_chunks(_boxes_by_place(stills, tracks)):
            ids = [stills[place].id for place, _ in chunk]
            stored = read_samples(self._edit.dataset, ids, [self._field])
            values = {sample["_id"]: sample.get(self._field) for sample in stored}
            for place, boxes in chunk:
                yield place, boxes, values.get(stills[place].id)

    def _write(
        self, boxes: dict[ObjectId, list[Document]], writer: TrackWriter, report: Report
    ) -> None:
        def put_in(sample: Document) -> None:
            sample[self._field] = writer.merged(sample.get(self._field), boxes[sample["_id"]])

        report.count(self._edit.update(boxes, [self._field], put_in))


def _boxes_by_place(
    stills: Sequence[Still], tracks: Tracks
) -> Iterator[tuple[int, list[TrackedBox]]]:
    return enumerate(tracks.boxes_at(still.time for still in stills))

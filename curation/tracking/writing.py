"""Puts new tracks into a field, around those that people have worked on."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import fiftyone as fo
from bson import ObjectId

from agenticvision.curation.tracking.kept import KeptTracks
from agenticvision.curation.tracking.record import (
    RECORD,
    Entry,
    has_additions,
    present_in,
    recorded_in,
    touched_tracks,
)
from agenticvision.storage.database import Document
from agenticvision.storage.labels import REJECTED, REVIEW, labels_in, tags_of
from agenticvision.storage.placed_boxes import note_place, note_places
from agenticvision.storage.schema import embedded
from agenticvision.storage.shapes import (
    DETECTED_CONFIDENCE,
    DETECTED_LABEL,
    KEYFRAME,
    TRACK,
)
from agenticvision.storage.tracks import stored_instance, track_id
from agenticvision.vision.boxes import overlaps
from agenticvision.vision.tracking.linking import TrackedBox, Tracks

_SAME_OBJECT = 0.5  # The overlap of two boxes.
_FEWEST_KEY_FRAMES = 3  # Of a part of a track that reaches beyond one that stays.
_DECIMALS = 6

_Part = tuple[int, int]
"""A new track's number, and how many of its stretches that are left out come before."""


def tracks_field() -> fo.Field:
    return embedded(fo.Detections, "Model-labelled objects")


@dataclass
class Tally:
    """What a run has written, and left."""

    tracks: int = 0
    uncertain: int = 0
    boxes: int = 0
    kept: int = 0
    faint: int = 0
    unlinked_frames: int = 0

    def note_losses(self, tracks: Tracks) -> None:
        self.faint += tracks.faint
        self.unlinked_frames += tracks.unlinked_frames


class TrackWriter:
    """Works out the new value of each frame of one video or sequence.

    Ids follow from `seed`, so the same tracks are always written the same, and a run that was
    killed changes only the frames that it had not reached.
    """

    def __init__(
        self, seed: str, kept: KeptTracks, indexes: Iterator[int], review_below: float, tally: Tally
    ) -> None:
        self._seed = seed
        self._kept = kept
        self._free_indexes = indexes
        self._review_below = review_below
        self._tally = tally
        self._left_out: dict[int, list[range]] = defaultdict(list)
        self._key_counts: Counter[_Part] = Counter()
        self._identities: dict[_Part, tuple[ObjectId, int]] = {}

    def find_repeats(self, frames: Iterable[tuple[int, list[TrackedBox], Document | None]]) -> None:
        """Notes where a new track shows the same object as one that stays, even if deleted.

        Args:
            frames: The number of each, its new boxes, and its value as it is stored.
        """
        shared: Counter[tuple[int, str]] = Counter()
        coinciding: Counter[tuple[int, str]] = Counter()
        spans: dict[str, range] = {}

        for number, boxes, value in frames:
            entries = {*recorded_in(value), *present_in(value)}
            kept = [entry for entry in entries if entry.track in self._kept]
            for entry in kept:
                spans[entry.track] = range(spans.get(entry.track, [number])[0], number + 1)

            is_same = overlaps([new.box for new in boxes], [old.box for old in kept]) > _SAME_OBJECT
            for new, row in zip(boxes, is_same, strict=True):
                shared.update({(new.track, old.track) for old in kept})
                pairs = zip(kept, row, strict=True)
                coinciding.update({(new.track, old.track) for old, same in pairs if same})

        for (new_track, old_track), frame_count in coinciding.items():
            if 2 * frame_count >= shared[new_track, old_track]:
                self._left_out[new_track].append(spans[old_track])

    def count_key_frames(self, frames: Iterable[tuple[int, list[TrackedBox]]]) -> None:
        """Follows `find_repeats`, to tell which parts of those tracks are worth writing."""
        for number, boxes in frames:
            parts = (self._part_of(new, number) for new in boxes if new.found)
            self._key_counts.update(filter(None, parts))

    def stored_boxes(self, number: int, boxes: Sequence[TrackedBox]) -> list[Document]:
        """Returns one frame's new boxes. Call it once for each frame, in order."""
        stored = []
        for new in boxes:
            part = self._part_of(new, number)
            is_whole = new.track not in self._left_out
            if part and (is_whole or self._key_counts[part] >= _FEWEST_KEY_FRAMES):
                stored.append(self._stored_box(new, part, number))
        self._tally.boxes += len(stored)
        return stored

    def merged(self, value: Document | None, new_boxes: Sequence[Document]) -> Document:
        """Returns a frame's value with the new boxes in place of ours from before."""
        touched = set(touched_tracks(value))  # Somebody may be at work on it right now.

        def is_kept(track: str) -> bool:
            return track in self._kept or track in touched

        boxes = []
        loose = []
        for box in labels_in(value):
            track = track_id(box, "")
            if track and is_kept(track):
                boxes.append(box)
            elif not track and (box.get("confidence") is None or has_additions(box)):
                loose.append(box)
        record = [entry for entry in recorded_in(value) if is_kept(entry.track)]

        merged = {"_cls": "Detections"} | (value or {})
        for box in new_boxes:
            entry = Entry.of(box)
            assert entry is not None
            if not (is_kept(entry.track) or _stands_in(loose, box)):
                boxes.append(box)
                record.append(entry)
                note_place(merged, box["_id"], None)  # It may have lain elsewhere before.

        merged |= {"detections": boxes + loose, RECORD: list(map(list, record))}
        note_places(merged)
        return merged

    def _part_of(self, new: TrackedBox, number: int) -> _Part | None:
        spans = self._left_out.get(new.track, ())
        if any(number in span for span in spans):
            return None
        return new.track, sum(span.start < number for span in spans)

    def _identity_of(self, new: TrackedBox, part: _Part, number: int) -> tuple[ObjectId, int]:
        """Returns the id of a track's instance, and its index."""
        if part not in self._identities:
            ids = (_id_from(self._seed, number, *new.box, attempt) for attempt in count())
            instance_id = next(each for each in ids if str(each) not in self._kept)
            self._identities[part] = instance_id, next(self._free_indexes)
            self._tally.tracks += 1
            self._tally.uncertain += new.vote.confidence < self._review_below
        return self._identities[part]

    def _stored_box(self, new: TrackedBox, part: _Part, number: int) -> Document:
        instance_id, index = self._identity_of(new, part, number)
        box = {
            "_id": _id_from(instance_id, number),
            "_cls": "Detection",
            "attributes": {},
            "tags": [REVIEW] if new.vote.confidence < self._review_below else [],
            "label": new.vote.label,
            "bounding_box": [round(share, _DECIMALS) for share in new.box],
            "confidence": new.vote.confidence,
            TRACK: index,
            "instance": stored_instance(instance_id),
            KEYFRAME: new.found is not None,
        }
        if new.found:
            box[DETECTED_LABEL] = new.found.label
            box[DETECTED_CONFIDENCE] = new.found.confidence
        return box


def _stands_in(loose: Sequence[Document], new: Document) -> bool:
    """Whether somebody's own box shows this object. Unless it is rejected, it joins the track."""
    for box in loose:
        is_free = len(box.get("bounding_box") or ()) == 4 and not box.get("instance")
        if is_free and overlaps([box["bounding_box"]], [new["bounding_box"]]).item() > _SAME_OBJECT:
            if REJECTED not in tags_of(box):
                box.update({TRACK: new[TRACK], "instance": new["instance"], KEYFRAME: True})
            return True
    return False


def _id_from(*parts: object) -> ObjectId:
    return ObjectId(hashlib.blake2b(repr(parts).encode(), digest_size=12).digest())

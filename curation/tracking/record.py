"""The record by which a second run tells its own boxes from people's work.

Each frame's field lists the boxes that `track` wrote there. It changes together with them, so it is
right after a kill and after a checkout, and it also shows which boxes have been deleted.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from agenticvision.storage.database import Document
from agenticvision.storage.labels import REVIEW, boxes_in, tags_of
from agenticvision.storage.shapes import (
    DETECTED_CONFIDENCE,
    DETECTED_LABEL,
    KEYFRAME,
    TRACK,
)
from agenticvision.storage.tracks import track_id
from agenticvision.vision.boxes import Box

RECORD = "agv_tracked"

_OUR_KEYS = frozenset(
    {
        *("_id", "_cls", "tags", "label", "bounding_box", "confidence", "instance"),
        *(TRACK, KEYFRAME, DETECTED_LABEL, DETECTED_CONFIDENCE),
    }
)


class Entry(NamedTuple):
    """One box of a track. It is stored as a list."""

    track: str
    track_index: int | None
    label: str | None
    left: float
    top: float
    width: float
    height: float

    @classmethod
    def of(cls, box: Document) -> "Entry | None":
        track = track_id(box, "")
        if track is None:
            return None
        return cls(track, box.get(TRACK), box.get("label"), *box["bounding_box"])

    @property
    def box(self) -> Box:
        return self.left, self.top, self.width, self.height


def recorded_in(value: Document | None) -> list[Entry]:
    """Returns what `track` wrote to a frame."""
    return [Entry(*stored) for stored in (value or {}).get(RECORD) or ()]


def present_in(value: Document | None) -> list[Entry]:
    """Returns the boxes of tracks that a frame has now."""
    return list(filter(None, map(Entry.of, boxes_in(value))))


def touched_tracks(value: Document | None) -> Iterator[str]:
    """Yields the tracks whose box on this frame was drawn, changed, judged or deleted."""
    for entry in set(recorded_in(value)) ^ set(present_in(value)):
        yield entry.track

    for box in boxes_in(value):
        if has_additions(box) and (track := track_id(box, "")):
            yield track


def has_additions(box: Document) -> bool:
    """Whether a box has a tag, a mask or an attribute that no detector gave it."""
    is_tagged = any(tag != REVIEW for tag in tags_of(box))
    return is_tagged or any(not _is_empty(box[key]) for key in box.keys() - _OUR_KEYS)


def _is_empty(value: Any) -> bool:
    return value is None or value == {} or value == []

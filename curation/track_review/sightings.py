"""A track as the list of its boxes. Verdicts are functions from one such list to another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from agenticvision.storage.database import Document
from agenticvision.storage.labels import CORRECTED, tags_of
from agenticvision.storage.moments import USUAL_FRAME_RATE, Moment
from agenticvision.storage.shapes import KEYFRAME
from agenticvision.storage.tracks import TrackBox
from agenticvision.vision.boxes import Box
from agenticvision.vision.tracking import corrections
from agenticvision.vision.tracking.corrections import Position

USUAL_REACH = 0.5
"""The seconds over which a correction fades, where every frame is a key frame."""


@dataclass(frozen=True)
class Sighting:
    """One box of a track.

    Attributes:
        detection: The box as it is stored. It is never altered in place.
        placed: Where a step left it, if that is on record.
    """

    moment: Moment
    detection: Document
    placed: Box | None = None

    @property
    def box(self) -> Box:
        left, top, width, height = self.detection["bounding_box"]
        return left, top, width, height

    @property
    def is_key(self) -> bool:
        return self.detection.get(KEYFRAME) is not False

    def has_tag(self, tag: str) -> bool:
        return tag in tags_of(self.detection)

    def with_values(self, values: dict[str, Any]) -> "Sighting":
        return replace(self, detection=self.detection | values)

    def with_tags(self, *tags: str, without: Sequence[str] = ()) -> "Sighting":
        kept = [tag for tag in tags_of(self.detection) if tag in tags or tag not in without]
        return self.with_values({"tags": list(dict.fromkeys([*kept, *tags]))})

    def as_track_box(self) -> TrackBox:
        moment = self.moment
        return TrackBox(moment.sample_id, moment.filepath, moment.number, self.detection)


def carried(track: Sequence[Sighting], reach: float = USUAL_REACH) -> list[Sighting]:
    """Returns the track with its corrections carried. With none, it is as it was."""
    before = _positions_of(track)
    after = corrections.carried(before, reach)
    if all(map(_is_unchanged, before, after)):
        return list(track)
    return list(map(_moved_to, track, after))


def count_corrections(track: Sequence[Sighting]) -> int:
    """Counts the boxes that somebody has moved, and that have not been carried yet."""
    return len(corrections.new_corrections(_positions_of(track)))


def _positions_of(track: Sequence[Sighting]) -> list[Position]:
    """A track that runs through several folders may have no common clock."""
    times = [sighting.moment.seconds for sighting in track]
    if any(later <= earlier for earlier, later in pairwise(times)):
        times = [place / USUAL_FRAME_RATE for place in range(len(track))]

    # A mask is stretched over its box, and would be torn from its object if that moved.
    return [
        Position(
            number=sighting.moment.number,
            seconds=seconds,
            box=sighting.box,
            is_key=sighting.is_key or _has_mask(sighting),
            is_corrected=sighting.has_tag(CORRECTED) or _has_mask(sighting),
            placed=sighting.placed,
        )
        for sighting, seconds in zip(track, times, strict=True)
    ]


def _has_mask(sighting: Sighting) -> bool:
    return bool(sighting.detection.get("mask") or sighting.detection.get("mask_path"))


def _is_unchanged(before: Position, after: Position) -> bool:
    is_on_record = before.placed in (None, after.placed)
    return is_on_record and replace(before, placed=after.placed) == after


def _moved_to(sighting: Sighting, position: Position) -> Sighting:
    moved = replace(sighting, placed=position.placed)
    moved = moved.with_values({"bounding_box": list(position.box)})
    if position.is_corrected and not _has_mask(sighting):
        return moved.with_values({KEYFRAME: True}).with_tags(CORRECTED)
    return moved

"""Remembers where a step left the boxes of tracks, so that a correction by hand is noticed.

The record lies beside a frame's list of boxes, and not on them, so no export takes it for theirs.
"""

from agenticvision.storage.database import Document
from agenticvision.storage.labels import boxes_in
from agenticvision.storage.shapes import TRACK
from agenticvision.vision.boxes import Box

PLACED = "agv_placed"
"""On a frame's `Detections`: the `bounding_box` that each tracked box was given, by its id."""


def note_places(value: Document) -> None:
    """Records all tracked boxes of a stored field that have no record yet, in place."""
    recorded = value.get(PLACED) or {}
    places = {
        str(box["_id"]): recorded.get(str(box["_id"])) or list(box["bounding_box"])
        for box in boxes_in(value)
        if box.get("instance") or box.get(TRACK) is not None
    }
    if places or recorded:
        value[PLACED] = places


def note_place(value: Document, box_id: object, place: Box | None) -> None:
    """Records one box's place anew. None takes its record away."""
    places = value.get(PLACED) or {}
    if place:
        value[PLACED] = places | {str(box_id): list(place)}
    else:
        places.pop(str(box_id), None)


def placed_at(value: Document, box: Document) -> Box | None:
    """Returns where a step left one of a stored field's boxes, if that is on record."""
    place = (value.get(PLACED) or {}).get(str(box["_id"]))
    return tuple(place) if place else None

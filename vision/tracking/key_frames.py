"""What is kept of a frame on which the detector has run."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.boxes import Box, Point, overlaps
from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.tracking.looks import SIDE, Looks, look_of, palettes_of

# A detector often boxes one vehicle as a car and as a truck. A rider overlaps a bike by less.
_SAME_OBJECT = 0.7


@dataclass(frozen=True)
class Sightings:
    """The objects on one frame, each with its look."""

    objects: Sequence[FoundObject]
    looks: Looks

    @classmethod
    def of(cls, found: Sequence[FoundObject], pixels: Pixels) -> "Sightings":
        objects = _one_for_each_place(found)
        looks = np.array([look_of(each.box, pixels) for each in objects], np.uint8)
        return cls(objects, looks.reshape(-1, SIDE, SIDE, 3))

    @classmethod
    def unpacked(cls, packed: dict[str, Any]) -> "Sightings":
        objects = [
            FoundObject(label, confidence, (left, top, width, height))
            for label, confidence, left, top, width, height in packed["objects"]
        ]
        return cls(objects, np.frombuffer(packed["looks"], np.uint8).reshape(-1, SIDE, SIDE, 3))

    def packed(self) -> dict[str, Any]:
        """Returns them as plain values, which a database can hold."""
        objects = [[each.label, each.confidence, *each.box] for each in self.objects]
        return {"objects": objects, "looks": self.looks.tobytes()}

    def only(self, rows: Sequence[int]) -> "Sightings":
        return Sightings([self.objects[row] for row in rows], self.looks[list(rows)])

    @property
    def boxes(self) -> list[Box]:
        return [each.box for each in self.objects]

    @cached_property
    def palettes(self) -> Floats:
        return palettes_of(self.looks)

    def confidences(self) -> NDArray[np.float64]:
        return np.array([each.confidence for each in self.objects], np.float64)

    def box_array(self) -> NDArray[np.float64]:
        return np.array(self.boxes, np.float64).reshape(-1, 4)


@dataclass(frozen=True)
class KeyFrame:
    """One frame on which the detector has run.

    Attributes:
        time: In seconds.
        shift: How far the background has moved since the key frame before, in shares of the
            picture. None if this one does not go on from another, as after a cut.
        is_timed: False if `time` is a guess, as with stills that have only a number.
    """

    time: float
    sightings: Sightings
    shift: Point | None
    is_timed: bool = True


def _one_for_each_place(found: Sequence[FoundObject]) -> list[FoundObject]:
    """Keeps the most confident of the boxes that coincide, whatever their classes."""
    ranked = [
        FoundObject(each.label, float(each.confidence), _as_floats(each.box))
        for each in sorted(found, key=lambda each: -each.confidence)
        if min(each.box[2:]) > 0
    ]
    boxes = [each.box for each in ranked]
    coincide = overlaps(boxes, boxes) >= _SAME_OBJECT

    kept: list[int] = []
    for row in range(len(ranked)):
        if not coincide[row, kept].any():
            kept.append(row)
    return [ranked[row] for row in kept]


def _as_floats(box: Box) -> Box:
    left, top, width, height = map(float, box)
    return left, top, width, height

"""What every detector gives, whichever library it runs on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import shapely

from agenticvision.vision.boxes import Box, Point, clip, overlaps
from agenticvision.vision.pixels import Pixels, resize, shrink_to, size_of

# Overlaps from which two detections are one object. A rider fills much of a bike's box, so boxes
# of two classes must nearly coincide.
_SAME_OBJECT = 0.7
_SAME_OBJECT_ACROSS_CLASSES = 0.9

_MIN_INPUT_SIDE = 32
_MAX_INPUT_SIDE = 2048


@dataclass(frozen=True)
class FoundObject:
    """One detection.

    Attributes:
        outline: The corners of a segment or an oriented box, as shares of the image.
    """

    label: str
    confidence: float
    box: Box
    outline: tuple[Point, ...] = ()


class Detector(Protocol):
    """A model that finds objects in an image.

    Attributes:
        classes: The classes that it knows by itself.
        usual_confidence: The confidence from which its detections are mostly right.
        takes_prompts: Whether it can look for classes beyond its own.
        gives_outlines: Whether its detections have segments or oriented boxes.
    """

    classes: list[str]
    usual_confidence: float
    takes_prompts: bool
    gives_outlines: bool

    def detect(
        self, pixels: Pixels, confidence: float, prompts: Sequence[str] = ()
    ) -> list[FoundObject]:
        """Returns the objects of at least this confidence. Any `prompts` serve as the labels."""


def is_light(detector: Detector) -> bool:
    """Returns whether a detector says that it takes one core, and may be called by many threads."""
    return bool(getattr(detector, "is_light", False))


def sure_from(detector: Detector) -> Mapping[str, float] | None:
    """Returns the least confidence of each class's sure boxes, if it was measured on labels.

    A class that it lacks has no sure box.
    """
    return getattr(detector, "sure_from", None)


def objects_from(labels: Sequence[str], scores: Any, corners: Any) -> list[FoundObject]:
    """Makes detections from tensors of scores, and of relative (left, top, right, bottom)."""
    found = []
    for label, score, edges in zip(labels, scores.tolist(), corners.tolist(), strict=True):
        left, top, right, bottom = edges
        box = clip((left, top, right - left, bottom - top))
        found.append(FoundObject(label, score, box))
    return found


def one_per_object(found: Iterable[FoundObject]) -> list[FoundObject]:
    """Returns the most confident detection of each object, the most confident first."""
    ranked = sorted(found, key=lambda detection: -detection.confidence)
    boxes = [detection.box for detection in ranked]
    box_overlaps = overlaps(boxes, boxes)

    kept: list[int] = []
    for index, detection in enumerate(ranked):
        row = box_overlaps[index]
        near = [other for other in kept if row[other] >= _SAME_OBJECT]
        if not any(_are_one_object(detection, ranked[other], row[other]) for other in near):
            kept.append(index)
    return [ranked[index] for index in kept]


def _are_one_object(first: FoundObject, second: FoundObject, box_overlap: float) -> bool:
    # Ships that lie side by side at a slant have much the same upright box.
    have_outlines = min(len(first.outline), len(second.outline)) > 2
    overlap = _outline_overlap(first, second) if have_outlines else box_overlap
    if first.label == second.label:
        return overlap >= _SAME_OBJECT
    return overlap >= _SAME_OBJECT_ACROSS_CLASSES


def _outline_overlap(first: FoundObject, second: FoundObject) -> float:
    first_area = shapely.make_valid(shapely.Polygon(first.outline))
    second_area = shapely.make_valid(shapely.Polygon(second.outline))
    union = first_area.union(second_area).area
    return first_area.intersection(second_area).area / union if union else 0.0


def at_input_size(pixels: Pixels) -> Pixels:
    """Shrinks a huge image and widens a thin one.

    Detectors scale images themselves, but slowly if they are huge, and to nothing if they are thin.
    """
    pixels = shrink_to(pixels, _MAX_INPUT_SIDE)
    width, height = size_of(pixels)
    if min(width, height) >= _MIN_INPUT_SIDE:
        return pixels
    return resize(pixels, max(width, _MIN_INPUT_SIDE), max(height, _MIN_INPUT_SIDE))

"""What every detector gives, whichever library it runs on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import shapely

from agenticvision.vision.boxes import Box, Point, clip, overlaps
from agenticvision.vision.pixels import Pixels, resize, shrink_to

_SAME_OBJECT = 0.7
_SAME_BOX = 0.9


@dataclass(frozen=True)
class FoundObject:
    """`outline` is a segment's or an oriented box's corners, as shares of the image."""

    label: str
    confidence: float
    box: Box
    outline: tuple[Point, ...] = ()


class Detector(Protocol):
    """
    Attributes:
        takes_prompts: Whether it can look for classes beyond its own.
    """

    classes: list[str]
    usual_confidence: float
    takes_prompts: bool
    gives_outlines: bool

    def detect(
        self, pixels: Pixels, confidence: float, prompts: Sequence[str] = ()
    ) -> list[FoundObject]:
        """With `prompts`, those are the labels."""


def objects_from(labels: Sequence[str], scores: Any, corners: Any) -> list[FoundObject]:
    """From tensors of scores and of relative (left, top, right, bottom)."""
    return [
        FoundObject(label, score, clip((left, top, right - left, bottom - top)))
        for label, score, (left, top, right, bottom) in zip(
            labels, scores.tolist(), corners.tolist(), strict=True
        )
    ]


def one_per_object(found: Iterable[FoundObject]) -> list[FoundObject]:
    """Keeps the surest. Boxes of two classes must nearly coincide: a rider fills much of a bike."""
    ranked = sorted(found, key=lambda each: -each.confidence)
    shared = overlaps(*[[each.box for each in ranked]] * 2)
    kept: list[int] = []
    for index, each in enumerate(ranked):
        near = (k for k in kept if shared[index, k] >= _SAME_OBJECT)
        if not any(_are_one(each, ranked[k], shared[index, k]) for k in near):
            kept.append(index)
    return [ranked[index] for index in kept]


def _are_one(first: FoundObject, second: FoundObject, overlap: float) -> bool:
    if min(len(first.outline), len(second.outline)) > 2:
        # Ships that lie side by side at a slant have much the same upright box.
        a, b = (shapely.make_valid(shapely.Polygon(each.outline)) for each in (first, second))
        overlap = a.intersection(b).area / (a.union(b).area or 1)
    return overlap >= (_SAME_OBJECT if first.label == second.label else _SAME_BOX)


def workable(pixels: Pixels) -> Pixels:
    """Detectors scale images themselves, but slowly if they are huge, and to nothing if thin."""
    pixels = shrink_to(pixels, 2048)
    height, width = pixels.shape[:2]
    return pixels if min(height, width) >= 32 else resize(pixels, max(width, 32), max(height, 32))

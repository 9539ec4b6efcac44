"""Geometry of bounding boxes."""

import cmath
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco

from agenticvision.vision.pixels import Pixels

Point = tuple[float, float]
Box = tuple[float, float, float, float]
"""Left, top, width and height, as shares of the image: FiftyOne's convention."""

# What each EXIF orientation asks of a viewer: swap the axes, then mirror x, then mirror y.
_TURNS = {
    1: (False, False, False),
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}


def clip(box: Box) -> Box:
    """The part of a box that lies inside the image."""
    left, top, width, height = box
    if min(box) >= 0 and left + width <= 1 and top + height <= 1:
        return box
    x0, x1 = sorted(min(max(x, 0.0), 1.0) for x in (left, left + width))
    y0, y1 = sorted(min(max(y, 0.0), 1.0) for y in (top, top + height))
    return x0, y0, x1 - x0, y1 - y0


def overlaps(boxes: Sequence[Box], others: Sequence[Box]) -> NDArray[np.float64]:
    """Intersection over union, with a row for each of `boxes`."""
    return _compare(boxes, others, by_own_area=False)


def shares_inside(boxes: Sequence[Box], others: Sequence[Box]) -> NDArray[np.float64]:
    """How much of each of `boxes` lies in each of `others`."""
    return _compare(boxes, others, by_own_area=True)


def _compare(boxes: Sequence[Box], others: Sequence[Box], by_own_area: bool) -> NDArray[np.float64]:
    if not (len(boxes) and len(others)):
        return np.zeros((len(boxes), len(others)))
    first, second = np.array(boxes, np.float64), np.array(others, np.float64)
    return coco.iou(first, second, [by_own_area] * len(others))


def turn_upright(box: Box, orientation: int) -> Box:
    """Moves a box that was drawn on a file's stored pixels onto the upright image."""
    swap, mirror_x, mirror_y = _TURNS[orientation]
    left, top, width, height = (box[1], box[0], box[3], box[2]) if swap else box
    return (
        1 - left - width if mirror_x else left,
        1 - top - height if mirror_y else top,
        width,
        height,
    )


def box_around(points: Sequence[Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)


def corners_of(box: Box, degrees: float = 0) -> list[Point]:
    """Clockwise from the top left, turned clockwise about the centre. Turn only boxes in pixels."""
    left, top, width, height = box
    centre, turn = complex(left + width / 2, top + height / 2), cmath.rect(1, math.radians(degrees))
    signs = ((-1, -1), (1, -1), (1, 1), (-1, 1))
    corners = (centre + turn * complex(x * width, y * height) / 2 for x, y in signs)
    return [(corner.real, corner.imag) for corner in corners]


def pixel_slices(box: Box, width: int, height: int) -> tuple[slice, slice]:
    """The rows and columns that a box covers: at least one of each, and none outside the image."""

    def span(start: float, length: float, extent: int) -> slice:
        first = min(max(round(start * extent), 0), extent - 1)
        return slice(first, min(max(round((start + length) * extent), first + 1), extent))

    return span(box[1], box[3], height), span(box[0], box[2], width)


def with_surroundings(box: Box, width: int, height: int) -> Box:
    """A little larger and nearly square, as an encoder expects a picture of a thing to be."""
    across, down = box[2] * width, box[3] * height
    least = max(0.6 * max(across, down), 32)
    across, down = 1.2 * max(across, least) / width, 1.2 * max(down, least) / height
    return clip((box[0] + (box[2] - across) / 2, box[1] + (box[3] - down) / 2, across, down))


def picture_of(box: Box, pixels: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    return pixels[pixel_slices(with_surroundings(box, width, height), width, height)]

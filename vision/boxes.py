"""Geometry of bounding boxes."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco

from agenticvision.vision.pixels import Pixels

Point = tuple[float, float]
Box = tuple[float, float, float, float]
"""Left, top, width and height, as shares of the image: FiftyOne's convention."""

_CORNER_SIGNS = ((-1, -1), (1, -1), (1, 1), (-1, 1))

# The surroundings of a box: its least side against its longest, and in pixels; then its margin.
_LEAST_ASPECT = 0.6
_LEAST_SIDE = 32
_SURROUNDINGS_FACTOR = 1.2


class _Turn(NamedTuple):
    """What an EXIF orientation asks of a viewer, in this order."""

    swap_axes: bool = False
    mirror_x: bool = False
    mirror_y: bool = False


_TURNS = {
    1: _Turn(),
    2: _Turn(mirror_x=True),
    3: _Turn(mirror_x=True, mirror_y=True),
    4: _Turn(mirror_y=True),
    5: _Turn(swap_axes=True),
    6: _Turn(swap_axes=True, mirror_x=True),
    7: _Turn(swap_axes=True, mirror_x=True, mirror_y=True),
    8: _Turn(swap_axes=True, mirror_y=True),
}


def clip(box: Box) -> Box:
    """Returns the part of a box that lies inside the image."""
    left, top, width, height = box
    right = left + width
    bottom = top + height
    if min(box) >= 0 and right <= 1 and bottom <= 1:
        return box

    left, right = sorted([_clip_share(left), _clip_share(right)])
    top, bottom = sorted([_clip_share(top), _clip_share(bottom)])
    return left, top, right - left, bottom - top


def _clip_share(share: float) -> float:
    return min(max(share, 0.0), 1.0)


def overlaps(boxes: Sequence[Box], others: Sequence[Box]) -> NDArray[np.float64]:
    """Returns intersection over union, with a row for each of `boxes`."""
    return _compare(boxes, others, by_own_area=False)


def shares_inside(boxes: Sequence[Box], others: Sequence[Box]) -> NDArray[np.float64]:
    """Returns how much of each of `boxes` (the rows) lies in each of `others`."""
    return _compare(boxes, others, by_own_area=True)


def _compare(boxes: Sequence[Box], others: Sequence[Box], by_own_area: bool) -> NDArray[np.float64]:
    if len(boxes) == 0 or len(others) == 0:
        return np.zeros((len(boxes), len(others)))

    # Against a crowd, COCO divides by the box's own area and not by the union.
    is_crowd = [by_own_area] * len(others)
    return coco.iou(np.array(boxes, np.float64), np.array(others, np.float64), is_crowd)


def turn_upright(box: Box, orientation: int) -> Box:
    """Moves a box that was drawn on a file's stored pixels onto the upright image."""
    turn = _TURNS[orientation]
    left, top, width, height = box
    if turn.swap_axes:
        left, top = top, left
        width, height = height, width
    if turn.mirror_x:
        left = 1 - left - width
    if turn.mirror_y:
        top = 1 - top - height
    return left, top, width, height


def box_around(points: Sequence[Point]) -> Box:
    """Returns the smallest upright box that holds all the points."""
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)


def corners_of(box: Box, degrees: float = 0) -> list[Point]:
    """Returns a box's corners, clockwise from the top left.

    `degrees` turns them clockwise about the centre. That is right only for a box in pixels, since
    shares of the width and of the height differ in length.
    """
    left, top, width, height = box
    centre = complex(left + width / 2, top + height / 2)
    rotation = cmath.rect(1, math.radians(degrees))

    corners = [centre + rotation * complex(x * width, y * height) / 2 for x, y in _CORNER_SIGNS]
    return [(corner.real, corner.imag) for corner in corners]


def pixel_slices(box: Box, width: int, height: int) -> tuple[slice, slice]:
    """Returns the rows and columns that a box covers: at least one each, none outside the image."""
    left, top, box_width, box_height = box
    return _pixel_span(top, box_height, height), _pixel_span(left, box_width, width)


def _pixel_span(start: float, length: float, extent: int) -> slice:
    first = min(max(round(start * extent), 0), extent - 1)
    stop = min(max(round((start + length) * extent), first + 1), extent)
    return slice(first, stop)


def with_surroundings(box: Box, width: int, height: int) -> Box:
    """Returns a box a little larger and nearly square, as an encoder expects a picture to be."""
    left, top, box_width, box_height = box
    pixels_across = box_width * width
    pixels_down = box_height * height
    least_side = max(_LEAST_ASPECT * max(pixels_across, pixels_down), _LEAST_SIDE)

    new_width = _SURROUNDINGS_FACTOR * max(pixels_across, least_side) / width
    new_height = _SURROUNDINGS_FACTOR * max(pixels_down, least_side) / height
    new_left = left + (box_width - new_width) / 2
    new_top = top + (box_height - new_height) / 2
    return clip((new_left, new_top, new_width, new_height))


def picture_of(box: Box, pixels: Pixels) -> Pixels:
    """Crops a box and its surroundings out of an image."""
    height, width = pixels.shape[:2]
    crop = with_surroundings(box, width, height)
    return pixels[pixel_slices(crop, width, height)]

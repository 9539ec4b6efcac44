"""Finds small objects in a large frame, by looking at overlapping tiles as well as the whole."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from agenticvision.vision.boxes import shares_inside
from agenticvision.vision.detection.found import FoundObject, one_per_object
from agenticvision.vision.pixels import Pixels, size_of

_OVERLAP = 0.25
_EDGE = 0.01  # Of a tile's side. A box that ends this near a cut is taken to be cut.

# Two boxes are twins if this much of the smaller lies in the larger, and this much the other way.
_TWIN_SHARE_OF_SMALLER = 0.85
_TWIN_SHARE_OF_LARGER = 0.4


class _Tile:
    """Where a tile lies in its frame. Each array holds a value for x, and one for y."""

    def __init__(
        self, corner: tuple[int, int], size: tuple[int, int], frame_size: tuple[int, int]
    ) -> None:
        self._shift = np.divide(corner, frame_size)
        self._scale = np.divide(size, frame_size)
        self._is_cut_at_start = self._shift > 0
        self._is_cut_at_end = np.add(corner, size) < frame_size

    def cuts(self, detection: FoundObject) -> bool:
        """Returns whether a box touches a side of the tile that is no side of the frame."""
        start, extent = np.reshape(detection.box, (2, 2))
        at_start = (start < _EDGE) & self._is_cut_at_start
        at_end = (start + extent > 1 - _EDGE) & self._is_cut_at_end
        return bool(at_start.any() or at_end.any())

    def to_frame(self, detection: FoundObject) -> FoundObject:
        """Turns a detection's shares of the tile into shares of the frame."""
        start, extent = np.reshape(detection.box, (2, 2))
        left, top = (start * self._scale + self._shift).tolist()
        width, height = (extent * self._scale).tolist()

        corners = np.reshape(detection.outline, (-1, 2)) * self._scale + self._shift
        outline = tuple(map(tuple, corners.tolist()))
        return replace(detection, box=(left, top, width, height), outline=outline)


def detect_in_tiles(
    detect: Callable[[Pixels], list[FoundObject]], pixels: Pixels, side: int
) -> list[FoundObject]:
    """Runs `detect` on the whole frame, and on tiles of `side` pixels.

    An object that is too large to lie whole in any tile is found in the whole frame only.
    """
    width, height = size_of(pixels)
    found = detect(pixels)
    if max(width, height) <= side:
        return found

    for top in _starts(height, side):
        for left in _starts(width, side):
            crop = pixels[top : top + side, left : left + side]
            tile = _Tile((left, top), size_of(crop), (width, height))
            whole_objects = [detection for detection in detect(crop) if not tile.cuts(detection)]
            found += map(tile.to_frame, whole_objects)
    return _without_twins(one_per_object(found))


def _starts(length: int, side: int) -> list[int]:
    """Spreads tiles evenly over a length, so that neighbours share at least `_OVERLAP`."""
    last_start = max(length - side, 0)
    count = math.ceil(last_start / (side * (1 - _OVERLAP))) + 1
    return np.linspace(0, last_start, count).round().astype(int).tolist()


def _without_twins(ranked: list[FoundObject]) -> list[FoundObject]:
    """Drops each box that nests with a more confident one of its class and of much its size.

    Two looks at one small object give such boxes, whose overlap is too low for `one_per_object`.
    """
    boxes = [detection.box for detection in ranked]
    inside = shares_inside(boxes, boxes)
    is_nested = np.maximum(inside, inside.T) > _TWIN_SHARE_OF_SMALLER
    is_of_like_size = np.minimum(inside, inside.T) > _TWIN_SHARE_OF_LARGER
    are_twins = is_nested & is_of_like_size

    kept = []
    for index, detection in enumerate(ranked):
        better_twins = np.flatnonzero(are_twins[index, :index])
        is_repeat = any(ranked[twin].label == detection.label for twin in better_twins)
        if detection.outline or not is_repeat:
            kept.append(detection)
    return kept

"""Finds small objects in a large frame, by looking at overlapping tiles as well as the whole."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from agenticvision.vision.boxes import shares_inside
from agenticvision.vision.detection.found import FoundObject, one_per_object
from agenticvision.vision.pixels import Pixels

_OVERLAP = 0.25
_EDGE = 0.01  # A box that ends this near a cut is taken to be cut.


def detect_in_tiles(
    detect: Callable[[Pixels], list[FoundObject]], pixels: Pixels, side: int
) -> list[FoundObject]:
    """What is too large to lie whole in any tile is left to the look at the whole frame."""
    height, width = pixels.shape[:2]
    found = detect(pixels)
    if max(height, width) <= side:
        return found
    for top in _starts(height, side):
        for left in _starts(width, side):
            tile = pixels[top : top + side, left : left + side]
            found += _placed(detect(tile), (left, top), tile.shape[1::-1], (width, height))
    return _without_parts(one_per_object(found))


def _starts(length: int, side: int) -> list[int]:
    spare = max(length - side, 0)
    count = math.ceil(spare / (side * (1 - _OVERLAP))) + 1
    return np.linspace(0, spare, count).round().astype(int).tolist()


def _placed(
    found: list[FoundObject], corner: tuple[int, ...], size: tuple[int, ...], whole: tuple[int, ...]
) -> Iterator[FoundObject]:
    shift, scale = np.divide(corner, whole), np.divide(size, whole)
    cut_before, cut_after = shift > 0, np.add(corner, size) < whole
    for each in found:
        start, extent = np.reshape(each.box, (2, 2))
        if not ((start < _EDGE) & cut_before | (start + extent > 1 - _EDGE) & cut_after).any():
            left, top, width, height = map(float, (*(start * scale + shift), *(extent * scale)))
            outline = (np.reshape(each.outline, (-1, 2)) * scale + shift).tolist()
            yield replace(each, box=(left, top, width, height), outline=tuple(map(tuple, outline)))


def _without_parts(ranked: list[FoundObject]) -> list[FoundObject]:
    """Two looks at one small object give boxes of which one lies in the other, of much its size."""
    boxes = [each.box for each in ranked]
    inside = shares_inside(boxes, boxes)
    twins = (np.maximum(inside, inside.T) > 0.85) & (np.minimum(inside, inside.T) > 0.4)
    return [
        each
        for index, each in enumerate(ranked)
        if each.outline
        or not any(ranked[k].label == each.label for k in np.flatnonzero(twins[index, :index]))
    ]

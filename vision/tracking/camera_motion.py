"""Tells how the background has moved between two frames, or that there was a cut."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.boxes import Box, Point, pixel_slices
from agenticvision.vision.pixels import Pixels, quick_resize, to_grey

Sketch = NDArray[np.uint8]
"""A small grey copy of a frame, shaped `SKETCH_SHAPE`."""

SKETCH_SHAPE = (96, 128)
STILL: Point = (0.0, 0.0)

_MOST_CORNERS = 80
_FEWEST_CORNERS = 12
_AGREEMENT = 1.0  # Pixels of a sketch, within which corners move alike.
_LEAST_SHIFT = 0.1  # Pixels of a sketch. Less is noise, which would add up over the hours.

# Both must hold across a cut: open water correlates little, and a change of light is no cut.
_CUT_CORRELATION = 0.4
_CUT_DIFFERENCE = 15


def sketch_of(pixels: Pixels) -> Sketch:
    height, width = SKETCH_SHAPE
    return to_grey(quick_resize(pixels, width, height))


def shift_between(earlier: Sketch, later: Sketch, objects: Sequence[Box]) -> Point | None:
    """Returns the background's shift in shares of the picture, or None if there was a cut.

    Args:
        objects: Where things are on the later frame that may move by themselves.
    """
    across, down = _shift_in_pixels(earlier, later, objects)
    if _differ(*_common_parts(earlier, later, round(across), round(down))):
        return None
    height, width = SKETCH_SHAPE
    return across / width, down / height


def _shift_in_pixels(earlier: Sketch, later: Sketch, objects: Sequence[Box]) -> Point:
    """It is zero unless most of the background agrees, which waves and a dashcam's view do not."""
    height, width = SKETCH_SHAPE
    background = np.full(SKETCH_SHAPE, 255, np.uint8)
    for box in objects:
        background[pixel_slices(box, width, height)] = 0

    corners = cv2.goodFeaturesToTrack(later, _MOST_CORNERS, 0.02, 6, mask=background)
    if corners is None or len(corners) < _FEWEST_CORNERS:
        return STILL

    origins, _, _ = cv2.calcOpticalFlowPyrLK(
        later, earlier, corners, corners.copy(), winSize=(11, 11)
    )
    moves = (corners - origins).reshape(-1, 2)
    shift = np.median(moves, axis=0)
    agreeing = np.linalg.norm(moves - shift, axis=1) < _AGREEMENT + np.linalg.norm(shift) / 4
    if agreeing.mean() < 0.5 or np.linalg.norm(shift) < _LEAST_SHIFT:
        return STILL
    return float(shift[0]), float(shift[1])


def _common_parts(earlier: Sketch, later: Sketch, across: int, down: int) -> tuple[Sketch, Sketch]:
    def part(sketch: Sketch, left: int, top: int) -> Sketch:
        height, width = SKETCH_SHAPE
        return sketch[max(top, 0) : height + min(top, 0), max(left, 0) : width + min(left, 0)]

    return part(earlier, -across, -down), part(later, across, down)


def _differ(first: Sketch, second: Sketch) -> bool:
    if not first.size or first.shape != second.shape:
        return True
    if cv2.absdiff(first, second).mean() < _CUT_DIFFERENCE:
        return False
    return bool(cv2.matchTemplate(first, second, cv2.TM_CCOEFF_NORMED)[0, 0] < _CUT_CORRELATION)

"""Finds the picture inside the flat bars that video players and dataset exports pad it with."""

import math

import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.pixels import Pixels, to_grey

_FLAT = 10  # Grey levels; compression leaves ripples in a bar.
_SOFT_EDGE = 2  # Pixels over which a bar fades into the picture.
_MIN_LENGTH = 32  # Pixels. A smaller image is not searched for bars.
_MAX_BAR_SHARE = 0.4
_MAX_FILL_OF_A_BAR = 0.1  # A little is allowed in a bar, such as a caption or speckle.
_MIN_FILL_AT_THE_EDGE = 0.6


def bar_shares(reduced: Pixels, margin: int = _SOFT_EDGE) -> tuple[float, float]:
    """Returns the top bar's share of the height, and the left bar's share of the width.

    `margin` pixels are added to each bar, to be clear of its edge.
    """
    grey = to_grey(reduced)
    height, width = grey.shape

    rows = _bar_size(grey, margin)
    between_bars = grey[rows : height - rows]
    columns = _bar_size(between_bars.T, margin)
    return rows / height, columns / width


def trim(pixels: Pixels, shares: tuple[float, float], multiple: int = 1) -> Pixels:
    """Cuts at least these shares off opposite sides, in whole multiples of some pixels."""
    height, width = pixels.shape[:2]
    top_share, left_share = shares
    top = multiple * math.ceil(top_share * height / multiple)
    left = multiple * math.ceil(left_share * width / multiple)

    picture = pixels[top : height - top, left : width - left]
    return picture if picture.size else pixels


def _bar_size(grey: NDArray[np.uint8], margin: int) -> int:
    """Returns the height of the bars at the top and bottom, or 0 if there are none.

    Bars come in pairs and end in a straight edge, which a night sky does not.
    """
    height = len(grey)
    if height < _MIN_LENGTH or np.ptp(grey[[0, -1]]) > _FLAT:
        return 0

    is_picture = np.abs(grey.astype(np.int16) - int(grey[0, 0])) > _FLAT
    fill = is_picture.mean(axis=1)
    is_picture_row = fill > _MAX_FILL_OF_A_BAR
    top = int(np.argmax(is_picture_row))
    bottom = int(np.argmax(is_picture_row[::-1]))

    bar = max(top, bottom)
    edge = bar + _SOFT_EDGE
    is_pair = min(top, bottom) > 0 and abs(top - bottom) <= height // 20
    if not is_pair or edge >= _MAX_BAR_SHARE * height:
        return 0

    has_straight_edges = min(fill[edge], fill[-edge - 1]) > _MIN_FILL_AT_THE_EDGE
    return bar + margin if has_straight_edges else 0

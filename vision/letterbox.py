"""Finds the picture inside the flat bars that video players and dataset exports pad it with."""

import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.pixels import Pixels, to_grey

_FLAT = 10  # Grey levels; compression leaves ripples in a bar.
_SOFT_EDGE = 2


def bar_shares(reduced: Pixels, margin: int = _SOFT_EDGE) -> tuple[float, float]:
    """The share of the height that the top bar takes, and of the width that the left one does.

    `margin` pixels are added to each, to be clear of its edge.
    """
    grey = to_grey(reduced)
    rows = _bar_size(grey, margin)
    columns = _bar_size(grey[rows : len(grey) - rows].T, margin)
    return rows / grey.shape[0], columns / grey.shape[1]


def trim(pixels: Pixels, shares: tuple[float, float], multiple: int = 1) -> Pixels:
    """Cuts at least these shares off opposite sides, in whole multiples of some pixels."""
    height, width = pixels.shape[:2]
    top, left = (
        multiple * int(np.ceil(s * n / multiple))
        for s, n in zip(shares, (height, width), strict=True)
    )
    inner = pixels[top : height - top, left : width - left]
    return inner if inner.size else pixels


def _bar_size(grey: NDArray[np.uint8], margin: int) -> int:
    """Bars come in pairs and end in a straight edge, which a night sky does not."""
    if len(grey) < 32 or np.ptp(grey[[0, -1]]) > _FLAT:
        return 0
    picture = np.abs(grey.astype(np.int16) - int(grey[0, 0])) > _FLAT
    filled = picture.mean(axis=1)
    # A little is allowed in a bar, such as a caption or speckle.
    top, bottom = (int(np.argmax(rows > 0.1)) for rows in (filled, filled[::-1]))
    size = max(top, bottom) + _SOFT_EDGE
    paired = (
        min(top, bottom) > 0 and abs(top - bottom) <= len(grey) // 20 and size < 0.4 * len(grey)
    )
    found = paired and min(filled[size], filled[-size - 1]) > 0.6
    return size - _SOFT_EDGE + margin if found else 0

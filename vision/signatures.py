"""A short code of an image's coarsest light and dark, which users can sort and compare by."""

import cv2
import numpy as np

from agenticvision.vision.pixels import Floats, Pixels, to_grey

_GRID = 16
_LOWEST_FREQUENCIES = sorted(np.ndindex(6, 6), key=sum)[:21]


def signature(thumbnail: Pixels) -> Floats:
    """Returns an image's coarsest waves of brightness.

    Two signatures lie as far apart as the RMS difference of those waves.
    """
    grey = to_grey(thumbnail).astype(np.float32)
    grid = cv2.resize(grey, (_GRID, _GRID), interpolation=cv2.INTER_AREA)

    rows, columns = zip(*_LOWEST_FREQUENCIES, strict=True)
    return np.asarray(cv2.dct(grid)[rows, columns] / _GRID, np.float32)

"""Wrappers that give a restorer the part of an image, or the size, that it works best on."""

import cv2
import numpy as np

from agenticvision.vision.letterbox import bar_shares, trim
from agenticvision.vision.pixels import Pixels, long_side, shrink_to, size_of
from agenticvision.vision.restorers.tool import ImageFunction

_WORKING_SIDE = 900
_WORTH_SHRINKING_FROM = 1.15 * _WORKING_SIDE


def at_working_size(deblur: ImageFunction) -> ImageFunction:
    """Makes `deblur` work on a small copy of a large image, and adds its change to the original.

    Blur that counts in a large photo is dozens of pixels wide, more than a network can span. It
    also leaves no detail that a small copy lacks.
    """

    def wrapped(pixels: Pixels) -> Pixels:
        if long_side(pixels) <= _WORTH_SHRINKING_FROM:
            return deblur(pixels)

        small = shrink_to(pixels, _WORKING_SIDE)
        change = deblur(small).astype(np.int16) - small
        enlarged = cv2.resize(change, size_of(pixels), interpolation=cv2.INTER_CUBIC)
        return np.asarray(cv2.add(pixels, enlarged, dtype=cv2.CV_8U), np.uint8)

    return wrapped


def inside_bars(function: ImageFunction) -> ImageFunction:
    """Makes `function` leave out the bars that pad an image.

    Black bars would pass for the shadows of a clear scene, and brightening would grey them.
    """

    def wrapped(pixels: Pixels) -> Pixels:
        bars = bar_shares(shrink_to(pixels, _WORKING_SIDE), margin=0)
        if not any(bars):
            return function(pixels)

        result = pixels.copy()
        picture = trim(result, bars)
        picture[:] = function(np.ascontiguousarray(picture))
        return result

    return wrapped

"""Frames that no restoring can save: blank ones, and those that are burnt out."""

import cv2
import numpy as np

from agenticvision.vision.pixels import Pixels, to_grey

_BLANK_RANGE = 8  # Grey levels; a sensor's noise spans about this much in a thumbnail.
_BURNT_FROM = 250
_SHADOWS_BELOW = 100
_MAX_BURNT_SHARE = 0.2
_MAX_BURNT_PER_SHADOW = 2.5


def is_blank(thumbnail: Pixels) -> bool:
    """Returns whether an image is one flat colour.

    The top and the bottom are left out, since cameras burn a clock in there.
    """
    rim = len(thumbnail) // 8
    picture = thumbnail[rim : len(thumbnail) - rim]

    for channel in cv2.split(picture):
        darkest, lightest, _, _ = cv2.minMaxLoc(channel)
        if lightest - darkest > _BLANK_RANGE:
            return False
    return True


def is_overexposed(thumbnail: Pixels) -> bool:
    """Returns whether much of an image is burnt out and its shadows are lifted too.

    A scene under a white sky keeps its shadows, and so does not count.
    """
    grey = to_grey(thumbnail)
    burnt = np.count_nonzero(grey >= _BURNT_FROM) / grey.size
    shadows = np.count_nonzero(grey < _SHADOWS_BELOW) / grey.size
    return bool(burnt > _MAX_BURNT_SHARE and burnt > _MAX_BURNT_PER_SHADOW * shadows)

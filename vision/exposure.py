"""Frames that no restoring can save: blank ones, and those that are burnt out."""

import cv2
import numpy as np

from agenticvision.vision.pixels import Pixels, to_grey

_BLANK_RANGE = 8  # Grey levels; a sensor's noise spans about this much in a thumbnail.
_BURNT = 250


def is_blank(thumbnail: Pixels) -> bool:
    """Whether it is one flat colour, but for the top and bottom, where cameras burn in a clock."""
    rim = len(thumbnail) // 8
    picture = thumbnail[rim : len(thumbnail) - rim]
    extremes = (cv2.minMaxLoc(channel)[:2] for channel in cv2.split(picture))
    return all(lightest - darkest <= _BLANK_RANGE for darkest, lightest in extremes)


def is_overexposed(thumbnail: Pixels) -> bool:
    """Much is burnt out and the shadows are lifted too, unlike a scene under a white sky."""
    grey = to_grey(thumbnail)
    burnt = np.count_nonzero(grey >= _BURNT) / grey.size
    shadows = np.count_nonzero(grey < 100) / grey.size
    return bool(burnt > 0.2 and burnt > 2.5 * shadows)

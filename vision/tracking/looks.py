"""What an object looks like, in few enough bytes to keep for every detection."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from agenticvision.vision.boxes import Box, pixel_slices
from agenticvision.vision.pixels import Floats, Pixels, size_of

SIDE = 8
"""A look is a picture of so many pixels each way."""

Looks = NDArray[np.uint8]
"""Shaped (N, SIDE, SIDE, 3)."""

SAME_PATTERN = 0.6
"""From this `pattern_likeness` on, two looks may be of one object even if much time has passed."""

_MARGIN = 0.1  # Of a box, on each side. That is mostly background.


def look_of(box: Box, pixels: Pixels) -> Pixels:
    left, top, width, height = box
    inner = 1 - 2 * _MARGIN
    middle = (left + _MARGIN * width, top + _MARGIN * height, inner * width, inner * height)
    crop = pixels[pixel_slices(middle, *size_of(pixels))]
    return np.asarray(cv2.resize(crop, (SIDE, SIDE), interpolation=cv2.INTER_AREA), np.uint8)


def palettes_of(looks: Looks) -> Floats:
    """Returns the sorted shades of each look's two halves, which a pose changes little."""
    halves = looks.reshape(len(looks), 2, SIDE * SIDE // 2, 3)
    shades = np.sort(halves, axis=2).reshape(len(looks), 3 * SIDE * SIDE)
    return np.asarray(shades / 255, np.float32)


def colour_distances(palettes: Floats, others: Floats) -> Floats:
    """Returns the mean difference in shade, from 0 to 1, with a row for each of `palettes`."""
    return np.asarray(cdist(palettes, others, "cityblock") / palettes.shape[1], np.float32)


def pattern_likeness(looks: Looks, others: Looks) -> Floats:
    """Returns how light and dark correlate, from -1 to 1, with a row for each of `looks`."""
    return _patterns_of(looks) @ _patterns_of(others).T


def _patterns_of(looks: Looks) -> Floats:
    shades = looks.reshape(len(looks), 3 * SIDE * SIDE).astype(np.float32)
    shades -= shades.mean(axis=1, keepdims=True)
    return np.asarray(shades / np.linalg.norm(shades, axis=1, keepdims=True).clip(1), np.float32)

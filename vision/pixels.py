"""The one pixel format that every model and tool takes, and conversions around it."""

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""Upright sRGB, shaped (height, width, 3)."""

Floats = NDArray[np.float32]


def to_floats(pixels: Pixels) -> Floats:
    return np.multiply(pixels, 1 / 255, dtype=np.float32)


def to_pixels(values: NDArray[np.floating]) -> Pixels:
    """Rounds and clips values on the scale 0 to 1."""
    return np.clip(values * 255 + 0.5, 0, 255).astype(np.uint8)


def to_grey(pixels: Pixels) -> NDArray[np.uint8]:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)


def long_side(pixels: Pixels) -> int:
    return int(max(pixels.shape[:2]))


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    shrinking = width * height < pixels.shape[0] * pixels.shape[1]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=method), np.uint8)


def halve_towards(pixels: Pixels, width: int, height: int) -> Pixels:
    """Halves an image while it stays at least this large. Halving is OpenCV's fast path."""
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        halved = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        pixels = np.asarray(halved, np.uint8)
    return pixels


def quick_resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Several times faster than `resize` on a large image, and off by up to half a pixel."""
    return resize(halve_towards(pixels, width, height), width, height)


def rescale(pixels: Pixels, factor: float) -> Pixels:
    height, width = pixels.shape[:2]
    return resize(pixels, max(round(width * factor), 1), max(round(height * factor), 1))


def shrink_to(pixels: Pixels, side: int) -> Pixels:
    """Scales an image down, never up, until its long side is at most `side`."""
    return rescale(pixels, side / long_side(pixels)) if long_side(pixels) > side else pixels

"""The one pixel format that every model and tool takes, and conversions around it."""

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""Upright sRGB, shaped (height, width, 3)."""

Floats = NDArray[np.float32]


def to_floats(pixels: Pixels) -> Floats:
    """Returns the values on the scale 0 to 1."""
    return np.multiply(pixels, 1 / 255, dtype=np.float32)


def to_pixels(values: NDArray[np.floating]) -> Pixels:
    """Rounds and clips values on the scale 0 to 1."""
    return np.clip(values * 255 + 0.5, 0, 255).astype(np.uint8)


def to_grey(pixels: Pixels) -> NDArray[np.uint8]:
    """Returns the brightness, shaped (height, width)."""
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)


def grey_to_rgb(grey: NDArray[np.uint8]) -> Pixels:
    """Repeats one channel three times."""
    return np.repeat(grey[..., None], 3, axis=2)


def size_of(pixels: NDArray[np.generic]) -> tuple[int, int]:
    """Returns the width and the height, in the order in which OpenCV takes them."""
    return pixels.shape[1], pixels.shape[0]


def long_side(pixels: Pixels) -> int:
    """Returns the width or the height, whichever is greater."""
    return int(max(pixels.shape[:2]))


def scaled_size(size: tuple[int, int], factor: float) -> tuple[int, int]:
    """Multiplies a width and a height, and leaves at least one pixel of each."""
    width, height = size
    return max(round(width * factor), 1), max(round(height * factor), 1)


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resizes by averaging areas when shrinking, and by cubic interpolation when enlarging."""
    is_shrinking = width * height < pixels.shape[0] * pixels.shape[1]
    method = cv2.INTER_AREA if is_shrinking else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=method), np.uint8)


def halve_towards(pixels: Pixels, width: int, height: int) -> Pixels:
    """Halves an image while it stays at least this large. Halving is OpenCV's fast path."""
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        halved = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        pixels = np.asarray(halved, np.uint8)
    return pixels


def quick_resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resizes a large image several times faster than `resize`, and up to half a pixel off."""
    return resize(halve_towards(pixels, width, height), width, height)


def rescale(pixels: Pixels, factor: float) -> Pixels:
    """Multiplies an image's width and height by `factor`."""
    return resize(pixels, *scaled_size(size_of(pixels), factor))


def shrink_to(pixels: Pixels, side: int) -> Pixels:
    """Scales an image down, never up, until its long side is at most `side`."""
    if long_side(pixels) <= side:
        return pixels
    return rescale(pixels, side / long_side(pixels))


def quick_shrink_to(pixels: Pixels, side: int) -> Pixels:
    """Scales an image down as `shrink_to` does, with the speed and error of `quick_resize`."""
    factor = min(side / long_side(pixels), 1)
    return quick_resize(pixels, *scaled_size(size_of(pixels), factor))


def gaussian_blur(values: Floats, sigma: float) -> Floats:
    """Blurs an image of floats. `sigma` is in pixels."""
    return np.asarray(cv2.GaussianBlur(values, (0, 0), sigma), np.float32)

"""Whether two images are the same picture: roughly from a signature, then surely from pixels."""

from collections.abc import Callable

import cv2
import numpy as np

from agenticvision.vision.pixels import (
    Floats,
    Pixels,
    gaussian_blur,
    long_side,
    quick_resize,
    resize,
    scaled_size,
    to_grey,
)

SIGNATURE_RADIUS = 3.0
"""Copies of a picture have signatures closer than this, in grey levels."""

_GRID = 16
_LOWEST_FREQUENCIES = sorted(np.ndindex(6, 6), key=sum)[:21]

_FOREGROUND_SIZE = (320, 180)
_BACKGROUND_FRAMES = 9
_WAVE_GRID = (18, 32)
_WAVE_COUNT = 16

_COMPARED_SIDE = 4096
_SMALLEST_OBJECT = 12  # Pixels across, in the larger image.
_LUMA_TOLERANCE = 11
_CHROMA_TOLERANCE = 18


def signature(thumbnail: Pixels) -> Floats:
    """Returns an image's coarsest waves of brightness.

    Two signatures lie as far apart as the RMS difference of those waves.
    """
    grey = to_grey(thumbnail).astype(np.float32)
    grid = cv2.resize(grey, (_GRID, _GRID), interpolation=cv2.INTER_AREA)

    rows, columns = zip(*_LOWEST_FREQUENCIES, strict=True)
    return np.asarray(cv2.dct(grid)[rows, columns] / _GRID, np.float32)


def foreground_signatures(pixels_of: Callable[[int], Pixels], rows: list[int]) -> Floats:
    """Describes where each of many look-alikes departs from the background that they share."""

    def small_image(row: int) -> Floats:
        return quick_resize(pixels_of(row), *_FOREGROUND_SIZE).astype(np.float32)

    stride = len(rows) // _BACKGROUND_FRAMES + 1
    background = np.median([small_image(row) for row in rows[::stride]], axis=0)

    # Smooth random waves, so that things in nearby places give nearby numbers.
    coarse_waves = np.random.default_rng(0).standard_normal((*_WAVE_GRID, _WAVE_COUNT), np.float32)
    waves = cv2.resize(coarse_waves, _FOREGROUND_SIZE).reshape(-1, _WAVE_COUNT)

    signatures = []
    for row in rows:
        departure = np.abs(small_image(row) - background).max(axis=2)
        foreground = (departure - _LUMA_TOLERANCE).clip(0)
        signatures.append(foreground.ravel() @ waves)
    return np.stack(signatures)


def same_picture(a: Pixels, b: Pixels) -> bool:
    """Returns whether no spot differs by more than resizing and compression can explain.

    Every spot is judged alone, since an average would drown a swimmer in a frame of sea.
    """
    first, second = _at_common_scale(a, b)
    difference = first - second
    difference -= np.median(difference[::8, ::8], axis=(0, 1))  # Exposure drifts between frames.

    # In the dark any two pictures are close, so the difference must be small against the contrast.
    contrast = min(_luma_deviation(first), _luma_deviation(second))
    if _luma_deviation(difference) > 0.3 * contrast + 0.4:
        return False

    # Resampling moves an edge by part of a pixel. Only an edge in both images is excused.
    steepness = np.minimum(_steepness(first), _steepness(second))
    excess = np.abs(difference) - 0.5 * steepness
    luma_excess, *chroma_excess = excess.reshape(-1, 3).max(axis=0)
    return bool(luma_excess < _LUMA_TOLERANCE and max(chroma_excess) < _CHROMA_TOLERANCE)


def _at_common_scale(a: Pixels, b: Pixels) -> tuple[Floats, Floats]:
    """Returns both images smoothed, and no larger than the smaller one."""
    height, width = np.minimum(a.shape[:2], b.shape[:2]).tolist()
    factor = min(_COMPARED_SIDE / max(height, width), 1)
    width, height = scaled_size((width, height), factor)

    object_size = _SMALLEST_OBJECT * max(height, width) / max(long_side(a), long_side(b))
    return _smoothed(a, width, height, object_size), _smoothed(b, width, height, object_size)


def _smoothed(pixels: Pixels, width: int, height: int, object_size: float) -> Floats:
    """Returns luma and chroma, as coarse as lets the smallest object keep its contrast."""
    pixels = resize(pixels, width, height)
    if object_size >= 8 and min(width, height) >= 64:
        pixels = quick_resize(pixels, width // 2, height // 2)
        object_size /= 2

    colours = cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb).astype(np.float32)
    return gaussian_blur(colours, max(object_size / 4.5, 1.7))


def _luma_deviation(colours: Floats) -> np.floating:
    return colours[::2, ::2, 0].std()


def _steepness(values: Floats) -> Floats:
    return np.asarray(cv2.morphologyEx(values, cv2.MORPH_GRADIENT, np.ones((3, 3))), np.float32)

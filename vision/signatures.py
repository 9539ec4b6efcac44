"""Whether two images are the same picture: roughly from a signature, then surely from pixels."""

from collections.abc import Callable

import cv2
import numpy as np

from agenticvision.vision.pixels import Floats, Pixels, long_side, quick_resize, resize, to_grey

_GRID = 16
_FREQUENCIES = sorted(np.ndindex(6, 6), key=sum)[:21]

SIGNATURE_RADIUS = 3.0
"""Copies of a picture have signatures closer than this, in grey levels."""

_FOREGROUND_SIZE = (320, 180)
_COMPARED_SIDE = 4096
_SMALLEST_OBJECT = 12  # Pixels across, in the larger image.
_LUMA_TOLERANCE, _CHROMA_TOLERANCE = 11, 18


def signature(thumbnail: Pixels) -> Floats:
    """The coarsest waves of brightness. Two signatures lie as far apart as their RMS difference."""
    grey = cv2.resize(
        to_grey(thumbnail).astype(np.float32), (_GRID,) * 2, interpolation=cv2.INTER_AREA
    )
    return np.asarray(cv2.dct(grey)[tuple(zip(*_FREQUENCIES, strict=True))] / _GRID, np.float32)


def foreground_signatures(pixels_of: Callable[[int], Pixels], rows: list[int]) -> Floats:
    """Where each of many look-alikes departs from the background that they share."""

    def small(row: int) -> Floats:
        return quick_resize(pixels_of(row), *_FOREGROUND_SIZE).astype(np.float32)

    background = np.median([small(row) for row in rows[:: len(rows) // 9 + 1]], axis=0)
    # Smooth random waves, so that things in nearby places give nearby numbers.
    coarse = np.random.default_rng(0).standard_normal((18, 32, 16), np.float32)
    waves = cv2.resize(coarse, _FOREGROUND_SIZE).reshape(-1, 16)
    departures = (np.abs(small(row) - background).max(axis=2) for row in rows)
    return np.stack([(each - _LUMA_TOLERANCE).clip(0).ravel() @ waves for each in departures])


def same_picture(a: Pixels, b: Pixels) -> bool:
    """True if no spot differs by more than resizing and compression can explain.

    An average over the image would drown a swimmer in a frame of sea, so the worst spot decides.
    """
    height, width = np.minimum(a.shape[:2], b.shape[:2]).tolist()
    shrink = min(_COMPARED_SIDE / max(height, width), 1)
    height, width = max(round(height * shrink), 1), max(round(width * shrink), 1)
    object_size = _SMALLEST_OBJECT * max(height, width) / max(long_side(a), long_side(b))
    first, second = (_smoothed(pixels, width, height, object_size) for pixels in (a, b))
    difference = first - second
    difference -= np.median(difference[::8, ::8], axis=(0, 1))  # Exposure drifts between frames.
    # In the dark any two pictures are close, so the difference must be small against the contrast.
    contrast = min(first[::2, ::2, 0].std(), second[::2, ::2, 0].std())
    if difference[::2, ::2, 0].std() > 0.3 * contrast + 0.4:
        return False
    # Resampling moves an edge by part of a pixel. Only an edge in both images is excused.
    steepness = np.minimum(_steepness(first), _steepness(second))
    excess = (np.abs(difference) - 0.5 * steepness).reshape(-1, 3).max(axis=0)
    return bool(excess[0] < _LUMA_TOLERANCE and max(excess[1:]) < _CHROMA_TOLERANCE)


def _smoothed(pixels: Pixels, width: int, height: int, object_size: float) -> Floats:
    """Luma and chroma, at the coarsest scale at which the smallest object keeps its contrast."""
    pixels = resize(pixels, width, height)
    if object_size >= 8 and min(width, height) >= 64:
        pixels, object_size = quick_resize(pixels, width // 2, height // 2), object_size / 2
    colours = cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb).astype(np.float32)
    return np.asarray(cv2.GaussianBlur(colours, (0, 0), max(object_size / 4.5, 1.7)), np.float32)


def _steepness(values: Floats) -> Floats:
    return np.asarray(cv2.morphologyEx(values, cv2.MORPH_GRADIENT, np.ones((3, 3))), np.float32)

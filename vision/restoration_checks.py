"""What a tool can spoil without the perceiver noticing. Each check compares two thumbnails."""

import cv2
import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.pixels import (
    Floats,
    Pixels,
    gaussian_blur,
    long_side,
    quick_resize,
    scaled_size,
    size_of,
    to_floats,
    to_grey,
)
from agenticvision.vision.restorers.tool import RestorationTool

_THUMBNAIL_SIDE = 256
_MIN_THUMBNAIL_SIDE = 16  # A narrower one shows too little to be checked.
_FINE_SIGMA = 1.2  # Coarser than grain.
_COARSE_SIGMA = 6  # Finer than a change of light.

_UNSEEN_PSNR = 48
_MIN_CORRELATION = 0.5
_MIN_CONTRAST = 0.004
_MAX_NEWLY_CLIPPED = 0.12
_MAX_CAST = 0.07

_MAX_SHIFT = 1.5  # Pixels of the input.
_MAX_SHIFT_OF_A_TRAIL = 0.025  # Of the long side: an object is at the head of its trail.
_MEASURABLE_SHIFT = 0.5  # Pixels of the thumbnail.
_MIN_FIT = 0.7  # Where nothing fits this well, no shift can be measured.
_FIT_TOLERANCE = 0.01


def find_harm(tool: RestorationTool, before: Pixels, after: Pixels) -> str | None:
    """Says why `after` must not replace `before`, if there is a reason."""
    if before.shape == after.shape and cv2.PSNR(before, after) > _UNSEEN_PSNR:
        return "it changes nothing that can be seen"

    factor = min(_THUMBNAIL_SIDE / long_side(before), 1)
    width, height = scaled_size(size_of(before), factor)
    if min(width, height) < _MIN_THUMBNAIL_SIDE:
        return None

    old = quick_resize(before, width, height)
    new = quick_resize(after, width, height)
    old_edges = _edges(old)
    new_edges = _edges(new)

    if _shift(old_edges, new_edges) > _allowed_shift(tool, old, factor):
        return "it shifts the picture"
    # Streaks can be all the edges that a picture has.
    if not tool.treats("rain") and _correlation(old_edges, new_edges) < _MIN_CORRELATION:
        return "it redraws the scene"
    if tool.kind != "haze" and _correlation(_lighting(old), _lighting(new)) < 0:
        return "it redraws the scene"
    if _clipped_share(new) - _clipped_share(old) > _MAX_NEWLY_CLIPPED:
        return "it burns out highlights or crushes shadows"
    if _colour_cast(old, new) > _MAX_CAST:
        return "it adds a colour cast"
    return None


def _allowed_shift(tool: RestorationTool, thumbnail: Pixels, factor: float) -> float:
    """Returns the limit in pixels of the thumbnail, which is `factor` times the input's size."""
    if tool.treats("motion_blur"):
        allowed = _MAX_SHIFT_OF_A_TRAIL * long_side(thumbnail)
    else:
        allowed = _MAX_SHIFT * factor
    return max(allowed, _MEASURABLE_SHIFT)


def _lighting(pixels: Pixels) -> Floats:
    return gaussian_blur(to_floats(to_grey(pixels)), _COARSE_SIGMA)


def _edges(pixels: Pixels) -> Floats:
    return gaussian_blur(to_floats(to_grey(pixels)), _FINE_SIGMA) - _lighting(pixels)


def _correlation(old: Floats, new: Floats) -> float:
    """Returns their correlation, or 1 where `old` has next to no contrast to lose."""
    if old.std() < _MIN_CONTRAST:
        return 1.0
    covariance = np.mean((old - old.mean()) * (new - new.mean()))
    return float(covariance / (old.std() * new.std() + 1e-9))


def _shift(old: Floats, new: Floats) -> float:
    """Returns how many pixels from its own place the middle of `old` fits best in `new`."""
    reach = min(old.shape) // 10 + 1
    middle = old[reach:-reach, reach:-reach]
    fits = cv2.matchTemplate(new, middle, cv2.TM_CCOEFF_NORMED)
    best_fit = float(fits.max())
    if best_fit <= _MIN_FIT:
        return 0.0

    # Along a horizon every shift fits, so the nearest place that fits as well is taken.
    rows, columns = np.nonzero(fits >= best_fit - _FIT_TOLERANCE)
    return float(np.hypot(rows - reach, columns - reach).min())


def _clipped_share(pixels: Pixels) -> float:
    grey = to_grey(pixels)
    return np.count_nonzero((grey < 3) | (grey > 252)) / grey.size


def _colour_cast(old: Pixels, new: Pixels) -> float:
    """Returns the change of tint that no stronger or weaker version of the old one explains."""
    strengths = np.linspace(0.5, 12, 48)[:, None]
    unexplained = _tint(new) - strengths * _tint(old)
    return float(np.linalg.norm(unexplained, axis=1).min())


def _tint(pixels: Pixels) -> NDArray[np.float64]:
    """Returns how far the mean colour is from grey, for each channel."""
    mean_colour = np.array(cv2.mean(pixels)[:3]) / 255
    return mean_colour - mean_colour.mean()

"""What a tool can spoil without the perceiver noticing. Each check compares two thumbnails."""

import cv2
import numpy as np

from agenticvision.vision.pixels import (
    Floats,
    Pixels,
    long_side,
    quick_resize,
    to_floats,
    to_grey,
)
from agenticvision.vision.restorers.tool import RestorationTool

_SIDE = 256
_UNSEEN_PSNR = 48
_MIN_LIKENESS = 0.5
_MAX_NEWLY_CLIPPED = 0.12
_MAX_CAST = 0.07
_MAX_SHIFT = 1.5  # Pixels of the input.
_MAX_SHIFT_OF_A_TRAIL = 0.025  # Of the long side: an object is at the head of its trail.


def find_harm(tool: RestorationTool, before: Pixels, after: Pixels) -> str | None:
    """Says why `after` must not replace `before`, if there is a reason."""
    if before.shape == after.shape and cv2.PSNR(before, after) > _UNSEEN_PSNR:
        return "it changes nothing that can be seen"
    factor = min(_SIDE / long_side(before), 1)
    height, width = (max(round(side * factor), 1) for side in before.shape[:2])
    if min(height, width) < 16:
        return None
    old, new = (quick_resize(pixels, width, height) for pixels in (before, after))
    old_edges, new_edges = _edges(old), _edges(new)
    moves_trails = "motion_blur" in (tool.kind, *tool.also)
    allowed = _MAX_SHIFT_OF_A_TRAIL * max(height, width) if moves_trails else _MAX_SHIFT * factor
    if _shift(old_edges, new_edges) > max(allowed, 0.5):
        return "it shifts the picture"
    # Streaks can be all the edges that a picture has.
    if "rain" not in (tool.kind, *tool.also) and _likeness(old_edges, new_edges) < _MIN_LIKENESS:
        return "it redraws the scene"
    if _likeness(_blurred_grey(old, 6), _blurred_grey(new, 6)) < 0 and tool.kind != "haze":
        return "it redraws the scene"
    if _clipped(new) - _clipped(old) > _MAX_NEWLY_CLIPPED:
        return "it burns out highlights or crushes shadows"
    if _cast(old, new) > _MAX_CAST:
        return "it adds a colour cast"
    return None


def _blurred_grey(pixels: Pixels, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(to_floats(to_grey(pixels)), (0, 0), sigma), np.float32)


def _edges(pixels: Pixels) -> Floats:
    """Coarser than grain, and finer than a change of light."""
    return _blurred_grey(pixels, 1.2) - _blurred_grey(pixels, 6)


def _likeness(a: Floats, b: Floats) -> float:
    """Their correlation. Where `a` has next to no contrast there is nothing to lose."""
    if a.std() < 0.004:
        return 1.0
    return float(np.mean((a - a.mean()) * (b - b.mean())) / (a.std() * b.std() + 1e-9))


def _shift(a: Floats, b: Floats) -> float:
    """Where the middle of `a` fits best in `b`, to a fraction of a pixel."""
    reach = min(a.shape) // 10 + 1
    fits = cv2.matchTemplate(b, a[reach:-reach, reach:-reach], cv2.TM_CCOEFF_NORMED)
    best = float(fits.max())
    # Along a horizon every shift fits, so the nearest place that fits as well is taken.
    rows, columns = np.nonzero(fits >= best - 0.01)
    return float(np.hypot(rows - reach, columns - reach).min()) if best > 0.7 else 0.0


def _clipped(pixels: Pixels) -> float:
    grey = to_grey(pixels)
    return np.count_nonzero((grey < 3) | (grey > 252)) / grey.size


def _cast(old: Pixels, new: Pixels) -> float:
    """The change of mean colour that a stronger or weaker version of the old one cannot explain."""
    before, after = (np.array(cv2.mean(pixels)[:3]) / 255 for pixels in (old, new))
    before, after = before - before.mean(), after - after.mean()
    strengths = np.linspace(0.5, 12, 48)[:, None]
    return float(np.linalg.norm(after - strengths * before, axis=1).min())

"""Tells which frames of a fixed camera show something new."""

from collections import deque

import cv2
import numpy as np

from agenticvision.vision.pixels import Floats, Pixels, long_side, quick_resize

_SIDE = 480  # A swimmer of 12 px in a 1080p frame is still 3 px here.
_FRAMES_REMEMBERED = 9
_FLOOR = 11  # Grey levels of grain and compression.
_CEILING = 60  # Steady change above this is traffic or a moving camera, and not water.
_BACKGROUND_RATE = 0.15
_BACKGROUND_MARGIN = 1.1
_RESTLESS_CELL = 6
_CLOCK_TICK = 35
_CLOCK_RIM = 0.12  # Of the height, at the top and at the bottom.


class ChangeWatcher:
    """Compares each frame with the last one that it kept, and its worst spot decides.

    Each place is allowed the change that it shows from frame to frame anyway. That is how waves,
    leaves and a burnt-in clock are told from a small boat.
    """

    def __init__(self) -> None:
        self._kept: Floats | None = None
        self._previous: Floats | None = None
        self._background: Floats | None = None
        self._restlessness: deque[Floats] = deque(maxlen=_FRAMES_REMEMBERED)

    def keeps(self, pixels: Pixels) -> bool:
        seen = _reduced(pixels)
        if self._kept is None or self._previous is None or seen.shape != self._kept.shape:
            self._kept = self._previous = self._background = seen
            self._restlessness.clear()
            return True
        assert self._background is not None
        # A crest here and a trough there differ much, though neither is far from the mean.
        unusual = np.maximum(*(_peaks(each, self._background) for each in (seen, self._kept)))
        change = np.minimum(_peaks(seen, self._kept), _BACKGROUND_MARGIN * unusual)
        changed = bool((change > self._allowance()).any())
        self._background = self._background + _BACKGROUND_RATE * (seen - self._background)
        self._restlessness.append(_peaks(seen, self._previous))
        self._previous = seen
        if changed:
            self._kept = seen
        return changed

    def _allowance(self) -> Floats | float:
        if len(self._restlessness) < 3:
            return _FLOOR
        # The median forgets an object that has passed; the spread covers a wave's next place.
        usual = np.median(self._restlessness, axis=0)
        allowance = np.minimum(_FLOOR + 2 * cv2.dilate(usual, np.ones((5, 5), np.uint8)), _CEILING)
        rim = max(round(_CLOCK_RIM * len(usual)), 1)
        for rows in (slice(rim), slice(-rim, None)):
            ticking = (usual[rows] > _CLOCK_TICK).astype(np.uint8)
            if ticking.mean() < 0.05:  # The spread covers the slower digits beside the seconds.
                allowance[rows][cv2.dilate(ticking, np.ones((3, 11), np.uint8)) > 0] = np.inf
        return np.asarray(allowance, np.float32)


def _reduced(pixels: Pixels) -> Floats:
    factor = min(_SIDE / long_side(pixels), 1)
    height, width = (max(round(side * factor), 1) for side in pixels.shape[:2])
    small = quick_resize(pixels, width, height).astype(np.float32)
    return np.asarray(cv2.GaussianBlur(small, (0, 0), 1), np.float32)


def _peaks(a: Floats, b: Floats) -> Floats:
    """The largest difference in each cell of a grid."""
    red, green, blue = cv2.split(cv2.absdiff(a, b))
    cell = np.ones((_RESTLESS_CELL,) * 2, np.uint8)
    peaks = cv2.dilate(cv2.max(cv2.max(red, green), blue), cell, anchor=(0, 0))
    return np.ascontiguousarray(peaks[::_RESTLESS_CELL, ::_RESTLESS_CELL], np.float32)

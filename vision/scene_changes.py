"""Tells which frames of a fixed camera show something new."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from agenticvision.vision.pixels import Floats, Pixels, gaussian_blur, quick_shrink_to

WATCHED_SIDE = 480  # A swimmer of 12 px in a 1080p frame is still 3 px here.
_CELL = 6  # Pixels. Changes are compared on a grid of such cells.

_FRAMES_REMEMBERED = 9
_FRAMES_TO_LEARN_FROM = 3
_MIN_ALLOWANCE = 11  # Grey levels of grain and compression.
_MAX_ALLOWANCE = 60  # Steady change above this is traffic or a moving camera, and not water.
_WAVE_SPREAD = np.ones((5, 5), np.uint8)  # Covers a wave's next place.

_BACKGROUND_RATE = 0.15
_BACKGROUND_MARGIN = 1.1

_CLOCK_TICK = 35  # Grey levels by which a digit changes.
_CLOCK_RIM = 0.12  # Of the height, at the top and at the bottom.
_MAX_CLOCK_SHARE = 0.05  # Of a rim.
_CLOCK_SPREAD = np.ones((3, 11), np.uint8)  # Covers the slower digits beside the seconds.


@dataclass
class _Memory:
    """What a watcher knows of the frames so far.

    Attributes:
        kept: The last frame that was kept.
        background: A running mean of the frames.
    """

    kept: Floats
    previous: Floats
    background: Floats


class ChangeWatcher:
    """Keeps a frame if any small region has changed more than it usually does.

    Each frame is compared with the last one that was kept, and each region is allowed the change
    that it shows from frame to frame anyway. That is how waves, leaves and a burnt-in clock are
    told from a small boat.
    """

    def __init__(self) -> None:
        self._memory: _Memory | None = None
        self._recent_changes: deque[Floats] = deque(maxlen=_FRAMES_REMEMBERED)

    def keeps(self, pixels: Pixels) -> bool:
        """Takes the next frame, and returns whether it shows something new."""
        frame = _reduced(pixels)
        memory = self._memory
        if memory is None or frame.shape != memory.kept.shape:
            self._memory = _Memory(kept=frame, previous=frame, background=frame)
            self._recent_changes.clear()
            return True

        has_changed = bool((_change(frame, memory) > self._allowance()).any())

        self._recent_changes.append(_peak_differences(frame, memory.previous))
        memory.background = memory.background + _BACKGROUND_RATE * (frame - memory.background)
        memory.previous = frame
        if has_changed:
            memory.kept = frame
        return has_changed

    def _allowance(self) -> Floats | float:
        """Returns how much each cell may change without showing anything new."""
        if len(self._recent_changes) < _FRAMES_TO_LEARN_FROM:
            return _MIN_ALLOWANCE

        # The median forgets an object that has passed.
        usual_change = np.median(self._recent_changes, axis=0)
        allowance = _MIN_ALLOWANCE + 2 * cv2.dilate(usual_change, _WAVE_SPREAD)
        allowance = np.minimum(allowance, _MAX_ALLOWANCE)

        rim = max(round(_CLOCK_RIM * len(usual_change)), 1)
        for rows in (slice(rim), slice(-rim, None)):
            ticking = (usual_change[rows] > _CLOCK_TICK).astype(np.uint8)
            if ticking.mean() < _MAX_CLOCK_SHARE:
                is_clock = cv2.dilate(ticking, _CLOCK_SPREAD) > 0
                allowance[rows][is_clock] = np.inf
        return np.asarray(allowance, np.float32)


def _reduced(pixels: Pixels) -> Floats:
    small = quick_shrink_to(pixels, WATCHED_SIDE)
    return gaussian_blur(small.astype(np.float32), 1)


def _change(frame: Floats, memory: _Memory) -> Floats:
    """Returns how much each cell differs from the kept frame.

    A crest here and a trough there differ much, though neither is far from the mean. So the
    change is capped by how far either frame is from the background.
    """
    from_background = np.maximum(
        _peak_differences(frame, memory.background),
        _peak_differences(memory.kept, memory.background),
    )
    from_kept = _peak_differences(frame, memory.kept)
    return np.minimum(from_kept, _BACKGROUND_MARGIN * from_background)


def _peak_differences(first: Floats, second: Floats) -> Floats:
    """Returns the largest difference of any channel in each cell of the grid."""
    red, green, blue = cv2.split(cv2.absdiff(first, second))
    difference = cv2.max(cv2.max(red, green), blue)

    cell = np.ones((_CELL, _CELL), np.uint8)
    peaks = cv2.dilate(difference, cell, anchor=(0, 0))
    return np.ascontiguousarray(peaks[::_CELL, ::_CELL], np.float32)

"""Decides whether objects can be followed from one key frame to the next, and on what evidence."""

from enum import Enum, auto

import numpy as np

from agenticvision.vision.boxes import overlaps
from agenticvision.vision.tracking.key_frames import KeyFrame
from agenticvision.vision.tracking.looks import SAME_PATTERN, pattern_likeness

LONGEST_STEP = 30.0
"""Seconds. Key frames that are further apart are never linked."""

_LONGEST_QUICK_STEP = 0.55  # Seconds.
_LONGEST_UNPROVEN_STEP = 1.1  # Seconds.
_LEAST_OVERLAP = 0.3
_LEAST_SHARE_SEEN_AGAIN = 0.5


class Step(Enum):
    """How one key frame follows another."""

    QUICK = auto()
    """So soon that an object's motion tells where it is."""
    SLOW = auto()
    """So late that the next car may be in the same place. An object must also look the same."""
    BREAK = auto()
    """Nothing is followed across it."""


def step_between(earlier: KeyFrame, later: KeyFrame, confidence: float) -> Step:
    """A step that is long, or of unknown length, counts only if most objects are seen again."""
    seconds = later.time - earlier.time
    if later.shift is None or seconds > LONGEST_STEP:
        return Step.BREAK

    if later.is_timed and seconds <= _LONGEST_QUICK_STEP:
        return Step.QUICK
    if later.is_timed and seconds <= _LONGEST_UNPROVEN_STEP:
        return Step.SLOW
    return Step.SLOW if _shows_the_same_objects(earlier, later, confidence) else Step.BREAK


def _shows_the_same_objects(earlier: KeyFrame, later: KeyFrame, confidence: float) -> bool:
    before = earlier.sightings
    after = later.sightings
    moved = before.box_array()
    moved[:, :2] += later.shift

    is_near = overlaps(moved.tolist(), after.boxes) >= _LEAST_OVERLAP
    is_same = is_near & (pattern_likeness(before.looks, after.looks) >= SAME_PATTERN)

    sure_before = before.confidences() >= confidence
    sure_after = after.confidences() >= confidence
    seen_again = max(
        np.count_nonzero(is_same.any(axis=1) & sure_before),
        np.count_nonzero(is_same.any(axis=0) & sure_after),
    )
    return bool(seen_again >= _LEAST_SHARE_SEEN_AGAIN * min(sure_before.sum(), sure_after.sum()))

"""Decides whether objects can be followed from one key frame to the next, and on what evidence."""

from enum import Enum, auto

import numpy as np

from agenticvision.vision.boxes import Point, overlaps
from agenticvision.vision.tracking.key_frames import KeyFrame, Sightings
from agenticvision.vision.tracking.looks import SAME_PATTERN, pattern_likeness

# In seconds.
_LONGEST_QUICK_STEP = 0.55
_LONGEST_SHORT_STEP = 1.1
_LONGEST_STEP = 30.0

# The shares of objects that must be seen again: after a short step, and after any other slow one.
_SEEN_AGAIN_SOON = 0.35
_SEEN_AGAIN_LATER = 0.55
_LEAST_OVERLAP = 0.1
_MEMORY = 0.9  # A step counts this much as the one after it.


class Step(Enum):
    """How one key frame follows another."""

    QUICK = auto()
    """So soon that an object's motion tells where it is."""
    SLOW = auto()
    """So late that the next car may be in the same place. An object must also look the same."""
    BREAK = auto()
    """Nothing is followed across it."""


class StepJudge:
    """Judges the steps of one video or sequence, in order.

    Slow steps count only while enough objects are seen again. In stills that are minutes apart, a
    few still seem to be, so it goes by the latest steps together.
    """

    def __init__(self, confidence: float) -> None:
        self._confidence = confidence
        self._objects = 0.0
        self._seen_again = 0.0

    def step_between(self, earlier: KeyFrame, later: KeyFrame) -> Step:
        seconds = later.time - earlier.time
        if later.shift is None or seconds > _LONGEST_STEP:
            return Step.BREAK
        if later.is_timed and seconds <= _LONGEST_QUICK_STEP:
            return Step.QUICK

        self._count_objects(earlier.sightings, later.sightings, later.shift)
        is_short = later.is_timed and seconds <= _LONGEST_SHORT_STEP
        least_share = _SEEN_AGAIN_SOON if is_short else _SEEN_AGAIN_LATER
        return Step.SLOW if self._seen_again >= least_share * self._objects else Step.BREAK

    def _count_objects(self, before: Sightings, after: Sightings, shift: Point) -> None:
        moved = before.box_array()
        moved[:, :2] += shift
        is_near = overlaps(moved.tolist(), after.boxes) >= _LEAST_OVERLAP
        is_same = is_near & (pattern_likeness(before.looks, after.looks) >= SAME_PATTERN)

        is_sure = np.concatenate([before.confidences(), after.confidences()]) >= self._confidence
        has_partner = np.concatenate([is_same.any(axis=1), is_same.any(axis=0)])
        self._objects = _MEMORY * self._objects + int(is_sure.sum())
        self._seen_again = _MEMORY * self._seen_again + int(has_partner[is_sure].sum())

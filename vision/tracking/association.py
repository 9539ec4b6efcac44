"""Matches the detections of each key frame to the objects that are being followed.

Norfair keeps the objects and their Kalman filters, and does the matching. The distance is ours:
overlap alone loses a car that moves by its own length between two key frames.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from norfair import Detection, Distance, OptimizedKalmanFilterFactory, TrackedObject, Tracker
from numpy.typing import NDArray

from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.tracking.key_frames import KeyFrame
from agenticvision.vision.tracking.looks import SAME_PATTERN, colour_distances, pattern_likeness
from agenticvision.vision.tracking.steps import Step

Array = NDArray[np.float64]

MOST_MISSES = 3
"""An object is given up after so many key frames without it. `joining` may find it again."""

# The terms of a distance, which must stay under 1. An offset is counted in sizes of the box.
_OFFSET_COST = 0.8
_RESIZE_COST = 0.6
_COLOUR_COST = 2.0
_OTHER_CLASS_COST = 0.1
_MISS_COST = 0.05
# So weak detections get only the objects that are left, and only those nearby, as in ByteTrack.
_WEAK_COST = 0.4
# An object that was seen once has no known speed. It may be further off, but is matched later.
_NEW_OBJECT_COST = 0.15
_NEW_OBJECT_REACH = 3.0

_FILTER = {"R": 1.0, "Q": 0.3, "pos_variance": 1.0, "vel_variance": 10.0}


class _Seen(NamedTuple):
    """What a detection carries through Norfair."""

    row: int
    label: str
    is_weak: bool
    look: Pixels
    palette: Floats


class Associator:
    """Follows objects through key frames that have no break among them.

    Args:
        confidence: A detection below it is weak.
        numbers: Gives each new object its number.
    """

    def __init__(self, confidence: float, numbers: Iterator[int]) -> None:
        self._confidence = confidence
        self._numbers = numbers
        self._number_of: dict[int, int] = {}
        self._distance = _Distance()
        self._tracker = Tracker(
            distance_function="euclidean",
            distance_threshold=1,
            hit_counter_max=MOST_MISSES,
            initialization_delay=0,
            filter_factory=OptimizedKalmanFilterFactory(**_FILTER),
            past_detections_length=0,
        )
        self._tracker.distance_function = self._distance

    def numbers_on(self, frame: KeyFrame, boxes: Array, step: Step) -> list[int]:
        """Returns the number of the object that each sighting shows.

        Args:
            boxes: Those of the sightings, less the camera's own motion.
            step: How the frame follows the one before.
        """
        self._distance.needs_same_pattern = step is not Step.QUICK
        self._tracker.update(self._detections_on(frame, boxes))

        numbers = [0] * len(boxes)
        followed = {}
        for tracked in self._tracker.tracked_objects:
            assert tracked.id is not None
            followed[tracked.id] = self._number_of.get(tracked.id) or next(self._numbers)
            if not _misses_of(tracked):
                numbers[tracked.last_detection.data.row] = followed[tracked.id]
        self._number_of = followed
        return numbers

    def _detections_on(self, frame: KeyFrame, boxes: Array) -> list[Detection]:
        sightings = frame.sightings
        points = np.stack([boxes[:, :2] + boxes[:, 2:] / 2, np.log(boxes[:, 2:])], axis=1)

        detections = []
        for row, found in enumerate(sightings.objects):
            is_weak = found.confidence < self._confidence
            seen = _Seen(row, found.label, is_weak, sightings.looks[row], sightings.palettes[row])
            detections.append(Detection(points[row], data=seen))
        return detections


class _Distance(Distance):
    """An object's two points are its centre, and the logarithms of its width and height."""

    needs_same_pattern = False

    def get_distances(
        self, objects: Sequence[TrackedObject], candidates: Sequence[Any] | None
    ) -> Array:
        """Returns a row for each candidate."""
        if not objects or not candidates:
            return np.full((len(candidates or ()), len(objects)), math.inf)

        new: list[_Seen] = [candidate.data for candidate in candidates]
        last: list[_Seen] = [tracked.last_detection.data for tracked in objects]
        distances = _motion_costs(objects, candidates) + _look_costs(new, last)
        if self.needs_same_pattern:
            likeness = pattern_likeness(_stacked(new, "look"), _stacked(last, "look"))
            distances[likeness < SAME_PATTERN] = math.inf
        return distances


def _motion_costs(objects: Sequence[TrackedObject], candidates: Sequence[Detection]) -> Array:
    found = np.array([candidate.points for candidate in candidates])[:, None]
    expected = np.array([tracked.estimate for tracked in objects])[None]
    last_seen = np.array([tracked.last_detection.points for tracked in objects])[None]

    sizes = np.exp((found[..., 1, :] + last_seen[..., 1, :]) / 2)
    offsets = np.linalg.norm((found[..., 0, :] - expected[..., 0, :]) / sizes, axis=-1)
    resizes = np.minimum(
        np.abs(found[..., 1, :] - expected[..., 1, :]).mean(axis=-1),
        np.abs(found[..., 1, :] - last_seen[..., 1, :]).mean(axis=-1),
    )

    is_new = np.array([tracked.last_detection.age == 0 for tracked in objects])
    misses = np.array([_misses_of(tracked) - 1 for tracked in objects])
    offset_costs = _OFFSET_COST * offsets
    offset_costs[:, is_new] = offset_costs[:, is_new] / _NEW_OBJECT_REACH + _NEW_OBJECT_COST
    return offset_costs + _RESIZE_COST * resizes + _MISS_COST * misses


def _look_costs(new: Sequence[_Seen], last: Sequence[_Seen]) -> Array:
    colours = colour_distances(_stacked(new, "palette"), _stacked(last, "palette"))
    is_other_class = _stacked(new, "label")[:, None] != _stacked(last, "label")
    is_weak = _stacked(new, "is_weak")[:, None] | _stacked(last, "is_weak")
    return _COLOUR_COST * colours + _OTHER_CLASS_COST * is_other_class + _WEAK_COST * is_weak


def _stacked(detections: Sequence[_Seen], name: str) -> NDArray[Any]:
    return np.array([getattr(seen, name) for seen in detections])


def _misses_of(tracked: TrackedObject) -> int:
    """Counts the key frames since it was last seen, the present one included."""
    return tracked.age - (tracked.last_detection.age or 0)

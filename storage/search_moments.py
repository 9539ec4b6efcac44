"""Joins the frames of videos into moments, by their scores."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agenticvision.storage.id_arrays import Ids
from agenticvision.vision.pixels import Floats

_FRAMES_FOR_A_MEDIAN = 50_000
_FRAMES_A_GROUP = 1024
_FIRST_LOOK_AHEAD = 16
_LONGEST_GAP = 1e-3  # Seconds between two frames that still follow each other.


class Moment(NamedTuple):
    """Frames that follow each other, given by their places among the entries."""

    best: int
    first: int
    last: int


def median_of(scores: Floats) -> float:
    """Of very many scores it takes an even sample. Those that are NaN do not count."""
    sample = scores[:: len(scores) // _FRAMES_FOR_A_MEDIAN + 1]
    sample = sample[~np.isnan(sample)]
    return float(np.median(sample)) if len(sample) else 0.0


def lowest_in_moment(peak: float, median: float) -> float:
    """A moment reaches as far from its peak as frames score nearer to it than to the median."""
    return min((peak + median) / 2, peak)


def moments(
    scores: Floats, video_ids: Ids, spans: NDArray[np.float64] | None = None
) -> Iterator[Moment]:
    """Yields moments, best first. No two of them touch.

    Args:
        scores: One for each frame, or NaN to pass over it. A video's frames are in time order.
        video_ids: The video of each frame.
        spans: The seconds at which each frame starts and ends. No moment crosses a gap in them.
    """
    median = median_of(scores)
    unvisited = _Unvisited(scores)
    is_in_moment = np.zeros(len(scores), bool)

    def are_joined(frames: NDArray[np.intp], direction: int) -> NDArray[np.bool_]:
        """Whether each frame goes on from the one before it, seen in that direction."""
        later = frames if direction > 0 else frames + 1
        joined = video_ids[later] == video_ids[later - 1]
        if spans is not None:
            joined &= spans[later, 0] - spans[later - 1, 1] < _LONGEST_GAP
        return np.asarray(joined)

    def extend(peak: int, direction: int) -> tuple[int, bool]:
        """Returns the farthest frame of a moment, and whether a better moment borders on it."""
        lowest = lowest_in_moment(scores[peak], median)
        reached = peak
        count = _FIRST_LOOK_AHEAD
        while True:
            frames = reached + direction * np.arange(1, count + 1)
            frames = frames[(frames >= 0) & (frames < len(scores))]
            if not len(frames):
                return reached, False

            joined = are_joined(frames, direction)
            belongs = joined & (unvisited.scores[frames] >= lowest)
            if not belongs.all():
                stop = int(np.argmin(belongs))
                return int(frames[stop]) - direction, joined[stop] and is_in_moment[frames[stop]]
            reached = int(frames[-1])
            count *= 4

    while (peak := unvisited.best()) is not None:
        first, follows_a_moment = extend(peak, -1)
        last, precedes_a_moment = extend(peak, 1)
        unvisited.remove(first, last)

        # What borders on a better moment is only that one's slope.
        if not (follows_a_moment or precedes_a_moment):
            is_in_moment[first : last + 1] = True
            yield Moment(peak, first, last)


class _Unvisited:
    """Finds the best of the remaining frames from the best of each group, without sorting them."""

    def __init__(self, scores: Floats) -> None:
        groups = len(scores) // _FRAMES_A_GROUP + 1
        self.scores = np.full(groups * _FRAMES_A_GROUP, -np.inf, scores.dtype)
        np.fmax(scores, -np.inf, out=self.scores[: len(scores)])
        self._groups = self.scores.reshape(groups, _FRAMES_A_GROUP)
        self._highest = self._groups.max(axis=1)

    def best(self) -> int | None:
        group = int(self._highest.argmax())
        if self._highest[group] == -np.inf:
            return None
        return group * _FRAMES_A_GROUP + int(self._groups[group].argmax())

    def remove(self, first: int, last: int) -> None:
        self.scores[first : last + 1] = -np.inf
        touched = slice(first // _FRAMES_A_GROUP, last // _FRAMES_A_GROUP + 1)
        self._highest[touched] = self._groups[touched].max(axis=1)

"""Picks few frames, among which each track is seen several times and differently each time."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from agenticvision.vision.boxes import Box

_MARGIN = 0.2  # Of a stretch, at each end. It keeps the picks of two stretches apart.
_LEAST_SIDE = 1e-4


class Glimpse(NamedTuple):
    """A track on one frame.

    Attributes:
        frame: Any number that the frame has for all tracks.
        clarity: Higher for a box that shows its object better.
        is_key: Whether the box was detected or drawn, and not filled in.
    """

    frame: int
    box: Box
    clarity: float
    is_key: bool


def varied_frames(tracks: Iterable[Sequence[Glimpse]], per_track: int) -> set[int]:
    """Returns frames that show each track at least `per_track` times, or as often as it is there.

    Each track is cut into stretches, which are shorter where it moves, turns or grows. The frame
    that serves the most stretches is taken first, so that crowded footage gives few frames.
    """
    stretches = (each for track in tracks for each in _stretches_of(track, per_track))
    worths: dict[int, dict[int, float]] = defaultdict(dict)
    for number, stretch in enumerate(stretches):
        clearest = max(glimpse.clarity for glimpse in stretch) or 1
        for glimpse in stretch:
            worths[glimpse.frame][number] = 1 + glimpse.clarity / clearest

    # A frame's worth only falls, so it need be worked out again only when it comes to the top.
    queue = [(-sum(worth.values()), frame) for frame, worth in worths.items()]
    heapq.heapify(queue)
    picked: set[int] = set()
    served: set[int] = set()
    while queue:
        known_worth, frame = heapq.heappop(queue)
        worth = sum(value for number, value in worths[frame].items() if number not in served)
        if worth >= -known_worth:
            picked.add(frame)
            served.update(worths[frame])
        elif worth:
            heapq.heappush(queue, (-worth, frame))
    return picked


def _stretches_of(track: Sequence[Glimpse], count: int) -> Iterator[list[Glimpse]]:
    """Yields the middle of each stretch, and of that only the key frames if it has any."""
    count = min(count, len(track))
    if not count:
        return

    progress = _progress_along(track)
    ends = [0]
    for place in range(1, count):
        wanted = int(np.searchsorted(progress, place / count))
        ends.append(min(max(wanted, ends[-1] + 1), len(track) - count + place))

    for start, end in pairwise([*ends, len(track)]):
        margin = int(_MARGIN * (end - start))
        middle = list(track[start + margin : end - margin])
        yield [glimpse for glimpse in middle if glimpse.is_key] or middle


def _progress_along(track: Sequence[Glimpse]) -> list[float]:
    """Rises from 0 to 1: half by the frames that have passed, and half by how the box changed."""
    boxes = np.array([glimpse.box for glimpse in track])
    sizes = boxes[:, 2:].clip(_LEAST_SIDE)
    moves = np.abs(np.diff(boxes[:, :2] + sizes / 2, axis=0)) / sizes[1:]
    growths = np.abs(np.diff(np.log(sizes), axis=0))

    change = np.concatenate([[0], np.cumsum((moves + growths).sum(axis=1))])
    by_frames = np.linspace(0, 1, len(track))
    by_change = change / change[-1] if change[-1] else by_frames
    return list((by_frames + by_change) / 2)

"""Joins the pieces of a track that broke off, as when its object passed behind another."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.pixels import Floats
from agenticvision.vision.tracking.association import MOST_MISSES
from agenticvision.vision.tracking.looks import colour_distances

_LONGEST_GAP = 2.0  # Seconds.
_END_LENGTH = 5  # Key frames, from which the speed, size and colours at one end are taken.

# The terms of a distance, which must stay under 1. An offset is counted in sizes of the box.
_OFFSET_COST = 0.9
_RESIZE_COST = 0.6
_COLOUR_COST = 6.0
_GAP_COST = 0.1  # For each second.
_DOUBT_COST = 0.6  # For each second too. Only what was seen well is carried across a long gap.
_OTHER_CLASS_COST = 0.2
_SLACK_A_SECOND = 1.0  # By this share, an offset counts less for each second of the gap.


class Seen(NamedTuple):
    """A sure detection of a piece.

    Attributes:
        box: Without the camera's own motion.
        doubt: From 0 at full confidence, to 1 at the least that is sure.
    """

    time: float
    label: str
    box: NDArray[np.float64]
    palette: Floats
    doubt: float


class Join(NamedTuple):
    """A way in which one piece may go on as another. They sort with the likeliest first."""

    distance: float
    earlier: int
    later: int


class _End(NamedTuple):
    """How a piece begins or ends."""

    time: float
    labels: set[str]
    centre: NDArray[np.float64]
    size: NDArray[np.float64]
    velocity: NDArray[np.float64]
    palette: Floats
    doubt: float
    length: int

    @classmethod
    def of(cls, seen: list[Seen]) -> "_End":
        """The first of `seen` is the outermost."""
        times = np.array([each.time for each in seen])
        boxes = np.array([each.box for each in seen])
        centres = boxes[:, :2] + boxes[:, 2:] / 2

        centred = times - times.mean()
        velocity = centred @ centres / (centred @ centred or 1)
        return cls(
            time=times[0],
            labels={each.label for each in seen},
            centre=centres.mean(axis=0) + velocity * centred[0],
            size=np.median(boxes[:, 2:], axis=0),
            velocity=velocity,
            palette=np.mean([each.palette for each in seen], axis=0),
            doubt=min(each.doubt for each in seen),
            length=len(seen),
        )


class Joiner:
    """Watches the pieces of key frames that have no break among them, and proposes joins.

    It holds only the pieces that are going on or have just ended, so its memory stays flat.
    """

    def __init__(self) -> None:
        self.joins: list[Join] = []
        self._heads: dict[int, list[Seen]] = {}  # Of the pieces that were not yet compared.
        self._tails: dict[int, deque[Seen]] = {}
        self._fewest = 1
        self._times: deque[float] = deque(maxlen=MOST_MISSES + _END_LENGTH)

    def add(self, time: float, pieces: Iterable[tuple[int, Seen]], fewest: int) -> None:
        """Takes the next key frame. A piece with fewer detections than `fewest` is not joined."""
        for number, seen in pieces:
            if number not in self._tails:
                self._tails[number] = deque(maxlen=_END_LENGTH)
                self._heads[number] = []
            self._tails[number].append(seen)
            if number in self._heads and len(self._heads[number]) < _END_LENGTH:
                self._heads[number].append(seen)

        self._fewest = fewest
        self._times.append(time)
        if len(self._times) == self._times.maxlen:
            self._compare_pieces_begun_by(self._times[0])

    def finish(self) -> None:
        self._compare_pieces_begun_by(np.inf)

    def _compare_pieces_begun_by(self, time: float) -> None:
        for later in [number for number, head in self._heads.items() if head[0].time <= time]:
            head = _End.of(self._heads.pop(later))
            for earlier, seen in self._tails.items():
                is_in_reach = 0 < head.time - seen[-1].time <= _LONGEST_GAP
                if is_in_reach and min(len(seen), head.length) >= self._fewest:
                    distance = _distance(_End.of(list(reversed(seen))), head)
                    if distance < 1:
                        self.joins.append(Join(distance, earlier, later))

        self._tails = {
            number: seen
            for number, seen in self._tails.items()
            if seen[-1].time >= time - _LONGEST_GAP
        }


def _distance(tail: _End, head: _End) -> float:
    gap = head.time - tail.time

    # An end counts for its speed as far as it is long enough to have one.
    weights = np.array([tail.length, head.length]) - 1
    velocity = weights @ [tail.velocity, head.velocity] / (weights.sum() or 1)

    size = np.sqrt(tail.size * head.size)
    offset = np.linalg.norm((head.centre - tail.centre - gap * velocity) / size)
    resize = np.abs(np.log(head.size / tail.size)).mean()
    colour = colour_distances(tail.palette[None], head.palette[None]).item()
    return float(
        _OFFSET_COST * offset / (1 + _SLACK_A_SECOND * gap)
        + _RESIZE_COST * resize
        + _COLOUR_COST * colour
        + _GAP_COST * gap
        + _DOUBT_COST * gap * max(tail.doubt, head.doubt)
        + _OTHER_CLASS_COST * tail.labels.isdisjoint(head.labels)
    )

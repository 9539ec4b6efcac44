"""A video's quality over time, in a few bytes a second, and the steady stretches in it."""

import math
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.kinds import LEARNED_KINDS, MAX_LEVEL, Levels
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.quality import measure
from agenticvision.vision.video_decoding import TIME_SLACK

MOST_LOOKS = 4 * 3600
"""A video is looked at once a second, or less often if that would make more looks than this."""
GLANCES_A_LOOK = 5
"""Cheap glances between two looks tell when the picture changed from the one to the other."""

_STEPS_A_LEVEL = 255 // MAX_LEVEL
_ROWS = len(LEARNED_KINDS) + 3

# A stretch must gather more evidence than its two edges cost, and so must a gap in one.
_COST_OF_AN_EDGE = 0.6
_MOST_EVIDENCE_FOR = 0.75
_MOST_EVIDENCE_AGAINST = 0.5


class Look(NamedTuple):
    """What one frame shows.

    Attributes:
        levels: The perceiver's, before any threshold.
        highlights: The share of its pixels that are burnt to white.
        glances: What `glance` gave for the frames since the last look, and last for this one.
    """

    timestamp: float
    levels: Levels
    highlights: float
    is_blank: bool
    glances: Sequence[Sequence[float]]


@dataclass(frozen=True, eq=False)
class Timeline:
    """Evenly spaced looks at a video, from its first frame on.

    Attributes:
        interval: The seconds between two looks.
        duration: The seconds that it covers.
        rows: A byte for each look: of each learned kind, the highlights, blankness and `lead`.
    """

    interval: float
    duration: float
    rows: NDArray[np.uint8]

    @classmethod
    def of(cls, looks: Iterable[Look], interval: float, duration: float) -> "Timeline":
        """Takes one look or more. A frame that stands for several intervals fills them all."""
        columns: list[list[float]] = []
        previous = None
        for look in looks:
            while columns and len(columns) < tick_of(look.timestamp, interval):
                columns.append([*columns[-1][:-1], 0])

            levels = [_STEPS_A_LEVEL * look.levels[kind] for kind in LEARNED_KINDS]
            lead = _lead(previous.glances[-1], look.glances) if previous else 0
            columns.append([*levels, 255 * look.highlights, look.is_blank, lead])
            previous = look
        return cls(interval, duration, np.round(columns).astype(np.uint8).T)

    @classmethod
    def unpack(cls, packed: bytes, interval: float, duration: float) -> "Timeline":
        rows = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(_ROWS, -1)
        return cls(interval, duration, rows)

    def pack(self) -> bytes:
        return zlib.compress(self.rows.tobytes())

    def __len__(self) -> int:
        return int(self.rows.shape[1])

    @property
    def times(self) -> Floats:
        return np.arange(len(self), dtype=np.float32) * self.interval

    @property
    def levels(self) -> list[Levels]:
        columns = (self.rows[: len(LEARNED_KINDS)] / _STEPS_A_LEVEL).T.tolist()
        return [dict(zip(LEARNED_KINDS, column, strict=True)) for column in columns]

    @property
    def highlights(self) -> Floats:
        return (self.rows[-3] / 255).astype(np.float32)

    @property
    def is_blank(self) -> NDArray[np.bool_]:
        return np.asarray(self.rows[-2] > 0)

    def span_of(self, run: range) -> tuple[float, float]:
        """Returns the times of the first and the last glance that belong to a run of looks."""
        step = self.interval / GLANCES_A_LOOK
        leads = self.rows[-1]

        start = run.start * self.interval - int(leads[run.start]) * step
        if run.stop == len(self):
            return start, self.duration
        return start, run.stop * self.interval - (int(leads[run.stop]) + 1) * step


def interval_for(duration: float) -> float:
    """Returns the seconds between the looks at a video of this length."""
    return float(max(math.ceil(duration / MOST_LOOKS), 1))


def tick_of(timestamp: float, interval: float) -> int:
    """Returns the number of the interval in which a frame lies, from 0."""
    return math.floor((timestamp + TIME_SLACK) / interval)


def glance(pixels: Pixels) -> list[float]:
    """Returns a few numbers that jump when light, haze or focus do, but not as traffic moves."""
    measures = measure(pixels)
    return [math.log(measures[name] + 0.01) for name in ("brightness", "contrast", "sharpness")]


def steady_runs(excess: Floats) -> list[range]:
    """Returns the runs of looks in which a value is over its threshold, without flicker.

    Each look is evidence for or against a run, by how far it is from the threshold, and each edge
    of a run has a cost. Viterbi's algorithm finds the best runs. So a flash makes no stretch, a
    short break ends none, and a value that wavers about the threshold gives few and long ones.

    Args:
        excess: By how many levels each look is over the threshold, or under it.
    """
    evidence = np.clip(excess, -_MOST_EVIDENCE_AGAINST, _MOST_EVIDENCE_FOR).tolist()

    # By how much the best account that ends inside a run beats the best that ends outside one.
    advantages = []
    advantage = 0.0
    for value in evidence:
        advantage = min(max(advantage, -_COST_OF_AN_EDGE), _COST_OF_AN_EDGE) + value
        advantages.append(advantage)

    # Where neither is ahead by the cost of an edge, a look goes with the one after it.
    is_inside = np.zeros(len(evidence) + 2, bool)
    state = advantage >= 0
    for number in reversed(range(len(evidence))):
        if abs(advantages[number]) > _COST_OF_AN_EDGE:
            state = advantages[number] > 0
        is_inside[number + 1] = state

    edges = np.flatnonzero(np.diff(is_inside)).reshape(-1, 2).tolist()
    shortest = min(2, len(evidence))
    return [range(start, stop) for start, stop in edges if stop - start >= shortest]


def _lead(before: Sequence[float], glances: Sequence[Sequence[float]]) -> int:
    """Counts the glances just before a look that are more like it than like the look `before`."""
    *between, own = glances
    lead = 0
    for values in reversed(between):
        if math.dist(values, own) >= math.dist(values, before):
            break
        lead += 1
    return lead

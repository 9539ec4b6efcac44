"""Which frames of a scene are moments apart, by their clips, clocks, numbers or pixels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics.pairwise import euclidean_distances

from agenticvision.curation.scenes.frames import Footage, SeriesKind
from agenticvision.curation.scenes.sequences import is_in_order, numbered_series, position_of
from agenticvision.vision.viewpoints import colours_in, edges_in

Rows = NDArray[np.int64]
Pairs = NDArray[np.int64]
"""Rows, shaped (N, 2)."""

NO_PAIRS: Pairs = np.empty((0, 2), np.int64)

# Frames that lie further apart than this are never neighbours.
_SECONDS_OF_VIDEO = 10
_FRAME_NUMBERS = 300
_SECONDS_BETWEEN_STILLS = 600

# A short clip cannot spare a gap as long as that.
_SHARE_OF_THE_SPAN = 0.02
_USUAL_STEPS = 1.5

_MOST_FRAMES_AT_ONE_POSITION = 5  # On average. Beyond that, the clock has stopped.
_SHARE_AT_ONE_POSITION = 0.02

_NEAREST = 4
_DISTANT_RANK = 10
_DISTINCTLY_NEARER = 0.8


class Timeline(NamedTuple):
    """Frames in the order in which they were taken. Those within `reach` are neighbours."""

    rows: Rows
    positions: NDArray[np.float64]
    reach: float

    @classmethod
    def of(cls, positions: dict[int, float], longest_reach: float) -> "Timeline":
        rows = sorted(positions, key=positions.__getitem__)
        ordered = np.array([positions[row] for row in rows], np.float64)

        steps = np.diff(np.unique(ordered))
        usual_step = np.median(steps) if len(steps) else 0
        reach = max(_SHARE_OF_THE_SPAN * np.ptp(ordered), _USUAL_STEPS * usual_step)
        return cls(np.array(rows), ordered, float(min(reach, longest_reach)))

    def pairs_among(self, is_present: NDArray[np.bool_]) -> Pairs:
        """Pairs each row that is present with the next, if that is its neighbour."""
        kept = is_present[self.rows]
        rows = self.rows[kept]
        is_near = np.diff(self.positions[kept]) <= self.reach
        return np.column_stack([rows[:-1], rows[1:]])[is_near]


@dataclass(frozen=True)
class Neighbours:
    """The neighbours within some scenes.

    Attributes:
        look_alikes: Those among the frames that are on no timeline.
    """

    timelines: list[Timeline]
    look_alikes: Pairs

    def pairs_among(self, is_present: NDArray[np.bool_]) -> Pairs:
        """Returns enough pairs to connect all neighbours among the rows that are present."""
        pairs = [timeline.pairs_among(is_present) for timeline in self.timelines]
        return np.concatenate([*pairs, self.look_alikes[is_present[self.look_alikes].all(axis=1)]])


def timelines_of(footage: Footage, rows: Sequence[int]) -> list[Timeline]:
    """Puts each frame on the best timeline that it has, and returns those from first to last."""
    frames = footage.frames
    timelines = list(_clips(footage, rows))
    placed = {row for timeline in timelines for row in timeline.rows}

    times = {row: time for row in rows if (time := frames[row].time) and row not in placed}
    if _tells_apart(times):
        timelines.append(Timeline.of(times, _SECONDS_BETWEEN_STILLS))
        placed.update(times)

    for series in numbered_series(footage, [row for row in rows if row not in placed]):
        if is_in_order(series, footage.looks):
            numbers = {row: position_of(frames[row]) for row in series}
            timelines.append(Timeline.of(numbers, np.inf))  # They may be milliseconds.

    return sorted(timelines, key=lambda line: (frames[line.rows[0]].time or 0, line.rows[0]))


def look_alikes(footage: Footage, rows: Sequence[int]) -> Pairs:
    """Pairs each frame with those that are distinctly more like it than its scene's others are.

    All of a fixed camera's frames are much alike, so no one threshold would do.
    """
    pairs = [NO_PAIRS]
    for batch in footage.looks.batches(rows):
        if len(batch) <= _NEAREST + 1:
            continue
        looks = footage.looks.at(batch)
        by_edges = euclidean_distances(edges_in(looks))
        distances = np.sqrt(by_edges * euclidean_distances(colours_in(looks)))
        np.fill_diagonal(distances, np.inf)

        nearest = np.argsort(distances, axis=1, kind="stable")[
            :, : min(_DISTANT_RANK, len(batch) - 1)
        ]
        ranked = np.take_along_axis(distances, nearest, axis=1)
        indexes, ranks = np.nonzero(ranked[:, :_NEAREST] < _DISTINCTLY_NEARER * ranked[:, -1:])
        pairs.append(np.array(batch)[np.column_stack([indexes, nearest[indexes, ranks]])])
    return np.concatenate(pairs)


def _clips(footage: Footage, rows: Sequence[int]) -> Iterator[Timeline]:
    for clip in footage.sorted_by(lambda frame: frame.clip, rows).values():
        places = {row: place for row in clip if (place := footage.frames[row].place)}
        positions = {row: at.position for row, at in places.items() if at.position is not None}
        if positions:
            is_in_seconds = places[min(positions)].kind is SeriesKind.VIDEO
            yield Timeline.of(positions, _SECONDS_OF_VIDEO if is_in_seconds else _FRAME_NUMBERS)


def _tells_apart(times: dict[int, float]) -> bool:
    """False if the times are mere dates, or that of the export of a whole clip."""
    allowed = max(_MOST_FRAMES_AT_ONE_POSITION, _SHARE_AT_ONE_POSITION * len(times))
    return bool(times) and len(times) / len(set(times.values())) <= allowed

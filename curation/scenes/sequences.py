"""Joins the frames that follow each other by their numbers or times, where the pixels agree."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from agenticvision.curation.scenes.frames import Footage, Frame
from agenticvision.curation.scenes.looks import BATCH_SIZE, Looks
from agenticvision.curation.scenes.partition import Partition
from agenticvision.vision.pixels import Floats
from agenticvision.vision.viewpoints import LIKELY_SAME_PLACE, colours_in, edges_agree, edges_in

_SECONDS_WITHIN_A_CLIP = 10
_LEAST_FRAMES_OF_A_CLIP = 5

_LATER = 4  # Steps. In a clip, a frame is more like the next one than like one this far on.
_LEAST_SHARE_IN_ORDER = 0.75
_LEAST_DEVIATIONS = 3  # How far above chance that share must be.
_CUT = 3  # A step of this many times the usual one is a cut.


def join_sequences(footage: Footage, scenes: Partition) -> None:
    """A number alone says nothing: the photos of a collection are numbered too."""
    for rows in numbered_series(footage, footage.rows):
        _join_steps(rows, footage.looks, scenes)

    for rows in footage.sorted_by(_camera_with_clock).values():
        rows.sort(key=lambda row: footage.frames[row].time or 0)
        scenes.join_each(_quick_runs(rows, footage.frames))
        _join_steps(rows, footage.looks, scenes)


def numbered_series(footage: Footage, rows: Iterable[int]) -> Iterator[list[int]]:
    """Yields each series of numbered files that is not known to be a clip, in order."""

    def series_of(frame: Frame) -> str | None:
        return frame.place.series if frame.place and not frame.clip else None

    for series in footage.sorted_by(series_of, rows).values():
        yield sorted(series, key=lambda row: position_of(footage.frames[row]))


def position_of(frame: Frame) -> float:
    return (frame.place and frame.place.position) or 0


def is_in_order(rows: Sequence[int], looks: Looks) -> bool:
    """Whether the pixels bear out that these frames were taken in this order."""
    rows = looks.readable(rows[:BATCH_SIZE])
    return len(rows) > _LATER and _changes_gradually(colours_in(looks.at(rows)))


def _camera_with_clock(frame: Frame) -> str | None:
    """Videos are left out, since many files state the time at which they were exported."""
    return frame.camera if frame.time is not None and not frame.clip else None


def _quick_runs(rows: list[int], frames: Sequence[Frame]) -> list[list[int]]:
    """Returns the runs of frames that one camera took within seconds of each other."""
    times = np.array([frames[row].time for row in rows])
    pauses = np.flatnonzero(np.diff(times) > _SECONDS_WITHIN_A_CLIP) + 1
    return [
        rows[start:end]
        for start, end in pairwise([0, *pauses, len(rows)])
        if len(set(times[start:end])) >= _LEAST_FRAMES_OF_A_CLIP
    ]


def _join_steps(rows: list[int], looks: Looks, scenes: Partition) -> None:
    rows = looks.readable(rows)
    for start in range(0, len(rows) - 1, BATCH_SIZE):
        batch = rows[start : start + BATCH_SIZE + 1]
        batch_looks = looks.at(batch)
        edges = edges_in(batch_looks)
        is_smooth = _smooth_steps(colours_in(batch_looks))

        for step, pair in enumerate(pairwise(batch)):
            if not scenes.may_join(*pair):
                continue
            if is_smooth[step] or edges_agree(edges[step], edges[step + 1], LIKELY_SAME_PLACE):
                scenes.join(*pair)


def _smooth_steps(colours: Floats) -> list[bool]:
    """Open water has no edges that last, but its colours change little from frame to frame."""
    steps = _distances(colours, 1)
    if not _changes_gradually(colours):
        return [False] * len(steps)
    return list(steps <= _CUT * np.median(steps))


def _changes_gradually(colours: Floats) -> bool:
    later = _distances(colours, _LATER)
    if not len(later):
        return False

    share = np.mean(_distances(colours, 1)[: len(later)] < later)
    deviations = (2 * share - 1) * np.sqrt(len(later))
    return bool(share >= _LEAST_SHARE_IN_ORDER and deviations >= _LEAST_DEVIATIONS)


def _distances(colours: Floats, steps: int) -> Floats:
    return np.asarray(np.linalg.norm(colours[steps:] - colours[:-steps], axis=1), np.float32)

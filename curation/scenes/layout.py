"""What must stay in one split, and where footage may be cut.

Splitting and the test for leaks both go by this, so neither is stricter than the other.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee

from agenticvision.curation.scenes.frames import Footage, Frame
from agenticvision.curation.scenes.grouping import group_scenes, name_of
from agenticvision.curation.scenes.neighbours import (
    NO_PAIRS,
    Neighbours,
    Pairs,
    look_alikes,
    timelines_of,
)
from agenticvision.curation.scenes.partition import Partition

USUAL_SHARES = {"train": 0.7, "val": 0.15, "test": 0.15}

_LARGEST_MISS = 0.1001  # Five cameras give 60%, 20% and 20%, which is near enough.
_LEAST_FRAMES_TO_CUT = 10


class Cut(StrEnum):
    """How a scene that is too large for any one split is divided."""

    DAYS = "whole days"
    CLIPS = "whole clips"
    STRETCHES = "stretches of time"
    LOOKS = "runs of look-alikes, since nothing tells the frames' order"


class Division(NamedTuple):
    """A scene that is divided."""

    name: str
    rows: list[int]
    cut: Cut


@dataclass
class Layout:
    """Each row of some footage is in just one of `wholes`, `runs` and `stretches`.

    Attributes:
        wholes: Scenes, days and clips, which are not to be cut.
        runs: Look-alikes, and timelines too short to cut. Only their neighbours must stay together.
        stretches: Frames in order, which may be cut anywhere if a gap is left.
        neighbours: Those within the divided scenes.
    """

    wholes: list[list[int]]
    runs: list[list[int]] = field(default_factory=list)
    stretches: list[list[int]] = field(default_factory=list)
    neighbours: Neighbours = field(default_factory=lambda: Neighbours([], NO_PAIRS))
    divisions: list[Division] = field(default_factory=list)


def lay_out(footage: Footage) -> Layout:
    """Keeps every scene whole if that can give the usual shares, and else divides the large ones.

    They are divided into days, or if that is not enough into clips, or else into stretches.
    """
    scenes = _with_camera_days(footage, group_scenes(footage))
    parts = {number: [rows] for number, rows in enumerate(scenes)}
    cuts: dict[int, Cut] = {}

    for cut in (Cut.DAYS, Cut.CLIPS, Cut.STRETCHES):
        if can_give_shares(len(rows) for scene in parts.values() for rows in scene):
            break
        for number, scene in parts.items():
            if any(is_large(len(rows), footage) for rows in scene):
                cuts[number] = cut
                parts[number] = _divided(footage, scenes[number], cut)

    layout = Layout([rows for scene in parts.values() for rows in scene])
    for number, cut in cuts.items():
        if len(parts[number]) != 1:
            _add_division(layout, footage, scenes[number], cut)
    return layout


def is_large(size: int, footage: Footage) -> bool:
    """Whether so many frames are more than a held-out split takes, and enough to be cut."""
    return size >= _LEAST_FRAMES_TO_CUT and size > USUAL_SHARES["val"] * len(footage.frames)


def days_of(footage: Footage, rows: list[int]) -> list[list[int]]:
    """Divides rows by their days. If any has no date, it cannot be told from the others."""
    days = footage.sorted_by(lambda frame: frame.day, rows)
    return list(days.values()) if sum(map(len, days.values())) == len(rows) else [rows]


def _with_camera_days(footage: Footage, scenes: list[list[int]]) -> list[list[int]]:
    """What one camera takes in a day shares its light and its objects, even if it moves."""
    lone_rows = [rows[0] for rows in scenes if len(rows) == 1]
    camera_days = footage.sorted_by(lambda f: (f.camera, f.day) if f.camera and f.day else None)
    other_days = footage.sorted_by(lambda frame: None if frame.camera else frame.day, lone_rows)
    clips = footage.sorted_by(lambda frame: frame.clip)

    groups = Partition(len(footage.frames))
    groups.join_each([*scenes, *clips.values(), *camera_days.values(), *other_days.values()])
    return groups.sets()


def can_give_shares(sizes: Iterable[int]) -> bool:
    """Deals out the groups, the largest first, and compares the splits with their shares."""
    ordered = sorted(sizes, reverse=True)
    total = sum(ordered)
    wanted = [share * total for share in USUAL_SHARES.values()]

    room = list(wanted)
    for size in ordered:
        room[room.index(max(room))] -= size
    return all(
        abs(miss) <= min(_LARGEST_MISS * total, size / 2)
        for miss, size in zip(room, wanted, strict=True)
    )


def _divided(footage: Footage, rows: list[int], cut: Cut) -> list[list[int]]:
    """Returns the parts that stay whole. Stretches have none."""
    keys: dict[Cut, Callable[[Frame], Hashable]] = {
        Cut.DAYS: lambda frame: frame.day or "",
        Cut.CLIPS: lambda frame: frame.clip or frame.day or "",
    }
    return list(footage.sorted_by(keys[cut], rows).values()) if cut in keys else []


def _add_division(layout: Layout, footage: Footage, rows: list[int], cut: Cut) -> None:
    timelines = timelines_of(footage, rows)
    pairs = NO_PAIRS

    if cut is Cut.STRETCHES:
        in_order = [int(row) for timeline in timelines for row in timeline.rows]
        unordered = sorted(set(rows).difference(in_order))
        pairs = look_alikes(footage, unordered)
        for run in filter(None, [in_order, *_runs_of(unordered, pairs)]):
            (layout.stretches if is_large(len(run), footage) else layout.runs).append(run)
        if len(unordered) > len(in_order):
            cut = Cut.LOOKS

    earlier = layout.neighbours
    layout.neighbours = Neighbours(
        [*earlier.timelines, *timelines], np.concatenate([earlier.look_alikes, pairs])
    )
    layout.divisions.append(Division(name_of([footage.frames[row] for row in rows]), rows, cut))


def _runs_of(rows: list[int], pairs: Pairs) -> list[list[int]]:
    """Returns the rows that pairs connect, in an order that keeps each pair close together."""
    if not rows:
        return []

    ends = np.searchsorted(rows, pairs)
    graph = csr_array((np.ones(len(ends)), tuple(ends.T)), shape=(len(rows), len(rows)))
    count, numbers = connected_components(graph, directed=False)

    runs: list[list[int]] = [[] for _ in range(count)]
    for index in reverse_cuthill_mckee(graph):
        runs[numbers[index]].append(rows[index])
    return runs

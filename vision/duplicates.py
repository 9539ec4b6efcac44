"""Sorts images into groups of copies, without comparing all pairs."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.pixels import Floats
from agenticvision.vision.signatures import SIGNATURE_RADIUS

_NEIGHBOURS = 6

Links = NDArray[np.int64]
"""Pairs of rows that may be copies, shaped (N, 2)."""


def find_copies(
    signatures: Floats,
    tell_apart: Callable[[list[int]], Floats],
    is_copy: Callable[[int, int], bool],
) -> Iterator[tuple[int, int]]:
    """Yields each row with the row that is kept for it, which may be itself.

    Rows come best first. A group spreads from its keeper through the nearest signatures, and each
    member is checked against the keeper itself: a slow pan must not chain into one group.
    `tell_apart` gives finer signatures for a crowd of look-alikes, such as a fixed camera's frames.
    """
    neighbours = defaultdict(list)
    for one, other in _links(signatures, tell_apart).tolist():
        neighbours[one].append(other)
        neighbours[other].append(one)
    placed: set[int] = set()
    for keeper in range(len(signatures)):
        if keeper in placed:
            continue
        placed.add(keeper)
        yield keeper, keeper
        checked, frontier = set(), deque([keeper])
        while frontier:
            for row in neighbours.pop(frontier.popleft(), ()):
                if row in placed or row in checked:
                    continue
                checked.add(row)
                distance = np.linalg.norm(signatures[row] - signatures[keeper])
                if distance < SIGNATURE_RADIUS and is_copy(keeper, row):
                    placed.add(row)
                    frontier.append(row)
                    yield row, keeper


def _links(signatures: Floats, tell_apart: Callable[[list[int]], Floats]) -> Links:
    from scipy.cluster.hierarchy import DisjointSet

    links = [_nearest(signatures, _NEIGHBOURS, SIGNATURE_RADIUS)]
    crowds = DisjointSet(np.unique(links[0]).tolist())
    for one, other in links[0].tolist():
        crowds.merge(one, other)
    for crowd in map(sorted, crowds.subsets()):
        if len(crowd) > _NEIGHBOURS + 1:  # Too many for each to be a neighbour of all the others.
            links.append(np.array(crowd)[_nearest(tell_apart(crowd), 2, np.inf)])
    return np.concatenate(links)


def _nearest(points: Floats, count: int, radius: float) -> Links:
    from scipy.spatial import KDTree

    distances, rows = KDTree(points).query(
        points, count + 1, eps=0.5, distance_upper_bound=radius, workers=-1
    )
    found = np.isfinite(distances) & (rows != np.arange(len(points))[:, None])
    return np.stack([found.nonzero()[0], rows[found]], axis=1)

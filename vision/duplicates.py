"""Sorts images into groups of copies, without comparing all pairs."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.pixels import Floats
from agenticvision.vision.signatures import SIGNATURE_RADIUS

_NEIGHBOURS = 6
_NEIGHBOURS_IN_A_CROWD = 2
_SEARCH_SLACK = 0.5  # A neighbour may be this much further away than the true nearest.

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
    for first, second in _links(signatures, tell_apart).tolist():
        neighbours[first].append(second)
        neighbours[second].append(first)

    grouped: set[int] = set()
    for keeper in range(len(signatures)):
        if keeper in grouped:
            continue
        grouped.add(keeper)
        yield keeper, keeper

        checked = set()
        frontier = deque([keeper])
        while frontier:
            member = frontier.popleft()
            for row in neighbours.pop(member, ()):
                if row in grouped or row in checked:
                    continue
                checked.add(row)

                distance = np.linalg.norm(signatures[row] - signatures[keeper])
                if distance < SIGNATURE_RADIUS and is_copy(keeper, row):
                    grouped.add(row)
                    frontier.append(row)
                    yield row, keeper


def _links(signatures: Floats, tell_apart: Callable[[list[int]], Floats]) -> Links:
    """Links each row to its nearest, and in a crowd also to its nearest by finer signatures."""
    coarse_links = _nearest(signatures, _NEIGHBOURS, SIGNATURE_RADIUS)

    links = [coarse_links]
    for crowd in _connected_rows(coarse_links):
        if len(crowd) > _NEIGHBOURS + 1:  # Too many for each to be a neighbour of all the others.
            links_in_crowd = _nearest(tell_apart(crowd), _NEIGHBOURS_IN_A_CROWD, np.inf)
            links.append(np.array(crowd)[links_in_crowd])
    return np.concatenate(links)


def _connected_rows(links: Links) -> list[list[int]]:
    from scipy.cluster.hierarchy import DisjointSet

    components = DisjointSet(np.unique(links).tolist())
    for first, second in links.tolist():
        components.merge(first, second)
    return [sorted(rows) for rows in components.subsets()]


def _nearest(points: Floats, count: int, radius: float) -> Links:
    """Links each point to at most `count` others within `radius`."""
    from scipy.spatial import KDTree

    distances, rows = KDTree(points).query(
        points, count + 1, eps=_SEARCH_SLACK, distance_upper_bound=radius, workers=-1
    )
    own_rows = np.arange(len(points))[:, None]
    is_neighbour = np.isfinite(distances) & (rows != own_rows)
    return np.stack([is_neighbour.nonzero()[0], rows[is_neighbour]], axis=1)

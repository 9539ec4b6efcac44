"""Groups the pictures that a camera took while it pointed one way."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from agenticvision.vision.cameras.alignment import Aligner
from agenticvision.vision.cameras.edges import Edges
from agenticvision.vision.cameras.glimpses import in_cells
from agenticvision.vision.cameras.moments import Moment
from agenticvision.vision.pixels import Floats

SAME_AIM = 0.2
"""Edges that agree so well lie alike. Day and night give 0.25 or more, and unrelated ones 0.1."""

_MOST_AIMS = 40
_ROUNDS = 3
_BRIGHT = 225  # Grey levels.


class Aim:
    """Some pictures whose edges lie alike, and what is usual in them.

    Attributes:
        places: Where they stand in the camera's history.
        directions: The edges that last, of unit length. What passes through has faded.
    """

    def __init__(
        self, places: Sequence[int], history: Sequence[Moment], edges: Sequence[Edges]
    ) -> None:
        self.places = list(places)
        self.moments = [history[place] for place in places]
        self.edges = [edges[place] for place in places]
        self.takes = {moment.when.take for moment in self.moments}

        total = np.sum([each.directions for each in self.edges], axis=0)
        self.directions: Floats = total / np.linalg.norm(total)
        self.aligner = Aligner(self.directions)

    def agreement(self, edges: Edges) -> float:
        return float(np.vdot(self.directions, edges.directions))

    @cached_property
    def lasting(self) -> Floats:
        """How much of the lasting edges each cell has."""
        return in_cells(np.square(self.directions).sum(axis=2))

    @cached_property
    def strengths(self) -> Floats:
        return np.stack([each.strength for each in self.edges])

    @cached_property
    def colours(self) -> Floats:
        return np.stack([moment.glimpse.colours for moment in self.moments])

    @cached_property
    def usual_strength(self) -> Floats:
        """Each cell's detail in fair light."""
        return np.asarray(np.quantile(self.strengths, 0.65, axis=0), np.float32)

    @cached_property
    def share_bright(self) -> Floats:
        """How often each cell is nearly white, as a sky or a river in the sun is."""
        return np.asarray((self.colours.mean(axis=3) >= _BRIGHT).mean(axis=0), np.float32)


def find_aims(history: Sequence[Moment], edges: Sequence[Edges]) -> list[Aim]:
    """Returns the aims that two pictures or more have. The others are in none."""
    if not edges:
        return []
    rows = np.stack([each.directions.ravel() for each in edges])
    agreements = rows @ rows.T

    aims: list[Aim] = []
    free = np.arange(len(rows))
    while len(free) > 1 and len(aims) < _MOST_AIMS:
        among_free = agreements[np.ix_(free, free)]
        members = _grown_from_the_densest(among_free)
        if members.sum() < 2:
            break
        aims.append(Aim(free[members].tolist(), history, edges))
        free = free[~members]
    return aims


def _grown_from_the_densest(agreements: Floats) -> np.ndarray:
    """Each round compares with the members' mean, in which night comes to meet day."""
    are_alike = agreements >= SAME_AIM
    first = are_alike[are_alike.sum(axis=1).argmax()]

    members = first
    for _ in range(_ROUNDS if first.sum() > 1 else 0):
        # A picture is compared with the others alone, since it always agrees with itself.
        with_all = agreements[:, members].sum(axis=1)
        with_others = with_all - members * agreements.diagonal()
        squared_length = with_all[members].sum() - members * (with_all + with_others)
        members = with_others >= SAME_AIM * np.sqrt(squared_length.clip(1e-6))
    return np.asarray(members if members.sum() > 1 else first)

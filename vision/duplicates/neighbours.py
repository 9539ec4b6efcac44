"""Finds the nearest of many vectors without comparing all pairs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.pixels import Floats

Rows = NDArray[np.int32]
Vectors = NDArray[np.int8]

NO_ROW = -1

_LEAF_SIZE = 1024
_MOST_BRANCHES = 64
_SAMPLED_PER_BRANCH = 32
_ROUNDS = 3
_BRANCHES_SEARCHED = 2
_VECTORS_AT_ONCE = 2048


class Neighbours(NamedTuple):
    """For each query its nearest rows, the nearest first, and their cosines."""

    rows: Rows
    likeness: Floats


class Block(NamedTuple):
    """The cosines between some queries and some of the indexed vectors, whose rows ascend."""

    queries: Rows
    rows: Rows
    likeness: Floats


class NeighbourIndex:
    """A tree of k-means clusters. A query goes down the two nearest branches of each node.

    Unlike a k-d tree it stays quick in hundreds of dimensions, and it can leave out groups.
    """

    def __init__(self, vectors: Vectors, rows: Rows | None = None) -> None:
        self._vectors = vectors
        self._rows = np.flatnonzero(vectors.any(axis=1)).astype(np.int32) if rows is None else rows
        self._branches: list[NeighbourIndex] = []
        if len(self._rows) > _LEAF_SIZE:
            self._branch()

    def nearest(
        self, queries: Vectors, count: int, groups: tuple[Rows, Rows] | None = None
    ) -> Neighbours:
        """`groups` numbers the queries and the vectors. A query finds none of its own group."""
        rows = np.full((len(queries), count), NO_ROW, np.int32)
        likeness = np.zeros((len(queries), count), np.float32)
        for block in self.blocks(queries):
            if groups:
                is_own = groups[0][block.queries, None] == groups[1][block.rows]
                np.putmask(block.likeness, is_own, 0)

            found_rows, found_likeness = [rows[block.queries]], [likeness[block.queries]]
            lines = np.arange(len(block.queries))
            for _ in range(count):
                best = block.likeness.argmax(axis=1)
                found_rows.append(block.rows[best, None])
                found_likeness.append(block.likeness[lines, best, None])
                block.likeness[lines, best] = 0

            candidates = np.hstack(found_likeness)
            order = np.argsort(-candidates, axis=1, kind="stable")[:, :count]
            rows[block.queries] = np.take_along_axis(np.hstack(found_rows), order, axis=1)
            likeness[block.queries] = np.take_along_axis(candidates, order, axis=1)
        return Neighbours(rows, likeness)

    def blocks(self, queries: Vectors, chosen: Rows | None = None) -> Iterator[Block]:
        """Compares the queries, or the chosen ones, with the vectors that may be near them."""
        chosen = np.arange(len(queries), dtype=np.int32) if chosen is None else chosen
        if not len(chosen) or not len(self._rows):
            return

        if self._branches:
            ways = _nearest_centres(queries, chosen, self._centres, _BRANCHES_SEARCHED)
            for number, branch in enumerate(self._branches):
                yield from branch.blocks(queries, chosen[(ways == number).any(axis=0)])
            return

        vectors = _unit(self._vectors[self._rows]).T
        for piece in _pieces(chosen):
            yield Block(piece, self._rows, _unit(queries[piece]) @ vectors)

    def _branch(self) -> None:
        count = min(3 * len(self._rows) // _LEAF_SIZE, _MOST_BRANCHES)
        rng = np.random.default_rng(0)
        sample = _unit(self._vectors[rng.choice(self._rows, count * _SAMPLED_PER_BRANCH)])
        centres = sample[:count]
        for _ in range(_ROUNDS):
            is_member = (sample @ centres.T).argmax(axis=1) == np.arange(count)[:, None]
            centres = _unit(is_member.astype(np.float32) @ sample)

        (ways,) = _nearest_centres(self._vectors, self._rows, centres, 1)
        if np.bincount(ways).max() > 0.95 * len(ways):  # Equal vectors cannot be told apart.
            ways = (np.arange(len(ways)) * count // len(ways)).astype(np.uint8)
        self._centres = centres
        self._branches = [
            NeighbourIndex(self._vectors, self._rows[ways == number]) for number in range(count)
        ]


def _nearest_centres(
    vectors: Vectors, rows: Rows, centres: Floats, count: int
) -> NDArray[np.uint8]:
    """Returns their numbers, shaped (count, rows)."""
    numbers = []
    for piece in _pieces(rows):
        products = vectors[piece].astype(np.float32) @ centres.T
        best = np.empty((count, len(piece)), np.uint8)
        for rank in range(count):
            best[rank] = products.argmax(axis=1)
            products[np.arange(len(piece)), best[rank]] = -np.inf
        numbers.append(best)
    return np.hstack(numbers)


def _pieces(rows: Rows) -> Iterator[Rows]:
    for start in range(0, len(rows), _VECTORS_AT_ONCE):
        yield rows[start : start + _VECTORS_AT_ONCE]


def _unit(vectors: Vectors | Floats) -> Floats:
    values = vectors.astype(np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", values, values))
    return np.asarray(values / (lengths[:, None] + np.float32(1e-6)), np.float32)

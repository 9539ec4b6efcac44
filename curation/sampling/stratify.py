"""Assigns groups of images to splits, so that each split gets its share of every class."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.sparse import csr_array

UNASSIGNED = -1

_PASSES = 4
_ROUNDING = 1e-9

# A split may pass its share of the images by half a group, within these limits, to balance classes.
_LEAST_TOLERANCE = 0.002
_MOST_TOLERANCE = 0.04

# From the gravest down. Any of them is worse than an imbalance.
_COST_OF_EMPTY_SPLIT = 1e12
_COST_OF_EXCESS = 1e8
_COST_OF_UNTRAINED_CLASS = 10


def assign_splits(
    counts: csr_array | NDArray[np.float64],
    shares: NDArray[np.float64],
    rng: Generator,
    decided: Sequence[int] = (),
) -> list[int]:
    """Returns the index of each group's split.

    Args:
        counts: A row for each group: the number of its images, then of its boxes in each class.
        shares: The share that each split should get. They add up to 1.
        rng: Breaks ties.
        decided: The split that each group must have, or `UNASSIGNED`.
    """
    balance = _Balance(csr_array(counts, dtype=np.float64), shares)
    for group, split in enumerate(decided):
        if split != UNASSIGNED:
            balance.put(group, split)

    # The hardest to place go first: large groups, and those that hold much of a rare class.
    # But train gets each class once before it fills up.
    order = rng.permutation(np.flatnonzero(balance.splits == UNASSIGNED))
    order = order[np.argsort(-balance.largest_portions()[order], kind="stable")]
    for group in order:
        if balance.new_classes(group):
            balance.place(group, fill_empty=False)
    for group in order[balance.splits[order] == UNASSIGNED]:
        balance.place(group, fill_empty=False)

    # The smallest go first from now on, so that it is they who fill the empty splits.
    for _ in range(_PASSES - 1):
        moves = sum(balance.place(group, fill_empty=True) for group in order[::-1])
        if not moves:
            break
    return balance.splits.tolist()


class _Balance:
    """Keeps count of the portion of the images, and of each class, that each split holds."""

    def __init__(self, counts: csr_array, shares: NDArray[np.float64]) -> None:
        group_count, column_count = counts.shape
        totals = counts.sum(axis=0).clip(1)
        self._portions = counts.copy()
        self._portions.data /= totals[counts.indices]

        # The number of images counts as much as all classes together.
        self._weights = np.ones(column_count)
        self._weights[0] = max(column_count - 1, 1)

        usual_portion = np.median(self._portions[:, [0]].toarray())
        self._limits = shares + np.clip(usual_portion / 2, _LEAST_TOLERANCE, _MOST_TOLERANCE)

        self._shares = shares
        self._held = np.zeros((len(shares), column_count))
        self._group_counts = np.zeros(len(shares), int)
        self.splits = np.full(group_count, UNASSIGNED)

    def largest_portions(self) -> NDArray[np.float64]:
        return self._portions.max(axis=1).toarray().ravel()

    def new_classes(self, group: int) -> int:
        """Counts the group's classes that the largest split, which is trained on, still lacks."""
        is_lacking = self._held[self._shares.argmax(), 1:] < _ROUNDING
        return int(np.count_nonzero(self._portions_of(group)[1:][is_lacking]))

    def place(self, group: int, fill_empty: bool) -> bool:
        """Puts a group where it upsets the shares least, and returns whether it has moved."""
        portions = self._portions_of(group)
        previous = self.splits[group]
        if previous != UNASSIGNED:
            self._held[previous] -= portions
            self._group_counts[previous] -= 1

        # What adding the group does to each split's chi-squared distance from its share.
        surplus = self._held - self._shares[:, None]
        costs = portions * (2 * surplus + portions) @ self._weights / self._shares
        costs[self._shares.argmax()] -= _COST_OF_UNTRAINED_CLASS * self.new_classes(group)
        costs += _COST_OF_EXCESS * self._excess_from(portions[0])
        if fill_empty and self._may_fill_empty(previous, image_portion=portions[0]):
            costs -= _COST_OF_EMPTY_SPLIT * (self._group_counts == 0)

        best = int(costs.argmin())
        self.put(group, best)
        return bool(best != previous)

    def put(self, group: int, split: int) -> None:
        self.splits[group] = split
        self._held[split] += self._portions_of(group)
        self._group_counts[split] += 1

    def _excess_from(self, image_portion: float) -> NDArray[np.float64]:
        """Rare classes all pull towards the largest split, so its size needs a limit of its own."""
        before = (self._held[:, 0] - self._limits).clip(0)
        after = (self._held[:, 0] + image_portion - self._limits).clip(0)
        return (after**2 - before**2) / self._shares

    def _portions_of(self, group: int) -> NDArray[np.float64]:
        """Reads one row, many times quicker than the sparse array's own indexing."""
        start, end = self._portions.indptr[group : group + 2]
        row = np.zeros(len(self._weights))
        row[self._portions.indices[start:end]] = self._portions.data[start:end]
        return row

    def _may_fill_empty(self, previous: int, image_portion: float) -> bool:
        """Neither most of the images nor the largest split's only group moves to fill one."""
        is_last_of_largest = previous == self._shares.argmax() and not self._group_counts[previous]
        return image_portion <= 0.5 and not is_last_of_largest

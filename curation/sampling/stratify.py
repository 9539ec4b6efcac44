"""Assigns groups of images to splits, so that each split gets its share of every class."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.sparse import csr_array

_PASSES = 4
_COST_OF_EMPTY_SPLIT = 1e3  # It is worse than any imbalance.
_UNASSIGNED = -1


def assign_splits(
    counts: csr_array | NDArray[np.float64], shares: NDArray[np.float64], rng: Generator
) -> list[int]:
    """Returns the index of each group's split.

    Args:
        counts: A row for each group: the number of its images, then of its boxes in each class.
        shares: The share that each split should get. They add up to 1.
        rng: Breaks ties.
    """
    balance = _Balance(csr_array(counts, dtype=np.float64), shares)

    # The hardest to place go first: large groups, and those that hold much of a rare class.
    order = rng.permutation(counts.shape[0])
    order = order[np.argsort(-balance.largest_portions()[order], kind="stable")]
    for group in order:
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

        self._shares = shares
        self._held = np.zeros((len(shares), column_count))
        self._group_counts = np.zeros(len(shares), int)
        self.splits = np.full(group_count, _UNASSIGNED)

    def largest_portions(self) -> NDArray[np.float64]:
        return self._portions.max(axis=1).toarray().ravel()

    def place(self, group: int, fill_empty: bool) -> bool:
        """Puts a group where it upsets the shares least, and returns whether it has moved."""
        portions = self._portions_of(group)
        previous = self.splits[group]
        if previous != _UNASSIGNED:
            self._held[previous] -= portions
            self._group_counts[previous] -= 1

        # What adding the group does to each split's chi-squared distance from its share.
        surplus = self._held - self._shares[:, None]
        costs = portions * (2 * surplus + portions) @ self._weights / self._shares
        if fill_empty and self._may_fill_empty(previous, image_portion=portions[0]):
            costs -= _COST_OF_EMPTY_SPLIT * (self._group_counts == 0)

        best = int(costs.argmin())
        self.splits[group] = best
        self._held[best] += portions
        self._group_counts[best] += 1
        return bool(best != previous)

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

"""Assigns groups of images to splits, so that each split gets its share of every class."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.sparse import csr_array

UNASSIGNED = -1

_PASSES = 4

# Moving one group at a time gets stuck if they are few and large, so it is tried in several orders.
_MOST_TRIES = 12
_GROUPS_IN_ALL_TRIES = 600

# A split may pass its share of the images by half a group, within these limits, to balance classes.
_LEAST_TOLERANCE = 0.002
_MOST_TOLERANCE = 0.04
_TOLERANCE_FOR_A_CLASS = 0.1  # If train would otherwise lack it.

# Either is worse than any imbalance.
_COST_OF_EMPTY_SPLIT = 1e15
_COST_OF_EXCESS = 1e5


def assign_splits(
    counts: csr_array | NDArray[np.float64],
    shares: NDArray[np.float64],
    rng: Generator,
    decided: Sequence[int] = (),
) -> list[int]:
    """Returns the index of each group's split. The largest split gets every class if it has room.

    Args:
        counts: A row for each group: the number of its images, then of its boxes in each class.
        shares: The share that each split should get. They add up to 1.
        rng: Breaks ties.
        decided: The split that each group must have, or `UNASSIGNED`.
    """
    table = csr_array(counts, dtype=np.float64)
    tries = np.clip(_GROUPS_IN_ALL_TRIES // table.shape[0], 1, _MOST_TRIES)
    results = (_try(table, shares, rng, decided, is_first=not number) for number in range(tries))
    return min(results, key=_Balance.cost).splits.tolist()


def _try(
    counts: csr_array,
    shares: NDArray[np.float64],
    rng: Generator,
    decided: Sequence[int],
    is_first: bool,
) -> "_Balance":
    balance = _Balance(counts, shares)
    for group, split in enumerate(decided):
        if split != UNASSIGNED:
            balance.put(group, split)
    reserved = balance.reserve_classes(rng)

    # The hardest to place go first: large groups, and those that hold much of a rare class.
    order = rng.permutation(np.flatnonzero(balance.splits == UNASSIGNED))
    if is_first:
        order = order[np.argsort(-balance.largest_portions()[order], kind="stable")]
    for group in order:
        balance.place(group, fill_empty=False)

    # The smallest go first from now on, so that it is they who fill the empty splits.
    for _ in range(_PASSES - 1):
        moves = sum(balance.place(group, fill_empty=True) for group in order[::-1])
        if not moves:
            break

    for group in reversed(reserved):
        if balance.has_empty_split:
            balance.place(group, fill_empty=True)
    return balance


class _Balance:
    """Keeps count of the portion of the images, and of each class, that each split holds."""

    def __init__(self, counts: csr_array, shares: NDArray[np.float64]) -> None:
        group_count, column_count = counts.shape
        totals = counts.sum(axis=0).clip(1)
        self._portions = counts.copy()
        self._portions.data /= totals[counts.indices]
        self._sizes = self._portions[:, [0]].toarray().ravel()

        # The number of images counts as much as all classes together.
        self._weights = np.ones(column_count)
        self._weights[0] = max(column_count - 1, 1)

        # Rare classes all pull towards the largest split, so the sizes need limits of their own.
        usual_size = self._sizes @ self._sizes
        self._limits = shares + np.clip(usual_size / 2, _LEAST_TOLERANCE, _MOST_TOLERANCE)

        self._shares = shares
        self._held = np.zeros((len(shares), column_count))
        self._group_counts = np.zeros(len(shares), int)
        self.splits = np.full(group_count, UNASSIGNED)

    @property
    def has_empty_split(self) -> bool:
        return not self._group_counts.all()

    def cost(self) -> float:
        """Returns how far the splits are from their shares, as `place` reckons it."""
        distances = (self._held - self._shares[:, None]) ** 2 @ self._weights / self._shares
        excess = self._excess(self._held[:, 0])
        empty_count = np.count_nonzero(self._group_counts == 0)
        return float((distances + excess).sum() + _COST_OF_EMPTY_SPLIT * empty_count)

    def largest_portions(self) -> NDArray[np.float64]:
        return self._portions.max(axis=1).toarray().ravel()

    def reserve_classes(self, rng: Generator) -> list[int]:
        """Gives the largest split the group with most of each class, and returns those groups."""
        train = int(self._shares.argmax())
        other_limit = np.delete(self._limits, train).max(initial=0)
        is_bound_for_train = (self.splits == UNASSIGNED) & (self._sizes > 2 * other_limit)
        by_class = self._portions.tocsc()

        # What is decided already cannot make room, so the split may then grow a little more.
        most = self._shares[train] + _TOLERANCE_FOR_A_CLASS
        limit = most if self._group_counts[train] else self._limits[train]

        reserved = []
        for column in 1 + rng.permutation(len(self._weights) - 1):
            start, end = by_class.indptr[column : column + 2]
            groups, portions = by_class.indices[start:end], by_class.data[start:end]
            if not len(groups):
                continue

            best = rng.choice(np.flatnonzero(portions == portions.max()))
            group = int(groups[best])
            is_needed = not self._held[train, column] or portions[best] > 0.5
            if not is_needed or self.splits[group] != UNASSIGNED:
                continue

            size = self._held[train, 0] + self._sizes[group]
            to_come = self._sizes[is_bound_for_train].max(initial=0)
            is_bound = bool(is_bound_for_train[group])
            if size <= limit and (is_bound or size + to_come <= most):
                is_bound_for_train[group] = False
                self.put(group, train)
                reserved.append(group)
        return reserved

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
        costs += self._excess(self._held[:, 0] + portions[0]) - self._excess(self._held[:, 0])
        if fill_empty and self._may_fill_empty(previous, image_portion=portions[0]):
            costs -= _COST_OF_EMPTY_SPLIT * (self._group_counts == 0)

        best = int(costs.argmin())
        self.put(group, best)
        return bool(best != previous)

    def put(self, group: int, split: int) -> None:
        self.splits[group] = split
        self._held[split] += self._portions_of(group)
        self._group_counts[split] += 1

    def _excess(self, sizes: NDArray[np.float64]) -> NDArray[np.float64]:
        """Returns the cost of each split's passing its limit."""
        beyond = np.maximum(sizes - self._limits, 0)
        return _COST_OF_EXCESS * len(self.splits) * beyond**2 / self._shares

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

"""Deals groups of images out to splits, so that each gets its share of every class."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

_PASSES = 4
_EMPTY = 1e3  # An empty split is worse than any imbalance.


def assign_splits(
    counts: NDArray[np.float64], shares: NDArray[np.float64], rng: Generator
) -> list[int]:
    """The split of each group. `counts` has a row for each: its images, then its boxes by class."""
    portions = counts / counts.sum(axis=0).clip(1)
    # The number of images counts as much as all classes together.
    weights = np.ones(counts.shape[1])
    weights[0] = max(len(weights) - 1, 1)
    held, sizes = np.zeros((len(shares), counts.shape[1])), np.zeros(len(shares), int)
    homes = np.full(len(counts), -1)
    # The hardest to place go first: large groups, and those that hold much of a rare class.
    order = rng.permutation(len(counts))
    order = order[np.argsort(-portions[order].max(axis=1), kind="stable")]
    for number in range(_PASSES):
        moved = False
        for group in order:
            if (home := homes[group]) >= 0:
                held[home] -= portions[group]
                sizes[home] -= 1
            # What adding it does to each split's chi-squared distance from its share.
            rise = portions[group] * (2 * (held - shares[:, None]) + portions[group])
            cost = rise @ weights / shares
            if number and (home != shares.argmax() or sizes[home]):
                cost -= _EMPTY * (sizes == 0) * (portions[group, 0] <= 0.5)
            homes[group] = best = int(cost.argmin())
            held[best] += portions[group]
            sizes[best] += 1
            moved |= best != home
        order = order[::-1] if number == 0 else order  # The smallest fill the empty splits.
        if not moved:
            break
    return homes.tolist()

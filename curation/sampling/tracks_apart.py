"""Keeps each track of a cut video on one side of the cuts."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product

_SHRINKINGS = (1, 0.5, 0.25, 0)


def parted_rows(
    tracks: Sequence[Sequence[int]],
    splits: Mapping[int, str],
    chosen: Collection[int],
    shares: Mapping[str, float],
) -> set[int]:
    """Returns the chosen rows that must have no split, so that no track lies in two.

    A track stays in the split that has it outside the view, or else in the smallest that has it.
    """
    smallest_first = sorted(set(splits.values()), key=lambda name: (shares.get(name, 0), name))
    gap: set[int] = set()

    # Whatever the smaller splits give up frees the frames of the larger ones.
    for name in smallest_first:
        for track in tracks:
            rows = [row for row in track if row in splits and row not in gap]
            homes = {splits[row] for row in rows if row not in chosen}
            if homes or name in {splits[row] for row in rows}:
                gap.update(r for r in rows if r in chosen and splits[r] not in (homes or {name}))
    return gap


def smaller_shares(shares: Mapping[str, float]) -> Iterator[dict[str, float]]:
    """Yields these shares, and then others that give more and more to the largest split.

    Where tracks are long, a smaller held-out stretch costs far fewer of the frames beside it.
    """
    largest = max(shares, key=shares.__getitem__)
    others = [name for name in shares if name != largest]
    for factors in product(_SHRINKINGS, repeat=len(others)):
        smaller = {name: shares[name] * f for name, f in zip(others, factors, strict=True) if f}
        yield smaller | {largest: 1 - sum(smaller.values())}


def fullness(
    splits: Mapping[int, str], tracks: Sequence[Sequence[int]], shares: Mapping[str, float]
) -> float:
    """Rates a way to cut by what each split keeps once the tracks are apart.

    A few frames in an empty split are worth more than as many in a full one.
    """
    gap = parted_rows(tracks, splits, splits, shares)
    sizes = Counter(name for row, name in splits.items() if row not in gap)
    return sum(math.sqrt(min(sizes[name] / len(splits), share)) for name, share in shares.items())

"""Cuts footage into stretches of time, and leaves a gap wherever two splits would touch."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, groupby, pairwise

import numpy as np

from agenticvision.curation.cleaning.kinship import Kinship
from agenticvision.curation.sampling.tracks_apart import fullness, parted_rows, smaller_shares
from agenticvision.curation.scenes.layout import is_large
from agenticvision.storage.splits import SPLITS

# The best first: with train in the middle, it pays for both gaps, and val lies far from test.
_ORDERS = (("val", "train", "test"), ("train", "val", "test"), ("val", "test", "train"))
_SLACK = 0.02  # A cut moves by up to this share of the frames to reach a pause.
_NO_SPLIT = -1


def cut_stretches(
    kinship: Kinship,
    classes: Mapping[int, Sequence[str]],
    shares: Mapping[str, float],
    kept: Mapping[int, str],
) -> dict[int, str]:
    """Returns the split of each chosen row that is on one of the layout's stretches.

    Args:
        kinship: The images.
        classes: The classes of each chosen row. Train gets the stretch that has most of them.
        shares: The share of each split.
        kept: The rows that stay in their splits. A few new rows follow the one before them.
    """
    everything = np.ones(len(kinship.footage.frames), bool)
    pairs = kinship.layout.neighbours.pairs_among(everything)
    touching = {frozenset(pair) for pair in pairs.tolist()}

    def trained_classes(splits: dict[int, str]) -> int:
        return len({name for row in splits if splits[row] == "train" for name in classes[row]})

    splits: dict[int, str] = {}
    for stretch in kinship.layout.stretches:
        chosen = [row for row in stretch if row in classes]
        current = next((kept[row] for row in chosen if row in kept), None)

        for is_kept, run in groupby(chosen, key=kept.__contains__):
            rows = list(run)
            if is_kept:
                splits |= {row: kept[row] for row in rows}
                current = kept[rows[-1]]
            elif current and not is_large(len(rows), kinship.footage):
                splits |= dict.fromkeys(rows, current)
            else:
                is_pause = [frozenset(pair) not in touching for pair in pairwise(rows)]
                ways = _best_ways(rows, is_pause, shares, kinship.tracks)
                splits |= max(ways, key=trained_classes)
    return splits


def gap_rows(
    kinship: Kinship,
    splits: Sequence[str | None],
    chosen: Collection[int],
    shares: Mapping[str, float],
) -> set[int]:
    """Returns the chosen rows that must have no split, so that nothing leaks.

    Args:
        kinship: The images.
        splits: The split of each row.
        chosen: The rows that may lose theirs.
        shares: Of two neighbours, the one in the larger split gives way.
    """
    gap = _surplus_copies(kinship, splits, chosen)
    placed = {row: name for row, name in enumerate(splits) if name and row not in gap}
    gap |= parted_rows(kinship.tracks, placed, chosen, shares)

    by_size = sorted(SPLITS, key=lambda name: -shares.get(name, 0))
    ranks = np.array([by_size.index(name) if name else _NO_SPLIT for name in splits])
    ranks[sorted(gap)] = _NO_SPLIT
    is_chosen = np.array([row in chosen for row in range(len(splits))])

    while True:
        pairs = kinship.layout.neighbours.pairs_among(ranks != _NO_SPLIT)
        pairs = pairs[(ranks[pairs[:, 0]] != ranks[pairs[:, 1]]) & is_chosen[pairs].any(axis=1)]
        if not len(pairs):
            return gap

        standing = np.where(is_chosen[pairs], ranks[pairs], len(SPLITS))
        losers = pairs[np.arange(len(pairs)), standing.argmin(axis=1)]
        ranks[losers] = _NO_SPLIT
        gap.update(losers.tolist())


def _best_ways(
    rows: list[int],
    is_pause: Sequence[bool],
    shares: Mapping[str, float],
    all_tracks: Sequence[Sequence[int]],
) -> list[dict[int, str]]:
    """Returns ways to cut a stretch. If it has tracks, only those that leave the splits fullest."""
    in_stretch = set(rows)
    tracks = [track for track in all_tracks if not in_stretch.isdisjoint(track)]
    if not tracks:
        return [_cut(rows, is_pause, order, shares) for order in _ORDERS]

    orders = [*_ORDERS, *(order[::-1] for order in _ORDERS)]
    cuts = (_cut(rows, is_pause, o, smaller) for smaller in smaller_shares(shares) for o in orders)
    return [max(cuts, key=lambda splits: fullness(splits, tracks, shares))]


def _cut(
    rows: list[int], is_pause: Sequence[bool], order: Sequence[str], shares: Mapping[str, float]
) -> dict[int, str]:
    names = [name for name in order if name in shares]
    ends = accumulate(shares[name] for name in names[:-1])
    cuts = [0, *(_nearest_pause(round(end * len(rows)), is_pause) for end in ends), len(rows)]
    return {
        row: name
        for name, (start, end) in zip(names, pairwise(cuts), strict=True)
        for row in rows[start:end]
    }


def _nearest_pause(cut: int, is_pause: Sequence[bool]) -> int:
    """`is_pause` tells for each row whether it is no neighbour of the next."""
    slack = int(_SLACK * len(is_pause))
    nearby = range(max(cut - slack, 1), min(cut + slack, len(is_pause)) + 1)
    pauses = [place for place in nearby if is_pause[place - 1]]
    return min(pauses, key=lambda place: abs(place - cut), default=cut)


def _surplus_copies(
    kinship: Kinship, splits: Sequence[str | None], chosen: Collection[int]
) -> set[int]:
    """A picture stays in the split that has it outside the view, or else has most of its copies."""
    surplus: set[int] = set()
    for copies in [*kinship.transformed, *kinship.copies]:
        rows = [row for row in copies if splits[row] and row not in surplus]
        deciding = [row for row in rows if row not in chosen] or rows
        counts = Counter(splits[row] for row in deciding)

        home = max(reversed(SPLITS), key=counts.__getitem__)
        surplus.update(row for row in rows if row in chosen and splits[row] != home)
    return surplus

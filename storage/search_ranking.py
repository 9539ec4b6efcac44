"""From similarities to hits."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from agenticvision.storage.search_entries import Entries
from agenticvision.storage.vectors import VectorStore
from agenticvision.vision.pixels import Floats


@dataclass(frozen=True)
class Match:
    """
    Attributes:
        score: The cosine similarity; for a moment, that of its best frame.
        label_id: Of the object, where objects were searched.
        start: Of a moment in a video, in seconds.
    """

    sample_id: str
    score: float
    label_id: str | None = None
    start: float | None = None
    end: float | None = None


def best_matches(
    entries: Entries, store: VectorStore, query: Floats, k: int | None, reverse: bool = False
) -> list[Match]:
    entries = entries.embedded
    if not len(entries.rows):
        return []
    scores = store.similarities(entries.rows, query / np.linalg.norm(query))
    merits = -scores if reverse else scores
    is_video = not np.isnan(entries.spans[0, 0])
    found = moments(merits, entries.sample_ids) if is_video else _singly(merits, k)
    return [
        Match(
            entries.sample_ids[best].decode(),
            float(scores[best]),
            entries.ids[best].decode() if entries.ids[best] != entries.sample_ids[best] else None,
            float(entries.spans[first, 0]) if is_video else None,
            float(entries.spans[last, 1]) if is_video else None,
        )
        for best, first, last in islice(found, k)
    ]


def moments(scores: Floats, videos: NDArray[np.bytes_]) -> Iterator[tuple[int, int, int]]:
    """The best, first and last frame of each moment, best first. No two of them touch.

    A moment reaches as far from its peak as frames score nearer to it than to the usual frame.
    """
    usual = float(np.median(scores))
    taken, kept = np.zeros((2, len(scores)), bool)

    def neighbours(row: int, other: int) -> bool:
        return 0 <= other < len(scores) and videos[other] == videos[row]

    def reach(row: int, step: int, lowest: float) -> int:
        while (
            neighbours(row, row + step) and not taken[row + step] and scores[row + step] >= lowest
        ):
            row += step
        return row

    for peak in map(int, np.argsort(-scores, kind="stable")):
        if taken[peak]:
            continue
        lowest = min((scores[peak] + usual) / 2, scores[peak])
        first, last = reach(peak, -1, lowest), reach(peak, 1, lowest)
        taken[first : last + 1] = True
        # What borders on a better moment is only its slope.
        if not any(neighbours(peak, row) and kept[row] for row in (first - 1, last + 1)):
            kept[first : last + 1] = True
            yield peak, first, last


def _singly(scores: Floats, k: int | None) -> Iterator[tuple[int, int, int]]:
    rows = np.arange(len(scores))
    if k is not None and k < len(scores):
        rows = np.flatnonzero(scores >= np.partition(scores, -k)[-k])
    return ((row, row, row) for row in rows[np.argsort(-scores[rows], kind="stable")].tolist())

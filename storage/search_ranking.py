"""Ranks a dataset's entries by their similarity to a query, and joins frames into moments."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agenticvision.storage.search_entries import Entries
from agenticvision.storage.vectors import VectorStore
from agenticvision.vision.pixels import Floats


@dataclass(frozen=True)
class Match:
    """An image, an object or a moment of a video that is near a query.

    Attributes:
        score: The cosine similarity; for a moment, that of its best frame.
        label_id: The id of the object, where objects were searched.
        start: When a moment begins, in seconds.
        end: When it ends.
    """

    sample_id: str
    score: float
    label_id: str | None = None
    start: float | None = None
    end: float | None = None


class Moment(NamedTuple):
    """Frames that follow each other, given by their places among the entries."""

    best: int
    first: int
    last: int


def best_matches(
    entries: Entries, store: VectorStore, query: Floats, k: int | None, reverse: bool = False
) -> list[Match]:
    """Returns the `k` nearest, or all, best first. With `reverse`, it returns the farthest."""
    entries = entries.embedded
    if len(entries.rows) == 0:
        return []

    scores = store.similarities(entries.rows, query / np.linalg.norm(query))
    ranked_by = -scores if reverse else scores

    is_video = not np.isnan(entries.spans[0, 0])
    if is_video:
        found = islice(moments(ranked_by, entries.sample_ids), k)
        return [_moment_match(entries, scores, moment) for moment in found]
    return [_still_match(entries, scores, place) for place in _highest(ranked_by, k)]


def moments(scores: Floats, video_ids: NDArray[np.bytes_]) -> Iterator[Moment]:
    """Yields moments, best first. No two of them touch.

    A moment reaches as far from its peak as frames score nearer to it than to the median frame.

    Args:
        scores: One for each frame. A video's frames follow each other in time.
        video_ids: The video of each frame.
    """
    median = float(np.median(scores))
    is_visited = np.zeros(len(scores), bool)
    is_in_moment = np.zeros(len(scores), bool)

    def in_same_video(frame: int, other: int) -> bool:
        return 0 <= other < len(scores) and video_ids[other] == video_ids[frame]

    def extend(peak: int, direction: int) -> int:
        lowest_score = min((scores[peak] + median) / 2, scores[peak])
        frame = peak + direction
        while (
            in_same_video(peak, frame) and not is_visited[frame] and scores[frame] >= lowest_score
        ):
            frame += direction
        return frame - direction

    for peak in map(int, np.argsort(-scores, kind="stable")):
        if is_visited[peak]:
            continue
        first = extend(peak, -1)
        last = extend(peak, 1)
        is_visited[first : last + 1] = True

        # What borders on a better moment is only that one's slope.
        borders = [frame for frame in (first - 1, last + 1) if in_same_video(peak, frame)]
        if not is_in_moment[borders].any():
            is_in_moment[first : last + 1] = True
            yield Moment(peak, first, last)


def _highest(scores: Floats, k: int | None) -> list[int]:
    """Returns the places of the `k` highest scores. Equal ones keep their order."""
    places = np.arange(len(scores))
    if k is not None and k < len(scores):
        kth_highest = np.partition(scores, -k)[-k]
        places = np.flatnonzero(scores >= kth_highest)
    order = np.argsort(-scores[places], kind="stable")
    return places[order][:k].tolist()


def _still_match(entries: Entries, scores: Floats, place: int) -> Match:
    sample_id = entries.sample_ids[place].decode()
    own_id = entries.ids[place].decode()
    label_id = None if own_id == sample_id else own_id
    return Match(sample_id, float(scores[place]), label_id)


def _moment_match(entries: Entries, scores: Floats, moment: Moment) -> Match:
    return Match(
        sample_id=entries.sample_ids[moment.best].decode(),
        score=float(scores[moment.best]),
        start=float(entries.spans[moment.first, 0]),
        end=float(entries.spans[moment.last, 1]),
    )

"""Ranks a dataset's entries by their similarity to a query.

All are ranked by estimates first. Those that may be among the best are then looked up exactly.
"""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from agenticvision.storage.entry_table import Entries
from agenticvision.storage.id_arrays import Places
from agenticvision.storage.search_moments import Moment, lowest_in_moment, median_of, moments
from agenticvision.storage.vector_index import estimates_for
from agenticvision.storage.vectors import NOT_EMBEDDED, VectorStore
from agenticvision.vision.pixels import Floats

_STANDARD_ERRORS = 3.5  # By more than this, one estimate in 4,000 is too low.
_FIRST_LOOKED_UP = 256
_MOST_LOOKED_UP = 8000  # Beyond `k`. It is reached only where thousands score all but the same.
_ROUNDS_FOR_MOMENTS = 4


@dataclass(frozen=True)
class Match:
    """An image, an object or a moment of a video that is near a query.

    Attributes:
        score: The cosine similarity; for a moment, that of its best frame.
        label_id: The id of the object, where objects were searched.
        start: When a moment begins, in seconds.
        end: When it ends.
        row: Where the vector that has this score is in the store.
    """

    sample_id: str
    score: float
    label_id: str | None = None
    start: float | None = None
    end: float | None = None
    row: int = NOT_EMBEDDED


def best_matches(
    entries: Entries, store: VectorStore, query: Floats, k: int | None, reverse: bool = False
) -> list[Match]:
    """Returns the `k` nearest, or all, best first. With `reverse`, it returns the farthest.

    Their scores are exact. Entries that are not embedded are passed over.
    """
    sign = -1 if reverse else 1
    ranking = _Ranking(entries, store, sign * query / np.linalg.norm(query))
    if k is None:
        ranking.look_up(np.flatnonzero(ranking.margins))
        k = len(entries.rows)

    if entries.are_frames:
        found = ranking.best_moments(k)
    else:
        found = [Moment(place, place, place) for place in ranking.best_places(k).tolist()]
    return [_match(entries, moment, sign * float(ranking.scores[moment.best])) for moment in found]


class _Ranking:
    """The entries' scores for one query.

    Attributes:
        scores: Estimated at first, and exact once looked up. NaN for what is not embedded.
        margins: By how much each may be off.
    """

    def __init__(self, entries: Entries, store: VectorStore, query: Floats) -> None:
        self._entries = entries
        self._store = store
        self._query = query
        self.scores, self.margins = estimates_for(store, entries.rows, query)
        self.margins *= _STANDARD_ERRORS

    def look_up(self, places: Places) -> None:
        rows = self._entries.rows[places]
        self.scores[places] = self._store.similarities(rows, self._query)
        self.margins[places] = 0

    def best_places(self, k: int) -> Places:
        """Equal scores keep their order."""
        places = _highest(self.scores, k + _FIRST_LOOKED_UP)
        if self.margins.any():
            self.look_up(places)
            lowest_of_best = np.sort(self.scores[places])[-k:][0]
            self.look_up(self._likeliest(self._may_reach(lowest_of_best), _MOST_LOOKED_UP))
            places = np.flatnonzero(self.scores >= lowest_of_best)
            places = places[self.margins[places] == 0]
        return places[np.argsort(-self.scores[places], kind="stable")[:k]]

    def best_moments(self, k: int) -> list[Moment]:
        """A score that is looked up can move a moment's ends, and so which moments there are."""
        found = self._moments(k)
        for _ in range(_ROUNDS_FOR_MOMENTS):
            doubtful = self._doubtful_for(found, k)
            if not len(doubtful):
                break
            self.look_up(doubtful)
            found = self._moments(k)

        self.look_up(np.array([moment.best for moment in found], np.intp))
        return sorted(found, key=lambda moment: -self.scores[moment.best])

    def _moments(self, k: int) -> list[Moment]:
        entries = self._entries
        return list(islice(moments(self.scores, entries.sample_ids, entries.spans), k))

    def _doubtful_for(self, found: list[Moment], k: int) -> Places:
        """Returns the frames that may be a moment's peak, or lie on the other side of its end."""
        if not found or not self.margins.any():
            return np.empty(0, np.intp)

        may_be_peak = self._may_reach(self.scores[found[-1].best] if len(found) == k else -np.inf)
        median = median_of(self.scores)
        near_ends = []
        for best, first, last in found:
            inside = slice(first, last + 1)
            may_be_peak[inside] &= self.scores[inside] + self.margins[inside] >= self.scores[best]

            around = np.arange(max(first - 1, 0), min(last + 2, len(self.scores)))
            from_end = np.abs(self.scores[around] - lowest_in_moment(self.scores[best], median))
            near_ends.append(around[from_end < self.margins[around]])

        most = k + _MOST_LOOKED_UP // _ROUNDS_FOR_MOMENTS
        return np.concatenate([self._likeliest(may_be_peak, most), *near_ends])[:most]

    def _may_reach(self, score: float) -> NDArray[np.bool_]:
        """Tells which of the estimated scores may in truth be this high."""
        return (self.scores + self.margins >= score) & (self.margins > 0)

    def _likeliest(self, is_contender: NDArray[np.bool_], most: int) -> Places:
        places = np.flatnonzero(is_contender)
        hopes = np.asarray(self.scores[places] + self.margins[places] / 2, np.float32)
        return places[_highest(hopes, most)]


def _highest(scores: Floats, count: int) -> Places:
    """Returns the places of the `count` highest scores that are not NaN, in rising order."""
    if count >= len(scores):
        return np.flatnonzero(~np.isnan(scores))

    negated = -scores
    negated.partition(count - 1)  # NaN comes last.
    lowest = np.fmax(-negated[count - 1], -np.inf)
    higher = np.flatnonzero(scores > lowest)
    equal = np.flatnonzero(scores == lowest)
    return np.union1d(higher, equal[: count - len(higher)])


def _match(entries: Entries, moment: Moment, score: float) -> Match:
    sample_id = entries.sample_ids[moment.best].decode()
    own_id = entries.ids[moment.best].decode()
    row = int(entries.rows[moment.best])
    if not entries.are_frames:
        return Match(sample_id, score, None if own_id == sample_id else own_id, row=row)

    start = float(entries.spans[moment.first, 0])
    end = float(entries.spans[moment.last, 1])
    return Match(sample_id, score, start=start, end=end, row=row)

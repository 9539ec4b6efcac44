"""Sorts images into groups of copies, each headed by its original."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from agenticvision.vision.duplicates.candidates import CandidateSearch, Pair, ordered
from agenticvision.vision.duplicates.neighbours import Rows

Judge = Callable[[Sequence[Pair]], Sequence[int | None]]
"""Returns for each pair of rows the one that is the original, or None if they are not copies."""

_ROWS_AT_ONCE = 10_000
_PAIRS_AT_ONCE = 32


def find_originals(
    search: CandidateSearch,
    judge: Judge,
    known_pairs: Iterable[Pair],
    advance: Callable[[int], object],
) -> Rows:
    """Returns for each row that of its original, which may be itself.

    The most alike pairs come first, and two groups merge only if their originals are copies of each
    other. So a blurry copy, which fits several frames of a camera, cannot tie them together.

    Args:
        search: Proposes the pairs.
        judge: Decides.
        known_pairs: Pairs to try whether they are proposed or not.
        advance: Is told how many more rows have been searched for.
    """
    groups = _Groups(search, judge)
    likeness = {ordered(*pair): search.match(*pair).likeness for pair in known_pairs}
    originals = np.arange(len(search), dtype=np.int32)

    # A picture's copies can crowd each other out, so a group that has grown searches again.
    searching = originals
    while len(searching):
        for start in range(0, len(searching), _ROWS_AT_ONCE):
            rows = searching[start : start + _ROWS_AT_ONCE]
            matches = {pair: search.match(*pair) for pair in search.pairs(rows, originals)}
            likeness |= {pair: found.likeness for pair, found in matches.items() if found.is_close}
            advance(len(rows) if searching is originals else 0)
        groups.merge(sorted(likeness, key=lambda pair: (-likeness[pair], pair)))

        likeness.clear()
        before, originals = originals, groups.originals()
        searching = np.unique(originals[originals != before])
    return originals


class _Groups:
    def __init__(self, search: CandidateSearch, judge: Judge) -> None:
        self._parents = list(range(len(search)))
        self._search = search
        self._judge = judge
        self._different: set[Pair] = set()

    def originals(self) -> Rows:
        return np.fromiter(map(self._original_of, range(len(self._parents))), np.int32)

    def merge(self, pairs: Iterable[Pair]) -> None:
        """Takes the pairs in order. Those that share no group are judged together."""
        waiting: list[Pair] = []
        for pair in pairs:
            busy = {row for waiting_pair in waiting for row in waiting_pair}
            if len(waiting) == _PAIRS_AT_ONCE or busy.intersection(map(self._original_of, pair)):
                self._settle(waiting)
                waiting = []

            heads = ordered(*map(self._original_of, pair))
            is_open = heads[0] != heads[1] and heads not in self._different
            if is_open and self._search.match(*heads).is_close:
                waiting.append(heads)
        self._settle(waiting)

    def _settle(self, pairs: list[Pair]) -> None:
        for pair, original in zip(pairs, self._judge(pairs), strict=True):
            if original is None:
                self._different.add(pair)
            else:
                self._parents[pair[0]] = self._parents[pair[1]] = original

    def _original_of(self, row: int) -> int:
        while self._parents[row] != row:
            self._parents[row] = self._parents[self._parents[row]]
            row = self._parents[row]
        return row

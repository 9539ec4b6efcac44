"""Sets of rows that grow by being joined."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import pairwise

from scipy.cluster.hierarchy import DisjointSet


class Partition:
    """Starts with each row alone. Two sets that have different names never join."""

    def __init__(self, count: int, names: Mapping[int, str] | None = None) -> None:
        self._count = count
        self._sets = DisjointSet(range(count))
        self._names = dict(names or {})

    def root_of(self, row: int) -> int:
        """Returns the row that stands for this one's set, until that is joined with another."""
        return int(self._sets[row])

    def size_of(self, row: int) -> int:
        return int(self._sets.subset_size(row))

    def name_of(self, row: int) -> str | None:
        return self._names.get(self.root_of(row))

    def may_join(self, first: int, second: int) -> bool:
        """Whether the rows are still apart, and need not stay so."""
        roots = {self.root_of(first), self.root_of(second)}
        return len(roots) == 2 and len({self._names[r] for r in roots if r in self._names}) < 2

    def join(self, first: int, second: int) -> None:
        if not self.may_join(first, second):
            return

        name = self.name_of(first) or self.name_of(second)
        self._sets.merge(first, second)
        if name:
            self._names[self.root_of(first)] = name

    def join_each(self, groups: Iterable[list[int]]) -> None:
        """Joins the rows of each group."""
        for rows in groups:
            for earlier, row in pairwise(rows):
                self.join(earlier, row)

    def sets(self, rows: Iterable[int] | None = None) -> list[list[int]]:
        """Sorts these rows, or all, into their sets, and keeps their order."""
        sets = defaultdict(list)
        for row in range(self._count) if rows is None else rows:
            sets[self.root_of(row)].append(row)
        return list(sets.values())

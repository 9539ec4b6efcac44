"""Groups of names that are one class, each under the name that suits it best."""

from collections.abc import Collection, Iterable, Mapping
from itertools import product

from agenticvision.curation.labels.side_by_side import SideBySide
from agenticvision.curation.ontology.names import forms, is_listed, letters, why_not_a_class


class NameGroups:
    """At first, each name is a group of its own.

    Attributes:
        reasons: Why each name that does not lead its group is in it.
    """

    def __init__(
        self,
        counts: Mapping[str, int],
        defined: Collection[str],
        established: Collection[str],
        side_by_side: SideBySide,
    ) -> None:
        """`defined` names are the ontology's classes, and `established` ones another field's."""
        self.reasons: dict[str, str] = {}
        self._defined = defined
        self._established = established
        self._side_by_side = side_by_side

        self._counts = dict.fromkeys([*defined, *established], 0) | dict(counts)
        self._leaders = {name: name for name in self._counts}
        self._members = {name: [name] for name in self._counts}
        self._plurals = {form for name in self._counts for form in forms(name) - {letters(name)}}

    def __contains__(self, name: str) -> bool:
        return name in self._leaders

    def leader_of(self, name: str) -> str:
        return self._leaders[name]

    def leaders(self) -> list[str]:
        """Returns the name of each group, the preferred ones first."""
        return self.by_preference(self._members)

    def by_preference(self, leaders: Iterable[str]) -> list[str]:
        return sorted(leaders, key=self._rank)

    def count_of(self, name: str) -> int:
        """Returns how many labels the name's whole group has."""
        return sum(self._counts[member] for member in self._members[self._leaders[name]])

    def can_join(self, name: str, other: str) -> bool:
        """Whether they are in two groups, of which at most one is a class of the ontology."""
        leaders = {self._leaders[name], self._leaders[other]}
        return len(leaders) == 2 and not all(leader in self._defined for leader in leaders)

    def are_side_by_side(self, name: str, other: str) -> bool:
        """Whether any two names of their groups were used side by side."""
        pairs = product(self._members[self._leaders[name]], self._members[self._leaders[other]])
        return any(self._side_by_side.holds_for(*pair) for pair in pairs)

    def join(self, name: str, other: str, reason: str) -> None:
        """Makes one group of theirs, if `can_join` allows it."""
        if not self.can_join(name, other):
            return
        leader, follower = self.by_preference([self._leaders[name], self._leaders[other]])
        for member in self._members.pop(follower):
            self._members[leader].append(member)
            self._leaders[member] = leader
            self.reasons[member] = reason

    def _rank(self, leader: str) -> tuple[object, ...]:
        count = self.count_of(leader)
        return (
            bool(why_not_a_class(leader)),
            leader not in self._defined,
            leader not in self._established,
            count == 0,
            letters(leader) in self._plurals,
            not is_listed(leader),
            -count,
            leader.swapcase(),  # Lower case first.
        )

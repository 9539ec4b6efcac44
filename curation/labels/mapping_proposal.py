"""Proposes which class names are one class, and tells the sure merges from the doubtful ones.

The stronger evidence is weighed first. A merge that would join names which were used side by side
is never sure, whether it does so directly or through a third name.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from agenticvision.curation.labels.evidence import Evidence
from agenticvision.curation.labels.lookalikes import (
    NamePair,
    look_alike,
    misspelt_pairs,
    related_pairs,
)
from agenticvision.curation.labels.name_groups import NameGroups
from agenticvision.curation.ontology.names import (
    by_spelling,
    forms,
    letters,
    meanings,
    near_meanings,
    why_not_a_class,
)
from agenticvision.curation.ontology.ontology import Ontology
from agenticvision.vision.pixels import Floats

MOST_NAMES_FOR_MODEL = 200
"""Of a field with more names than this, no model is asked."""

_MOST_PAIRS_LOOKED_AT = 12
_SLIP_SHARE = 0.5  # Beside the right spelling, a slip is rarer than this.

BoxEmbedder = Callable[[Collection[str]], Mapping[str, Floats]]
"""Gives vectors for some boxes of each of these classes."""


class ProposedName(NamedTuple):
    name: str
    reason: str


@dataclass(frozen=True)
class Proposal:
    """New names, by the old ones. No name is in both.

    Attributes:
        has_too_many_names: Whether that kept the model from being asked.
    """

    sure: dict[str, ProposedName]
    doubtful: dict[str, ProposedName]
    has_too_many_names: bool


class _Doubt(NamedTuple):
    """Two names that may be one class. If `is_directed`, `name` is the one to go."""

    name: str
    other: str
    reason: str
    is_directed: bool = False


def propose(counts: Mapping[str, int], evidence: Evidence, embed: BoxEmbedder | None) -> Proposal:
    """Returns what should become of the names in `counts`, which has the labels of each."""
    return _Proposer(counts, evidence).run(embed)


class _Proposer:
    def __init__(self, counts: Mapping[str, int], evidence: Evidence) -> None:
        self._counts = counts
        self._evidence = evidence
        self._ontology = Ontology.load()
        self._doubts: list[_Doubt] = []

        classes = [name for name in counts if not why_not_a_class(name)]
        self._known = self._ontology.find_all(classes)
        defined = {known.name for known in self._known.values()}
        self._groups = NameGroups(counts, defined, evidence.established, evidence.side_by_side)

    def run(self, embed: BoxEmbedder | None) -> Proposal:
        self._go_by_ontology()
        self._go_by_spelling()
        self._go_by_shared_objects()
        self._go_by_synonyms()

        has_too_many_names = len(self._classes()) > MOST_NAMES_FOR_MODEL
        embed = None if has_too_many_names else embed
        self._go_by_misspellings(embed)
        self._go_by_near_synonyms()
        if embed:
            self._go_by_looks(embed)

        sure = {
            name: ProposedName(self._groups.leader_of(name), self._groups.reasons[name])
            for name in self._counts
            if name in self._groups.reasons
        }
        return Proposal(sure, self._suggestions(), has_too_many_names)

    def _classes(self) -> list[str]:
        return [name for name in self._groups.leaders() if not why_not_a_class(name)]

    def _go_by_ontology(self) -> None:
        firm = self._ontology.firm_among(self._known)
        for name, known in self._known.items():
            if name in firm or forms(name) & forms(known.name):
                self._groups.join(name, known.name, "the ontology")
        for name, known in self._known.items():
            self._join_unless_side_by_side(name, known.name, "the ontology")

    def _go_by_spelling(self) -> None:
        for name, first in by_spelling(self._classes()).items():
            is_plural = letters(name) != letters(first)
            self._groups.join(name, first, "a plural" if is_plural else "the same letters")

    def _go_by_shared_objects(self) -> None:
        groups = self._groups
        for shared in self._evidence.shared_objects:
            name, other = shared.name, shared.other
            if name not in groups or other not in groups:
                continue
            if shared.is_sure:
                self._join_unless_side_by_side(name, other, shared.reason)
            elif not groups.are_side_by_side(name, other):
                self._doubts.append(_Doubt(name, other, shared.reason, not shared.is_mutual))

    def _go_by_synonyms(self) -> None:
        for name, other in _pairs_sharing(meanings, self._classes()):
            self._join_unless_side_by_side(name, other, "a synonym")

    def _go_by_near_synonyms(self) -> None:
        for name, other in _pairs_sharing(near_meanings, self._classes()):
            if not self._groups.are_side_by_side(name, other):
                self._doubts.append(_Doubt(name, other, "some use both words for one class"))

    def _go_by_misspellings(self, embed: BoxEmbedder | None) -> None:
        pairs = [pair for pair in misspelt_pairs(self._classes()) if self._may_be_a_slip(*pair)]
        vectors = _vectors_for(pairs[:_MOST_PAIRS_LOOKED_AT], embed)

        for name, other in pairs:
            if name not in vectors or other not in vectors:
                self._doubts.append(_Doubt(name, other, "perhaps a misspelling"))
            elif look_alike(name, other, vectors):
                reason = "a misspelling, and the boxes look alike"
                if self._is_sure_slip(name, other):
                    self._groups.join(name, other, reason)
                else:
                    self._doubts.append(_Doubt(name, other, f"perhaps {reason}"))

    def _may_be_a_slip(self, name: str, other: str) -> bool:
        groups = self._groups
        is_rare = groups.count_of(name) <= _SLIP_SHARE * groups.count_of(other)
        return groups.can_join(name, other) and (
            is_rare or not groups.are_side_by_side(name, other)
        )

    def _is_sure_slip(self, name: str, other: str) -> bool:
        """Another ending often makes another word, as in "bike" and "biker"."""
        has_other_ending = letters(name)[-1] != letters(other)[-1]
        is_chained = any(self._groups.leader_of(one) != one for one in (name, other))
        return not (has_other_ending or is_chained)

    def _go_by_looks(self, embed: BoxEmbedder) -> None:
        groups = self._groups
        doubted = {frozenset((doubt.name, doubt.other)) for doubt in self._doubts}

        def is_open(pair: NamePair) -> bool:
            is_new = frozenset(pair) not in doubted
            return is_new and groups.can_join(*pair) and not groups.are_side_by_side(*pair)

        classes = self._classes()
        if not any(map(is_open, combinations(classes, 2))):
            return  # The model need not even be loaded.

        pairs = list(filter(is_open, related_pairs(classes)))[:_MOST_PAIRS_LOOKED_AT]
        vectors = _vectors_for(pairs, embed)
        for name, other in pairs:
            if name in vectors and other in vectors and look_alike(name, other, vectors):
                self._doubts.append(_Doubt(name, other, "related words, and the boxes look alike"))

    def _join_unless_side_by_side(self, name: str, other: str, reason: str) -> None:
        if not self._groups.can_join(name, other):
            return
        if self._groups.are_side_by_side(name, other):
            self._doubts.append(_Doubt(name, other, f"{reason}, but both are used side by side"))
        else:
            self._groups.join(name, other, reason)

    def _suggestions(self) -> dict[str, ProposedName]:
        """A name gets the best-founded suggestion only, and none leads on to a further name."""
        suggestions: dict[str, ProposedName] = {}
        targets = set()
        for doubt in self._doubts:
            leaders = [self._groups.leader_of(doubt.other), self._groups.leader_of(doubt.name)]
            new, old = leaders if doubt.is_directed else self._groups.by_preference(leaders)
            is_free = old not in suggestions and old not in targets and new not in suggestions
            is_named = not why_not_a_class(new)
            if is_free and is_named and old in self._counts and self._groups.can_join(old, new):
                suggestions[old] = ProposedName(new, doubt.reason)
                targets.add(new)
        return suggestions


def _pairs_sharing(keys_of: Callable[[str], set[int]], names: Sequence[str]) -> Iterator[NamePair]:
    names_by_key: dict[int, list[str]] = defaultdict(list)
    for name in names:
        for key in sorted(keys_of(name)):
            yield from ((name, earlier) for earlier in names_by_key[key])
            names_by_key[key].append(name)


def _vectors_for(pairs: Sequence[NamePair], embed: BoxEmbedder | None) -> Mapping[str, Floats]:
    return embed({name for pair in pairs for name in pair}) if embed and pairs else {}

"""Proposes which class names are one class, from the names and from how their boxes look."""

from collections.abc import Callable, Collection, Mapping
from difflib import SequenceMatcher
from itertools import combinations
from typing import NamedTuple

from agenticvision.curation.ontology.names import as_words, forms, kinship, letters
from agenticvision.curation.ontology.ontology import Ontology
from agenticvision.vision.pixels import Floats
from agenticvision.vision.zero_shot import caption_vectors, relatedness

_MISSPELT_RATIO = 0.8
_SHORTEST_MISSPELT = 4
_RELATED_MEANING = 0.65
_LOGIT_SCALE = 100
_LOGITS_APART = 2  # Cars and trucks are 3 apart, and cars under two names about 0.
_UNRELATED_LIKENESS = 0.55  # That of boxes which have nothing in common.

BoxEmbedder = Callable[[Collection[str]], Mapping[str, Floats]]
"""Gives vectors for some boxes of each of these classes."""


class ProposedName(NamedTuple):
    name: str
    reason: str


def propose(counts: Mapping[str, int], embed: BoxEmbedder) -> dict[str, ProposedName]:
    """Returns the new name for each that should change. `counts` has the labels of each name."""
    ontology = Ontology.load()
    renamings = ontology.renamings(counts)
    proposal = {old: ProposedName(new, "the ontology") for old, new in renamings.items()}
    defined = {renamings.get(name, name) for name in counts if ontology.find(name)}
    undefined = [name for name in counts if name not in defined and name not in proposal]

    kept: list[str] = []
    for name in _by_preference([*sorted(defined), *undefined], defined, counts):
        same_class = None if name in defined else _same_by_name(name, kept)
        if same_class:
            proposal[name] = same_class
        else:
            kept.append(name)

    for name, same_class in _same_by_looks(kept, defined, embed).items():
        followers = [old for old, proposed in proposal.items() if proposed.name == name]
        proposal |= dict.fromkeys([*followers, name], same_class)
    return proposal


def _by_preference(names: list[str], defined: set[str], counts: Mapping[str, int]) -> list[str]:
    """Puts first the ontology's names, then singulars, then the most used, then lower case."""
    plurals = {form for name in names for form in forms(name) - {letters(name)}}

    def rank(name: str) -> tuple[bool, bool, int, str]:
        return name not in defined, letters(name) in plurals, -counts.get(name, 0), name.swapcase()

    return sorted(names, key=rank)


def _same_by_name(name: str, kept: list[str]) -> ProposedName | None:
    for other in kept:
        reason = kinship(name, other)
        if reason:
            return ProposedName(other, reason)
    return None


def _same_by_looks(
    kept: list[str], defined: set[str], embed: BoxEmbedder
) -> dict[str, ProposedName]:
    suspects = _suspected_pairs(kept, defined)
    if not suspects:
        return {}
    vectors = embed({name for pair in suspects for name in pair})

    merged: dict[str, ProposedName] = {}
    for (name, preferred), reason in suspects.items():
        # Nothing is merged through a third class.
        if name in merged or preferred in merged:
            continue
        if name in vectors and preferred in vectors and _look_alike(name, preferred, vectors):
            merged[name] = ProposedName(preferred, f"{reason}, and the boxes look alike")
    return merged


def _suspected_pairs(kept: list[str], defined: set[str]) -> dict[tuple[str, str], str]:
    """Returns why a name may be the same class as a preferred one, by the pair of them."""
    if len(kept) < 2:
        return {}
    words = [as_words(name) for name in kept]
    related = relatedness(words, words)

    suspects = {}
    for (row, preferred), (column, name) in combinations(enumerate(kept), 2):
        if name in defined:  # Two classes of the ontology are never merged.
            continue
        # Whoever wrote "small boat" beside "boat" meant the difference.
        shares_a_word = set(words[row].split()) & set(words[column].split())
        if _is_misspelt(name, preferred):
            suspects[name, preferred] = "a misspelling"
        elif related[row, column] >= _RELATED_MEANING and not shares_a_word:
            suspects[name, preferred] = "a synonym"
    return suspects


def _look_alike(name: str, other: str, vectors: Mapping[str, Floats]) -> bool:
    """Whether the boxes of two names show one kind of object.

    Boxes resemble their surroundings more than their kind. So what counts most is whether they
    differ in the way in which the two names do.
    """
    look = vectors[name].mean(axis=0)
    other_look = vectors[other].mean(axis=0)
    caption, other_caption = caption_vectors([as_words(name), as_words(other)])

    logits_apart = _LOGIT_SCALE * (look - other_look) @ (caption - other_caption)
    return bool(look @ other_look > _UNRELATED_LIKENESS and logits_apart < _LOGITS_APART)


def _is_misspelt(name: str, other: str) -> bool:
    """It is not so of "type 1" and "type 2", or of "non-motorised" and "motorised"."""
    first = letters(name)
    second = letters(other)
    if min(len(first), len(second)) < _SHORTEST_MISSPELT or abs(len(first) - len(second)) > 1:
        return False
    if _digits_in(first) != _digits_in(second):
        return False

    # A last word of one or two letters tells kinds apart, as in "lane a" and "lane b".
    ends_in_code = len(as_words(name).split()[-1]) <= 2
    if ends_in_code and first[-2:] != second[-2:]:
        return False
    return SequenceMatcher(a=first, b=second).ratio() >= _MISSPELT_RATIO


def _digits_in(text: str) -> list[str]:
    return [character for character in text if character.isdigit()]

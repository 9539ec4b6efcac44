"""Proposes which class names are one class, from the names and from how their boxes look."""

from collections.abc import Callable, Collection, Mapping
from difflib import SequenceMatcher
from itertools import combinations

import numpy as np

from agenticvision.curation.ontology.names import as_words, forms, kinship, letters
from agenticvision.curation.ontology.ontology import Ontology
from agenticvision.vision.pixels import Floats
from agenticvision.vision.zero_shot import caption_vectors, relatedness

_MISSPELT = 0.8
_RELATED = 0.65
_APART = 2  # In logits. Cars and trucks are 3 apart, and cars under two names about 0.
_UNLIKE = 0.55  # The likeness of boxes that have nothing in common.

Looks = Callable[[Collection[str]], Mapping[str, Floats]]
"""Gives vectors for some boxes of each of these classes."""


def propose(counts: Mapping[str, int], looks: Looks) -> dict[str, tuple[str, str]]:
    """For each name that should change: its new one, and why."""
    ontology = Ontology.load()
    proposal = {old: (new, "the ontology") for old, new in ontology.renamings(counts).items()}
    settled = {known.name for name in counts if (known := ontology.find(name))}
    free = [name for name in counts if name not in settled and name not in proposal]
    totals = {name: counts.get(name, 0) for name in (*sorted(settled), *free)}
    # In a tie the lower case wins, as in most class lists.
    ranked = sorted(
        totals, key=lambda n: (n not in settled, _is_plural(n, totals), -totals[n], n.swapcase())
    )
    heads: list[str] = []
    for name in ranked:
        kin = [(head, why) for head in heads if (why := kinship(name, head))]
        if kin and name not in settled:
            proposal[name] = kin[0]
        else:
            heads.append(name)
    for name, (head, why) in _by_looks(heads, settled, looks).items():
        followers = {old: (head, why) for old, (new, _) in proposal.items() if new == name}
        proposal |= followers | {name: (head, why)}
    return proposal


def _is_plural(name: str, names: Collection[str]) -> bool:
    return any(letters(name) in forms(other) - {letters(other)} for other in names)


def _by_looks(heads: list[str], settled: set[str], looks: Looks) -> dict[str, tuple[str, str]]:
    """Two classes of the ontology are never merged, and nothing is merged through a third."""
    if len(heads) < 2:
        return {}
    meanings = relatedness(*[list(map(as_words, heads))] * 2)
    suspects = {}
    for (i, head), (j, name) in combinations(enumerate(heads), 2):
        # Whoever wrote "small boat" beside "boat" meant the difference.
        is_variety = {*as_words(name).split()} & {*as_words(head).split()}
        if name not in settled and _is_misspelt(name, head):
            suspects[name, head] = "a misspelling"
        elif name not in settled and meanings[i, j] >= _RELATED and not is_variety:
            suspects[name, head] = "a synonym"
    seen = looks({name for pair in suspects for name in pair}) if suspects else {}
    merged: dict[str, tuple[str, str]] = {}
    for (name, head), why in suspects.items():
        is_open = seen.keys() >= {name, head} and not merged.keys() & {name, head}
        if is_open and _look_alike(name, head, seen):
            merged[name] = head, f"{why}, and the boxes look alike"
    return merged


def _look_alike(name: str, other: str, seen: Mapping[str, Floats]) -> bool:
    """Boxes resemble their surroundings more than their kind. So what counts most is whether they
    differ in the way in which the two names do."""
    ours, theirs = seen[name].mean(axis=0), seen[other].mean(axis=0)
    difference = np.subtract(*caption_vectors([as_words(name), as_words(other)]))
    return bool(ours @ theirs > _UNLIKE and 100 * (ours - theirs) @ difference < _APART)


def _is_misspelt(name: str, other: str) -> bool:
    """Not "type 1" for "type 2", or "non-motorised" for "motorised"."""
    a, b = letters(name), letters(other)
    if [*filter(str.isdigit, a)] != [*filter(str.isdigit, b)] or abs(len(a) - len(b)) > 1:
        return False
    same_ending = len(as_words(name).split()[-1]) > 2 or a[-2:] == b[-2:]
    return (
        min(len(a), len(b)) > 3 and same_ending and SequenceMatcher(a=a, b=b).ratio() >= _MISSPELT
    )

"""Pairs of class names that are alike in their letters or their meaning, or by their boxes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import combinations

import numpy as np

from agenticvision.curation.ontology.names import as_words, is_listed, letters
from agenticvision.vision.pixels import Floats
from agenticvision.vision.zero_shot import caption_vectors, relatedness

_MISSPELT_RATIO = 0.8
_SHORTEST_MISSPELT = 4
_MOST_SPELLINGS = 3  # More names than this, with one letter between them, are a series of codes.
_RELATED_MEANING = 0.65
_LOGIT_SCALE = 100
_LOGITS_APART = 2  # Cars and trucks are 3 apart, and cars under two names about 0.
_UNRELATED_LIKENESS = 0.55  # That of boxes which have nothing in common.

NamePair = tuple[str, str]
"""A name, and one that comes before it in the list that was searched."""


def misspelt_pairs(names: Sequence[str]) -> list[NamePair]:
    """Returns the names that one slip tells apart, without comparing each with every other."""
    places_by_remainder = defaultdict(list)
    for place, name in enumerate(names):
        for remainder in set(_less_one_letter(letters(name))):
            places_by_remainder[remainder].append(place)

    close = {
        pair
        for places in places_by_remainder.values()
        if len(places) <= _MOST_SPELLINGS
        for pair in combinations(places, 2)
    }
    pairs = [(names[later], names[earlier]) for earlier, later in sorted(close)]
    return [pair for pair in pairs if _is_misspelt(*pair)]


def related_pairs(names: Sequence[str]) -> list[NamePair]:
    """Returns the names that mean much the same to SigLIP, the nearest first."""
    words = [as_words(name) for name in names]
    related = np.tril(relatedness(words, words), -1)
    close = np.argwhere(related >= _RELATED_MEANING).tolist()
    close.sort(key=lambda pair: -related[pair[0], pair[1]])

    # Whoever wrote "small boat" beside "boat" meant the difference.
    return [
        (names[later], names[earlier])
        for later, earlier in close
        if set(words[later].split()).isdisjoint(words[earlier].split())
    ]


def look_alike(name: str, other: str, vectors: Mapping[str, Floats]) -> bool:
    """Whether the boxes of two names show one kind of object.

    Boxes resemble their surroundings more than their kind. So what counts most is whether they
    differ in the way in which the two names do.
    """
    look = vectors[name].mean(axis=0)
    other_look = vectors[other].mean(axis=0)
    caption, other_caption = caption_vectors([as_words(name), as_words(other)])

    logits_apart = _LOGIT_SCALE * (look - other_look) @ (caption - other_caption)
    return bool(look @ other_look > _UNRELATED_LIKENESS and logits_apart < _LOGITS_APART)


def _less_one_letter(text: str) -> Iterator[str]:
    """Yields the text, and what is left without each letter. "Type 1" is no slip for "type 2"."""
    yield text
    for index, character in enumerate(text):
        if not character.isdigit():
            yield text[:index] + text[index + 1 :]


def _is_misspelt(name: str, other: str) -> bool:
    first = letters(name)
    second = letters(other)
    if min(len(first), len(second)) < _SHORTEST_MISSPELT or (is_listed(name) and is_listed(other)):
        return False

    # A last word of one or two letters tells kinds apart, as in "lane a" and "lane b".
    ends_in_code = len(as_words(name).split()[-1]) <= 2
    if ends_in_code and first[-2:] != second[-2:]:
        return False
    return SequenceMatcher(a=first, b=second).ratio() >= _MISSPELT_RATIO

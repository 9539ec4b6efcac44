"""Reads the free text of a clause: the classes to label, and what to search for."""

import re

from agenticvision.assistant.planning.builtin.lexicon import IMAGES, QUOTED, any_of, listed
from agenticvision.assistant.planning.builtin.words import GAP, Words, captured, trimmed
from agenticvision.assistant.planning.sentences import similarities
from agenticvision.curation.ontology.names import singular

_LEAST_SIMILARITY_TO_A_THING = 0.5

_PLACE = rf"\b(?:in|on|across|from|within) (?:\w+ ){{0,3}}?(?:{IMAGES}|data ?set|videos?|clips?)"
_BETWEEN_CLASSES = rf"[,:{GAP}]|\b(?:and|or|plus|as well as|at|with|using|so|but|to|around|for)\b"
_PURPOSE = rf"\b(?:to|so that|so we can) {any_of('purposes')}.*|\bfor (?:my|our|this)\b.*"


def classes_in(words: Words) -> list[str]:
    """Returns the classes that are quoted, or else the words that name a kind of object."""
    quoted = [captured(match) for match in words.take_all(QUOTED)]
    if quoted:
        return quoted

    items = re.split(_BETWEEN_CLASSES, _with_commas(re.sub(_PLACE, GAP, words.text.lower())))
    bare_items = [trimmed(item, any_of("around_classes", "images")) for item in items]
    things = [item for item in bare_items if item and _is_a_thing(singular(item))]
    for thing in things:
        words.take(rf"\b{re.escape(thing)}\b")
    return list(dict.fromkeys(map(singular, things)))


def subject_of(words: Words) -> str:
    """Returns what is sought, without the words that ask for it."""
    if quoted := words.first(QUOTED):
        return quoted

    words.take(_PURPOSE)
    subject = trimmed(words.text.replace(GAP, " "), any_of("around_subjects", "images"))
    words.text = GAP
    return " ".join(subject.split()).strip(" ,?")


def _with_commas(text: str) -> str:
    """Parts a list such as "cars vans and trucks", but not a name such as "sports cars"."""
    things = listed("things")

    def separate(match: re.Match[str]) -> str:
        return f"{match[0]}," if singular(match[0]) in things else match[0]

    return re.sub(r"\b(?!bus\b)\w+s(?= \w+s\b)", separate, text)


def _is_a_thing(name: str) -> bool:
    if Words(name).has(r"\b(?:in|on|from|of) \w*\d"):  # "Boats in pier3" names a place too.
        return False
    if Words(name).has(any_of("grammar", "selective")) and not Words(name).has(
        r"^(?:small|big|large) \w+$"
    ):
        return False
    return bool(similarities(name, listed("things")).max() >= _LEAST_SIMILARITY_TO_A_THING)

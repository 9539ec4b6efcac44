"""Reads the free text of a clause: classes, what to search for, and a mapping of class names."""

import re

from agenticvision.assistant.planning.builtin.lexicon import IMAGES, QUOTED, any_of, listed
from agenticvision.assistant.planning.builtin.words import GAP, Words, captured, trimmed
from agenticvision.assistant.planning.sentences import similarities
from agenticvision.curation.ontology.names import singular

ClassMapping = dict[str, str | list[str] | None]
"""For each class its new name, the names to split it into, or None to remove it."""

_LEAST_SIMILARITY_TO_A_THING = 0.5
_MOST_WORDS_IN_A_NAME = 3

_PLACE = rf"\b(?:in|on|across|from|within) (?:\w+ ){{0,3}}?(?:{IMAGES}|data ?set|videos?|clips?)"
_BETWEEN_CLASSES = rf"[,:{GAP}]|\b(?:and|or|plus|as well as|at|with|using|so|but|to|around|for)\b"
_BETWEEN_NAMES = r",\s*(?:and )?| and | or | & |/"
_PURPOSE = rf"\b(?:to|so that|so we can) {any_of('purposes')}.*|\bfor (?:my|our|this)\b.*"

_DROP = r"\b(?:remove|delete|drop|discard)"
_DROPPED_CLASSES = (
    rf"{_DROP} (?:the )?(?:class(?:es)?|labels?|categor\w+) (?!that|which|names)(.+)",
    rf"{_DROP} (?:the|all) (\S+) (?:class|category|labels)\b",
)
_RENAME = any_of("renaming")
_INTO = any_of("becomes")
_RENAMING = rf"(?:.*?{_RENAME} |^)(?P<old>(?:{QUOTED}|.)+?) {_INTO} (?P<new>.+)"


def classes_in(words: Words) -> list[str]:
    """Returns the classes that are quoted, or else the words that name a kind of object."""
    quoted = [captured(match) for match in words.take_all(QUOTED)]
    if quoted:
        return quoted

    words.take(_PLACE)
    items = re.split(_BETWEEN_CLASSES, words.text.lower())
    bare_items = [trimmed(item, any_of("around_classes", "images")) for item in items]
    names = dict.fromkeys(singular(item) for item in bare_items if item)
    return [name for name in names if _is_a_thing(name)]


def subject_of(words: Words) -> str:
    """Returns what is sought, without the words that ask for it."""
    if quoted := words.first(QUOTED):
        return quoted

    words.take(_PURPOSE)
    subject = trimmed(words.text.replace(GAP, " "), any_of("around_subjects", "images"))
    return " ".join(subject.split()).strip(" ,?")


def mapping_in(words: Words) -> ClassMapping:
    """Returns the classes that are to be split, removed or renamed."""
    if split := words.take(r"\bsplit (.+?) into (.+)"):
        return {old: _names_in(split[2]) for old in _names_in(split[1])}

    mapping: ClassMapping = dict.fromkeys(_names_in(words.first(*_DROPPED_CLASSES) or ""))
    if words.has(rf"{_RENAME}|should|->|→|{QUOTED}"):
        for renaming in _renamings_in(words.text):
            mapping |= _new_names_in(renaming)

    if mapping:
        words.text = ""  # A number in a class's name must not count as unread.
    return mapping


def _is_a_thing(name: str) -> bool:
    return bool(similarities(name, listed("things")).max() >= _LEAST_SIMILARITY_TO_A_THING)


def _renamings_in(text: str) -> list[str]:
    """Cuts "a to b, and c to d" in two, but not "a and b into c"."""
    if len(re.findall(f" {_INTO} ", text)) > 1:
        return re.split(rf"(?:,| and|, and) (?=\S+ {_INTO} )", text)
    return [text]


def _new_names_in(renaming: str) -> dict[str, str]:
    match = re.search(_RENAMING, renaming, re.I)
    if not match:
        return {}

    new_names = _names_in(re.split(",| and | but ", match["new"])[0])
    if len(new_names) != 1:
        return {}
    return dict.fromkeys(_names_in(match["old"]), new_names[0])


def _names_in(text: str) -> list[str]:
    quoted = [captured(match) for match in re.finditer(QUOTED, text)]
    if quoted:
        return quoted

    items = re.split(_BETWEEN_NAMES, text.strip(" .?"))
    names = [trimmed(item, any_of("around_names")) for item in items]
    return [name for name in names if 0 < len(name.split()) <= _MOST_WORDS_IN_A_NAME]

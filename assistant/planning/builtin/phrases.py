"""Reads the free parts of a clause: classes, what to search for, a mapping, which samples."""

import re
from typing import Any

from agenticvision.assistant.planning.builtin.lexicon import (
    ANY_KIND,
    IMAGES,
    NAME,
    QUOTED,
    any_of,
    listed,
)
from agenticvision.assistant.planning.builtin.values import Words, caught, trimmed
from agenticvision.assistant.planning.sentences import likeness
from agenticvision.assistant.plans import Scope
from agenticvision.curation.ontology.names import singular

_IS_A_THING = 0.5
_LONGEST_NAME = 3  # Words.


def classes_in(words: Words) -> list[str]:
    if quoted := list(map(caught, words.take_all(QUOTED))):
        return quoted
    words.take(
        rf"\b(?:in|on|across|from|within) (?:\w+ ){{0,3}}?(?:{IMAGES}|data ?set|videos?|clips?)"
    )
    joints = r"[,:¦]|\b(?:and|or|plus|as well as|at|with|using|so|but|to|around|for)\b"
    items = (
        trimmed(each, any_of("around_classes", "images"))
        for each in re.split(joints, words.text.lower())
    )
    names = dict.fromkeys(map(singular, filter(None, items)))
    return [name for name in names if likeness(name, listed("things")).max() >= _IS_A_THING]


def subject_of(words: Words) -> str:
    """What is sought, without the words that ask for it."""
    if quoted := words.first(QUOTED):
        return quoted
    words.take(rf"\b(?:to|so that|so we can) {any_of('purposes')}.*|\bfor (?:my|our|this)\b.*")
    subject = trimmed(words.text.replace("¦", " "), any_of("around_subjects", "images"))
    return " ".join(subject.split()).strip(" ,?")


def mapping_in(words: Words) -> dict[str, Any]:
    if found := words.take(r"\bsplit (.+?) into (.+)"):
        return {old: _names(found[2]) for old in _names(found[1])}
    drop = r"\b(?:remove|delete|drop|discard)"
    dropped = words.first(
        rf"{drop} (?:the )?(?:class(?:es)?|labels?|categor\w+) (?!that|which|names)(.+)",
        rf"{drop} (?:the|all) (\S+) (?:class|category|labels)\b",
    )
    mapping: dict[str, Any] = dict.fromkeys(_names(dropped or ""))
    verb, into, pairs = any_of("renaming"), any_of("becomes"), [words.text]
    if len(re.findall(f" {into} ", words.text)) > 1:
        pairs = re.split(rf"(?:,| and|, and) (?=\S+ {into} )", words.text)
    if words.has(rf"{verb}|should|->|→|{QUOTED}"):
        for pair in pairs:
            found = re.search(rf"(?:.*?{verb} |^)((?:{QUOTED}|.)+?) {into} (?P<new>.+)", pair, re.I)
            if found and len(new := _names(re.split(",| and | but ", found["new"])[0])) == 1:
                mapping |= dict.fromkeys(_names(found[1]), new[0])
    words.text = "" if mapping else words.text
    return mapping


def _names(text: str) -> list[str]:
    if quoted := list(map(caught, re.finditer(QUOTED, text))):
        return quoted
    items = re.split(r",\s*(?:and )?| and | or | & |/", text.strip(" .?"))
    names = (trimmed(item, any_of("around_names")) for item in items)
    return [name for name in names if 0 < len(name.split()) <= _LONGEST_NAME]


def scope_in(words: Words, by_kind: bool = True, by_split: bool = True) -> Scope | None:
    """Without `by_kind`, "the dark ones" is left for the step itself to read."""
    among = r"\b(?:in|from|of|on|for|only|just)"
    scope = Scope(
        batch=words.first(rf"{among} (?:the )?batch {NAME}", rf"{among} the (\S+) batch\b"),
        camera=words.first(rf"{among} (?:the )?camera {NAME}", r"\bfrom the (\S+) camera\b"),
        tags=[*filter(None, [words.first(rf"\btagged (?:as |with )?{NAME}")])],
        unlabelled=bool(words.take(rf"\b(?:unlabell?ed|unannotated) {IMAGES}")),
    )
    if by_split:
        split = r"\b(train|val|test)(?:ing|idation)?"
        named = rf"(?:{split}(?:,? and|,| or|/) ?(?:the )?)*{split} (?:splits?\b|sets?\b|{IMAGES})"
        for each in words.take_all(named):
            scope.tags += re.findall(split, each[0].lower())
    if by_kind:
        described = words.first(
            rf"\b(?:the|only|just|all|any) ((?:{ANY_KIND}(?:,| or| and)? )+){IMAGES}",
            rf"{IMAGES} (?:that|which) are (?:too )?({ANY_KIND})",
        )
        scope.kinds = Words(described or "").kinds()
        scope.clean = bool(words.take(rf"\b(?:the|only|just) (?:clean|good|undegraded) {IMAGES}"))
    return scope if scope != Scope() else None

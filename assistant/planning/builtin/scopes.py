"""Reads which samples a clause speaks of."""

import re

from agenticvision.assistant.planning.builtin.lexicon import ANY_KIND, IMAGES, NAME
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import Scope

_AMONG = r"\b(?:in|from|of|on|for|only|just)"
_SPLIT = r"\b(train|val|test)(?:ing|idation)?"
_SPLITS = rf"(?:{_SPLIT}(?:,? and|,| or|/) ?(?:the )?)*{_SPLIT} (?:splits?\b|sets?\b|{IMAGES})"
_DEGRADED_IMAGES = (
    rf"\b(?:the|only|just|all|any) ((?:{ANY_KIND}(?:,| or| and)? )+){IMAGES}",
    rf"{IMAGES} (?:that|which) are (?:too )?({ANY_KIND})",
)
_CLEAN_IMAGES = rf"\b(?:the|only|just) (?:clean|good|undegraded) {IMAGES}"


def scope_in(words: Words, by_kind: bool = True, by_split: bool = True) -> Scope | None:
    """Takes the words that pick samples, and returns their scope if there are any.

    Args:
        words: The clause.
        by_kind: Without it, "the dark ones" is left for the step itself to read.
        by_split: Without it, so is "the test set".
    """
    scope = Scope()
    scope.batch = words.first(rf"{_AMONG} (?:the )?batch {NAME}", rf"{_AMONG} the (\S+) batch\b")
    scope.camera = words.first(rf"{_AMONG} (?:the )?camera {NAME}", r"\bfrom the (\S+) camera\b")
    if tag := words.first(rf"\btagged (?:as |with )?{NAME}"):
        scope.tags.append(tag)
    scope.unlabelled = bool(words.take(rf"\b(?:unlabell?ed|unannotated) {IMAGES}"))

    if by_split:
        for match in words.take_all(_SPLITS):
            scope.tags += re.findall(_SPLIT, match[0].lower())
    if by_kind:
        scope.kinds = Words(words.first(*_DEGRADED_IMAGES) or "").kinds()
        scope.clean = bool(words.take(_CLEAN_IMAGES))
    return None if scope.is_everything else scope

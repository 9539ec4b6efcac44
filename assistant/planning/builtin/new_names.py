"""Reads names that the dataset need not have yet, such as a new tag or class."""

import re
from dataclasses import replace
from itertools import groupby

from agenticvision.assistant.planning.builtin.lexicon import QUOTED, any_of
from agenticvision.assistant.planning.builtin.selecting.scanning import tokens_of
from agenticvision.assistant.planning.builtin.selecting.tokens import Role, Token
from agenticvision.assistant.planning.builtin.surroundings import Surroundings
from agenticvision.assistant.planning.builtin.vocabulary import is_filler
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.selection.inventory import Inventory

_MOST_WORDS_IN_A_NAME = 3
_BEFORE_A_NAME = (
    r"(?:(?:an?|the|one|1|just|single|new|common|same|generic|class|category|label|name|called"
    r"|named)[ :]+)*"
)
_IN_A_NAME = (Role.OTHER, Role.CLASS, Role.VAGUE)


def new_name_in(
    text: str, inventory: Inventory | None, many: bool = False
) -> tuple[list[str], str]:
    """Returns the name with which a text begins, or with `many` the names, and the rest of it."""
    text = re.sub(rf"^{_BEFORE_A_NAME}", "", text.strip(), flags=re.I)
    if quoted := re.match(QUOTED, text):
        name, end = quoted[0][1:-1], quoted.end()
    elif first_word := re.match(r"(?:(?:to|not?|for|in) )?[^\s,;]+", text):
        end = _end_of_name(text, first_word.end(), inventory)
        name = text[:end].rstrip(".!?:")
    else:
        return [], text

    if Words(name).is_only(r"one|1|class|category|label|name"):
        return [], text[end:]
    further = re.match(r"(?:,| and|, and) (?=\S+$)", text[end:])
    if many and further and not is_filler(text[end + further.end() :]):
        names, rest = new_name_in(text[end + further.end() :], inventory, many)
        return [name, *names], rest
    return [name], text[end:]


def with_classes_in(text: str, surroundings: Surroundings) -> Surroundings:
    """Takes the unknown words of a text for classes, which the plan's check then looks for."""
    inventory = surroundings.inventory or Inventory(is_whole=False)
    names = []
    for is_name, run in groupby(tokens_of(text, inventory), _may_be_in_name):
        tokens = list(run)
        words = text[tokens[0].start : tokens[-1].end]
        is_new = is_name and any(token.role is Role.OTHER for token in tokens)
        is_described = all(Words(word).is_only(any_of("of_names")) for word in words.split())
        if is_new and (re.fullmatch(QUOTED, words) or not is_described):
            names.append(words.strip("\"'`"))
    return replace(surroundings, inventory=replace(inventory, classes=inventory.classes + names))


def _may_be_in_name(token: Token) -> bool:
    return token.role in _IN_A_NAME and not is_filler(token.text)


def _end_of_name(text: str, end: int, inventory: Inventory | None) -> int:
    """A name goes on until a word that belongs to a selection or says nothing."""
    start = end
    if re.fullmatch(r" \w\W*", text[start:]):  # As in "set a".
        return start + 2
    for token in tokens_of(text[start:], inventory)[: _MOST_WORDS_IN_A_NAME - 1]:
        is_telling = Words(token.text).is_only(any_of("selective", "grammar", "moments", "fillers"))
        if not _may_be_in_name(token) or is_telling or not token.text[0].isalnum():
            break
        end = start + token.end
    return end

"""Holds the classifier to the words: a step is planned only if the clause asks for that step.

A classifier always has a nearest step. Once the names of cameras, classes and dates are taken out,
little may be left for it to go by, so a word or a value of the clause must then bear its guess out.
"""

import re
from itertools import pairwise

from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.planning.builtin.lexicon import BOXES, GROUPS, IMAGES, any_of
from agenticvision.assistant.planning.builtin.selecting.scanning import Heeding, tokens_of
from agenticvision.assistant.planning.builtin.selecting.tokens import PICKING, Role
from agenticvision.assistant.planning.builtin.vocabulary import (
    is_filler,
    is_known_anywhere,
    is_typical,
    knows,
)
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import Params
from agenticvision.assistant.selection.inventory import Inventory

# Any text, path or number can be read as one of these, so they do not show which step is meant.
_LOOSE_VALUES = {"text", "query", "classes", "message", "source", "confidence", "k", "count"}
_TWO_SPLITS = r"\b(?:train|val|test).*\b(?:train|val|test)"
_HEEDING = Heeding(kinds=False)


def names_samples(command: str, inventory: Inventory | None) -> bool:
    """Whether the clause speaks of a part of the dataset."""
    if inventory is None:
        return False
    roles = [token.role for token in tokens_of(command, inventory, _HEEDING)]
    return not PICKING.isdisjoint(roles) or (Role.VAGUE, Role.BOXES) in pairwise(roles)


def has_own_verb(command: str, intent: str, has_values: bool) -> bool:
    """Whether the clause's verb, or another of its words, is one with which the step is asked for.

    "Encrypt the images" has none, however like "enhance the images" it is to a classifier.
    """
    words = re.findall(r"[a-z][a-z'-]*", command.lower())
    general = rf"{IMAGES}|{BOXES}|{GROUPS}|{any_of('grammar')}|data ?set|everything|them|it"
    telling = [word for word in words if not (is_filler(word) or Words(word).is_only(general))]
    return has_values or any(knows(intent, word) for word in [*words[:1], *telling])


def is_borne_out(command: str, intent: str, params: Params, inventory: Inventory | None) -> bool:
    """Whether a clause that names samples has a value or a word that is typical of the step."""
    if has_trait(intent, Trait.READS_FREE_TEXT):  # All of its words would pass for its text.
        first_word = command.split()[0]
        is_ranking = Words(command).has(r"\bhow many\b|\bthe (?:most|fewest)\b(?! similar| like)")
        is_known = knows(intent, first_word) or is_filler(first_word)
        return (is_known or Words(command).has(any_of("outside"))) and not is_ranking
    if params.keys() - _LOOSE_VALUES:
        return True

    if has_trait(intent, Trait.READS_SPLITS) and Words(command).has(_TWO_SPLITS):
        return True

    tokens = tokens_of(command, inventory, _HEEDING)
    first = tokens[0]
    if first.role is Role.OTHER and not (is_filler(first.text) or is_known_anywhere(first.text)):
        return False  # It is a verb that no step has.

    # "Label cam01" asks for labels, but "the frames with labels" do not.
    counts_nouns = first.role is Role.BOXES or not has_trait(intent, Trait.READS_CLASSES)
    roles = {Role.OTHER, Role.BOXES} if counts_nouns else {Role.OTHER}
    words = [token.text for token in tokens if token.role in roles]
    general = any_of("grammar", "general")
    return any(is_typical(intent, word) for word in words if not Words(word).is_only(general))

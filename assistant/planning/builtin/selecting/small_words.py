"""Reads the words that pick nothing themselves: the nouns, and those that join or deny."""

import re
from functools import partial

from agenticvision.assistant.planning.builtin.lexicon import (
    BOXES,
    EXCEPTING,
    GROUPS,
    IMAGES,
    any_of,
)
from agenticvision.assistant.planning.builtin.selecting.tokens import Role, Rule, Token, rule
from agenticvision.assistant.planning.builtin.words import GAP
from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.inventory import Inventory
from agenticvision.storage.fields import AUTO_LABELS_FIELD, DEGRADATIONS_FIELD

_HAVING = (
    r"with|(?:contain|show|feature|featur|includ|include|depict|hold)(?:s|ing)?"
    r"|ha(?:s|ve|ving|d)(?: got)?|got|where(?:ver)?|in which|there(?:'s| is| are)"
)
# "All but vendorB" is an exception, and "with a car but no truck" a further condition.
_BUT = (
    r"but(?! (?:only|just|no|without|with|from|in|on|at|of|ha(?:ve|s)|that|which|are|is|taken|\w+ed"
    r"|after|before|under|over|below|above|\w+ than|contain\w*|do\w*|\w+n't)\b)"
)
JOINING_RULES = [
    rule(r"'s|'(?!\w)", Role.GLUE),
    rule(r"(?:with |have |has )?nothing (?:but|except|other than)", Role.ONLY),
    rule(
        rf"(?:do(?:es)?(?:n'?t| not)|not) (?:{_HAVING})|without|lack(?:s|ing)?|missing|free of|no",
        Role.WITHOUT,
    ),
    rule(rf"{EXCEPTING}|(?:but|,|and) not|{_BUT}|unless|minus", Role.EXCEPT),
    rule(r"not|non-?|(?:is|are|was|were|did|do|does)n'?t|neither|outside|!=", Role.NOT),
    rule(_HAVING, Role.WITH),
    rule(r"only|just|solely|exclusively", Role.ONLY),
    rule(r"both", Role.BOTH),
    rule(r"and/or|n?or|/", Role.OR),
    rule(r"and|&|\+|plus|as well as|along with|but", Role.AND),
    rule(r"[,;:]|-+", Role.COMMA),
    rule(GAP, Role.GAP),
    rule(any_of("prepositions"), Role.PREPOSITION),
    rule(any_of("articles"), Role.ARTICLE),
    rule(rf"{any_of('glue')}|[().!?=]", Role.GLUE),
]


def noun_rules(inventory: Inventory) -> list[Rule]:
    def boxes_of(field: str, _: re.Match[str]) -> Token:
        return Token(Role.BOXES, boxes=Boxes(field=field))

    def predictions(match: re.Match[str]) -> Token:
        """Labels that a model made may have come in as the dataset's only ones."""
        fields = inventory.label_fields
        is_apart = AUTO_LABELS_FIELD in fields or not fields
        return boxes_of(AUTO_LABELS_FIELD, match) if is_apart else Token(Role.BOXES)

    whole = (
        r"(?:(?:whole|entire|full|current|this) )?(?:data ?set|view)|the lot|everything|anything"
    )
    return [
        rule(r"predictions?|preds|auto[ _-]?labels?|(?:predicted|suggested) \w+", predictions),
        *(
            rule(rf"(?:field )?{re.escape(field)}(?: field)?", partial(boxes_of, field))
            for field in inventory.label_fields
            if field != DEGRADATIONS_FIELD
        ),
        rule(rf"(?:bounding )?{BOXES}|class(?:es)?|categor(?:y|ies)", Role.BOXES),
        rule(whole, Role.EVERYTHING),
        rule(rf"{GROUPS}(?=,? (?:{EXCEPTING}|but))", Role.IMAGES),
        rule(r"(?:in|on) (?:them|it)\b(?! \w+ing)", Role.GLUE),
        rule(r"ones?|those|these|them|it", Role.PRONOUN),
        rule(rf"{IMAGES}|file|examples?|items?|entries", Role.IMAGES),
        *([rule(any_of("videos"), Role.IMAGES)] if inventory.holds_videos else ()),
    ]

"""Cuts a text into the tokens of a selection."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from agenticvision.assistant.planning.builtin.lexicon import ADDRESS, PATH, QUOTED
from agenticvision.assistant.planning.builtin.selecting import (
    camera_faults,
    clock,
    dates,
    file_names,
    measures,
    occasions,
    properties,
    small_words,
)
from agenticvision.assistant.planning.builtin.selecting.names import Names, names_in
from agenticvision.assistant.planning.builtin.selecting.tokens import (
    JOINING,
    Role,
    Rule,
    Token,
    rule,
)
from agenticvision.assistant.selection.inventory import Inventory

_ANY_WORD = r"\w(?:[\w'.-]*\w)?|\S"


@dataclass(frozen=True)
class Heeding:
    """Which kinds of word pick samples. A step may read the others as its own values.

    Attributes:
        kinds: "The dark ones".
        splits: "The test set".
        boxes: Classes, and the sizes, confidences and numbers of boxes.
        sizes: The sizes and confidences alone.
        amounts: "The first 5".
        looks: Words that may as well describe a picture: "at night", or a file's name.
        parts_of_day: "At night", even without `looks`, if every sample says when it was taken.
        duplicates: "The duplicates". Most verbs before that word ask for a step that finds them.
        faults: "The frozen frames".
    """

    kinds: bool = True
    splits: bool = True
    boxes: bool = True
    sizes: bool = True
    amounts: bool = True
    looks: bool = True
    parts_of_day: bool = False
    duplicates: bool = False
    faults: bool = True


ALL = Heeding()


def tokens_of(text: str, inventory: Inventory | None, heeding: Heeding = ALL) -> list[Token]:
    """Returns a token for each word or phrase of the text."""
    return [replace(token) for token in _scanned(text, inventory, heeding)]


@lru_cache(maxsize=256)
def _scanned(text: str, inventory: Inventory | None, heeding: Heeding) -> list[Token]:
    names = names_in(inventory)
    rules = _rules(inventory, heeding)

    tokens: list[Token] = []
    start = 0
    while found := re.compile(r"\S").search(text, start):
        start = found.start()
        token = _sibling(names, text, start, tokens)
        token = token or next(filter(None, (each(text, start) for each in rules)))
        token.start = start
        token.text = text[start : token.end]
        tokens.append(token)
        start = token.end
    return tokens


def _sibling(names: Names, text: str, start: int, tokens: list[Token]) -> Token | None:
    if len(tokens) > 1 and tokens[-1].role in JOINING and tokens[-2].role is Role.CONDITION:
        return names.sibling_at(text, start, tokens[-2])
    return None


@lru_cache(maxsize=64)
def _rules(inventory: Inventory | None, heeding: Heeding) -> list[Rule]:
    """The first rule that matches is taken, so the more particular ones come first."""
    names = names_in(inventory)
    known = inventory or Inventory()
    may_hold_videos = inventory is None or inventory.holds_videos
    is_dated = bool(known.days)
    heeds_parts_of_day = heeding.looks or (heeding.parts_of_day and known.is_all_dated)

    rules = [
        *(file_names.file_rules() if heeding.looks else ()),
        rule(rf"{ADDRESS}|{PATH}", partial(_path, inventory)),
        rule(file_names.RANGE_OF_FILES, partial(file_names.range_of_files, names)),
        names.source_at,
        *occasions.occasion_rules(known.days),
        *clock.range_rules(is_dated),
        *dates.date_rules(known.days),
        *clock.moment_rules(),
        *measures.score_rules(known.number_fields),
        *(measures.amount_rules() if heeding.amounts else ()),
        *(properties.split_rules(names, known) if heeding.splits else ()),
        *properties.state_rules(),
        *(properties.duplicate_rules() if heeding.duplicates else ()),
        *properties.field_rules(known),
        *(properties.stretch_rules() if heeding.kinds and may_hold_videos else ()),
        *(clock.part_of_day_rules() if heeds_parts_of_day and is_dated else ()),
        *(camera_faults.fault_rules(known) if heeding.faults else ()),
        *(properties.degradation_rules() if heeding.kinds else ()),
    ]
    if heeding.boxes:
        rules += [
            names.class_at,
            *(measures.box_rules() if heeding.sizes else ()),
            *measures.count_rules(),
            *properties.review_rules(),
        ]
    return [
        *rules,
        *small_words.noun_rules(known),
        *small_words.JOINING_RULES,
        rule(rf"{QUOTED}|{_ANY_WORD}", Role.OTHER),
    ]


def _path(inventory: Inventory | None, match: re.Match[str]) -> Token | None:
    """A list such as "car/truck" is no path, unless it stands where a folder would."""
    parts = match[0].split("/")
    is_list = len(parts) > 1 and all(
        [token.role for token in tokens_of(part, inventory)] in ([Role.CLASS], [Role.CONDITION])
        for part in parts
    )
    is_place = re.search(r"\b(?:to|into|under) $", match.string[: match.start()])
    return None if is_list and not is_place else Token(Role.OTHER)

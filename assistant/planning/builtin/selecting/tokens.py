"""The parts into which the words of a selection are cut."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache

from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.ranges import Range
from agenticvision.assistant.selection.scope import Scope


class Role(Enum):
    """What a word or a phrase does in a selection."""

    CONDITION = auto()
    """It picks images: "from cam01", "after 9pm"."""
    AMOUNT = auto()
    """It limits their number: "the first 5"."""
    CLASS = auto()
    MEASURE = auto()
    """It picks boxes: "under 10 px", "that I accepted"."""
    VAGUE = auto()
    """A word such as "small", which needs a measure beside it."""
    COUNT = auto()
    """A number of boxes: "more than 10"."""

    IMAGES = auto()
    EVERYTHING = auto()
    BOXES = auto()
    PRONOUN = auto()

    WITH = auto()
    WITHOUT = auto()
    NOT = auto()
    EXCEPT = auto()
    ONLY = auto()
    BOTH = auto()
    AND = auto()
    OR = auto()
    COMMA = auto()

    PREPOSITION = auto()
    ARTICLE = auto()
    GLUE = auto()
    GAP = auto()
    """Something has been taken out here."""
    OTHER = auto()
    """It is no part of a selection."""


PICKING = frozenset({Role.CONDITION, Role.AMOUNT, Role.CLASS, Role.MEASURE})
JOINING = frozenset({Role.AND, Role.OR, Role.COMMA})
SILENT = frozenset({Role.PREPOSITION, Role.ARTICLE, Role.GLUE})


@dataclass
class Token:
    """A word or a phrase, and what it means.

    Attributes:
        scope: The images that a `CONDITION` or an `AMOUNT` picks.
        boxes: The boxes that a `CLASS`, a `MEASURE` or `BOXES` picks.
        count: The range of a `COUNT`.
        is_used: Whether it has gone into the selection.
    """

    role: Role
    scope: Scope = field(default_factory=Scope)
    boxes: Boxes = field(default_factory=Boxes)
    count: Range | None = None
    text: str = ""
    start: int = 0
    end: int = 0
    is_used: bool = False


Rule = Callable[[str, int], Token | None]
"""Returns the token that begins at a place in a text, with its `end`, if it knows one."""


def rule(pattern: str, read: Role | Callable[[re.Match[str]], Token | None]) -> Rule:
    """Returns the rule that gives whole words of this pattern a role, or has `read` judge them."""

    def apply(text: str, start: int) -> Token | None:
        match = _compiled(pattern).match(text, start)
        if not match:
            return None
        token = Token(read) if isinstance(read, Role) else read(match)
        if token:
            token.end = match.end()
        return token

    return apply


def condition(**parts: object) -> Token:
    return Token(Role.CONDITION, scope=Scope.model_validate(parts))


def measure(**parts: object) -> Token:
    return Token(Role.MEASURE, boxes=Boxes.model_validate(parts))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{pattern})(?:(?<!\w)|(?!\w))", re.I)

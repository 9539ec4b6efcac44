"""Finds the values in a clause. What has been read is struck out, so that nothing is read twice."""

import re
from functools import lru_cache

from agenticvision.assistant.planning.builtin.lexicon import (
    IMAGES,
    KIND_LISTS,
    NUMBER,
    PATH,
    QUOTED,
    any_of,
)
from agenticvision.assistant.planning.sentences import similarities
from agenticvision.vision.kinds import KINDS, Kind

GAP = "¦"
"""Stands in the text where something has been taken out."""

_KINDS_BY_DESCRIPTION: dict[str, Kind] = {
    "grainy noise": "noise",
    "shaky motion blur": "motion_blur",
    "blurry": "defocus_blur",
    "compression artefacts": "jpeg",
    "rainy": "rain",
    "foggy haze": "haze",
    "darkness": "low_light",
}
_SAME_MEANING = 0.6
_GENERAL_WORDS = rf"{IMAGES}|art[ei]facts?|weather"

_NAME_AFTER_FOLDER = (
    r"\b(?:folder|directory) (?:called |named )?(?!(?:as|at|in|with|to|and)\b)([\w.-]*\w)"
)
_NAME_BEFORE_FOLDER = r"\b(?!(?:an?|the|this|new)\b)([\w.-]+) (?:folder|directory)\b"


class Words:
    """The part of a clause that is still unread. Patterns match without regard to case."""

    def __init__(self, text: str) -> None:
        self.text = text

    def has(self, pattern: str) -> bool:
        return bool(compiled(pattern).search(self.text))

    def starts_with(self, pattern: str) -> bool:
        return bool(compiled(pattern).match(self.text))

    def is_only(self, pattern: str) -> bool:
        return bool(compiled(pattern).fullmatch(self.text))

    def take(self, pattern: str) -> re.Match[str] | None:
        """Strikes out the first match, and returns it."""
        match = compiled(pattern).search(self.text)
        if match:
            self.text = f"{self.text[: match.start()]} {GAP} {self.text[match.end() :]}"
        return match

    def take_all(self, pattern: str) -> list[re.Match[str]]:
        matches = []
        while match := self.take(pattern):
            matches.append(match)
        return matches

    def first(self, *patterns: str) -> str | None:
        """Takes the first pattern that matches, and returns what it has captured."""
        for pattern in patterns:
            if match := self.take(pattern):
                return captured(match)
        return None

    def number(self, *patterns: str) -> float | None:
        """Takes a number, for which § stands in the patterns. With none, any number will do."""
        text = self.first(*(pattern.replace("§", NUMBER) for pattern in patterns or ["§"]))
        return None if text is None else as_number(text)

    def share(self, *patterns: str) -> float | None:
        """Takes a number as `number` does, and reads one above 1 as a percentage."""
        value = self.number(*patterns)
        if value is not None and value > 1:
            return value / 100
        return value

    def path(self) -> str | None:
        return self.first(QUOTED, PATH, _NAME_AFTER_FOLDER, _NAME_BEFORE_FOLDER)

    def kinds(self) -> list[Kind]:
        """Takes the degradations that are named. Plain "blur" names both kinds of blur."""
        named = {name for name in KIND_LISTS if self.take_all(any_of(name))}
        if "any_blur" in named:
            named |= {"motion_blur", "defocus_blur"}
        return [kind for kind in KINDS if kind in named]

    def kinds_by_meaning(self) -> list[Kind]:
        """Finds the degradation for a word such as "overcast", which no list will have."""
        descriptions = list(_KINDS_BY_DESCRIPTION)
        for word in re.findall(r"[a-z]{4,}", self.text.lower()):
            if re.fullmatch(_GENERAL_WORDS, word):
                continue
            scores = similarities(word, descriptions)
            if scores.max() > _SAME_MEANING:
                return [_KINDS_BY_DESCRIPTION[descriptions[scores.argmax()]]]
        return []


@lru_cache(maxsize=4096)
def compiled(pattern: str) -> re.Pattern[str]:
    """The planner has more patterns than `re` remembers, and some take long to compile."""
    return re.compile(pattern, re.I)


def captured(match: re.Match[str]) -> str:
    """Returns the first group that is filled, or else the whole match."""
    return next(filter(None, match.groups()), match[0])


def as_number(text: str | float) -> float:
    """Returns an `int` for a whole number, so that a plan shows 5 and not 5.0."""
    value = float(text)
    return int(value) if value.is_integer() else value


def trimmed(text: str, pattern: str) -> str:
    """Returns the text without any matches of `pattern` at either end."""
    return re.sub(rf"^\W*(?:{pattern}\W*)+|(?:\W*{pattern})+\W*$", "", text.strip(), flags=re.I)

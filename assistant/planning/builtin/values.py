"""Finds the values in a clause. What has been read is struck out, so that nothing is read twice."""

import re
from collections.abc import Iterator

from agenticvision.assistant.planning.builtin.lexicon import (
    IMAGES,
    KIND_LISTS,
    NUMBER,
    PATH,
    QUOTED,
    any_of,
)
from agenticvision.assistant.planning.sentences import likeness
from agenticvision.vision.kinds import KINDS, Kind

_KIND_MEANINGS: dict[str, Kind] = {
    "grainy noise": "noise", "shaky motion blur": "motion_blur", "blurry": "defocus_blur",
    "compression artefacts": "jpeg", "rainy": "rain", "foggy haze": "haze", "darkness": "low_light",
}  # fmt: skip
_SAME_MEANING = 0.6


class Words:
    """Where a pattern was taken out, the text has a "¦"."""

    def __init__(self, text: str) -> None:
        self.text = text

    def take(self, pattern: str) -> re.Match[str] | None:
        return next(self.take_all(pattern), None)

    def take_all(self, pattern: str) -> Iterator[re.Match[str]]:
        while found := re.search(pattern, self.text, re.I):
            self.text = f"{self.text[: found.start()]} ¦ {self.text[found.end() :]}"
            yield found

    def has(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text, re.I))

    def first(self, *patterns: str) -> str | None:
        """What the first pattern that matches has caught."""
        found = next(filter(None, map(self.take, patterns)), None)
        return caught(found) if found else None

    def number(self, *patterns: str) -> float | None:
        """In a pattern, § stands for the number."""
        found = self.first(*(each.replace("§", NUMBER) for each in patterns or "§"))
        return None if found is None else as_number(found)

    def share(self, *patterns: str) -> float | None:
        value = self.number(*patterns)
        return value / 100 if value is not None and value > 1 else value

    def path(self) -> str | None:
        after = (
            r"\b(?:folder|directory) (?:called |named )?(?!(?:as|at|in|with|to|and)\b)([\w.-]*\w)"
        )
        before = r"\b(?!(?:an?|the|this|new)\b)([\w.-]+) (?:folder|directory)\b"
        return self.first(QUOTED, PATH, after, before)

    def kinds(self) -> list[Kind]:
        named = {name for name in KIND_LISTS if [*self.take_all(any_of(name))]}
        return [k for k in KINDS if k in named or (k.endswith("blur") and "any_blur" in named)]

    def kinds_by_meaning(self) -> list[Kind]:
        """For words such as "overcast" or "staticky", which no list will have."""
        for word in re.findall(r"[a-z]{4,}", self.text.lower()):
            scores = likeness(word, list(_KIND_MEANINGS))
            is_general = re.fullmatch(rf"{IMAGES}|art[ei]facts?|weather", word)
            if scores.max() > _SAME_MEANING and not is_general:
                return [list(_KIND_MEANINGS.values())[scores.argmax()]]
        return []


def caught(found: re.Match[str]) -> str:
    """The first group that is filled, or else the whole match."""
    return next(filter(None, found.groups()), found[0])


def as_number(text: str) -> float:
    return int(value) if (value := float(text)).is_integer() else value


def trimmed(text: str, pattern: str) -> str:
    """Without any number of `pattern` at either end."""
    return re.sub(rf"^\W*(?:{pattern}\W*)+|(?:\W*{pattern})+\W*$", "", text.strip(), flags=re.I)

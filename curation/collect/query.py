"""Reads a query as a subject, and the conditions in which it should be seen."""

import re
from dataclasses import dataclass
from itertools import chain

from agenticvision.vision.kinds import Kind

_WORDS_BY_KIND: dict[Kind, str] = {
    "haze": r"haz[ey]|fog(gy)?|mist[y]?|smog(gy)?",
    "rain": r"rain(y|ing)?",
    "low_light": r"night(-?time)?|dark|low[ -]light",
    "noise": r"noisy|grainy",
    "motion_blur": r"blurr(y|ed)",
    "defocus_blur": r"blurr(y|ed)|out[ -]of[ -]focus",
}
_CONDITION = rf"\b(?:{'|'.join(_WORDS_BY_KIND.values())})\b"
_LEAD_IN = r"\b(?:(?:in|at|with|and|or|but) (?:the )?)?"
_NEGATION = r"(?P<negation>(?:without|not|no) (?:in |at )?)?"
_ALTERNATIVES = rf"{_CONDITION}(?:(?:,| or| and| nor)+ (?:in |at )?{_CONDITION})*"
_PHRASE = re.compile(_LEAD_IN + _NEGATION + _ALTERNATIVES, re.IGNORECASE)


@dataclass(frozen=True)
class ParsedQuery:
    """A query such as "hazy traffic", which has the subject "traffic" and needs haze.

    Attributes:
        subject: What the images should show.
        needed: An image must have one kind of degradation from each of these groups.
        unwanted: It must have none of these.
    """

    subject: str
    needed: tuple[tuple[Kind, ...], ...]
    unwanted: tuple[Kind, ...]

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """Every kind that is asked for."""
        return tuple(dict.fromkeys(chain(*self.needed)))

    @classmethod
    def of(cls, query: str) -> "ParsedQuery":
        """Takes "rainy night" to ask for both, and "rain or fog" and "rain and fog" for either."""
        needed = []
        unwanted: list[Kind] = []
        for phrase in _PHRASE.finditer(query):
            kinds = _kinds_in(phrase[0])
            if phrase["negation"]:
                unwanted += kinds
            else:
                needed.append(kinds)

        subject = " ".join(_PHRASE.sub("", query).split())
        return cls(subject, tuple(needed), tuple(unwanted))


def _kinds_in(phrase: str) -> tuple[Kind, ...]:
    return tuple(
        kind
        for kind, words in _WORDS_BY_KIND.items()
        if re.search(rf"\b({words})\b", phrase, re.IGNORECASE)
    )

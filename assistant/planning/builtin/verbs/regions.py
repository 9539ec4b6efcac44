"""Reads requests to give cameras a region to ignore, or to take it away."""

import re

from agenticvision.assistant.planning.builtin.lexicon import DELETE
from agenticvision.assistant.planning.builtin.surroundings import Surroundings
from agenticvision.assistant.planning.builtin.verbs.wordings import Wording, on_images
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import PlanStep, UnfitError

_IGNORING = r"(?:ignore|mask(?: out| off)?|blank out|block out|disregard)"
_REGION = r"(?:region|area|zone|part|strip|band|edge|corner|mask)s?"
_IGNORED_REGION = rf"(?:(?:ignored?|masked)[ _]{_REGION}|{_REGION} to ignore)"
_PICTURE = r"(?:the |each |every )(?:picture|frame|image|view|screen)"

_PERCENT_BY_WORD = {"half": 50, "third": 33.3, "quarter": 25, "fifth": 20, "tenth": 10}
_SIDE_BY_WORD = {"upper": "top", "lower": "bottom"}
_SIDE = r"top|bottom|left|right|upper|lower"
_AMOUNT = rf"\d+(?:\.\d+)? ?(?:%|percent|per cent)|{'|'.join(_PERCENT_BY_WORD)}"
_SIDES = rf"(?:(?:the )?(?:{_SIDE})(?: and (?:the )?(?:{_SIDE}))* (?:{_AMOUNT})(?:,? and |, )?)+"
_NUMBERS = r"[\[(\"']*[\d.]+(?:[ ,;\[\]()]+[\d.]+){3,}[\])\"']*"
_SHAPE = (
    rf"(?:(?P<sides>{_SIDES})(?: {_REGION})?|(?:the )?(?:(?:{_REGION}|box|polygon)[ =:]+)?"
    rf"(?P<numbers>{_NUMBERS}))(?: of {_PICTURE})?"
)
_WHOSE = r"(?: (?:of|on|in|for|from) (?P<which>.+?)(?:'s (?:picture|frame|image|view)s?)?)?"

_DRAW_IT = (
    "Which part of the picture is that? Draw it in the Cameras panel, or say, for instance, "
    "“ignore the top 10% of cam01”."
)


def is_about_a_region(command: str) -> bool:
    """Whether an "ignore" is said of a part of the picture, and so spares no samples."""
    text = command.strip(" .!?")
    names_whose = Words(text).has(r"\b(?:of|on|in|for|from)\b")
    return names_whose and any(Words(text).is_only(pattern) for pattern, _ in WORDINGS)


def _set(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep]:
    region = parts.get("numbers", "").strip("\"'") or "; ".join(_sides_in(parts["sides"].lower()))
    return [_step(region, parts, surroundings)]


def _clear(parts: dict[str, str], surroundings: Surroundings) -> list[PlanStep]:
    return [_step("none", parts, surroundings)]


def _ask(parts: dict[str, str], surroundings: Surroundings) -> None:
    raise UnfitError(_DRAW_IT)


def _step(region: str, parts: dict[str, str], surroundings: Surroundings) -> PlanStep:
    which = re.sub(r"^(?:all|every|each)(?: the)? cameras?$", "everything", parts["which"])
    return on_images("ignore_region", {"region": region}, surroundings.selection_in(which))


def _sides_in(text: str) -> list[str]:
    sides = []
    for names, amount in re.findall(rf"(.+?) ({_AMOUNT})", text):
        percent = _PERCENT_BY_WORD.get(amount) or float(re.findall(r"[\d.]+", amount)[0])
        for name in re.findall(_SIDE, names):
            sides.append(f"{_SIDE_BY_WORD.get(name, name)} {percent:g}%")
    return sides


WORDINGS: tuple[Wording, ...] = (
    (rf"{_IGNORING} {_SHAPE}{_WHOSE}", _set),
    (rf"set (?:the |an? )?{_IGNORED_REGION}{_WHOSE} to {_SHAPE}", _set),
    (rf"(?:{DELETE}|reset) (?:the |all |any )*{_IGNORED_REGION}{_WHOSE}", _clear),
    (rf"stop ignoring (?:the |any )?(?:{_REGION}|anything){_WHOSE}", _clear),
    (rf"{_IGNORING} .*\b(?:{_REGION}|clock|timestamp|car park|sky|trees?)\b.*", _ask),
    (rf"(?:set|add|give|draw|define)\b.* {_IGNORED_REGION}\b.*", _ask),
)

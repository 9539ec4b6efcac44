"""Reads comparisons: of a box's size or confidence, of a number of boxes, and of a score."""

import re
from collections.abc import Collection
from functools import partial

from agenticvision.assistant.planning.builtin.lexicon import BOXES, IMAGES, METRIC
from agenticvision.assistant.planning.builtin.selecting.tokens import (
    Role,
    Rule,
    Token,
    condition,
    measure,
    rule,
)
from agenticvision.assistant.selection.ranges import Range
from agenticvision.assistant.selection.scope import Scope
from agenticvision.storage.expressions import TIME_FIELD
from agenticvision.storage.fields import SCORE_FIELD

_LESS = r"(?:less|fewer|smaller|lower|shorter|narrower|thinner|tinier|worse)"
_MORE = r"(?:more|greater|larger|bigger|higher|longer|wider|taller|better)"
# For each limit, the words before its number and those after it.
_COMPARISONS = {
    "at_most": (
        rf"at most|not? {_MORE} than|{_LESS} than or equal to|up to|max(?:imum)?(?: of)?|<=|≤"
        r"|at or (?:below|under)",
        rf" (?:or|and) (?:{_LESS}(?! than)|(?:under|below)(?! [\d.]))| max| at most",
    ),
    "at_least": (
        rf"at least|not? {_LESS} than|{_MORE} than or equal to|min(?:imum)?(?: of)?|>=|≥"
        r"|at or (?:above|over)",
        rf" (?:or|and) (?:{_MORE}(?! than)|(?:over|above|up)(?! [\d.]| to))|\+| min| at least",
    ),
    "below": (rf"{_LESS} th[ae]n|under|below|beneath|sub-?|<", "(?!)"),
    "above": (rf"{_MORE} th[ae]n|over|above|exceed(?:s|ing)?|>", "(?!)"),
}
_BEFORE = "|".join(before for before, _ in _COMPARISONS.values())
_AFTER = "|".join(after for _, after in _COMPARISONS.values())
_NUMBER = r"(?:\d+(?:\.\d+)?|\.\d+)(?!\d|\.\d)"

_PERCENT = r" ?(?:%|percent|pct)"
_SQUARE_PIXELS = r"(?:sq\.?|square) ?(?:px|pixels?)|(?:px|pixels?)(?:²|\^?2| squared)"
_PIXELS = rf"[ -]?(?:{_SQUARE_PIXELS}|px|pix(?:els?)?)"
_LINK = r"(?: (?:scores?|values?|levels?|is|are|of|from|that's|at)\b)*:? ?"
_CONFIDENCE = r"(?:confidences?|conf|confident|certainty|sure|certain|probability|prob)"
_DIMENSION = r"(?:width|height|area|size|(?:(?:long|short|small)e(?:r|st) )?(?:side|edge)s?)"
_DIMENSION_AFTER = (
    r"wide|tall|high|across|long|big|large|square|(?:in )?(?:width|height|area|size)"
    r"|(?:on|per|a) (?:(?:a|each|either|any|one|both|the \w+) )?sides?"
)
_ENDS = {
    "first": r"first",
    "last": r"last|final",
    "oldest": r"oldest|earliest",
    "newest": r"newest|latest|most recent",
    "worst": r"(?:worst|lowest)(?:[ -](?:quality|scoring|scored|rated))?",
    "best": r"(?:best|highest)(?:[ -](?:quality|scoring|scored|rated))?",
    "random": r"random(?:ly (?:chosen|picked))?",
}
_END = "|".join(f"(?P<{name}>{words})" for name, words in _ENDS.items())
_AMOUNTS = {
    "oldest": ("first", TIME_FIELD),
    "newest": ("last", TIME_FIELD),
    "worst": ("first", SCORE_FIELD),
    "best": ("last", SCORE_FIELD),
}


def _range(unit: str = "(?!)") -> str:
    amount = rf"{_NUMBER}(?:{unit})?"
    return (
        rf"(?P<range>between {amount} and {amount}|{amount}(?: to | ?- ?){amount}"
        rf"|(?:(?:{_BEFORE}|exactly|equal to|==?) ?)?{amount}(?:{_AFTER})?)"
    )


def box_rules() -> list[Rule]:
    """Returns the rules for the size and the confidence of boxes."""
    size = _range(rf"(?: ?(?:x|by) ?\d+)?{_PIXELS}| ?x ?\d+")
    share = _range(_PERCENT)
    return [
        rule(
            rf"(?:area{_LINK}|cover\w* )?{share} of (?:the|their|its) {IMAGES}(?: area)?", _percent
        ),
        rule(rf"{_CONFIDENCE}{_LINK}{share}", _confidence),
        rule(rf"{share} (?:in )?{_CONFIDENCE}(?: scores?)?", _confidence),
        rule(rf"scor(?:es?|ing|ed){_LINK}{share}", _confidence_if_share),
        rule(rf"(?:{_DIMENSION}{_LINK})?{size}(?: (?:{_DIMENSION_AFTER}))?(?:{_AFTER})?", _size),
        rule(rf"(?={_BEFORE}|between){share}", _confidence_if_share),
        rule(r"tiny|small|little|big|large|huge|(?:low|high)[ -]conf(?:idence)?", Role.VAGUE),
    ]


def count_rules() -> list[Rule]:
    """Returns the rules for a number that may be one of boxes."""
    counted = rf"(?:(?:box|label|object) count|(?:number|count) of {BOXES}){_LINK}{_range()}"
    return [
        rule(counted, lambda match: condition(having={"count": _range_in(match)})),
        rule(rf"(?:only |just )?{_range()}", _count),
        rule(r"multiple|several", lambda _: Token(Role.COUNT, count=Range(at_least=2))),
        rule(r"a single|one", lambda _: Token(Role.COUNT, count=Range(at_least=1, at_most=1))),
    ]


def score_rules(number_fields: Collection[str]) -> list[Rule]:
    """Returns the rules for the quality score, a metric, and the dataset's other numbers."""
    quality = r"(?:(?:image )?quality|scor(?:es?|ing|ed)|rat(?:ed|ing))"
    compared = rf"(?={_BEFORE}|between|=|{_NUMBER}(?:{_AFTER})){_range()}"
    rules = [
        rule(rf"{quality}{_LINK}{compared}", _quality),
        rule(rf"(?P<field>{METRIC}|brightness|contrast|sharpness){_LINK}{compared}", _metric),
    ]
    for field in number_fields:
        name = re.escape(field).replace("_", "[_ ]")
        rules.append(rule(rf"{name}{_LINK}{_range()}", partial(_number, field)))
    return rules


def amount_rules() -> list[Rule]:
    """Returns the rules for "the first 5" and "the 10 newest"."""
    count = r"(?P<count>[1-9]\d*)(?![\d.]| ?(?:%|percent|days?|hours?|min|sec|epochs|versions))"
    return [
        rule(rf"(?:{_END})(?: sample of)? {count}", _amount),
        rule(rf"{count} (?:{_END})", _amount),
        rule(rf"(?:{_END})(?P<count>)(?= (?:image|frame|photo|picture|sample)\b)", _amount),
    ]


def _range_in(match: re.Match[str], scale: float = 1) -> Range:
    text = re.sub(rf"(?<=\d) ?(?:x|by) ?\d+|{_SQUARE_PIXELS}", "", match["range"].lower())
    numbers = [round(float(number) * scale, 9) for number in re.findall(_NUMBER, text)]
    if len(numbers) == 2:
        return Range(at_least=min(numbers), at_most=max(numbers))

    for limit, (before, after) in _COMPARISONS.items():
        if re.match(before, text) or re.search(after, match[0], re.I):
            return Range(**{limit: numbers[0]})
    return Range(at_least=numbers[0], at_most=numbers[0])


def _is_share(match: re.Match[str]) -> bool:
    return max(_range_in(match).limits.values()) <= 1 and not re.search(_PERCENT, match["range"])


def _confidence(match: re.Match[str]) -> Token:
    return measure(confidence=_range_in(match, 1 if _is_share(match) else 0.01))


def _confidence_if_share(match: re.Match[str]) -> Token | None:
    """A bare "below 0.5" or "under 50%" is a confidence, since nothing else is such a share."""
    is_of_size = re.search(r"small|large|big|wide|tall", match[0], re.I)
    is_fraction = _is_share(match) and "." in match["range"]
    if (is_fraction or re.search(_PERCENT, match["range"])) and not is_of_size:
        return _confidence(match)
    return None


def _percent(match: re.Match[str]) -> Token | None:
    is_compared = re.match(rf"{_BEFORE}|between", match["range"], re.I)
    is_percentage = re.search(_PERCENT, match["range"])
    return measure(percent=_range_in(match)) if is_compared and is_percentage else None


def _size(match: re.Match[str]) -> Token | None:
    text = match[0].lower()
    says_size = rf"{_PIXELS}|{_DIMENSION}|\dx\d|small|large|big|wide|tall|narrow"
    limits = _range_in(match)
    if not re.search(says_size, text) or max(limits.limits.values()) < 1:
        return None

    if pair := re.search(r"\d ?(?:x|by) ?(\d+)", text):
        return measure(width=limits, height=dict.fromkeys(limits.limits, float(pair[1])))
    if re.search(rf"area|{_SQUARE_PIXELS}", text):
        return measure(area=limits)
    if re.search(r"(?:either|any|one) side", text):
        return measure(any_of=[{"width": limits}, {"height": limits}])
    if re.search(r"(?:short|small)e(?:r|st) (?:side|edge)", text):
        if limits.above is None and limits.at_least is None:
            return measure(any_of=[{"width": limits}, {"height": limits}])
        return measure(width=limits, height=limits)
    if re.search(r"(?:each|both) side", text):
        return measure(width=limits, height=limits)
    if re.search(r"wid|narrow|thinner", text):
        return measure(width=limits)
    if re.search(r"height|tall|high\b|shorter", text):
        return measure(height=limits)
    return measure(side=limits)


def _count(match: re.Match[str]) -> Token | None:
    return None if "." in match["range"] else Token(Role.COUNT, count=_range_in(match))


def _quality(match: re.Match[str]) -> Token | None:
    """The score runs to 100, so "a score below 0.5" is a box's confidence."""
    return None if _is_share(match) else _number(SCORE_FIELD, match)


def _metric(match: re.Match[str]) -> Token:
    return _number("quality_" + re.sub(r"\W", "", match["field"].lower()), match)


def _number(field: str, match: re.Match[str]) -> Token:
    return condition(numbers={field: _range_in(match)})


def _amount(match: re.Match[str]) -> Token:
    end = next(name for name in _ENDS if match[name])
    key, order_by = _AMOUNTS.get(end, (end, None))
    scope = Scope.model_validate({key: int(match["count"] or 1), "order_by": order_by})
    return Token(Role.AMOUNT, scope=scope)

"""Reads times of day, such as "after 9pm", "between 8 and 9" and "at night"."""

import re
from datetime import datetime, time, timedelta
from functools import partial

from agenticvision.assistant.planning.builtin.lexicon import BOXES
from agenticvision.assistant.planning.builtin.selecting.tokens import Rule, Token, condition, rule
from agenticvision.assistant.plans import UnfitError
from agenticvision.assistant.selection.ranges import Hours
from agenticvision.storage.expressions import shown_zone

_MERIDIEM = r"(?:[ap]\.?m\b\.?|(?:o'?clock )?(?:in the (?:morning|afternoon|evening)|at night))"
_ZONE = (
    r"\(?(?:(?:utc|gmt)(?: ?[+-]\d\d?(?::?\d\d)?)?"
    r"|(?:bst|[cew]es?t|[cemp][sd]t|ist|jst|(?:ae|nz)[sd]t)"
    r"|(?:africa|america|asia|atlantic|australia|europe|pacific)/\w+|local(?= time))\b(?: time)?\)?"
)
TIME = (
    rf"(?:\d\d?(?:[:.]\d\d)? ?{_MERIDIEM}|\d\d?:\d\d(?::[0-5]\d)?(?: ?h(?:rs|ours)?\b)?"
    rf"|\d\d?h(?:\d\d)?|(?:1[3-9]|2[0-3]) o'?clock|(?:12 )?(?:noon|midday|midnight))(?: {_ZONE})?"
)
HOUR = rf"(?:{TIME}|(?:2[0-4]|[01]?\d)(?:\.[0-5]\d)?(?: o'?clock)?(?: {_ZONE})?)"
"""A time, or a bare number that may be one."""

_RELATIONS = {
    "until": r"on or before|at or before|up (?:to|until)(?: and including)?|until|till?|through|by",
    "since": r"(?:on|at) or after|since|starting(?: from| on| at)?|as of",
    "before": r"before|prior to|(?:earlier|older) than|pre|<",
    "after": r"after|past|(?:later|newer|more recent) than|post|>",
}
RELATION = "|".join(f"(?P<{name}>{words})" for name, words in _RELATIONS.items())
ONWARDS = (
    r"(?: (?P<onwards>onwards?|forward|(?:or|and) (?:later|after)(?! \d| the| \w+ \d)"
    r"|on(?=\W*$| as| to| in))| (?P<backwards>(?:or|and) (?:earlier|before)(?! \d| the| \w+ \d)))?"
)
UP_TO = r"(?: ?[-\N{EN DASH}] ?| (?:to|through|thru|until|till?) )"

PARTS_OF_DAY = {
    "night": Hours(since=time(20), before=time(6)),
    "morning": Hours(since=time(5), before=time(12)),
    "afternoon": Hours(since=time(12), before=time(18)),
    "evening": Hours(since=time(18)),
}
_WORDS_FOR_PARTS = {
    r"(?:over)?night(?:[ -]?time|s)?|after dark": PARTS_OF_DAY["night"],
    r"day[ -]?(?:time|light)|(?:during|in) the day|by day|day(?= (?:image|frame|shot|one))": Hours(
        since=time(6), before=time(20)
    ),
    r"mornings?": PARTS_OF_DAY["morning"],
    r"afternoons?": PARTS_OF_DAY["afternoon"],
    r"evenings?": PARTS_OF_DAY["evening"],
}

# Bare numbers are hours only if no noun follows them, and nothing that is measured comes before.
_NO_NOUN = (
    r"(?=\s*$|[,;?!)¦]|\.(?!\d)| (?:on|at|in|from|as|to|for|with|and|then|every|each|daily|only"
    r"|except|but|please|¦|cam\w*|\w+days?\b))"
)
_MEASURED = rf"(?:{BOXES}|size[ds]?|width|height|area|conf\w*|score[sd]?|quality|is|are|with) $"


def range_rules(is_dated: bool) -> list[Rule]:
    """Returns the rules for the hours between two times."""
    rules = [
        rule(rf"between (?P<a>{HOUR}) and (?P<b>{TIME})", _between),
        rule(rf"(?P<a>{HOUR}){UP_TO}(?P<b>{TIME})", _between),
        rule(rf"between (?P<a>{TIME}) and (?P<b>{HOUR}){_NO_NOUN}", _between),
        rule(rf"between (?P<a>{HOUR}) and (?P<b>\d\d? o'?clock)", _between),
    ]
    if is_dated:
        rules += [
            rule(rf"between (?P<a>{HOUR}) and (?P<b>{HOUR}){_NO_NOUN}", _between_numbers),
            rule(rf"from (?P<a>{HOUR}){UP_TO}(?P<b>{HOUR}){_NO_NOUN}", _between_numbers),
        ]
    return rules


def moment_rules() -> list[Rule]:
    """Returns the rules for one time, and for the hours before or after it."""
    return [rule(rf"(?:(?:{RELATION}) ?|around )?(?P<time>{TIME}){ONWARDS}", _hours)]


def part_of_day_rules() -> list[Rule]:
    """Returns the rules for words such as "night", which stand for fixed hours."""

    def read(hours: Hours, _: re.Match[str]) -> Token:
        return condition(hours=hours)

    return [rule(words, partial(read, hours)) for words, hours in _WORDS_FOR_PARTS.items()]


def hours_between(first: str, second: str, part: str | None = None) -> Hours:
    """Reads the two ends of some hours. Each tells of the other whether it is after noon.

    Args:
        part: The part of the day in which they lie, if the request names one.

    Raises:
        UnfitError: If they may or may not pass midnight.
    """
    since = time_of(first, part)
    before = time_of(second, part)
    if part is None and _is_open(first) and not _is_open(second):
        # "Between 8 and 10pm" begins at 20:00, but "between 8 and 2pm" at 08:00.
        is_early_hours = before <= since and not re.search(r"noon|midday", second, re.I)
        if is_early_hours or since.hour + 12 <= before.hour > 12:
            since = _after_noon(since)
    elif part is None and _is_open(second) and not _is_open(first):
        before = _after_noon(before) if before <= since < _after_noon(before) else before
    elif part is None and _is_open(first) and before < since:
        raise UnfitError(f"Is “{first} to {second}” by day or by night? Add am or pm.")

    if since == before:
        raise UnfitError(f"Which hours are “{first} to {second}”? They end when they begin.")
    return Hours(since=since, before=before)


def time_of(text: str, part: str | None = None) -> time:
    """Reads a time. One without "am" or "pm" goes by the part of the day, or else by 24 hours."""
    text = _without_zone(text).lower()
    if re.search(r"\bnoon|midday|midnight", text):
        return time(0 if "midnight" in text else 12)

    hour, minute, second, *_ = [*map(int, re.findall(r"\d+", text)), 0, 0]
    meridiem = re.search(_MERIDIEM, text)
    told = meridiem[0] if meridiem else None if text.startswith("0") else part
    if told and hour <= 12:
        is_late = re.search(r"p\.?m|afternoon|evening", told) or ("night" in told and 6 < hour < 12)
        is_late = is_late or (hour == 12 and not meridiem and told == "morning")
        hour = hour % 12 + (12 if is_late or (hour == 6 and told.endswith("at night")) else 0)
    if hour > 24 or minute > 59:
        raise UnfitError(f"Which time of day is “{text}”?")
    return time(hour % 24, minute, second)


def _is_open(text: str) -> bool:
    """Whether it is a bare hour, which may be before or after noon."""
    return bool(re.fullmatch(r"(?:[1-9]|1[0-2])(?:\.\d\d)?(?: o'?clock)?", _without_zone(text)))


def _after_noon(moment: time) -> time:
    return moment.replace(hour=moment.hour % 12 + 12)


def _without_zone(text: str) -> str:
    """A time in another zone than the App's would pick other hours than those that are meant."""
    match = re.search(f" {_ZONE}", text, re.I)
    if match is None:
        return text

    named = match[0].strip(" ()").lower().removesuffix(" time")
    zone = shown_zone()
    if {"gmt": "utc"}.get(named, named) != zone.lower():
        raise UnfitError(
            f"Which time is “{text}” in {zone}? I go by that zone. For another, set "
            "FIFTYONE_TIMEZONE, as in FIFTYONE_TIMEZONE=Europe/London."
        )
    return text[: match.start()]


def _between(match: re.Match[str]) -> Token:
    return condition(hours=hours_between(match["a"], match["b"]))


def _between_numbers(match: re.Match[str]) -> Token | None:
    is_measure = re.search(_MEASURED, match.string[: match.start()], re.I) or "0." in match["a"][:2]
    return None if is_measure else _between(match)


def _hours(match: re.Match[str]) -> Token:
    moment = time_of(match["time"])
    is_start = match["after"] or match["since"] or match["onwards"]
    is_end = match["before"] or match["until"] or match["backwards"]
    if (is_start or is_end) and moment == time.min:
        raise UnfitError(f"Which hours are “{match[0]}”? Give both ends, as in 22:00 to 04:00.")
    if is_start or is_end:
        return condition(hours={"since" if is_start else "before": moment})

    length = timedelta(minutes=1) if moment.minute else timedelta(hours=1)
    end = (datetime.combine(datetime.min, moment) + length).time()
    return condition(hours={"since": moment, "before": end})

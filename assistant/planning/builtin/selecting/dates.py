"""Reads dates and times of day, such as "before 3 March" and "after 9pm"."""

import re
from contextlib import suppress
from datetime import datetime, time, timedelta
from functools import partial
from typing import NamedTuple

from agenticvision.assistant.planning.builtin.selecting.tokens import Rule, Token, condition, rule
from agenticvision.assistant.plans import UnfitError
from agenticvision.assistant.selection.queries import WEEKDAYS

Days = tuple[datetime, datetime] | None
"""The first and the last day of the dataset, which tell a year or a month that is left out."""

_ONE_DAY = timedelta(days=1)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_NO_TIME = r"(?![\d:]|\.\d| ?(?:[ap]\.?m|h\b|px|pixel|%|x\d))"
_DAY = rf"(?:the )?(?:\d\d?(?:st|nd|rd|th)?{_NO_TIME}|{'|'.join(_ORDINALS)})"
_YEAR = r"(?:19|20)\d\d(?!\d)"
_DATE = (
    rf"(?:{_YEAR}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]{_YEAR}"
    rf"|(?:{_DAY}(?: of |[ -]?){_MONTH}|{_MONTH}\.? ?{_DAY})(?:,?[ -]{_YEAR})?"
    rf"|{_MONTH} {_YEAR}|(?:the )?\d\d?(?:st|nd|rd|th)(?! (?:image|frame|photo|batch|cam))"
    r"|today|yesterday|(?:the )?(?:first|last) day)"
)
_MONTH_OR_YEAR = rf"(?:{_MONTH}|{_YEAR}(?! ?(?:x|px|pixel|\w+s\b)))"
_MERIDIEM = r"(?:[ap]\.?m\b\.?|(?:o'?clock )?(?:in the (?:morning|afternoon|evening)|at night))"
_TIME = (
    rf"(?:\d\d?(?:[:.]\d\d)? ?{_MERIDIEM}|\d\d?:\d\d(?::00)?(?: ?h(?:rs|ours)?\b)?|\d\d?h(?:\d\d)?"
    r"|(?:1[3-9]|2[0-3]) o'?clock|(?:12 )?(?:noon|midday|midnight))(?: utc)?"
)
_RELATIONS = {
    "until": r"on or before|at or before|up (?:to|until)(?: and including)?|until|till?|through|by",
    "since": r"(?:on|at) or after|since|starting(?: from| on| at)?|as of",
    "before": r"before|prior to|(?:earlier|older) than|pre|<",
    "after": r"after|past|(?:later|newer|more recent) than|post|>",
}
_RELATION = "|".join(f"(?P<{name}>{words})" for name, words in _RELATIONS.items())
_ONWARDS = (
    r"(?: (?P<onwards>onwards?|forward|(?:or|and) (?:later|after)(?! \d| the| \w+ \d)"
    r"|on(?=\W*$| as| to| in))| (?P<backwards>(?:or|and) (?:earlier|before)(?! \d| the| \w+ \d)))?"
)
_UP_TO = r"(?: ?- ?| (?:to|through|thru|until|till?) )"

_PARTS_OF_DAY = {
    r"(?:over)?night(?:[ -]?time|s)?|after dark": (20, 6),
    r"day[ -]?(?:time|light)|(?:during|in) the day|by day|day(?= (?:image|frame|shot|one))": (
        6,
        20,
    ),
    r"mornings?": (5, 12),
    r"afternoons?": (12, 18),
    r"evenings?": (18, None),
}
_UNITS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 365}
_SPAN = rf"(?:(?P<count>\d{{1,3}}|an?) )?(?P<unit>{'|'.join(_UNITS)})s?"


class _Span(NamedTuple):
    """The time that a date stands for: a day, a month or a year."""

    start: datetime
    end: datetime


def date_rules(days: Days) -> list[Rule]:
    """Returns the rules for dates and clock times, the more particular ones first."""
    side = rf"{_DATE}|{_DAY}"
    hour = rf"{_TIME}|\d\d?"
    return [
        rule(rf"between (?P<a>{hour}) and (?P<b>{_TIME})", _hours_between),
        rule(rf"(?P<a>{hour}){_UP_TO}(?P<b>{_TIME})", _hours_between),
        rule(rf"between (?P<a>{side}) and (?P<b>{side})", partial(_days_between, days)),
        rule(rf"(?P<a>{_DATE}){_UP_TO}(?P<b>{side})", partial(_days_between, days)),
        rule(rf"(?P<a>{_DAY}){_UP_TO}(?P<b>{_DATE})", partial(_days_between, days)),
        rule(rf"(?P<a>{_DATE}) (?:and|or|&) (?P<b>{side})", partial(_two_days, days)),
        rule(rf"(?P<a>{_DAY}) (?:and|or|&) (?P<b>{_DATE})", partial(_two_days, days)),
        rule(
            rf"(?:{_RELATION})[ -]?(?P<date>{_DATE}|{_MONTH_OR_YEAR})"
            rf"(?:,? (?:at )?(?P<time>{_TIME}))?",
            partial(_period, days),
        ),
        rule(rf"(?P<date>{_DATE}){_ONWARDS}", partial(_period, days)),
        rule(rf"(?:in|from|during) (?!{_DATE})(?P<date>{_MONTH_OR_YEAR})", partial(_period, days)),
        rule(rf"(?:(?:{_RELATION}) ?|around )?(?P<time>{_TIME}){_ONWARDS}", _hours),
        rule(rf"(?:(?P<older>older than)|(?:the )?(?:last|past)) {_SPAN}", _recent),
        rule(rf"({'|'.join(WEEKDAYS)})s?", lambda match: condition(weekdays=match[1].lower())),
        rule(r"week-?ends?", lambda _: condition(weekdays=list(WEEKDAYS[5:]))),
        rule(r"week-?days?", lambda _: condition(weekdays=list(WEEKDAYS[:5]))),
    ]


def part_of_day_rules() -> list[Rule]:
    """Returns the rules for words such as "night", which stand for fixed hours."""

    def read(since: int, before: int | None, _: re.Match[str]) -> Token:
        return condition(hours={"since": time(since), "before": before and time(before)})

    return [rule(words, partial(read, *hours)) for words, hours in _PARTS_OF_DAY.items()]


def _period(days: Days, match: re.Match[str]) -> Token:
    start, end = _span_of(match["date"], days)
    given = match.groupdict()
    if given.get("time"):
        start = end = datetime.combine(start, _time_of(given["time"]))

    if given.get("before"):
        return condition(taken={"before": start})
    if given.get("until") or given.get("backwards"):
        return condition(taken={"before": end})
    if given.get("after"):
        return condition(taken={"since": end})
    if given.get("since") or given.get("onwards"):
        return condition(taken={"since": start})
    return condition(taken={"since": start, "before": end})


def _days_between(days: Days, match: re.Match[str]) -> Token | None:
    if not any(re.fullmatch(_DATE, match[side], re.I) for side in "ab"):
        return None
    first, last = _both_spans(days, match)
    if last.start < first.start:
        raise UnfitError(f"Which days do you mean? “{match[0]}” ends before it begins.")
    return condition(taken={"since": first.start, "before": last.end})


def _two_days(days: Days, match: re.Match[str]) -> Token:
    spans = _both_spans(days, match)
    return condition(any_of=[{"taken": {"since": start, "before": end}} for start, end in spans])


def _both_spans(days: Days, match: re.Match[str]) -> tuple[_Span, _Span]:
    """In "1 to 3 March 2026", each side lends the other what it leaves out."""
    return _span_of(match["a"], days, match["b"]), _span_of(match["b"], days, match["a"])


def _span_of(text: str, days: Days, neighbour: str = "") -> _Span:
    text = text.lower()
    today = datetime.combine(datetime.now(), time.min)
    named = {"today": today, "yesterday": today - _ONE_DAY}
    if days:
        named |= {"first day": days[0], "last day": days[1]}
    if day := named.get(text.removeprefix("the ")):
        return _Span(day, day + _ONE_DAY)

    spans = [] if text.endswith(" day") else _readings_of(text, neighbour.lower(), days or (today,))
    if len(spans) > 1 and days:
        spans = [span for span in spans if span.start <= days[1] and span.end > days[0]]
    if len(spans) != 1:
        raise UnfitError(f"Which date is “{text}”? Write it out, as in 2 March 2026.")
    return spans[0]


def _readings_of(text: str, neighbour: str, known: tuple[datetime, ...]) -> list[_Span]:
    """Returns each time that a date can stand for, given the years and months of the dataset."""
    stated_year = re.search(_YEAR, text) or re.search(_YEAR, neighbour)
    years = [int(stated_year[0])] if stated_year else range(known[0].year, known[-1].year + 1)
    numbers = [int(number) for number in re.findall(r"\d+", re.sub(_YEAR, "", text))]
    numbers += [place + 1 for place, word in enumerate(_ORDINALS) if word in text]

    if len(numbers) == 2:
        in_order = [(numbers[0], numbers[1])]
        months_and_days = in_order if re.match(_YEAR, text) else {*in_order, in_order[0][::-1]}
        return _valid_days([(year, *rest) for year in years for rest in months_and_days])

    name = re.search(_MONTH, text) or re.search(_MONTH, neighbour)
    if not (name or numbers):
        return [_Span(datetime(year, 1, 1), datetime(year + 1, 1, 1)) for year in years]
    months = [_MONTHS.index(name[0][:3]) + 1] if name else range(1, 13)
    if not name and known[0].replace(day=1) == known[-1].replace(day=1) and len(known) > 1:
        months = [known[0].month]
    if numbers:
        return _valid_days([(year, month, numbers[0]) for year in years for month in months])
    starts = [datetime(year, months[0], 1) for year in years]
    return [_Span(start, (start + 31 * _ONE_DAY).replace(day=1)) for start in starts]


def _valid_days(dates: list[tuple[int, int, int]]) -> list[_Span]:
    spans = []
    for year, month, day in dates:
        with suppress(ValueError):
            start = datetime(year, month, day)
            spans.append(_Span(start, start + _ONE_DAY))
    return spans


def _recent(match: re.Match[str]) -> Token:
    count = int(match["count"]) if (match["count"] or "").isdecimal() else 1
    moment = datetime.now() - timedelta(days=count * _UNITS[match["unit"].lower()])
    limit = "before" if match["older"] else "since"
    return condition(taken={limit: moment.replace(second=0, microsecond=0)})


def _hours(match: re.Match[str]) -> Token:
    moment = _time_of(match["time"])
    is_start = match["after"] or match["since"] or match["onwards"]
    is_end = match["before"] or match["until"] or match["backwards"]
    if (is_start or is_end) and moment == time.min:
        raise UnfitError(f"Which hours are “{match[0]}”? Give both ends, as in 22:00 to 04:00.")
    if is_start or is_end:
        return condition(hours={"since" if is_start else "before": moment})

    length = timedelta(minutes=1) if moment.minute else timedelta(hours=1)
    end = (datetime.combine(datetime.min, moment) + length).time()
    return condition(hours={"since": moment, "before": end})


def _hours_between(match: re.Match[str]) -> Token:
    before = _time_of(match["b"])
    since = _time_of(match["a"])
    # "Between 8 and 10pm" begins at 20:00, but "between 8 and 2pm" at 08:00.
    if match["a"].isdecimal() and since.hour + 12 < before.hour:
        since = since.replace(hour=since.hour + 12)
    return condition(hours={"since": since, "before": before})


def _time_of(text: str) -> time:
    text = text.lower()
    if re.search(r"\bnoon|midday|midnight", text):
        return time(0 if "midnight" in text else 12)

    hour, minute, *_ = [*map(int, re.findall(r"\d+", text)), 0]
    is_late = re.search(r"p\.?m|afternoon|evening", text) or ("night" in text and 6 <= hour < 12)
    if hour <= 12 and re.search(_MERIDIEM, text):
        hour = hour % 12 + (12 if is_late else 0)
    if hour > 24 or minute > 59:
        raise UnfitError(f"Which time of day is “{text}”?")
    return time(hour % 24, minute)

"""Reads dates, such as "before 3 March" and "on Sundays"."""

import re
from contextlib import suppress
from datetime import datetime, time, timedelta
from functools import partial
from typing import NamedTuple

from agenticvision.assistant.planning.builtin.selecting.clock import (
    ONWARDS,
    RELATION,
    TIME,
    UP_TO,
    time_of,
)
from agenticvision.assistant.planning.builtin.selecting.tokens import Rule, Token, condition, rule
from agenticvision.assistant.plans import UnfitError
from agenticvision.assistant.selection.ranges import WEEKDAYS
from agenticvision.storage.times import shown_now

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
DATE = (
    rf"(?:{_YEAR}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]{_YEAR}"
    rf"|(?:{_DAY}(?: of |[ -]?){_MONTH}|{_MONTH}\.? ?{_DAY})(?:,?[ -]{_YEAR})?"
    rf"|{_MONTH} {_YEAR}|(?:the )?\d\d?(?:st|nd|rd|th)(?! (?:image|frame|photo|batch|cam))"
    rf"|(?:the )?day before yesterday|today|yesterday|last (?:{'|'.join(WEEKDAYS)})"
    r"|(?:the )?(?:first|last) day)"
)
_MONTH_OR_YEAR = rf"(?:{_MONTH}|{_YEAR}(?! ?(?:x|px|pixel|\w+s\b)))"
_UNITS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 365}
_SPAN = rf"(?:(?P<count>\d{{1,3}}|an?) )?(?P<unit>{'|'.join(_UNITS)})s?"


class _Span(NamedTuple):
    """The time that a date stands for: a day, a month or a year."""

    start: datetime
    end: datetime


def date_rules(days: Days) -> list[Rule]:
    """Returns the rules for dates, the more particular ones first."""
    side = rf"{DATE}|{_DAY}"
    return [
        rule(rf"between (?P<a>{side}) and (?P<b>{side})", partial(_days_between, days)),
        rule(rf"(?P<a>{DATE}){UP_TO}(?P<b>{side})", partial(_days_between, days)),
        rule(rf"(?P<a>{_DAY}){UP_TO}(?P<b>{DATE})", partial(_days_between, days)),
        rule(rf"(?P<a>{DATE}) (?:and|or|&) (?P<b>{side})", partial(_two_days, days)),
        rule(rf"(?P<a>{_DAY}) (?:and|or|&) (?P<b>{DATE})", partial(_two_days, days)),
        rule(
            rf"(?:{RELATION})[ -]?(?P<date>{DATE}|{_MONTH_OR_YEAR})"
            rf"(?:,? (?:at )?(?P<time>{TIME}))?",
            partial(_period, days),
        ),
        rule(rf"(?P<date>{DATE}){ONWARDS}", partial(_period, days)),
        rule(rf"(?:in|from|during) (?!{DATE})(?P<date>{_MONTH_OR_YEAR})", partial(_period, days)),
        rule(rf"(?:(?P<older>older than)|(?:the )?(?:last|past)) {_SPAN}", _recent),
        rule(rf"({'|'.join(WEEKDAYS)})s?", lambda match: condition(weekdays=match[1].lower())),
        rule(r"week-?ends?", lambda _: condition(weekdays=list(WEEKDAYS[5:]))),
        rule(r"week-?days?", lambda _: condition(weekdays=list(WEEKDAYS[:5]))),
    ]


def _period(days: Days, match: re.Match[str]) -> Token:
    start, end = span_of(match["date"], days)
    given = match.groupdict()
    if given.get("time"):
        start = end = datetime.combine(start, time_of(given["time"]))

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
    if not any(re.fullmatch(DATE, match[side], re.I) for side in "ab"):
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
    return span_of(match["a"], days, match["b"]), span_of(match["b"], days, match["a"])


def span_of(text: str, days: Days, neighbour: str = "") -> _Span:
    text = text.lower()
    today = datetime.combine(shown_now(), time.min)
    named = {"today": today, "yesterday": today - _ONE_DAY}
    named["day before yesterday"] = today - 2 * _ONE_DAY
    for day_of_last_week in (today - count * _ONE_DAY for count in range(1, 8)):
        named[f"last {WEEKDAYS[day_of_last_week.weekday()]}"] = day_of_last_week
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
    moment = shown_now() - timedelta(days=count * _UNITS[match["unit"].lower()])
    limit = "before" if match["older"] else "since"
    return condition(taken={limit: moment.replace(second=0, microsecond=0)})

"""Reads a day together with its hours, as in "last night" and "between 8 and 9 yesterday".

They are one stretch of time. Read apart, "23:00 to 02:00 yesterday" would be both ends of that day.
"""

import re
from datetime import datetime, time, timedelta
from functools import partial

from agenticvision.assistant.planning.builtin.selecting.clock import (
    HOUR,
    PARTS_OF_DAY,
    TIME,
    UP_TO,
    hours_between,
    time_of,
)
from agenticvision.assistant.planning.builtin.selecting.dates import DATE, Days, span_of
from agenticvision.assistant.planning.builtin.selecting.tokens import Rule, Token, condition, rule
from agenticvision.assistant.selection.ranges import Hours

_ONE_DAY = timedelta(days=1)
_NOON = time(12)
_PART = "|".join(PARTS_OF_DAY)
_PART_OF_A_DAY = (
    rf"last (?:night|evening)|tonight|this (?:{_PART})|yesterday(?:'s)? (?:{_PART})"
    rf"|(?:the )?(?:{_PART}) of {DATE}"
)
_OCCASION = rf"(?P<occasion>{_PART_OF_A_DAY}|{DATE})"
_BETWEEN = rf"(?:between |from )?(?P<a>{HOUR})(?P<link> and |{UP_TO})(?P<b>{HOUR})"
_ONE_END = rf"(?P<relation>after|since|before|until|till|around|at) (?P<time>{HOUR})"
# "Yesterday between 2 and 5 boats", and "2 to 4 March".
_NO_NOUN = r"(?![\d:.-]\d| (?!(?:on|at|in|from|as|to|for|with|and|then|except|but|only)\b|cam|¦)\w)"


def occasion_rules(days: Days) -> list[Rule]:
    read = partial(_occasion, days)
    return [
        *(rule(rf"{hours},? (?:on )?{_OCCASION}", read) for hours in (_BETWEEN, _ONE_END)),
        *(rule(rf"{_OCCASION},? {hours}{_NO_NOUN}", read) for hours in (_BETWEEN, _ONE_END)),
        rule(
            rf"(?:(?P<limit>since|before|after|until) )?(?P<occasion>{_PART_OF_A_DAY})",
            partial(_part_of_a_day, days),
        ),
    ]


def _occasion(days: Days, match: re.Match[str]) -> Token | None:
    given = match.groupdict()
    part = _part_in(match["occasion"])
    if not _is_of_hours(match, part):
        return None
    day = _day_of(match["occasion"], days)
    if day is None:
        return None

    if given.get("a"):
        since, before = _period(day, part, hours_between(match["a"], match["b"], part))
        return condition(taken={"since": since, "before": before})

    since, before = _period(day, part, PARTS_OF_DAY[part]) if part else (day, day + _ONE_DAY)
    moment = _moment(day, part, time_of(match["time"], part))
    relation = match["relation"].lower()
    if relation in ("at", "around"):
        length = timedelta(minutes=1) if moment.minute else timedelta(hours=1)
        return condition(taken={"since": moment, "before": moment + length})
    if relation in ("after", "since"):
        return condition(taken={"since": moment, "before": before if relation == "after" else None})
    return condition(taken={"since": since, "before": moment if moment > since else before})


def _is_of_hours(match: re.Match[str], part: str | None) -> bool:
    """Bare numbers beside a date may be days, as in "2 to 4 March", or the ends of a list."""
    given = match.groupdict()
    has_time = any(re.fullmatch(TIME, given.get(end) or "", re.I) for end in ("a", "b", "time"))
    is_led = re.search(r"\b(?:between|from) ", match[0], re.I)
    if given.get("link") == " and " and not re.search(r"\bbetween ", match[0], re.I):
        return False
    if given.get("time") and has_time and not part:
        return False  # "After 9pm" and its date mean the same if they are read apart.
    is_named_day = part or not re.search(r"\d", match["occasion"])
    return bool(has_time or is_led or is_named_day or given.get("relation"))


def _part_of_a_day(days: Days, match: re.Match[str]) -> Token | None:
    day = _day_of(match["occasion"], days)
    part = _part_in(match["occasion"])
    if not (day and part):
        return None

    since, before = _period(day, part, PARTS_OF_DAY[part])
    periods = {
        "": {"since": since, "before": before},
        "since": {"since": since},
        "after": {"since": before},
        "before": {"before": since},
        "until": {"before": before},
    }
    return condition(taken=periods[(match["limit"] or "").lower()])


def _part_in(occasion: str) -> str | None:
    match = re.search(_PART, occasion.lower())
    return match[0] if match else None


def _day_of(occasion: str, days: Days) -> datetime | None:
    """Returns the midnight that begins its day. A night belongs to the day on which it begins."""
    occasion = occasion.lower()
    if re.match(r"last (?:night|evening)|yesterday", occasion):
        occasion = "yesterday"
    elif re.match(r"tonight|this ", occasion):
        occasion = "today"

    start, end = span_of(re.sub(rf"^(?:the )?(?:{_PART}) of ", "", occasion), days)
    return start if end - start == _ONE_DAY else None


def _moment(day: datetime, part: str | None, time_of_day: time) -> datetime:
    is_next_day = part in ("night", "evening") and time_of_day < _NOON
    return datetime.combine(day + _ONE_DAY if is_next_day else day, time_of_day)


def _period(day: datetime, part: str | None, hours: Hours) -> tuple[datetime, datetime]:
    since = _moment(day, part, hours.since or time.min)
    before = datetime.combine(since, hours.before or time.min)
    return since, before if before > since else before + _ONE_DAY

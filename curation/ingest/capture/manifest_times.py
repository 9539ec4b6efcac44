"""Reads the times in a manifest, as programs write them and as spreadsheets save them."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from dateutil import parser

_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d/.])")
_EXIF_DAY = re.compile(r"^(\d{4}):(\d\d):(\d\d)")
_COMPACT = re.compile(r"(\d{8})[-_ t]?(\d{4}|\d{6})", re.I)
_SINCE_1970 = re.compile(r"(\d{10})(?:[.,]?(\d+))?")
_SINCE_1900 = re.compile(r"[2-7]\d{4}(?:[.,]\d+)?")
_ROUNDED = re.compile(r"\d[.,]?\d*e\+\d+|#+", re.I)
_SHARE_OF_A_DAY = re.compile(r"0[.,]\d+")
_HAS_CLOCK = re.compile(r"\d:\d\d|\dt\d{4}|\d ?[ap]\.?m\b", re.I)
_EXCELS_FIRST_DAY = datetime(1899, 12, 30)
_NO_DATES = (datetime(2000, 1, 1), datetime(2004, 3, 3))


class AmbiguousDateError(ValueError):
    """Nothing in a column shows whether its days or its months come first."""


def joined(day: str, clock: str) -> str:
    """Returns the text for a date and a time that stand in two columns."""
    if not clock:
        return day
    if _SINCE_1900.fullmatch(day):
        day = _from_excel(day).date().isoformat()
    if _SHARE_OF_A_DAY.fullmatch(clock):
        clock = _from_excel(clock).time().isoformat()
    elif clock.isdecimal() and len(clock) <= 6:  # A spreadsheet drops the zero of 083000.
        digits = clock.zfill(6 if len(clock) > 4 else 4)
        clock = ":".join(re.findall("..", digits))
    elif not _HAS_CLOCK.search(clock):
        clock = re.sub(r"^(\d\d?)[-.](\d\d)[-.]?", r"\1:\2:", clock).rstrip(":")
    elif re.search(r"\d{4}[-/.]\d|\d[-/.]\d+[-/.]\d", clock):
        return clock  # It has a date of its own.
    day = re.sub(r"[ T]0?0:00(:00)?$", "", day)
    return f"{day} {clock}"


def has_days_first(cells: Mapping[int, str]) -> bool:
    """Tells the order of dates such as 01/03/2026 by the other cells, which are given by line.

    Raises:
        AmbiguousDateError: If they do not tell, or tell both.
    """
    lines_by_order: dict[bool, int] = {}
    doubtful = None
    for line, cell in cells.items():
        match = _YEAR_LAST.search(cell)
        if not match:
            continue
        lead, middle = int(match[1]), int(match[3])
        if (lead > 12) != (middle > 12):
            lines_by_order.setdefault(lead > 12, line)
        elif match[2] != "." and lead != middle and lead <= 12:  # With dots, the day is first.
            doubtful = doubtful or line

    remedy = "write the dates as in 2026-03-01 08:30:00"
    if len(lines_by_order) == 2:
        first, second = lines_by_order[True], lines_by_order[False]
        raise AmbiguousDateError(
            f"line {first} has its day first ({cells[first]}), and line {second} its month "
            f"({cells[second]}); {remedy}"
        )
    if doubtful and not lines_by_order:
        raise AmbiguousDateError(
            f"line {doubtful}: {cells[doubtful]} may have its day or its month first; {remedy}"
        )
    return False not in lines_by_order


def time_of(cell: str, days_first: bool) -> date | datetime:
    """Raises a `ValueError` that says why a cell is no date."""
    if _ROUNDED.fullmatch(cell):
        raise ValueError(f"{cell} has lost its digits in a spreadsheet")
    if _SINCE_1900.fullmatch(cell):
        return _from_excel(cell).date() if cell.isdecimal() else _from_excel(cell)

    text = _EXIF_DAY.sub(r"\1-\2-\3", cell)
    if compact := _COMPACT.fullmatch(text):
        text = f"{compact[1]}T{compact[2]}"
    elif epoch := _SINCE_1970.fullmatch(text):
        return datetime.fromtimestamp(float(f"{epoch[1]}.{epoch[2] or 0}"), UTC)

    # dateutil takes "GMT+2" for two hours behind, as POSIX does, and nobody else.
    text = re.sub(r"(?i)(?:utc|gmt) ?(?=[-+]\d)", "", text)
    is_day_first = days_first and bool(_YEAR_LAST.search(text))
    try:
        moment, other = (
            parser.parse(text, default=default, dayfirst=is_day_first, tzinfos=_stated_zone)
            for default in _NO_DATES
        )
    except (parser.ParserError, OverflowError):
        raise ValueError(f"{cell} is no date") from None
    if moment != other or not 1970 <= moment.year < 2200:
        raise ValueError(f"{cell} is no whole date")
    return moment if _HAS_CLOCK.search(text) or moment.time() != time() else moment.date()


def _stated_zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name:
        raise ValueError(f"{name} may be any of several zones; write its offset, such as +01:00")
    return None


def _from_excel(number: str) -> datetime:
    seconds = round(float(number.replace(",", ".")) * 24 * 3600)
    return _EXCELS_FIRST_DAY + timedelta(seconds=seconds)

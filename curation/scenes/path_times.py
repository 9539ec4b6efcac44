"""Finds the date and time in a file's path, as recorders, dashcams and phones spell them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache

CAMERA_WORD = r"(?:(?:ip|web)?cam(?:era)?|kamera|cctv|ipc)[-_ ]?\d{1,5}(?!\d)"
"""A pattern for what can only be a camera's name, such as cam01."""

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NAME = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_YEAR = r"(?P<year>19[89]\d|20\d\d)"
_DAYS = (
    rf"(?<!\d){_YEAR}(?P<mark>[-_./ ]?)(?P<month>\d\d)(?P<second_mark>[-_./ ]?)(?P<day>\d\d)",
    rf"(?<!\d){_YEAR}(?P<mark>[-./])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
    rf"(?<!\d){_YEAR}[-_./ ]?{_MONTH_NAME}[-_./ ]?(?P<day>\d\d?)",
    rf"(?<![^\W_])(?P<day>\d\d?)[-_. ]?{_MONTH_NAME}[-_. ]?{_YEAR}",
    rf"(?<![a-z]){_MONTH_NAME}[-_. ]?(?P<day>\d\d?),?[-_. ]{_YEAR}",
    rf"(?<![^\W_])(?P<lead>\d\d?)(?P<mark>[-_.])(?P<middle>\d\d?)(?P=mark){_YEAR}",
    rf"(?<![^\W_])(?P<lead>\d\d)(?P<mark>)(?P<middle>\d\d){_YEAR}",
)
_CLOCK = (
    r"(?P<clock>(?P<hour>\d\d|\d(?=[.:]))(?P<tick>[-_:.h]?)(?P<minute>\d\d)"
    r"(?:(?:(?P=tick)|m)(?P<second>\d\d)s?(?:\.?(?P<fraction>\d{6}|\d{3}))?)?)(?!\d)"
    r"(?:[-_ \u202f]?(?P<half>[ap]m)(?![a-z]))?"
    r"(?P<zone>z(?![a-z])|[-_ ]?(?:utc|gmt)(?:[-+]\d\d?(?::?\d\d)?)?(?![^\W_])"
    r"|[-+](?:0\d|1[0-4]):?(?:00|30|45)(?!\d))?"
)
_JOINT = r"(?P<joint>[-_ ,.t]{0,3}|[_ ]at[_ ])"

_IN_A_NAME = [re.compile(rf"{day}(?:{_JOINT}{_CLOCK}|(?!\d))", re.I) for day in _DAYS]
_IN_A_FOLDER = [re.compile(rf"{day}(?:am|pm)?/", re.I) for day in _DAYS]

# A year of two digits could be a day, so it counts only in names that are known to start with it.
_SHORT_YEAR = r"(?P<year>\d\d)-?(?P<month>\d\d)-?(?P<day>\d\d)_"
_WITH_SHORT_YEARS = [
    re.compile(rf"(?<=^image){_SHORT_YEAR}{_CLOCK}(?=-\d\d$)", re.I),  # Axis.
    re.compile(rf"^{_SHORT_YEAR}{_CLOCK}(?=_\d{{3}}_[FR][HL]$)", re.I),  # Nextbase.
]

_HOUR, _MINUTE, _SECOND = r"(?P<hour>\d\d)", r"(?P<minute>\d\d)", r"(?P<second>\d\d)"
_BELOW_A_DAY = [
    re.compile(layout, re.I)
    for layout in (
        rf"{_HOUR}/(?P<camera>[^/]*[^/\d][^/]*)/{_MINUTE}\.{_SECOND}",  # Frigate.
        rf"(?:[^/]+/)*{_HOUR}\.{_MINUTE}\.{_SECOND}(?:-[\d.]+)?\[[^/]*",  # Dahua's videos.
        rf"(?:[^/]+/){{0,2}}{_HOUR}/{_MINUTE}[/.]{_SECOND}\[[^/]*",  # Dahua's stills.
        rf"(?P<between>(?:[^/]+/)??){_HOUR}/{_MINUTE}(?:[-_./]{_SECOND})?",
        # After any other word, bare digits count frames.
        r"(?P<between>(?:[^/]+/){0,3})"
        rf"(?P<prefix>|[^/\d]+(?=\d\d[-_:.h]\d\d[-_:.m]\d\d(?![-_:.]?\d))"
        rf"|[^/]*?{CAMERA_WORD}[-_. ])"
        rf"{_CLOCK}(?P<suffix>[-_. ][^/]*)?",
    )
]
_SINCE_1970 = re.compile(
    r"(?P<prefix>(?:\D|\d{1,5}(?!\d))*?)(?<![^\W_])"
    r"(?P<number>(?P<seconds>[12]\d{9})(?P<fraction>\d{9}|\d{6}|\d{3})?)(?:\.(?P<decimals>\d+))?"
    r"(?:[-_. ]\D*|(?<=\.\d{6})-[a-z\d]{6}(?:-clean)?)?",  # Frigate adds an event's id.
    re.I,
)
_ID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=\d*[a-f])[\da-f]{20,}", re.I)
_MAY_HOLD_A_YEAR = re.compile(r"19[89]\d|20\d\d|^image\d|_[FR][HL]$", re.I)

_FOLDERS_SEARCHED = 8
_FIRST_LIKELY_YEAR = 2005  # A run of digits alone is a date only if that date is likely.


@dataclass(frozen=True, slots=True)
class PathTime:
    """What looks like a date, or a date and a time, in a path.

    Attributes:
        before: The path up to it, with any folders and words between the day and the time.
        after: The rest of the file's name.
        day: None if the digits make no likely date.
        clock: None if it gives only the day, or if the digits make no time.
        other_day: What it is if its month comes first, where it does not show which does.
        stated_order: "day" or "month", if it shows which of the two it has first.
        number: The run of digits that may as well count files, if there is one.
        is_in_folder: Whether the day is a folder's, which may be that of a delivery.
        camera: The camera's name, where a recorder's layout has a place for it.
    """

    before: str
    after: str
    day: date | None
    clock: time | None = None
    other_day: date | None = None
    stated_order: str | None = None
    number: str | None = None
    is_in_folder: bool = False
    camera: str | None = None

    @property
    def moment(self) -> datetime | None:
        """It has a zone only if the path states one."""
        return datetime.combine(self.day, self.clock) if self.day and self.clock else None


def time_in(path: str) -> PathTime | None:
    """Reads a path that has forward slashes and no suffix. Of a start and an end, the start counts.

    A time in the name of a folder above the day's is passed over, as that of an export.
    """
    folder, slash, name = path.rpartition("/")
    name = _ID.sub(lambda match: "#" * len(match[0]), name)
    in_name = _in_name(folder + slash, name) if _MAY_HOLD_A_YEAR.search(name) else None
    if in_name and in_name.day:
        return in_name
    return _since_1970(folder + slash, name) or _in_folders(folder + slash, name) or in_name


def _in_name(folder: str, name: str) -> PathTime | None:
    found = []
    for spelling in (*_WITH_SHORT_YEARS, *_IN_A_NAME):
        for match in spelling.finditer(name):
            parts = match.groupdict()
            before, after = folder + name[: match.start()], name[match.end() :]
            dated = _with_day(PathTime(before, after, None), parts)
            if parts["clock"]:
                found.append(_with_clock(dated, parts))
            elif match[0].isdigit():
                is_likely = _is_likely(dated.day) and "lead" not in parts and _stands_alone(match)
                found.append(replace(dated, day=dated.day if is_likely else None, number=match[0]))
            elif parts.get("second_mark", parts.get("mark")) == parts.get("mark"):
                found.append(dated)
    return min(found, key=lambda one: (not one.moment, not one.day, len(one.before)), default=None)


def _since_1970(folder: str, name: str) -> PathTime | None:
    match = _SINCE_1970.fullmatch(name)
    if not match:
        return None

    fraction = match["fraction"] or match["decimals"]
    moment = datetime.fromtimestamp(int(match["seconds"]), UTC)
    moment = moment.replace(microsecond=_microseconds(fraction))
    day = moment.date() if _is_likely(moment.date()) else None
    return PathTime(folder + match["prefix"], "", day, moment.timetz(), number=match["number"])


def _in_folders(folder: str, name: str) -> PathTime | None:
    dated = _day_folder(folder)
    return dated and _with_time_below(replace(dated, after=dated.after + name))


@lru_cache(maxsize=1024)
def _day_folder(folder: str) -> PathTime | None:
    """Finds the nearest folder that is a day. Its `after` has the folders below it."""
    start = len(folder) - len("/".join(folder.split("/")[-_FOLDERS_SEARCHED - 1 :]))
    matches = (match for spelling in _IN_A_FOLDER for match in spelling.finditer(folder, start))

    for match in sorted(matches, key=lambda match: -match.end()):
        above, below = folder[: match.start()], folder[match.end() :]
        dated = _with_day(PathTime(above, below, None, is_in_folder=True), match.groupdict())
        is_whole_name = not above or above.endswith("/")
        if dated.day and (is_whole_name or not below):
            return dated
    return None


def _with_time_below(dated: PathTime) -> PathTime:
    for layout in _BELOW_A_DAY:
        if match := layout.fullmatch(dated.after):
            parts = match.groupdict()
            between = re.sub(r"(?<![^/])\d\d/", "", parts.get("between") or "")  # The hour's.
            camera = parts.get("camera")
            before = dated.before + between + (camera or parts.get("prefix") or "")
            timed = replace(dated, before=before, after=parts.get("suffix") or "", camera=camera)
            return _with_clock(timed, parts)
    return dated


def _with_day(found: PathTime, parts: Mapping[str, str]) -> PathTime:
    year = int(parts["year"]) + (2000 if len(parts["year"]) == 2 else 0)
    if "lead" not in parts:
        month = parts["month"]
        number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
        return replace(found, day=_date(year, number, int(parts["day"])))

    lead, middle = int(parts["lead"]), int(parts["middle"])
    day_first, month_first = _date(year, middle, lead), _date(year, lead, middle)
    if not (day_first and month_first):
        order = "day" if day_first else "month" if month_first else None
        return replace(found, day=day_first or month_first, stated_order=order)

    is_plain = lead == middle or parts["mark"] == "."  # Those who write dots put the day first.
    return replace(found, day=day_first, other_day=None if is_plain else month_first)


def _with_clock(found: PathTime, parts: Mapping[str, str]) -> PathTime:
    hour = int(parts["hour"])
    if parts.get("half") and 1 <= hour <= 12:
        hour = hour % 12 + (12 if parts["half"].lower() == "pm" else 0)
    minute, second = int(parts["minute"]), int(parts["second"] or 0)

    digits = parts.get("clock", "")
    is_bare = digits.isdigit() and parts.get("joint") != ""
    found = replace(found, number=digits if is_bare else None)
    if hour > 23 or minute > 59 or second > 59:
        return found
    clock = time(hour, minute, second, _microseconds(parts.get("fraction")), _zone_of(parts))
    return replace(found, clock=clock)


def _zone_of(parts: Mapping[str, str]) -> tzinfo | None:
    stated = parts.get("zone")
    if not stated:
        return None

    offset = re.search(r"([-+])(\d\d?):?(\d\d)?$", stated)
    if not offset:
        return UTC
    # Only in ISO 8601's own form is "-0500" an offset, and not a counter or the time of the end.
    is_iso = (parts.get("joint") or "").upper() == "T" and parts["second"]
    if int(offset[2]) > 14 or (offset[0] == stated and offset[1] == "-" and not is_iso):
        return None
    size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
    return timezone(size if offset[1] == "+" else -size)


def _microseconds(fraction: str | None) -> int:
    return int((fraction or "")[:6].ljust(6, "0"))


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def _is_likely(day: date | None) -> bool:
    return day is not None and _FIRST_LIKELY_YEAR <= day.year <= date.today().year + 1


def _stands_alone(match: re.Match[str]) -> bool:
    """Between letters, digits are a part of some code."""
    neighbours = match.string[: match.start()][-1:] + match.string[match.end() :][:1]
    return not any(map(str.isalpha, neighbours))

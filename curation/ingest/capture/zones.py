"""Time zones, by their usual names, and the hours that their clocks skip or repeat."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from agenticvision.core.errors import NotFoundError

_OFFSET = re.compile(r"(?:utc|gmt)? ?([-+])(0?\d|1[0-4])(?::?([0-5]\d))?", re.I)


def zone_name(text: str) -> str:
    """Returns the standard name for "europe/london", "New York" or "UTC+2".

    Raises:
        NotFoundError: For any other text, such as "BST", which several zones call themselves.
    """
    if offset := _OFFSET.fullmatch(text.strip()):
        return f"{offset[1]}{int(offset[2]):02}:{offset[3] or '00'}"

    name = _names().get(text.strip().lower().replace(" ", "_"))
    if name is None:
        raise NotFoundError(
            f"Unknown time zone {text!r}; name one such as Europe/London, or an offset such as "
            "+02:00."
        )
    return name


@lru_cache(maxsize=64)
def zone_of(name: str | None) -> tzinfo:
    """Takes what `zone_name` gave. With no name, it is UTC."""
    if name is None:
        return UTC
    if offset := _OFFSET.fullmatch(name):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        return timezone(size if offset[1] == "+" else -size)
    return ZoneInfo(name)


def passes_of(wall_time: datetime, zone: tzinfo) -> tuple[datetime, datetime]:
    """Returns a time in UTC by the offsets before and after a change of the clocks.

    The two are equal for most times. The first is earlier in an hour that the clocks go through
    twice, and later in one that they skip.
    """
    local = wall_time.replace(tzinfo=zone)
    return local.replace(fold=0).astimezone(UTC), local.replace(fold=1).astimezone(UTC)


@cache
def _names() -> dict[str, str]:
    """A city stands for its zone."""
    zones = sorted(available_timezones() - {"localtime", "Factory"})
    in_regions = [zone for zone in zones if "/" in zone and not zone.startswith("Etc/")]
    cities = {zone.rpartition("/")[2].lower(): zone for zone in reversed(in_regions)}
    return cities | {zone.lower(): zone for zone in zones} | {"z": "UTC"}

"""Time zones, by the names that FiftyOne's setting takes."""

from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from agenticvision.core.errors import unknown_name

LOCAL = "local"


def zone_named(name: str) -> tzinfo:
    """Returns the zone for a name such as "Europe/London", or this machine's offset for "local"."""
    if name.lower() == LOCAL:
        return datetime.now().astimezone().tzinfo or UTC
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise unknown_name("time zone", name, available_timezones()) from None

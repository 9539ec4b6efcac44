"""Limits a search to some cameras and times."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import Any

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError, unknown_name
from agenticvision.core.zones import zone_named
from agenticvision.storage.expressions import shown_zone
from agenticvision.storage.times import TimeFilter, in_zone, is_dated, require_dated

CAMERA_FIELD = "camera"

GivenTime = str | datetime | date | None

_CLOCK = r"(?:([01]?\d|2[0-4])(?::([0-5]\d))?)?"


@dataclass(frozen=True)
class SearchFilter:
    """With no cameras, it takes them all."""

    cameras: Sequence[str] = ()
    times: TimeFilter = field(default_factory=TimeFilter)

    @classmethod
    def given(
        cls,
        camera: Sequence[str] | None = None,
        since: GivenTime = None,
        before: GivenTime = None,
        hours: str | None = None,
        timezone: str | None = None,
    ) -> "SearchFilter":
        """Reads the arguments of `search`."""
        zone = timezone or shown_zone()
        zone_named(zone)  # It refuses an unknown one.

        first = _moment_of("since", since, zone)
        end = _moment_of("before", before, zone)
        if first and end and end <= first:
            raise InvalidInputError(
                f"No time is since {since} and before {before}. For one day, make before the next."
            )
        return cls(camera or (), TimeFilter(first, end, *_hours_of(hours), zone=zone))

    def __bool__(self) -> bool:
        return bool(self.cameras or self.times)

    def __str__(self) -> str:
        cameras = f"from camera {' or '.join(self.cameras)}" if self.cameras else ""
        return ", ".join(filter(None, [cameras, str(self.times)]))

    def arguments(self) -> dict[str, Any]:
        """Returns those that `given` would make it from."""
        times = self.times
        ends = [f"{end:%H:%M}" if end else "" for end in (times.daily_since, times.daily_before)]
        arguments = {
            "camera": list(self.cameras),
            "since": times.since and times.since.isoformat(timespec="minutes"),
            "before": times.before and times.before.isoformat(timespec="minutes"),
            "hours": any(ends) and "-".join(ends),
            "timezone": times.zone != shown_zone() and times.zone,
        }
        return {name: value for name, value in arguments.items() if value}

    def check(self, datasets: Sequence[fo.Dataset]) -> None:
        """Raises `NotFoundError` for a camera that none of them has, or if none has times."""
        if self.cameras:
            known = {camera for dataset in datasets for camera in cameras_of(dataset)}
            for camera in self.cameras:
                if camera not in known:
                    raise unknown_name("camera", camera, known)
        if self.times and not any(map(is_dated, datasets)):
            require_dated(datasets[0])

    def of(self, samples: SampleCollection) -> SampleCollection:
        """Takes whole images or videos, and returns those that it picks."""
        if self.cameras:
            samples = samples.match({CAMERA_FIELD: {"$in": list(self.cameras)}})
        return self.times.of(samples)


def cameras_of(dataset: fo.Dataset) -> list[str]:
    has_field = isinstance(dataset.get_field(CAMERA_FIELD), fo.StringField)
    return list(dataset.distinct(CAMERA_FIELD)) if has_field else []


def _moment_of(name: str, given: GivenTime, zone: str) -> datetime | None:
    """Returns the time as the zone's clocks show it. A date stands for its midnight."""
    if not given:
        return None
    try:
        moment = datetime.fromisoformat(str(given).strip())
    except ValueError:
        raise InvalidInputError(
            f"Write {name} as 2026-03-01 or as 2026-03-01 08:30, and not as {given!r}."
        ) from None
    return in_zone(moment, zone) if moment.tzinfo else moment


def _hours_of(hours: str | None) -> tuple[time | None, time | None]:
    if not hours:
        return None, None
    match = re.fullmatch(rf"\s*{_CLOCK}\s*(?:-|\N{{EN DASH}}|to)\s*{_CLOCK}\s*", hours)
    if not (match and any(match.groups())):
        raise InvalidInputError(f"Write hours as 08:00-09:00 or 22:00-06:00, and not as {hours!r}.")

    since, before = (
        time(int(hour) % 24, int(minute or 0)) if hour else None
        for hour, minute in (match.group(1, 2), match.group(3, 4))
    )
    if since == before and match[3] != "24":
        raise InvalidInputError(f"The hours {hours} end when they begin.")
    return since, None if match[3] == "24" and before == time.min else before

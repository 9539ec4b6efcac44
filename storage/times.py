"""Picks images, and the parts of videos, by the time at which they were taken."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta
from itertools import pairwise

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import NotFoundError, SampleError
from agenticvision.core.zones import zone_named
from agenticvision.storage.database import Document
from agenticvision.storage.expressions import TIME_FIELD, shown_zone, time_as
from agenticvision.storage.samples import value_at
from agenticvision.storage.video_windows import END, Windows, union, with_windows
from agenticvision.storage.views import has_samples, read_view
from agenticvision.vision.video import Video

_MOMENT = "%Y-%m-%dT%H:%M:%S"
_TIME_OF_DAY = "%H:%M:%S"
_DURATION = "metadata.duration"
_ONE_DAY = timedelta(days=1)
_CLOCKS_CHANGE_ON = 15 * 60  # Whole quarters of an hour, in seconds.


@dataclass(frozen=True)
class TimeFilter:
    """Limits on the time that the clocks of a zone show. All that are given must hold.

    Attributes:
        since: The first moment.
        before: The moment after the last.
        daily_since: The first time of each day.
        daily_before: The time after the last. If it is the earlier, the hours pass midnight.
        weekdays: From 1 for Monday to 7.
    """

    since: datetime | None = None
    before: datetime | None = None
    daily_since: time | None = None
    daily_before: time | None = None
    weekdays: tuple[int, ...] = ()
    zone: str = field(default_factory=shown_zone)

    def __bool__(self) -> bool:
        return any([self.since, self.before, self.daily_since, self.daily_before, self.weekdays])

    def __str__(self) -> str:
        """Words such as "taken between 22:00 and 06:00 (UTC)". They leave out the weekdays."""
        parts = []
        if self.since:
            parts.append(f"since {self.since:%Y-%m-%d %H:%M}")
        if self.before:
            parts.append(f"before {self.before:%Y-%m-%d %H:%M}")
        if self.daily_since or self.daily_before:
            end = f"{self.daily_before:%H:%M}" if self.daily_before else "midnight"
            parts.append(f"between {self.daily_since or time.min:%H:%M} and {end}")
        return f"taken {', '.join(parts)} ({self.zone})" if parts else ""

    def of(self, samples: SampleCollection) -> SampleCollection:
        """Returns the images that it picks, or the videos, with windows on those that it cuts."""
        if not self:
            return samples
        if samples.media_type != "video":
            return samples.match(self.condition())

        windows = {}
        for video in read_view(samples, [TIME_FIELD, _DURATION, "filepath"]):
            if isinstance(video.get(TIME_FIELD), datetime):
                windows[str(video["_id"])] = self.windows(video[TIME_FIELD], _duration_of(video))
        return with_windows(samples, windows)

    def condition(self) -> Document:
        """Returns the query for the images that it picks."""
        moment = time_as(_MOMENT, self.zone)
        tests: list[Document] = []
        if self.since:
            tests.append({"$gte": [moment, self.since.isoformat()]})
        if self.before:
            tests.append({"$lt": [moment, self.before.isoformat()]})
        if self.weekdays:
            tests.append({"$in": [time_as("%u", self.zone), list(map(str, self.weekdays))]})

        daily_tests = [
            {operator: [time_as(_TIME_OF_DAY, self.zone), limit.strftime(_TIME_OF_DAY)]}
            for operator, limit in (("$gte", self.daily_since), ("$lt", self.daily_before))
            if limit is not None
        ]
        tests.append({"$or" if self._passes_midnight else "$and": daily_tests})
        return {"$and": [{TIME_FIELD: {"$type": "date"}}, {"$expr": {"$and": tests}}]}

    def holds_at(self, moment: datetime) -> bool:
        """A moment with no zone is in UTC, as in the database."""
        shown = in_zone(moment, self.zone)
        if (self.since and shown < self.since) or (self.before and shown >= self.before):
            return False
        if self.weekdays and shown.isoweekday() not in self.weekdays:
            return False

        has_begun = self.daily_since is None or shown.time() >= self.daily_since
        has_not_ended = self.daily_before is None or shown.time() < self.daily_before
        if self._passes_midnight:
            return has_begun or has_not_ended
        return has_begun and has_not_ended

    def windows(self, start: datetime, duration: float) -> Windows:
        """Returns the parts of a video during which it holds."""
        start = start.replace(tzinfo=start.tzinfo or UTC).astimezone(UTC)
        turns = {second for second in self._turns(start, duration) if 0 < second < duration}

        parts = pairwise([0.0, *sorted(turns), END])
        return union([part for part in parts if self.holds_at(start + timedelta(seconds=part[0]))])

    @property
    def _passes_midnight(self) -> bool:
        return bool(self.daily_since and self.daily_before and self.daily_before < self.daily_since)

    def _turns(self, start: datetime, duration: float) -> Iterator[float]:
        """Yields each second of a video at which the filter may begin or cease to hold."""
        end = start + timedelta(seconds=duration)
        limits = [limit for limit in (self.since, self.before) if limit]
        daily_limits = [limit for limit in (time.min, self.daily_since, self.daily_before) if limit]
        day = start.date() - _ONE_DAY
        while day <= end.date() + _ONE_DAY:
            limits += [datetime.combine(day, limit) for limit in daily_limits]
            day += _ONE_DAY

        zone = zone_named(self.zone)
        offsets = {moment.astimezone(zone).utcoffset() or timedelta() for moment in (start, end)}
        for offset in offsets:
            shown_at_start = start.replace(tzinfo=None) + offset
            yield from ((limit - shown_at_start).total_seconds() for limit in limits)

        if len(offsets) > 1:
            first = round(-start.timestamp() % _CLOCKS_CHANGE_ON, 6)
            yield from (first + step for step in range(0, int(duration) + 1, _CLOCKS_CHANGE_ON))


def in_zone(moment: datetime, zone: str) -> datetime:
    """Returns what a zone's clocks show at a moment. One with no zone is in UTC."""
    moment = moment.replace(tzinfo=moment.tzinfo or UTC)
    return moment.astimezone(zone_named(zone)).replace(tzinfo=None)


def shown_now() -> datetime:
    """Returns the time in the zone that the App shows. It says which day "yesterday" is."""
    return in_zone(datetime.now(UTC), shown_zone())


def is_dated(dataset: fo.Dataset) -> bool:
    """Whether any sample says when it was taken."""
    has_field = isinstance(dataset.get_field(TIME_FIELD), fo.DateTimeField)
    return has_field and has_samples(dataset.exists(TIME_FIELD))


def require_dated(dataset: fo.Dataset) -> None:
    if not is_dated(dataset):
        noun = "video" if dataset.media_type == "video" else "image"
        raise NotFoundError(f"No {noun} says when it was taken: {TIME_FIELD} is empty.")


def _duration_of(video: Document) -> float:
    """A video that was added by plain FiftyOne has no metadata yet."""
    duration = value_at(video, _DURATION)
    if not duration:
        with suppress(SampleError):
            duration = Video.open(video["filepath"]).duration
    return float(duration or 0)

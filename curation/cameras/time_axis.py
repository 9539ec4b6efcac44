"""The axis along which the Cameras panel lays out a day, and where samples lie on it."""

import math
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.storage.aggregations import group_counts
from agenticvision.storage.database import Document
from agenticvision.storage.regions import CAMERA
from agenticvision.storage.views import aggregate

UNDATED = "undated"
"""Stands in the place of a day, for the samples that have no `captured_at`."""

_MOST_SLOTS = 72
_SLOT_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1200, 1800)
_ZONE_STEP = 900  # Seconds. In every time zone, midnight falls on a multiple of it.
_EPOCH = datetime.fromtimestamp(0, UTC)

_IS_DATED: Document = {"$eq": [{"$type": "$captured_at"}, "date"]}
_START: Document = {"$divide": [{"$toLong": "$captured_at"}, 1000]}
_LENGTH: Document = {"$ifNull": ["$metadata.duration", 0]}


@dataclass(frozen=True)
class Axis:
    """Slots of equal length. For undated samples, the seconds count from a camera's first file.

    Attributes:
        start: In seconds since 1970.
    """

    day: str
    zone: str
    start: float
    slot_seconds: int
    slots: int

    @property
    def end(self) -> float:
        return self.start + self.slots * self.slot_seconds

    def stages(self) -> list[Document]:
        """Returns stages that keep its samples, and give each a `_camera`, `_from` and `_to`."""
        return _placing(self.day, self.start, self.end)


def days_of(samples: SampleCollection) -> list[str]:
    """Returns the days on which anything was recorded, in order, after `UNDATED` if any is."""

    def step_of(seconds: Document) -> Document:
        return {"$cond": [_IS_DATED, {"$floor": {"$divide": [seconds, _ZONE_STEP]}}, None]}

    nearly_the_end = {"$add": [_START, {"$multiply": [_LENGTH, 0.999]}]}
    rows = group_counts(samples, {"first": step_of(_START), "last": step_of(nearly_the_end)})
    steps = {step for row in rows for step in (row["first"], row["last"])}

    moments = (_EPOCH + timedelta(seconds=step * _ZONE_STEP) for step in steps - {None})
    days = sorted({moment.astimezone(_zone()).date().isoformat() for moment in moments})
    return [UNDATED, *days] if None in steps else days


def axis_for(samples: SampleCollection, day: str) -> Axis:
    """Spans what was recorded on one of the `days_of` the samples, so that a short clip shows."""
    midnight, next_midnight = (0, math.inf) if day == UNDATED else _bounds_of(day)
    extremes = {"_id": None, "first": {"$min": "$_from"}, "last": {"$max": "$_to"}}
    stages = [*_placing(day, midnight, next_midnight), {"$group": extremes}]
    found = next(aggregate(samples, stages), {"first": midnight, "last": midnight})
    first = max(found["first"], midnight)
    last = min(found["last"], next_midnight)

    needed = (last - first) / (_MOST_SLOTS - 1)
    length = next((each for each in _SLOT_SECONDS if each >= needed), math.ceil(needed))
    start = first - (first - midnight) % length
    end = min(last + 0.001, next_midnight)  # So that an image at the very end has a slot.
    return Axis(day, str(_zone()), start, length, math.ceil((end - start) / length))


def _placing(day: str, start: float, end: float) -> list[Document]:
    if day != UNDATED:
        return [
            {"$match": {"$expr": _IS_DATED}},
            {"$set": {"_camera": CAMERA, "_from": _START, "_to": {"$add": [_START, _LENGTH]}}},
            {"$match": {"_from": {"$lt": end}, "_to": {"$gte": start}}},
            {"$match": {"$expr": {"$or": [{"$gte": ["$_from", start]}, {"$gt": ["$_to", start]}]}}},
        ]

    # The files are laid end to end, and an image takes a second.
    earlier = {"$sum": {"$max": [_LENGTH, 1]}, "window": {"documents": ["unbounded", -1]}}
    in_order = {"partitionBy": "$_camera", "sortBy": {"filepath": 1}, "output": {"_from": earlier}}
    return [
        {"$match": {"$expr": {"$not": _IS_DATED}}},
        {"$set": {"_camera": CAMERA}},
        {"$setWindowFields": in_order},
        {"$set": {"_to": {"$add": ["$_from", _LENGTH]}}},
    ]


def _bounds_of(day: str) -> tuple[float, float]:
    midnight = datetime.combine(date.fromisoformat(day), time(), _zone())
    return midnight.timestamp(), (midnight + timedelta(days=1)).timestamp()


def _zone() -> tzinfo:
    """The App shows times in the zone of FiftyOne's `timezone` setting."""
    name = fo.config.timezone or "UTC"
    return ZoneInfo("UTC" if name.lower() in ("utc", "local") else name)

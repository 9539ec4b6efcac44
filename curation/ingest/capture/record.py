"""What each source says of a file's camera and time, and which of them counts.

A sample keeps all of it. So a later call can correct one thing, such as the zone, while the others
stand, and a value that differs from what they give is known for somebody's edit.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum

from agenticvision.curation.ingest.capture.zones import passes_of, zone_of
from agenticvision.storage.database import Document
from agenticvision.storage.expressions import TIME_FIELD
from agenticvision.storage.sample_state import STATE_FIELD

CAMERA_FIELD = "camera"
RECORD_KEY = "capture"
"""Where `agv_state` holds a sample's `Capture`."""

FieldValue = str | int | float | bool

_SAME_MOMENT = timedelta(minutes=2)
_DAY_IN_ANY_ZONE = timedelta(hours=26)  # On either side of its noon.


class Source(StrEnum):
    """Who says so. An earlier one overrules a later one."""

    MANIFEST = "manifest"
    PATTERN = "pattern"
    OPTION = "option"
    PATH = "path"
    HEADER = "header"

    @property
    def is_users(self) -> bool:
        return self not in (Source.PATH, Source.HEADER)


@dataclass(frozen=True, slots=True)
class Reading:
    """What one source says of a file.

    Attributes:
        time: A day, or a time on the camera's clock, or one with its offset.
        fields: Other values, by the names of their fields.
    """

    camera: str | None = None
    time: date | datetime | None = None
    fields: Mapping[str, FieldValue] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.camera or self.time or self.fields)

    @classmethod
    def from_document(cls, stored: Document) -> "Reading":
        text = stored.get("time")
        parse = datetime.fromisoformat if text and "T" in text else date.fromisoformat
        return cls(stored.get("camera"), parse(text) if text else None, stored.get("fields", {}))

    def to_document(self) -> Document:
        text = self.time.isoformat() if self.time else None
        values = {"camera": self.camera, "time": text, "fields": dict(self.fields)}
        return {name: value for name, value in values.items() if value}


@dataclass(frozen=True, slots=True)
class Capture:
    """All that is said of one file.

    Attributes:
        readings: Of the sources that say anything.
        zone: That of the times which state none. None stands for UTC.
        fold: 1 for the second pass through an hour that the clocks repeat, and 0 for the first.
            None if nothing has shown which it is.
    """

    readings: Mapping[Source, Reading] = field(default_factory=dict)
    zone: str | None = None
    fold: int | None = None

    @classmethod
    def of(cls, sample: Document) -> "Capture | None":
        stored = (sample.get(STATE_FIELD) or {}).get(RECORD_KEY)
        if not stored:
            return None
        readings = {
            source: Reading.from_document(stored[source]) for source in Source if source in stored
        }
        return cls(readings, stored.get("zone"), stored.get("fold"))

    def to_document(self) -> Document:
        stored: Document = {"zone": self.zone, "fold": self.fold}
        stored |= {source.value: reading.to_document() for source, reading in self.readings.items()}
        return {name: value for name, value in stored.items() if value is not None}

    @property
    def goes_beyond_header(self) -> bool:
        """Otherwise it need not be stored, since the file can be asked again."""
        return bool(self.zone or self.readings.keys() - {Source.HEADER})

    def with_header(self, header: Reading) -> "Capture":
        return replace(self, readings={**self.readings, Source.HEADER: header}) if header else self

    def updated_by(self, later: "Capture") -> "Capture":
        """A source's new reading replaces its old one. A path says less, seen from deeper down."""
        readings = {**self.readings, **later.readings}
        if Source.PATH in self.readings and Source.PATH in later.readings:
            old, new = self.readings[Source.PATH], later.readings[Source.PATH]
            readings[Source.PATH] = Reading(new.camera or old.camera, new.time or old.time)
        return Capture(readings, later.zone or self.zone, self.fold)

    @property
    def camera(self) -> str | None:
        return next((reading.camera for _, reading in self._ranked() if reading.camera), None)

    @property
    def clock(self) -> tuple[Source, date | datetime] | None:
        """The time that counts, as its source states it. A mere day yields to a time on it."""
        stated = [(source, reading.time) for source, reading in self._ranked() if reading.time]
        if not stated:
            return None

        source, best = stated[0]
        if isinstance(best, datetime):
            return source, self._with_offset_of_header(best)
        on_that_day = (entry for entry in stated if _is_on(entry[1], best))
        return next(on_that_day, stated[0])

    @property
    def passes(self) -> tuple[datetime, datetime] | None:
        """The start in UTC, as `passes_of` gives it. A mere day starts at midnight."""
        if not (clock := self.clock):
            return None
        _, stated = clock
        moment = stated if isinstance(stated, datetime) else datetime.combine(stated, time())
        return passes_of(moment, moment.tzinfo or zone_of(self.zone))

    @property
    def start(self) -> datetime | None:
        """A time that the clocks skipped is from a camera that had not changed its clock yet."""
        if not (passes := self.passes):
            return None
        first, second = passes
        return second if self.fold and first < second else first

    def values(self, offset: float = 0) -> Document:
        """Returns the fields of a sample that lies `offset` seconds into the file."""
        values: Document = {}
        for _, reading in reversed(self._ranked()):
            values |= reading.fields
        if camera := self.camera:
            values[CAMERA_FIELD] = camera
        if start := self.start:
            moment = start + timedelta(seconds=offset)
            # MongoDB keeps milliseconds.
            values[TIME_FIELD] = moment.replace(microsecond=moment.microsecond // 1000 * 1000)
        return values

    def named_by_user(self) -> set[str]:
        """Returns the fields that a manifest, a pattern or an option fills."""
        users = {source: reading for source, reading in self.readings.items() if source.is_users}
        return set(Capture(users).values())

    def _ranked(self) -> list[tuple[Source, Reading]]:
        return [(source, self.readings[source]) for source in Source if source in self.readings]

    def _with_offset_of_header(self, moment: datetime) -> datetime:
        """A phone names a file by its local time, or by UTC, and states the offset inside it."""
        header = self.readings.get(Source.HEADER, Reading()).time
        if moment.tzinfo is None and isinstance(header, datetime) and header.utcoffset():
            for zone in (header.tzinfo, UTC):
                if abs(moment.replace(tzinfo=zone) - header) < _SAME_MOMENT:
                    return moment.replace(tzinfo=zone)
        return moment


def _is_on(moment: date | datetime, day: date) -> bool:
    if not isinstance(moment, datetime):
        return False
    if moment.tzinfo is None:
        return moment.date() == day
    return abs(moment - datetime.combine(day, time(12), UTC)) <= _DAY_IN_ANY_ZONE

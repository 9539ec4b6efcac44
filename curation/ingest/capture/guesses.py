"""Reads cameras and times from paths with no pattern, in the light of the files beside them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from agenticvision.curation.ingest.capture.record import Reading
from agenticvision.curation.scenes.path_cameras import camera_in
from agenticvision.curation.scenes.path_times import PathTime, time_in

_ROBOFLOW_ENDING = re.compile(r"(_(jpe?g|png|bmp|webp))?\.rf\.[\da-f]{32}$", re.I)
_LEAST_SHARE_OF_MISFITS = 0.2
_MISFITS_THAT_ARE_NO_SLIP = 5
_FIRST_COUNTS = 100


class Named(NamedTuple):
    """A file as its owner knows it.

    Attributes:
        path: With forward slashes. An archive stands in it as a folder.
        depth: How many of its folders lie within the source.
    """

    path: str
    depth: int = 0


@dataclass
class _Numbers:
    """The digits at one place in the names of a folder, which are times or else count files."""

    count: int = 0
    misfits: int = 0
    lowest: int | None = None
    highest: int = 0

    def add(self, number: int, is_time: bool) -> None:
        self.count += 1
        self.misfits += not is_time
        self.lowest = number if self.lowest is None else min(self.lowest, number)
        self.highest = max(self.highest, number)

    @property
    def is_counter(self) -> bool:
        lowest = self.lowest or 0
        if self.count > 1 and lowest <= 1 and self.highest - lowest < self.count:
            return True
        is_evident = lowest < _FIRST_COUNTS or self.misfits >= _MISFITS_THAT_ARE_NO_SLIP
        return is_evident and self.misfits >= _LEAST_SHARE_OF_MISFITS * self.count


class Guesses:
    """Learns from all of a call's files which numbers are counters, and whether days come first."""

    def __init__(self, files: Iterable[Named]) -> None:
        self._numbers: dict[tuple[object, ...], _Numbers] = defaultdict(_Numbers)
        self._orders: dict[str, set[str]] = defaultdict(set)
        self._has_doubtful_days = False
        for file in files:
            found = time_in(_without_suffix(file.path))
            if found and found.number:
                is_time = found.moment or (_is_whole_date(found) and found.day)
                self._numbers[_series_of(found)].add(int(found.number), bool(is_time))
            self._has_doubtful_days |= bool(found and found.other_day)
            if found and found.stated_order:
                self._orders[_style_of(found)].add(found.stated_order)

    def of(self, file: Named) -> Reading:
        path = _without_suffix(file.path)
        found = self._settled(time_in(path))
        camera = camera_in(path, found, file.depth)
        if not (found and found.day) or found.other_day:
            return Reading(camera)

        # A folder's date is as often that of a delivery, unless it lies in a camera's folder.
        is_below_camera = camera and found.before.rstrip("-_. /").endswith(camera)
        if found.is_in_folder and not (found.clock or is_below_camera):
            return Reading(camera)
        return Reading(camera, found.moment or found.day)

    def is_ambiguous(self, file: Named) -> bool:
        """Whether its date was left out, since its month may be its day."""
        found = self._has_doubtful_days and self._settled(time_in(_without_suffix(file.path)))
        return bool(found and found.other_day and (found.clock or not found.is_in_folder))

    def _settled(self, found: PathTime | None) -> PathTime | None:
        if found is None:
            return None

        numbers = self._numbers.get(_series_of(found)) if found.number else None
        if numbers and numbers.is_counter:
            return None if _is_whole_date(found) else replace(found, clock=None)

        orders = self._orders.get(_style_of(found), ()) if found.other_day else ()
        if len(orders) == 1:
            day = found.day if "day" in orders else found.other_day
            return replace(found, day=day, other_day=None)
        return found


def _without_suffix(path: str) -> str:
    return _ROBOFLOW_ENDING.sub("", posixpath.splitext(path)[0])


def _is_whole_date(found: PathTime) -> bool:
    """Whether its number is a day or seconds since 1970, and not the time after a day."""
    return len(found.number or "") in (8, 10, 13, 16, 19)


def _series_of(found: PathTime) -> tuple[object, ...]:
    day = None if _is_whole_date(found) else found.day
    return found.before, day, len(found.number or ""), found.after


def _style_of(found: PathTime) -> str:
    """Recorders that name their files alike write their dates alike."""
    return re.sub(r"\d+", "", found.before)

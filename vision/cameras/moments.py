"""A camera's picture at one time."""

from dataclasses import dataclass
from typing import NamedTuple

from agenticvision.vision.cameras.glimpses import Glimpse
from agenticvision.vision.regions import NO_REGION, Region


class When(NamedTuple):
    """What is known of a picture's time.

    Attributes:
        take: Names its clip. A lone image is a take of its own.
        start: When that take began, in seconds since 1970.
        offset: The seconds since then, for a frame of a clip.
    """

    take: str
    start: float | None = None
    offset: float | None = None

    @property
    def time(self) -> float | None:
        return None if self.start is None else self.start + (self.offset or 0)

    def seconds_since(self, earlier: "When") -> float | None:
        """Returns None if that is not known."""
        if self.take == earlier.take and self.offset is not None and earlier.offset is not None:
            return self.offset - earlier.offset
        if self.time is None or earlier.time is None:
            return None
        return self.time - earlier.time


@dataclass(frozen=True)
class Moment:
    """`region` is the part of the picture to ignore."""

    glimpse: Glimpse
    when: When
    region: Region = NO_REGION

"""Shares out the time that a training may take."""

import math
import time
from dataclasses import dataclass

from agenticvision.engine.progress import check_cancelled


@dataclass(frozen=True)
class Clock:
    """A stretch of time, in the seconds of `time.monotonic`. It may have no end."""

    start: float
    end: float

    @classmethod
    def starting_now(cls, minutes: float | None) -> "Clock":
        now = time.monotonic()
        return cls(now, math.inf if minutes is None else now + 60 * minutes)

    @property
    def has_end(self) -> bool:
        return math.isfinite(self.end)

    @property
    def seconds_left(self) -> float:
        return max(self.end - time.monotonic(), 0)

    def part(self, share: float = 1, but_seconds: float = 0) -> "Clock":
        """Returns a stretch that starts now, and has a share of what is left after a reserve."""
        now = time.monotonic()
        return Clock(now, now + share * max(self.end - now - but_seconds, 0))

    def used(self) -> float:
        """Returns the share that has passed, from 0 to 1. It also lets the user cancel."""
        check_cancelled()
        now = time.monotonic()
        return 1 if now >= self.end else (now - self.start) / (self.end - self.start)

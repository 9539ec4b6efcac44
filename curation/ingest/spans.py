"""The part of each video that `start` and `end` choose."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from agenticvision.core.errors import InvalidInputError, SampleError
from agenticvision.vision.video import Video
from agenticvision.vision.video_decoding import TIME_SLACK

_NUMBER = r"(\d{1,9}(?:\.\d+)?)"
_WITH_COLONS = re.compile(rf"(?:(?:(\d{{1,4}}):(?=[0-5]\d:))?(\d{{1,6}}):(?=[0-5]\d\b))?{_NUMBER}")
_WITH_UNITS = re.compile(rf"(?:{_NUMBER} ?h)? ?(?:{_NUMBER} ?m(?:in)?)? ?(?:{_NUMBER} ?s(?:ec)?)?")


@dataclass(frozen=True)
class Span:
    """Seconds from a video's first frame. The frame at `end` is no part of it."""

    start: float = 0.0
    end: float = math.inf

    @classmethod
    def of(cls, start: str | float | None, end: str | float | None) -> "Span":
        """Takes seconds, or texts such as "1:30" and "2m"."""
        span = cls(
            0.0 if start is None else _seconds("start", start),
            math.inf if end is None else _seconds("end", end),
        )
        if span.end <= span.start:
            raise InvalidInputError(f"end={end} must be later than start={start or 0}.")
        return span

    @property
    def is_everything(self) -> bool:
        return self == Span()

    def holds(self, timestamp: float) -> bool:
        return self.start - TIME_SLACK <= timestamp < self.end - TIME_SLACK

    def require_in(self, video: Video) -> None:
        if self.start and self.start > video.duration - 1 / video.frame_rate + TIME_SLACK:
            raise SampleError(f"it lasts {video.duration:.1f} s, and start is at {self.start:g} s")

    def frame_count(self, video: Video, fps: float) -> int:
        """Counts the ticks of `fps` within it, and its first frame if that is on no tick."""
        rate = min(fps, video.frame_rate)
        ticks = video.frame_count(fps)
        if self.end < video.duration:
            ticks = min(ticks, math.ceil((self.end - TIME_SLACK) * rate))
        return max(ticks - math.floor((self.start + TIME_SLACK) * rate), 1)

    def frame_numbers(self, video: Video) -> range:
        """Returns the video's frames within it, as FiftyOne counts them from 1."""
        rate = video.frame_rate
        last = round(video.duration * rate)
        if self.end < video.duration:
            last = min(last, math.ceil((self.end - TIME_SLACK) * rate))
        return range(math.ceil((self.start - TIME_SLACK) * rate) + 1, last + 1)


def without(numbers: range, others: Iterable[range]) -> list[range]:
    """Returns the runs of `numbers` that are in none of the others."""
    runs = []
    first = numbers.start
    for other in sorted(others, key=lambda run: run.start):
        runs.append(range(first, min(other.start, numbers.stop)))
        first = max(first, other.stop)
    return [run for run in (*runs, range(first, numbers.stop)) if run]


def _seconds(name: str, value: str | float) -> float:
    if not isinstance(value, str):
        if 0 <= value < math.inf:
            return float(value)
    elif value.strip():
        text = value.strip().lower()
        if match := _WITH_COLONS.fullmatch(text) or _WITH_UNITS.fullmatch(text):
            hours, minutes, seconds = (float(part or 0) for part in match.groups())
            return 3600 * hours + 60 * minutes + seconds
    raise InvalidInputError(
        f"{name}={value!r} is no place in a video; give the seconds from its beginning, as 90 or "
        "1:30."
    )

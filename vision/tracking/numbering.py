"""The numbers by which FiftyOne's App knows the frames of a video.

The App counts no frames. It divides the player's time by the frame rate in the video's metadata,
and so a number stands for a moment, also where the rate varies.
"""

import math
from collections.abc import Iterable, Iterator

# A frame that comes this share of a frame late still has the number of its tick.
_SLACK = 0.25


def frame_number(timestamp: float, frame_rate: float) -> int:
    """Returns the first number under which the App shows the frame of this time. From 1."""
    return math.ceil(timestamp * frame_rate - _SLACK) + 1


def shown_until(number: int, frame_rate: float) -> float:
    """Returns a time such that the last frame at or before it is the one under this number."""
    return (number - 1 + _SLACK) / frame_rate


def is_on_time(timestamp: float, frame_rate: float) -> bool:
    """Whether a frame comes when one would at a steady rate."""
    return abs(timestamp * frame_rate - round(timestamp * frame_rate)) < _SLACK / 2


def moments_shown(
    numbers: Iterable[int],
    frame_rate: float,
    key_times: Iterable[float],
    frame_times: Iterable[float] | None = None,
) -> Iterator[float]:
    """Yields the time of the picture that the App shows under each of these rising numbers.

    Args:
        key_times: Those of the key frames. Each is yielded exactly, under its own number.
        frame_times: Those of all frames, if the rate varies.
    """
    keys = _Times(key_times)
    frames = None if frame_times is None else _Times(frame_times)

    for number in numbers:
        until = shown_until(number, frame_rate)
        key_time = keys.latest_by(until)
        if key_time is not None and frame_number(key_time, frame_rate) == number:
            yield key_time
        elif frames is None:
            yield (number - 1) / frame_rate
        else:
            yield frames.latest_by(until) or 0.0


class _Times:
    """Rising times, which are read as far as they are asked for."""

    def __init__(self, times: Iterable[float]) -> None:
        self._times = iter(times)
        self._latest: float | None = None
        self._next = next(self._times, math.inf)

    def latest_by(self, time: float) -> float | None:
        while self._next <= time:
            self._latest = self._next
            self._next = next(self._times, math.inf)
        return self._latest

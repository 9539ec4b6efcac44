"""Says at which times `extract_frames` takes the frames of one video."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, groupby

from agenticvision.storage.clips import Support, joined
from agenticvision.vision.video import Video
from agenticvision.vision.video_clips import time_of
from agenticvision.vision.video_decoding import TIME_SLACK


@dataclass(frozen=True)
class FrameChoice:
    """The ticks of `fps` are counted from the video's first frame, as `ingest` counts them.

    So clips that overlap, in one call or in several, share their frames.

    Attributes:
        fps: None takes every one of `numbers`.
        clips: The parts to take frames from. Empty for the whole video.
        numbers: The frames to choose among, in order, if a view names single ones.
        labelled: The frames that people have labelled, in order.
    """

    video: Video
    fps: float | None
    clips: Sequence[Support] = ()
    numbers: Sequence[int] = ()
    labelled: Sequence[int] = ()

    def times(self) -> Iterator[float]:
        """Yields rising times. A whole video's have no end, since its header may be wrong."""
        if self.numbers:
            yield from (time_of(number, self.video.frame_rate) for number in self._named_numbers())
        elif self.clips:
            for clip in joined(self.clips):
                yield from self._times_in(*clip)
        else:
            yield from (self._time_of_tick(tick, math.inf) for tick in count())

    @property
    def expected_count(self) -> int:
        if self.numbers or self.clips:
            return sum(1 for _ in self.times())
        return self.video.frame_count(self._rate)

    @property
    def _rate(self) -> float:
        return self.fps or self.video.frame_rate

    def _named_numbers(self) -> Iterator[int]:
        if self.fps is None:
            yield from self.numbers
        else:
            yield from (next(numbers) for _, numbers in groupby(self.numbers, self._last_tick_by))

    def _times_in(self, first: int, last: int) -> list[float]:
        """A clip that lies between two ticks gives the frame in its middle."""
        last = min(last, max(round(self.video.duration * self.video.frame_rate), first))
        ticks = range(max(self._last_tick_by(first - 1) + 1, 0), self._last_tick_by(last) + 1)
        times = [self._time_of_tick(tick, last) for tick in ticks]
        return times or [time_of((first + last) // 2, self.video.frame_rate)]

    def _last_tick_by(self, number: int) -> int:
        """Returns the last tick whose frame has this number or a lower one."""
        return math.floor(((number - 1) / self.video.frame_rate + TIME_SLACK) * self._rate)

    def _time_of_tick(self, tick: int, last: float) -> float:
        """Where only every nth frame is labelled, the tick goes to the next one that is."""
        time = tick / self._rate
        number = math.ceil((time - TIME_SLACK) * self.video.frame_rate) + 1
        place = bisect_left(self.labelled, number)
        if not 0 < place < len(self.labelled):
            return time

        labelled = self.labelled[place]
        is_near = number < labelled <= last and self._last_tick_by(labelled) == tick
        return time_of(labelled, self.video.frame_rate) if is_near else time

"""The frames of a video that get boxes, under the numbers that the App gives them."""

from collections.abc import Iterable, Iterator
from itertools import chain, tee

from agenticvision.engine.video_task import VideoItem
from agenticvision.storage.findings import Finding
from agenticvision.storage.samples import value_at
from agenticvision.vision.tracking.linking import TrackedBox, Tracks
from agenticvision.vision.tracking.numbering import frame_number, is_on_time, moments_shown


class VideoFrames:
    """All frames of a video, or those of its clips."""

    def __init__(self, item: VideoItem, fps: float, findings: Iterable[Finding]) -> None:
        self._video = item.video
        self._findings = findings
        self._is_whole = not item.supports

        # The App goes by the stored rate, which another program may have put there.
        stored_rate = value_at({"metadata": item["metadata"]}, "metadata.frame_rate")
        self._rate: float = stored_rate or item.video.frame_rate

        last_key_time, self._is_steady = _survey(findings, fps, self._rate)
        last = frame_number(last_key_time, self._rate)
        if not self._is_steady:  # Its last picture may stand for long.
            last = max(last, round(item.video.duration * self._rate))
        spans = item.supports or [(1, last)]
        self._spans = [range(first, min(end, last) + 1) for first, end in spans]

    def __contains__(self, number: int) -> bool:
        return self._is_whole or any(number in span for span in self._spans)

    def with_boxes(self, tracks: Tracks) -> Iterator[tuple[int, list[TrackedBox]]]:
        """Yields each frame's number, and the boxes that fit the picture which it shows."""
        numbers, more_numbers = tee(chain.from_iterable(self._spans))
        key_times = (finding.timestamp for finding in self._findings)
        frame_times = None if self._is_steady else self._video.timestamps()

        moments = moments_shown(more_numbers, self._rate, key_times, frame_times)
        return zip(numbers, tracks.boxes_at(moments), strict=True)


def _survey(findings: Iterable[Finding], fps: float, frame_rate: float) -> tuple[float, bool]:
    """Returns the time of the last key frame, and whether all came when a steady rate has them."""
    longest_step = 1 / fps + 1.5 / frame_rate
    latest = 0.0
    is_steady = True
    for timestamp, values in findings:
        goes_on = values is not None and values["shift"] is not None
        is_late = goes_on and timestamp - latest > longest_step
        is_steady = is_steady and is_on_time(timestamp, frame_rate) and not is_late
        latest = timestamp
    return latest, is_steady

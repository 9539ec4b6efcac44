"""Finds the pictures that the App shows under a video's frame numbers."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import av
from av.video import VideoFrame

from agenticvision.vision.pixels import Pixels
from agenticvision.vision.tracking.numbering import frame_number, shown_until
from agenticvision.vision.video_decoding import Sampler, decode_frames, open_stream
from agenticvision.vision.video_frames import shown_pixels

_LONGEST_LAST_FRAME = 2  # Frame numbers. Any later one is past the video's end.


def frames_at(
    path: Path, numbers: Iterable[int], frame_rate: float
) -> Iterator[tuple[int, Pixels]]:
    """Yields the upright pictures of these frames in order, as far as the video goes.

    Raises:
        UnreadableVideoError: If the file cannot be opened.
    """
    wanted = deque(sorted(set(numbers)))
    # Where the rate varies, a picture may stand for long, so none can be passed over.
    may_skip = has_steady_rate(path, frame_rate)
    sampler = Sampler()

    with open_stream(path) as (container, stream):
        shown: VideoFrame | None = None
        shown_from = 0
        for timestamp, frame in decode_frames(container, stream, sampler):
            while shown and wanted and timestamp > shown_until(wanted[0], frame_rate):
                yield wanted.popleft(), shown_pixels(shown, stream)
            if not wanted:
                return

            shown = frame
            shown_from = frame_number(timestamp, frame_rate)
            if may_skip:
                sampler.due = max(shown_until(wanted[0] - 1, frame_rate), 0.0)

        while shown and wanted and wanted[0] < shown_from + _LONGEST_LAST_FRAME:
            yield wanted.popleft(), shown_pixels(shown, stream)


def numbers_of_frames(path: Path, frame_rate: float) -> list[int] | None:
    """Returns the App's number for each frame of the file, or None if those are 1, 2, 3 and so on.

    CVAT and MOT count frames, and so disagree with the App where a video's rate varies.
    """
    if has_steady_rate(path, frame_rate):
        return None
    with open_stream(path) as (container, stream):
        decoded = decode_frames(container, stream, Sampler())
        return [frame_number(timestamp, frame_rate) for timestamp, _ in decoded]


def has_steady_rate(path: Path, frame_rate: float) -> bool:
    """Whether each frame has the next number. It reads the file's packets, and decodes none."""
    times = []
    with open_stream(path) as (container, stream), suppress(av.InvalidDataError, av.EOFError):
        for packet in container.demux(stream):
            ticks = packet.dts if container.format.name == "avi" else packet.pts
            if ticks is not None and packet.time_base and packet.size:
                times.append(float(ticks * packet.time_base))

    times.sort()
    numbers = (frame_number(time - times[0], frame_rate) for time in times)
    return all(number == count for count, number in enumerate(numbers, 1))

"""Opens videos with PyAV, and decodes their frames with the times at which they are shown."""

import errno
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer
from av.video import VideoFrame, VideoStream

from agenticvision.core.access import require_access
from agenticvision.core.errors import Cause, UnreadableVideoError, first_line
from agenticvision.vision.images import MAX_PIXELS
from agenticvision.vision.read_failures import (
    OUT_OF_MEMORY,
    ReadFailure,
    suspected_damage,
    system_failure,
)

TIME_SLACK = 0.002
"""Seconds by which times may be off, since some containers round them to milliseconds."""

CONTAINER_SUFFIXES = frozenset(
    {".3gp", ".asf", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg",
     ".mts", ".ts", ".webm", ".wmv"}
)  # fmt: skip
"""These promise a standard container, so a file that holds none is damaged."""

# A playlist named like a video would have FFmpeg open other files, or the network.
_OPEN_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,asf,dhav,h264,hevc,m4v,mpegvideo",
    "protocol_whitelist": "file",
}
_RAW_STREAMS = ("h264", "hevc")
# Their packets have no times of their own, so none can be passed over: frames must be counted.
_UNTIMED_CONTAINERS = ("avi", *_RAW_STREAMS)

_DEFAULT_FRAME_RATE = 25
_CLOCK_RESTART = 1  # Seconds. A time further back than this means that the clock started again.
_SHORTEST_FRAME = 1e-4  # Seconds.
_NEAR_A_TICK = 0.09  # Of the time between two.


@dataclass
class Sampler:
    """Picks the first frame at or after each tick of `fps`, or else every frame.

    Attributes:
        due: The time at which the next frame is wanted.
        reached: The time up to which the file has been read.
        on_key_frames: Whether the ticks follow the key frames that lie near them.
        phase: The time of the first tick.
    """

    fps: float | None = None
    due: float = 0.0
    reached: float = 0.0
    on_key_frames: bool = False
    phase: float = 0.0

    def takes(self, timestamp: float) -> bool:
        """Returns whether this frame is wanted, and if so moves on to the next tick."""
        if timestamp < self.due:
            return False

        if self.fps:
            next_tick = math.floor((timestamp - self.phase + TIME_SLACK) * self.fps) + 1
            self.due = self.phase + next_tick / self.fps - TIME_SLACK
        else:
            self.due = timestamp + _SHORTEST_FRAME
        return True

    def resume_after(self, timestamp: float) -> None:
        """Goes on as if it had just taken this frame."""
        if self.on_key_frames:
            self.phase = timestamp
        self.takes(timestamp)

    def note_key_frame(self, timestamp: float) -> None:
        """A camera's key frame of each second drifts off the clock, as at 29.97 frames a second.

        A tick just before a key frame costs all the frames since the last one.
        """
        if not (self.on_key_frames and self.fps):
            return
        ticks = (timestamp - self.phase) * self.fps
        shift = ticks - round(ticks)
        if abs(shift) < _NEAR_A_TICK:
            self.phase += shift / self.fps
            self.due += shift / self.fps


@contextmanager
def open_stream(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    """Opens a video, and turns failures while it is open into `UnreadableVideoError`."""
    require_access(path, UnreadableVideoError)
    url = f"file:{path}"
    try:
        with av.open(url, container_options=_OPEN_OPTIONS, metadata_errors="ignore") as container:
            yield container, _video_stream(container)
    except (av.FFmpegError, MemoryError) as error:
        raise UnreadableVideoError(*_failure(error, path)) from error
    except ImportError as error:  # PyAV loads some of its parts only now.
        reason = f"the decoder could not be loaded ({first_line(error)})"
        raise UnreadableVideoError(reason, Cause.FAILED) from error


def _video_stream(container: InputContainer) -> VideoStream:
    stream = container.streams.best("video")
    if not isinstance(stream, VideoStream) or stream.codec_context is None:
        raise UnreadableVideoError("the file holds no video that can be decoded", Cause.UNUSABLE)
    if stream.width * stream.height > MAX_PIXELS:
        reason = f"its frames have more than {MAX_PIXELS:,} pixels"
        raise UnreadableVideoError(reason, Cause.TOO_LARGE)

    stream.thread_type = "AUTO"
    return stream


def _failure(error: av.FFmpegError | MemoryError, path: Path) -> ReadFailure:
    # EAGAIN is what a decoder gives when there is no memory left for its threads.
    if isinstance(error, MemoryError) or error.errno == errno.EAGAIN:
        return OUT_OF_MEMORY
    if isinstance(error, OSError):
        return system_failure(error, path)

    reason = (
        "the file is not a video, or lacks its index, as an MP4 does whose recording broke off "
        f"({error.strerror})"
    )
    is_invalid = isinstance(error, av.InvalidDataError | av.EOFError)
    if is_invalid and path.suffix.lower() in CONTAINER_SUFFIXES:
        return suspected_damage(path, reason)

    reason = f"the file is not a video of a kind that can be decoded ({error.strerror})"
    return ReadFailure(reason, Cause.UNUSABLE)


def frame_rate_of(stream: VideoStream) -> float:
    """Returns the frames a second that a stream states, or else that FFmpeg guesses."""
    if stream.container.format.name in _RAW_STREAMS:  # For these, the average is always 25.
        return float(stream.codec_context.framerate or _DEFAULT_FRAME_RATE)
    return float(stream.average_rate or stream.guessed_rate or _DEFAULT_FRAME_RATE)


def stored_duration(container: InputContainer) -> float:
    """Reads the packets of all streams, and returns for how many seconds they last."""
    start = math.inf
    end = -math.inf
    with suppress(av.InvalidDataError, av.EOFError):
        for packet in container.demux():
            ticks = packet.dts if packet.pts is None else packet.pts
            if ticks is not None and packet.time_base:
                start = min(start, float(ticks * packet.time_base))
                end = max(end, float((ticks + (packet.duration or 0)) * packet.time_base))
    return max(end - start, 0.0)


class _Timeline:
    """Turns a stream's own times into seconds from its first frame."""

    def __init__(self, container: InputContainer, stream: VideoStream, sampler: Sampler) -> None:
        self._container_name = container.format.name
        self._stream = stream
        self._sampler = sampler
        self._frame_duration = 1 / frame_rate_of(stream)
        self._origin: float | None = None
        self._timestamp = -self._frame_duration

    def passes_over(self, packet: "av.Packet[VideoStream]") -> bool:
        """Takes note of a packet, and returns whether it is shown before the next frame is due."""
        if self._container_name in _UNTIMED_CONTAINERS or self._origin is None:
            return False
        if packet.pts is None or not packet.time_base:
            return False

        shown_at = float(packet.pts * packet.time_base) - self._origin
        self._sampler.reached = max(self._sampler.reached, shown_at)
        if packet.is_keyframe:
            self._sampler.note_key_frame(shown_at)
        return self._timestamp - _CLOCK_RESTART < shown_at < self._sampler.due

    def advance_to(self, frame: VideoFrame) -> float:
        """Takes the next decoded frame, and returns its timestamp."""
        # AVI stores only the order of decoding, so FFmpeg's guess of the rest may jump about.
        ticks = frame.dts if self._container_name == "avi" else frame.pts
        if ticks is None or not self._stream.time_base:
            self._timestamp += self._frame_duration
        else:
            self._timestamp = self._since_origin(float(ticks * self._stream.time_base))

        self._sampler.reached = max(self._sampler.reached, self._timestamp)
        return self._timestamp

    def _since_origin(self, time: float) -> float:
        if self._origin is None:
            self._origin = time

        # Recorders start their clocks again. The timestamps go on from where they were.
        if time - self._origin < self._timestamp - _CLOCK_RESTART:
            latest = max(self._timestamp, self._sampler.reached)
            self._origin = time - latest - self._frame_duration
        return time - self._origin


def decode_frames(
    container: InputContainer, stream: VideoStream, sampler: Sampler
) -> Iterator[tuple[float, VideoFrame]]:
    """Yields frames with their times. Stretches that end before one is due are not decoded."""
    timeline = _Timeline(container, stream, sampler)
    pending: list[av.Packet[VideoStream]] = []
    for packet in _packets(container, stream):
        if timeline.passes_over(packet):
            if packet.is_keyframe:  # Nothing that follows needs the packets before it.
                pending.clear()
            pending.append(packet)
            continue

        for frame in _frames_of([*pending, packet], stream):
            yield timeline.advance_to(frame), frame
        pending.clear()


def _packets(container: InputContainer, stream: VideoStream) -> Iterator["av.Packet[VideoStream]"]:
    with suppress(av.InvalidDataError, av.EOFError):  # A cut-off file; its length gives it away.
        yield from container.demux(stream)


def _frames_of(
    packets: list["av.Packet[VideoStream]"], stream: VideoStream
) -> Iterator[VideoFrame]:
    """Decodes packets. All but the last are decoded only for the sake of later ones."""
    decoder = stream.codec_context
    for packet in packets:
        # Only in H.264 does "not a reference" hold across temporal layers.
        may_skip = decoder.name == "h264" and packet is not packets[-1]
        decoder.skip_frame = "NONREF" if may_skip else "DEFAULT"
        with suppress(av.InvalidDataError):  # One damaged packet need not end the video.
            yield from packet.decode()

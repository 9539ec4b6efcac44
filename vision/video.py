"""Reads video with PyAV: upright frames at their decoded times, and copies that browsers play."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video import VideoFrame, VideoStream

from agenticvision.core.errors import UnreadableVideoError
from agenticvision.vision.images import MAX_PIXELS
from agenticvision.vision.pixels import Pixels

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".asf", ".avi", ".dav", ".flv", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mkv"}
    | {".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ts", ".webm", ".wmv", ".264", ".265"}
)

# A playlist named like a video would have FFmpeg open other files, or the network.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,flv,asf,dhav,h264,hevc,m4v,mpegvideo"
_PREVIEW_SIDE = 1920
_SLACK = 0.002  # Seconds; some containers round times to milliseconds.
_CUT_OFF_FROM = 1.0  # Seconds missing at the end.


class Frame(NamedTuple):
    """`timestamp` is in seconds from the first frame."""

    timestamp: float
    pixels: Pixels


@dataclass(frozen=True)
class Video:
    """What a file says of itself. `width` and `height` are those of an upright frame."""

    path: Path
    width: int
    height: int
    duration: float
    frame_rate: float
    codec: str
    plays_in_browsers: bool
    camera: str | None
    recorded_at: datetime | None

    @classmethod
    def open(cls, path: str | Path) -> "Video":
        with _opened(Path(path)) as (container, stream):
            first = next(_decoded(container, stream), None)
            if first is None:
                raise UnreadableVideoError("no frame of the video can be decoded")
            height, width = _upright(first[1], stream).shape[:2]
            rate = float(stream.average_rate or stream.guessed_rate or 25)
            tags = {**container.metadata, **stream.metadata}
            playable = (
                Path(path).suffix.lower() in (".mp4", ".m4v", ".mov", ".webm")
                and container.format.name.startswith(("mov", "matroska"))
                and stream.codec_context.name in ("h264", "vp8", "vp9")
                and first[1].format.name in ("yuv420p", "yuvj420p")
            )
            duration, codec = _stated_duration(container, stream), stream.codec_context.name
        if duration is None:
            with _opened(Path(path)) as (container, stream):
                duration = sum(packet.size > 0 for packet in container.demux(stream)) / rate
        return cls(
            Path(path), width, height, duration, rate, codec, playable, _camera(tags), _time(tags)
        )

    def frame_count(self, fps: float) -> int:
        """How many frames `frames` will give, if the file's header is right."""
        last_frame_at = max(self.duration - 1 / self.frame_rate, 0)
        return math.floor((last_frame_at + _SLACK) * min(fps, self.frame_rate)) + 1

    def frames(self, fps: float | None = None) -> Iterator[Frame]:
        """The first frame at or after each tick of `fps`, or else all. None comes twice.

        After the frames that a cut-off file still has, it raises `UnreadableVideoError`.
        """
        with _opened(self.path) as (container, stream):
            clock = _Clock(fps)
            for timestamp, frame in _decoded(container, stream, clock):
                if clock.takes(timestamp):
                    yield Frame(round(timestamp, 6), _upright(frame, stream))
        if self.duration - clock.reached > _CUT_OFF_FROM + 1 / self.frame_rate:
            raise UnreadableVideoError(
                f"the video is cut off at {clock.reached:.1f} s of {self.duration:.1f} s"
            )

    def write_preview(self, target: Path) -> None:
        """An upright H.264 copy without sound, in which every frame keeps its time."""
        factor = min(_PREVIEW_SIDE / max(self.width, self.height), 1)
        with av.open(target, "w", "mp4", {"movflags": "faststart"}) as output:
            rate = Fraction(self.frame_rate).limit_denominator(1001)
            stream = output.add_stream("libx264", rate, {"preset": "veryfast", "crf": "24"})
            assert isinstance(stream, VideoStream)
            stream.width, stream.height = (
                max(2 * round(side * factor / 2), 2) for side in (self.width, self.height)
            )
            stream.codec_context.time_base = tick = Fraction(1, 90_000)
            with suppress(UnreadableVideoError):  # What there is of a cut-off file still plays.
                for timestamp, pixels in self.frames():
                    frame = VideoFrame.from_ndarray(pixels, "rgb24")
                    frame.pts, frame.time_base = round(timestamp / tick), tick
                    output.mux(stream.encode(frame))
            output.mux(stream.encode())


@dataclass
class _Clock:
    """`due` is when the next frame is wanted, and `reached` how far the file has been read."""

    fps: float | None = None
    due: float = 0.0
    reached: float = 0.0

    def takes(self, timestamp: float) -> bool:
        if timestamp < self.due:
            return False
        if self.fps:
            self.due = (math.floor((timestamp + _SLACK) * self.fps) + 1) / self.fps - _SLACK
        else:
            self.due = timestamp + 1e-4
        return True


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
    try:
        with av.open(f"file:{path}", container_options=options, metadata_errors="ignore") as file:
            stream = file.streams.best("video")
            if not isinstance(stream, VideoStream) or stream.codec_context is None:
                raise UnreadableVideoError("the file holds no video that can be decoded")
            if stream.width * stream.height > MAX_PIXELS:
                raise UnreadableVideoError(f"its frames have more than {MAX_PIXELS:,} pixels")
            stream.thread_type = "AUTO"
            yield file, stream
    except FileNotFoundError:
        raise UnreadableVideoError("the file is missing") from None
    except av.FFmpegError as error:
        cause = "is not a video, or lacks its index, as an MP4 does whose recording broke off"
        raise UnreadableVideoError(f"the file {cause} ({error.strerror})") from error


def _decoded(
    container: InputContainer, stream: VideoStream, clock: _Clock | None = None
) -> Iterator[tuple[float, VideoFrame]]:
    """Frames with their times. Stretches that end before the clock is due are not decoded."""
    clock = clock or _Clock()
    step = 1 / float(stream.average_rate or stream.guessed_rate or 25)
    origin: float | None = None
    timestamp = -step
    # Without times of their own, packets cannot be passed over: frames have to be counted.
    timed = container.format.name not in ("avi", "h264", "hevc")
    held: list[av.Packet[VideoStream]] = []
    for packet in _packets(container, stream):
        held.append(packet)
        if timed and origin is not None and packet.pts is not None and packet.time_base:
            shown_at = float(packet.pts * packet.time_base) - origin
            clock.reached = max(clock.reached, shown_at)
            if shown_at < clock.due and shown_at > timestamp - 1:
                del held[: -1 if packet.is_keyframe else 0]
                continue
        for frame in _frames_of(held, stream):
            # AVI stores only the order of decoding, so FFmpeg's guess of the rest may jump about.
            ticks = frame.dts if container.format.name == "avi" else frame.pts
            if ticks is None or not stream.time_base:
                timestamp += step
            else:
                time = float(ticks * stream.time_base)
                origin = time if origin is None else origin
                if time - origin < timestamp - 1:  # Recorders start their clocks again.
                    origin = time - max(timestamp, clock.reached) - step
                timestamp = time - origin
            clock.reached = max(clock.reached, timestamp)
            yield timestamp, frame
        held.clear()


def _packets(container: InputContainer, stream: VideoStream) -> Iterator["av.Packet[VideoStream]"]:
    with suppress(av.InvalidDataError, av.EOFError):  # A cut-off file; its length gives it away.
        yield from container.demux(stream)


def _frames_of(
    packets: list["av.Packet[VideoStream]"], stream: VideoStream
) -> Iterator[VideoFrame]:
    """All packets but the last are decoded only for the sake of later ones."""
    decoder = stream.codec_context
    for packet in packets:
        # Only in H.264 does "not a reference" hold across temporal layers.
        passed_over = decoder.name == "h264" and packet is not packets[-1]
        decoder.skip_frame = "NONREF" if passed_over else "DEFAULT"
        with suppress(av.InvalidDataError):  # One damaged packet need not end the video.
            yield from packet.decode()


def _upright(frame: VideoFrame, stream: VideoStream) -> Pixels:
    """Square pixels too: recorders squeeze the picture into 704 or 1440 columns."""
    width = round(frame.width * (stream.sample_aspect_ratio or 1))
    # PyAV keeps its converter, and one with threads hangs any child that is forked later.
    pixels = frame.to_ndarray(width=width, format="rgb24", threads=1)
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)), np.uint8)


def _stated_duration(container: InputContainer, stream: VideoStream) -> float | None:
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    # Matroska states only the whole file's, which a longer sound track would set.
    if stated := re.fullmatch(r"(\d+):(\d+):([\d.]+)", stream.metadata.get("DURATION", "")):
        return 3600 * int(stated[1]) + 60 * int(stated[2]) + float(stated[3])
    return container.duration / av.time_base if container.duration else None


def _camera(tags: Mapping[str, str]) -> str | None:
    models = (value for key, value in tags.items() if key.lower().rpartition(".")[2] == "model")
    return next(models, "").strip() or None


def _time(tags: Mapping[str, str]) -> datetime | None:
    for key in ("com.apple.quicktime.creationdate", "creation_time"):
        with suppress(KeyError, ValueError):
            time = datetime.fromisoformat(tags[key])
            if time.year > 1980:  # A clock that was never set says 1904 or 1970.
                return time if time.tzinfo else time.replace(tzinfo=UTC)
    return None

"""Reads video: upright frames at their decoded times, and copies that browsers play."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer
from av.video import VideoFrame, VideoStream

from agenticvision.core.errors import Cause, UnreadableVideoError
from agenticvision.vision.pixels import Pixels
from agenticvision.vision.read_failures import (
    OUT_OF_MEMORY,
    ReadFailure,
    has_memory_to_decode,
    suspected_damage,
)
from agenticvision.vision.video_decoding import (
    CONTAINER_SUFFIXES,
    TIME_SLACK,
    Sampler,
    decode_frames,
    frame_rate_of,
    open_stream,
    stored_duration,
)
from agenticvision.vision.video_frames import is_hdr, shown_pixels

# Recorders give these names to formats of their own too, which only the maker's player reads.
_RECORDER_SUFFIXES = frozenset({".dav", ".h264", ".h265", ".hevc", ".264", ".265"})
VIDEO_SUFFIXES = CONTAINER_SUFFIXES | _RECORDER_SUFFIXES

_CUT_OFF_FROM = 1.0  # Seconds missing at the end.
_FRAMES_IN_A_DECODER = 8  # It holds reference frames, and some for each of its threads.
_LAST_UNSET_YEAR = 1980  # A clock that was never set says 1904 or 1970.

_PREVIEW_SIDE = 1920
_PREVIEW_TICK = Fraction(1, 90_000)
_PREVIEW_OPTIONS = {"preset": "veryfast", "crf": "24"}


class Frame(NamedTuple):
    """An upright frame, and its time in seconds from the first frame."""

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
        """Reads a video's header and first frame, or raises `UnreadableVideoError`."""
        path = Path(path)
        with open_stream(path) as (container, stream):
            first_frame = _first_frame(container, stream)
            height, width = shown_pixels(first_frame, stream).shape[:2]
            frame_rate = frame_rate_of(stream)
            tags = {**container.metadata, **stream.metadata}

            duration = _stated_duration(container, stream)
            if duration is None:
                duration = _count_packets(path) / frame_rate

            return cls(
                path=path,
                width=width,
                height=height,
                duration=duration,
                frame_rate=frame_rate,
                codec=stream.codec_context.name,
                plays_in_browsers=_plays_in_browsers(path, container, stream, first_frame),
                camera=_camera(tags),
                recorded_at=_recording_time(tags),
            )

    def frame_count(self, fps: float) -> int:
        """Returns how many frames `frames` will give, if the file's header is right."""
        last_frame_at = max(self.duration - 1 / self.frame_rate, 0)
        return math.floor((last_frame_at + TIME_SLACK) * min(fps, self.frame_rate)) + 1

    def frame_number(self, timestamp: float) -> int:
        """Counts from 1 and by the mean rate, as FiftyOne's App does, also if the rate varies."""
        return round(timestamp * self.frame_rate) + 1

    def frames(
        self,
        fps: float | None = None,
        *,
        start: float = 0.0,
        end: float = math.inf,
        after: float | None = None,
        side: int | None = None,
        on_key_frames: bool = False,
    ) -> Iterator[Frame]:
        """Yields the first frame at or after each tick of `fps`, or else all. None comes twice.

        After the frames that a cut-off file still has, it raises `UnreadableVideoError`.

        Args:
            fps: Its ticks are counted from the video's first frame, whatever `start` is.
            start: The seconds at which to begin.
            end: The seconds before which to stop.
            after: The time of a frame that an earlier call gave, to go on with the next one.
            side: Frames with a longer side than this are shrunk to it, which saves time.
            on_key_frames: Lets the ticks shift a little, to stay on key frames, which cost least.
        """
        sampler = Sampler(fps, due=max(start - TIME_SLACK, 0.0), on_key_frames=on_key_frames)
        if after is not None:
            sampler.resume_after(after)

        with open_stream(self.path) as (container, stream):
            for timestamp, frame in decode_frames(container, stream, sampler):
                if max(timestamp, sampler.due) >= end - 2 * TIME_SLACK:
                    return
                if sampler.takes(timestamp):
                    yield Frame(round(timestamp, 6), shown_pixels(frame, stream, side))

        if self._falls_short(sampler.reached):
            raise UnreadableVideoError(*self._early_end(sampler.reached))

    def numbered_frames(
        self, fps: float, steps_over: Callable[[int], bool]
    ) -> Iterator[tuple[int, Frame]]:
        """Like `frames`, with each one's place among all frames, from 0. So it decodes them all.

        A frame for whose place `steps_over` is true leaves its tick to the next.
        """
        sampler = Sampler(fps)
        every_frame = Sampler()
        with open_stream(self.path) as (container, stream):
            decoded = decode_frames(container, stream, every_frame)
            for index, (timestamp, frame) in enumerate(decoded):
                if not steps_over(index) and sampler.takes(timestamp):
                    yield index, Frame(round(timestamp, 6), shown_pixels(frame, stream))

        if self._falls_short(every_frame.reached):
            raise UnreadableVideoError(*self._early_end(every_frame.reached))

    def timestamps(self) -> Iterator[float]:
        """Yields the time of every frame, as `frames` gives it."""
        with open_stream(self.path) as (container, stream):
            for timestamp, _ in decode_frames(container, stream, Sampler()):
                yield round(timestamp, 6)

    def write_preview(self, target: Path) -> None:
        """Writes an upright H.264 copy without sound, in which every frame keeps its time."""
        factor = min(_PREVIEW_SIDE / max(self.width, self.height), 1)
        rate = Fraction(self.frame_rate).limit_denominator(1001)

        with av.open(target, "w", "mp4", {"movflags": "faststart"}) as output:
            stream = output.add_stream("libx264", rate, _PREVIEW_OPTIONS)
            assert isinstance(stream, VideoStream)
            stream.width = _even_side(self.width * factor)
            stream.height = _even_side(self.height * factor)
            stream.codec_context.time_base = _PREVIEW_TICK

            for timestamp, pixels in self._frames_that_remain():
                frame = VideoFrame.from_ndarray(pixels, "rgb24")
                frame.pts = round(timestamp / _PREVIEW_TICK)
                frame.time_base = _PREVIEW_TICK
                output.mux(stream.encode(frame))
            output.mux(stream.encode())

    def _frames_that_remain(self) -> Iterator[Frame]:
        """Yields every frame that the file has. What there is of a cut-off file still plays."""
        try:
            yield from self.frames()
        except UnreadableVideoError as error:
            # With a failing disk or too little memory, a sound video would get half a preview.
            if error.cause not in (Cause.DAMAGED, Cause.UNUSABLE):
                raise

    def _falls_short(self, seconds: float) -> bool:
        return self.duration - seconds > _CUT_OFF_FROM + 1 / self.frame_rate

    def _early_end(self, reached: float) -> ReadFailure:
        """Works out why the frames ended before the stated duration."""
        place = f"at {reached:.1f} s of {self.duration:.1f} s"
        with open_stream(self.path) as (container, _):
            is_cut_off = self._falls_short(stored_duration(container))

        decoded_pixels = _FRAMES_IN_A_DECODER * self.width * self.height
        if is_cut_off:
            return suspected_damage(self.path, f"the video is cut off {place}", decoded_pixels)
        if not has_memory_to_decode(decoded_pixels):
            return OUT_OF_MEMORY
        # The file is whole. Its sound may last longer, or its last frame stand for long.
        return ReadFailure(f"the frames that can be decoded end {place}", Cause.UNUSABLE)


def _first_frame(container: InputContainer, stream: VideoStream) -> VideoFrame:
    first = next(decode_frames(container, stream, Sampler()), None)
    if first is not None:
        _, frame = first
        return frame

    if not has_memory_to_decode(_FRAMES_IN_A_DECODER * stream.width * stream.height):
        raise UnreadableVideoError(*OUT_OF_MEMORY)
    # Damage looks the same here as encryption, or a profile that the decoder lacks.
    raise UnreadableVideoError("no frame of the video can be decoded", Cause.UNUSABLE)


def _even_side(side: float) -> int:
    """Rounds to an even number of pixels, as H.264's colour sampling needs."""
    return max(2 * round(side / 2), 2)


def _plays_in_browsers(
    path: Path, container: InputContainer, stream: VideoStream, frame: VideoFrame
) -> bool:
    return (
        path.suffix.lower() in (".mp4", ".m4v", ".mov", ".webm")
        and container.format.name.startswith(("mov", "matroska"))
        and stream.codec_context.name in ("h264", "vp8", "vp9")
        and frame.format.name in ("yuv420p", "yuvj420p")
        and not (frame.interlaced_frame or is_hdr(frame))
    )


def _stated_duration(container: InputContainer, stream: VideoStream) -> float | None:
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)

    # Matroska states only the whole file's, which a longer sound track would set.
    tagged = re.fullmatch(r"(\d+):(\d+):([\d.]+)", stream.metadata.get("DURATION", ""))
    if tagged:
        hours, minutes, seconds = tagged.groups()
        return 3600 * int(hours) + 60 * int(minutes) + float(seconds)

    if container.duration:
        return container.duration / av.time_base
    return None


def _count_packets(path: Path) -> int:
    with open_stream(path) as (container, stream):
        return sum(packet.size > 0 for packet in container.demux(stream))


def _camera(tags: Mapping[str, str]) -> str | None:
    for key, value in tags.items():
        last_part = key.lower().rpartition(".")[2]  # As in "com.apple.quicktime.model".
        if last_part == "model":
            return value.strip() or None
    return None


def _recording_time(tags: Mapping[str, str]) -> datetime | None:
    for key in ("com.apple.quicktime.creationdate", "creation_time"):
        with suppress(KeyError, ValueError):
            time = datetime.fromisoformat(tags[key])
            if time.year > _LAST_UNSET_YEAR:
                return time if time.tzinfo else time.replace(tzinfo=UTC)
    return None

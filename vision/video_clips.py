"""Takes chosen frames out of a video, and cuts clips from it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import takewhile
from pathlib import Path

import av
from av.video import VideoFrame, VideoStream
from av.video.reformatter import Colorspace

from agenticvision.core.errors import Cause, UnreadableVideoError
from agenticvision.vision.pixels import Pixels
from agenticvision.vision.tracking.numbering import frame_number, shown_until
from agenticvision.vision.video import Frame, Video
from agenticvision.vision.video_decoding import TIME_SLACK, Sampler, decode_frames, open_stream
from agenticvision.vision.video_frames import shown_pixels

_CUT_OFF_FROM = 1.0  # Seconds missing at the end.
_CLIP_OPTIONS = {"preset": "veryfast", "crf": "16"}  # The loss cannot be seen.


def time_of(number: int, frame_rate: float) -> float:
    """Returns a time such that the first frame at or after it is the one of this number."""
    return max((number - 1.25) / frame_rate, 0.0)


def frames_at(video: Video, times: Iterable[float]) -> Iterator[Frame]:
    """Yields the first frame at or after each of some rising times. None comes twice.

    What lies between them is decoded only as far as they need it.

    Raises:
        UnreadableVideoError: After the frames that a cut-off file has, if later ones are wanted.
    """
    due_times = (time - TIME_SLACK for time in times)
    first_due = next(due_times, None)
    if first_due is None:
        return

    sampler = Sampler(due=first_due)
    with open_stream(video.path) as (container, stream):
        for timestamp, frame in decode_frames(container, stream, sampler):
            if timestamp < sampler.due:
                continue
            yield Frame(round(timestamp, 6), shown_pixels(frame, stream))

            next_due = next((due for due in due_times if due > timestamp), None)
            if next_due is None:
                return
            sampler.due = next_due

    if video.duration - sampler.reached > _CUT_OFF_FROM + 1 / video.frame_rate:
        place = f"at {sampler.reached:.1f} s of {video.duration:.1f} s"
        raise UnreadableVideoError(f"the frames that can be decoded end {place}", Cause.UNUSABLE)


def write_clip(video: Video, first: int, last: int, target: Path) -> int:
    """Writes frames `first` to `last` as an upright H.264 file without sound, and counts them.

    The clip is encoded anew, since a copy of the stream could begin only at a key frame. Its rate
    is constant, so its frame 1 is the video's frame `first` for players and labels alike.

    Raises:
        UnreadableVideoError: If the video has none of these frames, or is cut off among them.
    """
    rate = Fraction(video.frame_rate).limit_denominator(1001)
    count = 0
    with av.open(target, "w", "mp4", {"movflags": "faststart"}) as output:
        stream = output.add_stream("libx264", rate, _CLIP_OPTIONS)
        assert isinstance(stream, VideoStream)
        # H.264's usual sampling of colours needs even sides.
        stream.width = video.width + video.width % 2
        stream.height = video.height + video.height % 2
        # That is how PyAV converts RGB. Players would take a large picture for BT.709.
        stream.codec_context.colorspace = Colorspace.ITU601

        for pixels in _shown_frames(video, first, last):
            frame = VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts = count
            frame.time_base = 1 / rate
            output.mux(stream.encode(frame))
            count += 1
        if not count:
            reason = f"the video has none of the frames {first:,} to {last:,}"
            raise UnreadableVideoError(reason, Cause.UNUSABLE)
        output.mux(stream.encode())
    return count


def _shown_frames(video: Video, first: int, last: int) -> Iterator[Pixels]:
    """Yields what the App shows under each number. A frame may stand for several."""
    rate = video.frame_rate
    number = first
    standing = None
    for timestamp, pixels in video.frames(start=time_of(first, rate)):
        if standing is None and frame_number(timestamp, rate) > first:
            standing = _frame_under(video, first)

        while standing is not None and number < frame_number(timestamp, rate):
            yield standing
            if number == last:
                return
            number += 1
        standing = pixels

    frame_count = round(video.duration * rate)
    if standing is None and first <= frame_count:
        standing = _frame_under(video, first)
    if standing is not None:
        for _ in range(number, min(last, max(frame_count, number)) + 1):
            yield standing


def _frame_under(video: Video, number: int) -> Pixels | None:
    """Finds a frame that began before its number, which only counting from the start can."""
    until = shown_until(number, video.frame_rate)
    latest = max(takewhile(lambda timestamp: timestamp <= until, video.timestamps()), default=0.0)
    with suppress(StopIteration):
        return next(frames_at(video, [latest])).pixels
    return None

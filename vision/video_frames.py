"""Turns a decoded frame into the picture that a player would show."""

from fractions import Fraction

import numpy as np
from av.filter import Graph
from av.video import VideoFrame, VideoStream

from agenticvision.vision import hdr
from agenticvision.vision.pixels import Pixels

_ANY_TIME_BASE = Fraction(1, 25)  # The filter needs one, and no time is read from it.


def shown_pixels(frame: VideoFrame, stream: VideoStream, side: int | None = None) -> Pixels:
    """Returns a frame upright, in sRGB, without combs, with square pixels, and within `side`.

    Recorders squeeze the picture into 704 or 1440 columns.
    """
    width = round(frame.width * (stream.sample_aspect_ratio or 1))
    height = frame.height
    interpolation = "BILINEAR"
    if side and max(width, height) > side:
        factor = side / max(width, height)
        width = max(round(width * factor), 1)
        height = max(round(height * factor), 1)
        interpolation = "AREA"

    whole = _deinterlaced(frame) if frame.interlaced_frame else frame
    format = "rgb48le" if is_hdr(frame) else "rgb24"
    # PyAV keeps its converter, and one with threads hangs any child that is forked later.
    converted = whole.to_ndarray(
        width=width, height=height, format=format, interpolation=interpolation, threads=1
    )

    if is_hdr(frame):
        pixels = hdr.to_srgb(np.asarray(converted, np.uint16), frame.color_trc)
    else:
        pixels = np.asarray(converted, np.uint8)
    return np.ascontiguousarray(_upright(pixels, frame))


def is_hdr(frame: VideoFrame) -> bool:
    return frame.color_trc in (hdr.PQ, hdr.HLG)


def _deinterlaced(frame: VideoFrame) -> VideoFrame:
    """Keeps the first field, and the second wherever it makes no comb.

    Frames are sampled far apart, so each goes through the filter alone.
    """
    graph = Graph()
    graph.threads = 1
    source = graph.add_buffer(
        width=frame.width, height=frame.height, format=frame.format, time_base=_ANY_TIME_BASE
    )
    graph.link_nodes(source, graph.add("yadif"), graph.add("buffersink")).configure()
    graph.vpush(frame)
    graph.vpush(None)
    return graph.vpull()


def _upright(pixels: Pixels, frame: VideoFrame) -> Pixels:
    """Applies the display matrix, which may mirror the picture as well as turn it."""
    stated = frame.side_data.get("DISPLAYMATRIX")
    if stated is None:
        return pixels

    # Its first row tells where the stored picture's x axis points, and its second the y axis.
    axes = np.frombuffer(stated, np.int32).reshape(3, 3)[:2, :2]
    if abs(axes[0, 1]) > abs(axes[0, 0]):
        pixels = pixels.swapaxes(0, 1)
        axes = axes[::-1]
    step_across, step_down = np.where(axes.diagonal() < 0, -1, 1)
    return pixels[::step_down, ::step_across]

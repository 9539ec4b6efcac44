"""Frames look as they do in a player."""

from fractions import Fraction

import av
import numpy as np
import pytest

from agenticvision.vision.video import Video
from support.clips import numbered, write_clip


def first_pixels(path):
    return next(Video.open(path).frames()).pixels.astype(int)


def film(path, frames, x264, pixel_format="yuv420p", prepare=lambda stream: None):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", 10, {"crf": "8", "x264-params": x264})
        stream.width, stream.height = frames[0].width, frames[0].height
        stream.pix_fmt = pixel_format
        prepare(stream)
        for frame in frames:
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def with_field_order(pixels, order):
    """The encoder goes by each frame's flag, which only a filter can set."""
    graph = av.filter.Graph()
    source = graph.add_buffer(width=128, height=96, format="rgb24", time_base=Fraction(1, 10))
    graph.link_nodes(source, graph.add("setfield", order), graph.add("buffersink")).configure()
    graph.push(av.VideoFrame.from_ndarray(pixels, "rgb24"))
    return graph.pull()


@pytest.mark.parametrize(("order", "first_row"), [("tff", 0), ("bff", 1)])
def test_an_interlaced_frame_shows_the_moment_of_its_first_field(tmp_path, order, first_row):
    pixels = np.full((96, 128, 3), 20, np.uint8)
    pixels[first_row::2, 40:80] = 230
    pixels[1 - first_row :: 2, 52:92] = 230
    path = film(tmp_path / "a.mp4", [with_field_order(pixels, order)], f"{order}=1")

    grey = first_pixels(path)[8:-8, :, 1]
    assert np.abs(np.diff(grey, axis=0)).max() < 30
    assert not Video.open(path).plays_in_browsers
    assert grey[:, 42:78].min() > 200 > 50 > grey[:, 82:].max()


@pytest.mark.parametrize(
    ("transfer", "signal", "expected"),
    [
        ("arib-std-b67", (0.75, 0.75, 0.75), (225, 225, 225)),  # Reference white.
        ("arib-std-b67", (0.38, 0.38, 0.38), (101, 101, 101)),  # A grey card: 26 nits.
        ("arib-std-b67", (0.656, 0.234, 0.114), (207, 0, 0)),  # BT.709's red.
        ("smpte2084", (0.58, 0.58, 0.58), (225, 225, 225)),
        ("smpte2084", (0.38, 0.38, 0.38), (101, 101, 101)),
    ],
)
def test_hdr_is_tone_mapped(tmp_path, transfer, signal, expected):
    red, green, blue = signal
    luma = 0.2627 * red + 0.678 * green + 0.0593 * blue
    planes = (
        64 + 876 * luma,
        512 + 896 * (blue - luma) / 1.8814,
        512 + 896 * (red - luma) / 1.4746,
    )
    frame = av.VideoFrame(128, 64, "yuv420p10le")
    for plane, value in zip(frame.planes, planes, strict=True):
        plane.update(np.full(plane.buffer_size // 2, round(value), np.uint16).tobytes())
    colours = f"colorprim=bt2020:transfer={transfer}:colormatrix=bt2020nc"
    path = film(tmp_path / "a.mov", [frame], colours, "yuv420p10le")

    assert first_pixels(path)[30, 60] == pytest.approx(expected, abs=8)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_the_display_matrix_turns_and_mirrors(tmp_path, degrees, is_mirrored):
    stored = numbered(17)
    path = film(
        tmp_path / "a.mp4",
        [av.VideoFrame.from_ndarray(stored, "rgb24")],
        "keyint=1",
        prepare=lambda stream: stream.set_display_rotation(degrees, hflip=is_mirrored),
    )

    turned = np.rot90(stored, degrees // 90)
    expected = turned[:, ::-1] if is_mirrored else turned
    assert np.abs(first_pixels(path) - expected).mean() < 3


@pytest.mark.parametrize(("name", "codec"), [("a.h264", "libx264"), ("a.hevc", "libx265")])
def test_a_raw_stream_is_timed_by_its_own_rate(tmp_path, name, codec):
    video = Video.open(write_clip(tmp_path / name, codec=codec))
    assert (video.frame_rate, video.duration) == (10, 5)
    assert [frame.timestamp for frame in video.frames(1)] == [0, 1, 2, 3, 4]

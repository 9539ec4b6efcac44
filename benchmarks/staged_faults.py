"""Stages the faults of cameras in many forms, and the changes that are no faults."""

import io
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import av
import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from agenticvision.vision.pixels import Floats, Pixels, grey_to_rgb, size_of, to_grey

Stage = Callable[[Pixels, Generator], Pixels]

_CARD_COLOURS = (
    (0, 0, 255), (10, 30, 160), (0, 0, 0), (128, 128, 128), (245, 245, 245), (170, 20, 20),
    (20, 110, 110), (40, 44, 52),
)  # fmt: skip
_CARD_TEXTS = (
    ["NO SIGNAL"], ["VIDEO LOSS"], ["Camera offline"], ["No video input"],
    ["This camera is", "temporarily unavailable"], ["CH 04", "Connection lost", "Retrying..."],
)  # fmt: skip
_BARS = (
    (191, 191, 191), (191, 191, 0), (0, 191, 191), (0, 191, 0), (191, 0, 191), (191, 0, 0),
    (0, 0, 191),
)  # fmt: skip
_COVER_COLOURS = (
    (8, 8, 8),
    (30, 25, 20),
    (120, 90, 60),
    (40, 70, 30),
    (130, 130, 135),
    (150, 30, 30),
)
_DECODER_GREEN = (0, 135, 0)
_VISIBLE_DAMAGE = 0.2  # Of the picture. Decoders conceal much, and what they hide is no fault.


def card(pixels: Pixels, rng: Generator) -> Pixels:
    return _with_notice(np.full_like(pixels, _one_of(_CARD_COLOURS, rng)), rng)


def card_with_logo(pixels: Pixels, rng: Generator) -> Pixels:
    width, height = size_of(pixels)
    shade = np.linspace(1, rng.uniform(0.5, 1), height)[:, None, None]
    ground = _as_pixels(np.full_like(pixels, _one_of(_CARD_COLOURS, rng)) * shade)
    cv2.circle(ground, (width // 2, height // 5), height // 10, (220, 40, 40), 12, cv2.LINE_AA)
    return _with_notice(ground, rng)


def flat_screen(pixels: Pixels, rng: Generator) -> Pixels:
    return with_clock(np.full_like(pixels, _one_of(_CARD_COLOURS, rng)), rng)


def colour_bars(pixels: Pixels, rng: Generator) -> Pixels:
    bars = np.array([_BARS], np.uint8)
    return with_clock(_as_pixels(cv2.resize(bars, size_of(pixels), interpolation=0)), rng)


def static(pixels: Pixels, rng: Generator) -> Pixels:
    grain = rng.integers(1, 4)
    noise = rng.integers(0, 256, np.array(pixels.shape[:2]) // grain, np.uint8)
    return grey_to_rgb(_as_pixels(cv2.resize(noise, size_of(pixels), interpolation=0)))


def same_picture(pixels: Pixels, rng: Generator) -> Pixels:
    return pixels


def with_clock(pixels: Pixels, rng: Generator) -> Pixels:
    text = f"2019-10-20 {rng.integers(24):02}:{rng.integers(60):02}:{rng.integers(60):02}"
    stamped = pixels.copy()
    cv2.rectangle(stamped, (8, 8), (330, 44), (0, 0, 0), cv2.FILLED)
    cv2.putText(stamped, text, (12, 36), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (255, 255, 255), 2)
    return stamped


def as_jpeg(pixels: Pixels, rng: Generator) -> Pixels:
    file = io.BytesIO()
    Image.fromarray(with_clock(pixels, rng)).save(file, "JPEG", quality=int(rng.integers(45, 95)))
    return np.array(Image.open(file))


def as_h264(pixels: Pixels, rng: Generator) -> Pixels:
    packets = _encoded([with_clock(pixels, rng)], crf=int(rng.integers(20, 30)))
    return _decoded(packets)[-1]


def covered_lens(pixels: Pixels, rng: Generator) -> Pixels:
    return _covered(pixels, np.ones(pixels.shape[:2], np.float32), rng)


def covered_side(pixels: Pixels, rng: Generator) -> Pixels:
    """Hides from 40% to 75% of the picture, behind a straight edge of any slant."""
    rows, columns = np.indices(pixels.shape[:2])
    angle = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.3)
    along = np.cos(angle) * columns + np.sin(angle) * rows
    return _covered(pixels, along < np.quantile(along, rng.uniform(0.4, 0.75)), rng)


def covered_patch(pixels: Pixels, rng: Generator) -> Pixels:
    """Hides from 30% to 60%, as a leaf or a sticker does."""
    rows, columns = np.indices(pixels.shape[:2]) / np.array(pixels.shape[:2])[:, None, None]
    distance = np.hypot(columns - rng.uniform(0.3, 0.7), 0.8 * (rows - rng.uniform(0.35, 0.7)))
    distance += 0.03 * _clouds(pixels, 8, rng)
    return _covered(pixels, distance < np.quantile(distance, rng.uniform(0.3, 0.6)), rng)


def textured_cover(pixels: Pixels, rng: Generator) -> Pixels:
    """Hides from half of the picture to all of it behind coarse cloth."""
    edge = int(pixels.shape[1] * rng.uniform(0.5, 1.1))
    weave = rng.uniform(4, 14) * _clouds(pixels, int(rng.integers(100, 300)), rng)[..., None]
    covered = pixels.copy()
    covered[:, :edge] = _as_pixels(weave + _one_of(_COVER_COLOURS[1:], rng))[:, :edge]
    return covered


def smeared_lens(pixels: Pixels, rng: Generator) -> Pixels:
    small = cv2.resize(pixels, (100, 75), interpolation=cv2.INTER_AREA)
    blurred = cv2.resize(cv2.GaussianBlur(small, (0, 0), rng.uniform(5, 9)), size_of(pixels))
    return _with_grain(blurred * rng.uniform(0.5, 1), rng)


def shifted(pixels: Pixels, rng: Generator) -> Pixels:
    angle = rng.uniform(0, 2 * np.pi)
    shift = rng.uniform(0.06, 0.35) * np.array([np.cos(angle), np.sin(angle)])
    return _warped(pixels, rng, shift=shift)


def turned(pixels: Pixels, rng: Generator) -> Pixels:
    degrees = _one_of([rng.uniform(8, 20), rng.uniform(8, 45), rng.uniform(45, 180)], rng)
    return _warped(pixels, rng, degrees=degrees * rng.choice([-1, 1]))


def zoomed(pixels: Pixels, rng: Generator) -> Pixels:
    scale = _one_of([rng.uniform(1.2, 1.5), rng.uniform(1.5, 2.5), rng.uniform(0.65, 0.82)], rng)
    return _warped(pixels, rng, scale=scale, shift=rng.uniform(-0.05, 0.05, 2))


def knocked(pixels: Pixels, rng: Generator) -> Pixels:
    shift = rng.uniform(0.05, 0.15, 2) * rng.choice([-1, 1], 2)
    return _warped(pixels, rng, shift, rng.uniform(-10, 10), rng.uniform(1, 1.2))


def damaged_key_frame(pixels: Pixels, rng: Generator) -> Pixels:
    """Overwrites some bytes of an H.264 key frame."""
    return _visibly_damaged(pixels, rng, lambda packets: [_with_bad_bytes(packets[0], rng)])


def cut_key_frame(pixels: Pixels, rng: Generator) -> Pixels:
    """Loses the end of a key frame, as a stream over UDP does."""

    def cut(packets: list[bytes]) -> list[bytes]:
        return [packets[0][: int(len(packets[0]) * rng.uniform(0.15, 0.7))], *packets[1:]]

    return _visibly_damaged(pixels, rng, cut)


def unconcealed(pixels: Pixels, rng: Generator) -> Pixels:
    """The same, in a decoder that does not conceal errors."""

    def cut(packets: list[bytes]) -> list[bytes]:
        return [packets[0][: int(len(packets[0]) * rng.uniform(0.15, 0.7))]]

    return _visibly_damaged(pixels, rng, cut, {"ec": "0"})


def green_frame(pixels: Pixels, rng: Generator) -> Pixels:
    damaged = pixels.copy()
    damaged[int(len(pixels) * _one_of([0, rng.uniform(0.2, 0.8)], rng)) :] = _DECODER_GREEN
    return damaged


def repeated_row(pixels: Pixels, rng: Generator) -> Pixels:
    row = int(len(pixels) * rng.uniform(0.25, 0.75))
    damaged = pixels.copy()
    damaged[row:] = pixels[row]
    return damaged


def scrambled_blocks(pixels: Pixels, rng: Generator) -> Pixels:
    side = 16 * rng.integers(1, 4)
    grid = np.array(pixels.shape[:2]) // side
    is_tinted = rng.random() < 0.5
    damaged = pixels.copy()
    for _ in range(int(grid.prod() * rng.uniform(0.25, 0.6))):
        (top, left), (from_top, from_left) = side * rng.integers(0, grid, (2, 2))
        block = pixels[from_top : from_top + side, from_left : from_left + side]
        tint = rng.normal(0, 50, 3) if is_tinted else 0
        damaged[top : top + side, left : left + side] = _as_pixels(block + np.float32(tint))
    return damaged


def low_sun(pixels: Pixels, rng: Generator) -> Pixels:
    centre = rng.uniform((0.15, 0.05), (0.85, 0.5))
    sun = _glow(pixels, centre, rng.uniform(0.2, 0.35)) * rng.uniform(400, 600)
    return _as_pixels(pixels + sun * (1, 0.97, rng.uniform(0.8, 1)))


def small_sun(pixels: Pixels, rng: Generator) -> Pixels:
    """It burns from about a tenth to a third of the picture."""
    centre = rng.uniform((0.2, 0.2), (0.8, 0.5))
    sun = _glow(pixels, centre, rng.uniform(0.14, 0.2)) * rng.uniform(300, 400)
    return _as_pixels(pixels + sun)


def veiling_glare(pixels: Pixels, rng: Generator) -> Pixels:
    centre = rng.uniform((0.2, 0.2), (0.8, 0.7))
    veil = (1.5 * _glow(pixels, centre, rng.uniform(0.22, 0.4)) + 0.1).clip(0, 1)
    return _as_pixels(pixels + (255.0 - pixels) * veil)


def fog(pixels: Pixels, rng: Generator) -> Pixels:
    """It is thicker towards the top, where things are far."""
    distance = np.linspace(1, rng.uniform(0.3, 1), len(pixels))[:, None, None]
    clearness = np.exp(-rng.uniform(0.8, 2.3) * distance)
    light = min(1.3 * pixels.mean() + 30, 220)
    return _with_grain(pixels * clearness + light * (1 - clearness), rng)


def infrared(pixels: Pixels, rng: Generator) -> Pixels:
    """Leaves turn bright, and the camera's lamp lights the middle."""
    grey = (pixels @ np.array([0.9, 0.9, -0.8])).clip(0, 255) / 255
    lamp = 0.5 + 0.7 * _glow(pixels, np.array([0.5, 0.6]), 0.35)
    return _with_grain(255 * np.dstack([grey ** rng.uniform(0.6, 1.2)] * 3) * lamp, rng)


def darkness(pixels: Pixels, rng: Generator) -> Pixels:
    return _with_grain(pixels * rng.uniform(0.12, 0.4), rng)


def headlights(pixels: Pixels, rng: Generator) -> Pixels:
    night = pixels * min(60 / pixels.mean(), 1)
    for _ in range(rng.integers(1, 4)):
        centre = rng.uniform((0.2, 0.4), (0.8, 0.9))
        radius = rng.uniform(0.02, 0.05)
        for lamp in (centre, centre + np.array([2.5 * radius, 0])):
            night = night + 450 * _glow(pixels, lamp, radius)
    return _as_pixels(night)


def swaying(pixels: Pixels, rng: Generator) -> Pixels:
    return _warped(pixels, rng, rng.uniform(-0.012, 0.012, 2), rng.uniform(-1, 1))


FAULTS: dict[str, list[Stage]] = {
    "no_signal": [card, card_with_logo, flat_screen, colour_bars, static],
    "frozen": [same_picture, with_clock, as_jpeg, as_h264],
    "blocked": [covered_lens, covered_side, covered_patch, textured_cover, smeared_lens],
    "moved": [shifted, turned, zoomed, knocked],
    "corrupt": [
        *(damaged_key_frame, cut_key_frame, unconcealed),
        *(green_frame, repeated_row, scrambled_blocks),
    ],
    "glare": [low_sun, small_sun, veiling_glare],
}
"""A frozen picture is staged from the frame before it, and any other fault from its own."""

NO_FAULTS: list[Stage] = [fog, infrared, darkness, headlights, swaying]


def _one_of(options: Any, rng: Generator) -> Any:
    return options[rng.integers(len(options))]


def _as_pixels(values: Any) -> Pixels:
    return np.asarray(np.clip(values, 0, 255), np.uint8)


def _with_grain(values: Any, rng: Generator) -> Pixels:
    return _as_pixels(values + 2 * rng.standard_normal((*values.shape[:2], 1), np.float32))


def _with_notice(ground: Pixels, rng: Generator) -> Pixels:
    width, height = size_of(ground)
    ink = (20, 20, 20) if ground.mean() > 150 else _one_of([(255, 255, 255), (255, 230, 0)], rng)
    font = _one_of([cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_TRIPLEX], rng)
    scale = rng.uniform(0.7, 2) * width / 800
    thickness = max(round(2 * scale), 1)

    baseline = rng.uniform(0.42, 0.6) * height
    for line in _one_of(_CARD_TEXTS, rng):
        (line_width, line_height), _ = cv2.getTextSize(line, font, scale, thickness)
        corner = (width - line_width) // 2, round(baseline)
        cv2.putText(ground, line, corner, font, scale, ink, thickness, cv2.LINE_AA)
        baseline += 1.8 * line_height
    return _with_grain(ground, rng) if rng.random() < 0.3 else ground


def _clouds(pixels: Pixels, count: int, rng: Generator) -> Floats:
    coarse = rng.standard_normal((count, count), np.float32)
    return np.asarray(cv2.resize(coarse, size_of(pixels), interpolation=cv2.INTER_CUBIC), "f4")


def _glow(pixels: Pixels, centre: Any, radius: float) -> Floats:
    """Returns a bell around a point. `radius` is a share of the width."""
    width, height = size_of(pixels)
    across = np.exp(-0.5 * ((np.arange(width) / width - centre[0]) / radius) ** 2)
    down = np.exp(-0.5 * ((np.arange(height) - centre[1] * height) / width / radius) ** 2)
    return np.outer(down, across).astype(np.float32)[..., None]


def _covered(pixels: Pixels, mask: Any, rng: Generator) -> Pixels:
    """The cover is unevenly lit, and by night as dim as the scene."""
    light = min(pixels.mean() / 100, 1) * (1 + rng.uniform(0, 0.2) * _clouds(pixels, 6, rng))
    cover = light[..., None] * np.float32(_one_of(_COVER_COLOURS, rng))
    softness = _one_of([1, 15, 61], rng)
    opacity = cv2.blur(np.asarray(mask, np.float32), (softness, softness))[..., None]
    return _with_grain(pixels * (1 - opacity) + cover * opacity, rng)


def _warped(
    pixels: Pixels, rng: Generator, shift: Any = (0, 0), degrees: float = 0, scale: float = 1
) -> Pixels:
    """The captions stay where they are, as they do when a camera moves."""
    width, height = size_of(pixels)
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, scale)
    matrix[:, 2] += np.multiply(shift, (width, height))
    warped = _as_pixels(
        cv2.warpAffine(pixels, matrix, (width, height), None, 1, cv2.BORDER_REFLECT)
    )
    if rng.random() < 0.5:
        rim = height // 16
        warped[:rim], warped[-rim:] = pixels[:rim], pixels[-rim:]
    return warped


def _encoded(frames: list[Pixels], crf: int = 24) -> list[bytes]:
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height = size_of(frames[0])
    encoder.pix_fmt = "yuv420p"
    encoder.options = {"crf": str(crf), "preset": "veryfast", "bf": "0", "threads": "1"}

    packets = []
    for number, pixels in enumerate(frames):
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
        frame.pts = number
        packets += encoder.encode(frame.reformat(format="yuv420p"))
    return [bytes(packet) for packet in (*packets, *encoder.encode())]


def _decoded(packets: list[bytes], options: dict[str, str] | None = None) -> list[Pixels]:
    decoder = av.CodecContext.create("h264", "r")
    decoder.options = options or {}
    decoder.thread_count = 1

    frames = []
    for packet in (*map(av.Packet, packets), None):
        with suppress(av.InvalidDataError):
            frames += decoder.decode(packet)
    return [_as_pixels(frame.to_ndarray(format="rgb24")) for frame in frames]


def _with_bad_bytes(packet: bytes, rng: Generator) -> bytes:
    damaged = bytearray(packet)
    start = int(len(packet) * rng.uniform(0.1, 0.8))
    damaged[start : start + 8] = rng.bytes(8)
    return bytes(damaged)


def _visibly_damaged(
    pixels: Pixels,
    rng: Generator,
    damage: Callable[[list[bytes]], list[bytes]],
    options: dict[str, str] | None = None,
) -> Pixels:
    """Tries until enough of the decoded picture is wrong, and else gives the worst."""
    packets = _encoded([pixels, _with_grain(pixels, rng)])
    worst, worst_share = pixels, 0.0
    for _ in range(12):
        for frame in _decoded(damage(packets), options)[-1:]:
            share = float(np.mean(cv2.absdiff(to_grey(frame), to_grey(pixels)) > 12))
            if share > worst_share:
                worst, worst_share = frame, share
        if worst_share >= _VISIBLE_DAMAGE:
            break
    return worst

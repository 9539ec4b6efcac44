"""Frames as a video camera makes them: weather, optics, sensor, sharpening, codec and captions."""

from fractions import Fraction

import av
import cv2
import numpy as np
from numpy.random import Generator

from agenticvision.vision.kinds import MAX_LEVEL, Kind
from agenticvision.vision.pixels import (
    Floats,
    Pixels,
    grey_to_rgb,
    long_side,
    rescale,
    resize,
    scaled_size,
    size_of,
    to_grey,
)
from agenticvision.vision.synthesis import scale
from agenticvision.vision.synthesis.camera import recompress
from agenticvision.vision.synthesis.faults import degrade, in_camera_order
from training import common
from training.perceiver import scenes
from training.perceiver.drops import behind_wet_glass
from training.perceiver.faults import sharpened
from training.perceiver.labels import EVIDENT, Bounds, LevelRange, allowing, with_faults
from training.perceiver.overlays import with_bars, with_captions

_FAULT_CHANCES: dict[Kind, float] = {
    "haze": 0.1, "low_light": 0.06, "rain": 0.03, "motion_blur": 0.1, "defocus_blur": 0.22,
}  # fmt: skip
_SCENE_CHANCES = {"as it is": 0.56, "night": 0.2, "sun": 0.1, "water": 0.14}
_DROPS_CHANCE = 0.2
_NOISE_CHANCE_BY_DAY = 0.12
_NOISE_CHANCE_IN_THE_DARK = 0.5
_CODEC_CHANCE = 0.8
_STARVED_CHANCE = 0.2

_LONG_SIDES = (352, 480, 640, 640, 720, 800, 960)
_MACROBLOCK = 16
_DARK_MEDIAN = 50  # Grey levels. A frame is dark if most of it is, however bright its lamps.
_DIM_MEDIAN = 75
_VISIBLE_CHANGE = 12
_MIN_WET_SHARE = 0.05  # Drops that change less of a frame cannot be seen.
_COARSE_GRAIN_WEIGHT = 1.3  # As in `camera.noise`: coarse grain looks stronger than fine grain.

H264_QUANTISER = (24, 32, 38, 43, 50)
"""The quantiser that each level of compression stands for."""


def film(photo: Pixels, bounds: Bounds, rng: Generator) -> tuple[Pixels, Bounds]:
    """Passes a good photo through a camera with random faults. Returns the frame and its bounds."""
    scene = str(rng.choice(list(_SCENE_CHANCES), p=list(_SCENE_CHANCES.values())))
    pixels, bounds = _staged(_framed(photo, rng), bounds, scene, rng)

    # Haze is made with the light of day, and over plain water it cannot be told from murk.
    may_be_hazy = scene != "water" and not _may_be_dark(bounds)
    pixels, bounds = _through_optics(pixels, bounds, may_be_hazy, rng)
    if rng.random() < 0.12:
        pixels = grey_to_rgb(to_grey(pixels))

    has_captions = rng.random() < 0.7
    is_captioned_in_camera = rng.random() < 0.5
    in_camera = has_captions and is_captioned_in_camera
    pixels, bounds = _recorded(pixels, bounds, in_camera, rng)

    if rng.random() < 0.1:
        pixels = with_bars(pixels, rng)
    if has_captions and not in_camera:
        pixels = with_captions(pixels, rng)
    return _delivered(pixels, bounds, rng)


def _framed(photo: Pixels, rng: Generator) -> Pixels:
    """Crops to a landscape frame, and scales that to whole macroblocks."""
    width, height = size_of(photo)
    frame = common.random_crop(photo, min(height, round(width / rng.uniform(1.2, 1.8))), width, rng)

    factor = min(rng.choice(_LONG_SIDES) / width, 1.6)
    sides = scaled_size(size_of(frame), factor)
    return resize(frame, *(max(side // _MACROBLOCK, 4) * _MACROBLOCK for side in sides))


def _may_be_dark(bounds: Bounds) -> bool:
    return bounds["low_light"].highest > EVIDENT.lowest


def _staged(pixels: Pixels, bounds: Bounds, scene: str, rng: Generator) -> tuple[Pixels, Bounds]:
    if _may_be_dark(bounds):
        return pixels, bounds

    if scene == "night":
        night = scenes.at_night(pixels, rng)
        return night, allowing(bounds, 1.2, "haze") | {"low_light": _darkness_of(night)}
    if scene == "sun":
        pixels = scenes.in_hard_sun(pixels, rng)
    if scene == "water":
        pixels = scenes.murky_water(pixels, rng)

    # Video's black often lies above 0, which is no haze.
    black = rng.uniform(0, 20) * rng.integers(2)
    lifted = cv2.convertScaleAbs(pixels, alpha=1 - black / 255, beta=black)
    return np.asarray(lifted, np.uint8), allowing(bounds, 0.8, "haze", "low_light")


def _darkness_of(pixels: Pixels) -> LevelRange:
    median = np.median(to_grey(pixels)[::4, ::4])
    if median < _DARK_MEDIAN:
        return LevelRange(2.3, MAX_LEVEL)
    return LevelRange(1.6 if median < _DIM_MEDIAN else 0.0, 3.0)


def _through_optics(
    pixels: Pixels, bounds: Bounds, may_be_hazy: bool, rng: Generator
) -> tuple[Pixels, Bounds]:
    faults = in_camera_order(common.random_faults(_FAULT_CHANCES, "camera", rng))
    if not may_be_hazy:
        faults = [fault for fault in faults if fault.kind not in {"haze", "low_light"}]
    pixels, bounds = degrade(pixels, faults), with_faults(bounds, faults)

    if rng.random() < _DROPS_CHANCE:
        wet = behind_wet_glass(pixels, rng)
        changed_share = np.mean(cv2.absdiff(to_grey(wet), to_grey(pixels)) > _VISIBLE_CHANGE)
        if changed_share > _MIN_WET_SHARE:
            return wet, allowing(bounds, 2.0, "defocus_blur", "haze") | {"rain": EVIDENT}
    return pixels, bounds


def _recorded(
    pixels: Pixels, bounds: Bounds, has_captions: bool, rng: Generator
) -> tuple[Pixels, Bounds]:
    """Adds grain, sharpens and encodes. Noise counts only as far as it survives that."""
    noise_chance = _NOISE_CHANCE_IN_THE_DARK if _may_be_dark(bounds) else _NOISE_CHANCE_BY_DAY
    is_noisy = rng.random() < noise_chance
    sigma = scale.look_up(scale.NOISE_SIGMA, rng.uniform(*((1.6, 3.2) if is_noisy else (0, 0.8))))
    grain = _grain(pixels, rng) * (sigma / _COARSE_GRAIN_WEIGHT)

    frame = np.asarray(cv2.add(pixels, grain, dtype=cv2.CV_8U), np.uint8)
    if rng.random() < 0.6:
        frame = sharpened(frame, rng.uniform(0.2, 1.2), rng)
    if has_captions:
        frame = with_captions(frame, rng)
    if rng.random() < _CODEC_CHANCE:
        frame, bounds = _compressed(frame, bounds, rng)

    if is_noisy:
        left = sigma * np.sqrt(_surviving_share(grain, frame.astype(np.float32) - pixels))
        level = float(np.interp(left, scale.NOISE_SIGMA, range(len(scale.NOISE_SIGMA))))
        ceiling = max(level + 0.5, bounds["noise"].highest)
        return frame, bounds | {"noise": LevelRange(level - 0.2, ceiling)}
    return frame, allowing(bounds, 1.0, "noise")


def _grain(pixels: Pixels, rng: Generator) -> Floats:
    """Returns grain of deviation 1, in the blotches that a camera's own smoothing leaves."""
    width, height = size_of(pixels)

    def blotches(side: float, channels: int) -> Floats:
        white = rng.standard_normal((int(height / side), int(width / side), channels), np.float32)
        spread = cv2.resize(white, (width, height), interpolation=cv2.INTER_CUBIC)
        return np.asarray(spread, np.float32).reshape(height, width, channels)

    is_grey = np.array_equal(pixels[::8, ::8, 0], pixels[::8, ::8, 1])
    colour_share = 0.0 if is_grey else rng.uniform(0, 0.9)
    grain = blotches(rng.uniform(1, 2.8), 1) + colour_share * blotches(rng.uniform(2, 7), 3)
    return np.asarray(grain / grain[::4, ::4].std(), np.float32)


def _surviving_share(grain: Floats, change: Floats) -> float:
    """Returns how much of the grain's energy is found in the change to a frame."""
    return float(np.clip(np.vdot(grain, change) / np.vdot(grain, grain), 0, 2))


def _compressed(pixels: Pixels, bounds: Bounds, rng: Generator) -> tuple[Pixels, Bounds]:
    is_starved = rng.random() < _STARVED_CHANCE
    quantiser = round(rng.uniform(35, 48) if is_starved else rng.uniform(18, 32))
    level = float(np.interp(quantiser, H264_QUANTISER, range(len(H264_QUANTISER))))

    ceiling = max(level + 0.4, bounds["jpeg"].highest)
    bounds = bounds | {"jpeg": LevelRange(max(level - 0.4, 0), ceiling)}
    if is_starved:  # It wipes out grain and thin streaks, and softens the rest.
        bounds = allowing(bounds, level - 0.8, "defocus_blur")
        bounds["noise"] = LevelRange(0.0, bounds["noise"].highest)
    return through_h264(pixels, quantiser, rng), bounds


def through_h264(pixels: Pixels, quantiser: int, rng: Generator) -> Pixels:
    """Encodes a frame of even sides, alone or as predicted from a shifted one, and decodes it."""
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height = size_of(pixels)
    encoder.pix_fmt = "yuv420p"
    encoder.time_base = Fraction(1, 25)
    encoder.thread_count = 1
    preset = str(rng.choice(["ultrafast", "superfast", "veryfast"]))  # The first does not deblock.
    encoder.options = {"preset": preset, "x264-params": f"qp={quantiser}:ipratio=1:bframes=0"}

    frames = [pixels]
    if rng.random() < 0.25:
        frames.insert(0, np.roll(pixels, rng.integers(-9, 10, 2), (0, 1)))

    packets = []
    for number, each in enumerate(frames):
        planes = np.asarray(cv2.cvtColor(each, cv2.COLOR_RGB2YUV_I420), np.uint8)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
        frame.pts = number
        packets += encoder.encode(frame)
    packets += encoder.encode(None)

    decoder = av.CodecContext.create("h264", "r")
    decoder.thread_count = 1
    *_, last = (frame for packet in [*packets, None] for frame in decoder.decode(packet))
    return np.asarray(cv2.cvtColor(last.to_ndarray(), cv2.COLOR_YUV2RGB_I420), np.uint8)


def _delivered(pixels: Pixels, bounds: Bounds, rng: Generator) -> tuple[Pixels, Bounds]:
    """Rescales and saves a frame, as websites and dataset exports do."""
    if rng.random() < 0.3:
        factor = rng.uniform(max(0.6, 320 / long_side(pixels)), 2)
        pixels = rescale(pixels, factor)
        slack = 0.6 if factor < 1 else 0.2
        for kind in ("noise", "jpeg"):
            bounds = bounds | {kind: LevelRange(bounds[kind].lowest - slack, bounds[kind].highest)}

    if rng.random() < 0.75:
        quality = int(rng.integers(60, 97))
        return recompress(pixels, quality), allowing(bounds, 1.0, "jpeg")
    return pixels, bounds

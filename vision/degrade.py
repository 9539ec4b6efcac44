"""Makes degraded copies of photos, for the demo, training and exploration.

Each kind has a table that turns a level (0 to 4) into a physical quantity. These tables define
the severity scale: the perceiver learns to read them backwards.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Floats, Pixels, long_side, rescale, to_floats, to_pixels

REFERENCE_SIDE = 640
"""Lengths below are in pixels of an image with this long side."""

NOISE_SIGMA = (0, 3, 9, 20, 42)
SHAKE_LENGTH = (0, 2.5, 7, 14, 26)
DEFOCUS_RADIUS = (0, 1.0, 2.6, 4.5, 7.5)
JPEG_QUALITY = (95, 55, 27, 16, 8)
RAIN_COVER = (0, 0.003, 0.016, 0.04, 0.085)
HAZE_OPTICAL_DEPTH = (0, 0.15, 0.5, 0.9, 1.6)
EXPOSURE = (1, 0.87, 0.62, 0.4, 0.17)
SHRINK_FACTOR = (1, 1.5, 2.5, 4, 6)


@dataclass(frozen=True)
class Degradation:
    """One fault. The seed fixes all that the level leaves open, such as the rain's angle."""

    kind: Kind
    level: float
    seed: int = 0


def degrade(
    pixels: Pixels, degradations: Iterable[Degradation], zoom: float | None = None
) -> Pixels:
    """Applies `degradations` in the order given.

    Blur and rain grow with the image. For a crop, pass the whole image's `zoom`: its long side
    over `REFERENCE_SIDE`.
    """
    for degradation in degradations:
        rng = np.random.default_rng(degradation.seed)
        apply = _DEGRADERS[degradation.kind]
        pixels = apply(pixels, degradation.level, rng, zoom or long_side(pixels) / REFERENCE_SIDE)
    return pixels


def in_camera_order(degradations: Iterable[Degradation]) -> list[Degradation]:
    """Sorts as light meets them: weather, lens, sensor, encoder."""
    return sorted(degradations, key=lambda degradation: list(_DEGRADERS).index(degradation.kind))


def _look_up(table: tuple[float, ...], level: float) -> float:
    return float(np.interp(level, range(len(table)), table))


def _blurred(values: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(values, (0, 0), sigma), np.float32)


def _smooth_field(shape: tuple[int, ...], cells: int, rng: Generator) -> Floats:
    """Random hills and valleys between 0 and 1."""
    coarse = rng.random((cells, cells), np.float32)
    field = cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
    return np.clip(field, 0, 1, dtype=np.float32)


def _convolved(pixels: Pixels, kernel: Floats) -> Pixels:
    return np.asarray(cv2.filter2D(pixels, -1, kernel / kernel.sum()), np.uint8)


def _rain(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Streaks in up to three sheets; nearer ones are longer, wider and fewer."""
    height, width = pixels.shape[:2]
    wind, length = rng.normal(0, 0.3), rng.uniform(10, 42) * zoom
    sheets = int(rng.integers(1, 4))
    streaks = np.zeros((height, width), np.float32)
    for nearness in 1 + 0.6 * np.arange(sheets):
        opacity = rng.uniform(0.25, 0.8)
        thickness = max(round(nearness * zoom * rng.uniform(0.5, 1.3)), 1)
        ink_each = 0.7 * opacity * length * nearness * (thickness + 0.4)
        count = rng.poisson(_look_up(RAIN_COVER, level) * height * width / sheets / ink_each)
        centres = rng.random((count, 2)) * (width, height)
        angles = wind + rng.normal(0, rng.uniform(0, 0.05), count)
        reach = np.stack([np.sin(angles), np.cos(angles)], 1) * length * nearness / 2
        reach *= rng.uniform(0.7, 1.3, (count, 1))
        lines = np.stack([centres - reach, centres + reach], 1).round().astype(np.int32)
        sheet = np.zeros((height, width), np.uint8)
        for shade, group in zip((110, 170, 255), np.array_split(lines, 3), strict=True):
            cv2.polylines(sheet, list(group), False, (shade,), thickness, cv2.LINE_AA)
        streaks += opacity * _blurred(to_floats(sheet), rng.uniform(0.4, 0.9) * max(zoom, 0.7))
    scene, cover = to_floats(pixels), np.minimum(streaks, 1)[..., None]
    # Drops both add their own light and hide some of what lies behind them.
    return to_pixels(scene + cover * (1 - rng.uniform(0, 1) * scene))


def _haze(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Koschmieder's law over a made-up scene that recedes towards the top."""
    height = pixels.shape[0]
    rows = np.linspace(1, 0, height, dtype=np.float32)[:, None] ** rng.uniform(0.7, 1.6)
    relief = _smooth_field(pixels.shape, int(rng.integers(2, 6)), rng)
    depth = rng.uniform(0.2, 0.7) + rng.uniform(0.2, 1.2) * rows + rng.uniform(0.1, 0.6) * relief
    optical_depth = _look_up(HAZE_OPTICAL_DEPTH, level) * depth / depth.mean()
    transmission = np.exp(-optical_depth)[..., None]
    tint = rng.normal(0, rng.choice([0.003, 0.025]), 3)
    airlight = np.minimum(rng.uniform(0.65, 1.02) + tint, 1).astype(np.float32)
    return to_pixels(airlight + (to_floats(pixels) - airlight) * transmission)


def _low_light(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Takes light away through gain, a steeper tone curve and crushed blacks, in random shares."""
    exposure = _look_up(EXPOSURE, level)
    by_gain, by_curve, by_crush = exposure ** rng.dirichlet([0.6, 0.45, 0.3])
    mid_grey = 0.47
    curve = (np.arange(256) / 255) ** (1 + np.log(by_curve) / np.log(mid_grey))
    curve = by_gain * np.maximum(curve - min(mid_grey * by_curve * (1 - by_crush), 0.22), 0)
    if rng.random() < 0.4:
        return to_pixels(curve)[pixels]
    # Cameras that protect hue apply the curve to brightness alone.
    gain = (curve * 255 / np.maximum(np.arange(256), 1)).astype(np.float32)
    brightness = np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
    return to_pixels(to_floats(pixels) * gain[brightness][..., None])


def _motion_blur(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """The camera moves along a straight or wandering path, at a steady or rising speed."""
    steps = 200
    turns = rng.normal(0, rng.choice([0.0, 0.05, 0.15]), steps)
    heading = rng.uniform(0, 2 * np.pi) + np.cumsum(turns)
    path = np.cumsum(np.stack([np.cos(heading), np.sin(heading)], 1), 0)
    dwell = np.exp(-(np.linspace(0, rng.choice([0.0, 1.5, 2.5]), steps) ** 2))
    # Centring on the mean position keeps objects, and so their boxes, in place.
    path -= np.average(path, axis=0, weights=dwell)
    spread = np.sqrt(np.average((path**2).sum(1), weights=dwell))
    path *= _look_up(SHAKE_LENGTH, level) * zoom / np.sqrt(12) / spread
    radius = int(np.abs(path).max()) + 1
    edges = np.arange(-radius, radius + 2) - 0.5
    kernel = np.histogram2d(path[:, 1], path[:, 0], (edges, edges), weights=dwell)[0]
    return _convolved(pixels, kernel.astype(np.float32))


def _defocus_blur(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """A disc whose rim is between crisp and very soft."""
    radius = _look_up(DEFOCUS_RADIUS, level) * zoom
    rim = 1 + radius * rng.choice([0.0, 0.3, 1.2]) * rng.random()
    offsets = np.arange(-int(radius + rim), int(radius + rim) + 1)
    disc = np.clip((radius - np.hypot(offsets, offsets[:, None])) / rim + 0.5, 0, 1)
    return _convolved(pixels, disc.astype(np.float32))


def _low_resolution(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    return rescale(pixels, 1 / _look_up(SHRINK_FACTOR, level))


def _noise(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Read and shot noise; half the time in the coarse grain that demosaicing leaves."""
    grain = rng.standard_normal(pixels.shape, np.float32)
    if rng.random() < 0.5:
        luma = _blurred(rng.standard_normal(pixels.shape[:2], np.float32), rng.uniform(0.3, 0.8))
        chroma = _blurred(grain, rng.uniform(0.4, 1.6))
        grain = luma[..., None] / luma.std() + rng.uniform(0, 1.5) * chroma / chroma.std()
        grain /= grain.std() * 1.2  # Coarse grain looks stronger than fine grain does.
    scene, shot_share = to_floats(pixels), float(rng.choice([0, rng.random(), 1]))
    variance = 1 - shot_share + shot_share * scene / max(float(scene.mean()), 0.02)
    return to_pixels(scene + grain * np.sqrt(variance) * (_look_up(NOISE_SIGMA, level) / 255))


def _jpeg(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    return recompress(pixels, round(_look_up(JPEG_QUALITY, level)))


def recompress(pixels: Pixels, quality: int) -> Pixels:
    """What is left of `pixels` after saving them as a JPEG."""
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    encoded = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB), np.uint8)


_DEGRADERS: dict[Kind, Callable[[Pixels, float, Generator, float], Pixels]] = {
    "rain": _rain,
    "haze": _haze,
    "low_light": _low_light,
    "motion_blur": _motion_blur,
    "defocus_blur": _defocus_blur,
    "low_resolution": _low_resolution,
    "noise": _noise,
    "jpeg": _jpeg,
}

"""Faults as weather, lenses and sensors make them."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from agenticvision.vision.pixels import Floats, Pixels, rescale, to_floats, to_pixels
from agenticvision.vision.synthesis import scale
from agenticvision.vision.synthesis.scale import look_up


def _blurred(values: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(values, (0, 0), sigma), np.float32)


def _smooth_field(shape: tuple[int, ...], cells: int, rng: Generator) -> Floats:
    """Random hills and valleys between 0 and 1."""
    coarse = rng.random((cells, cells), np.float32)
    field = cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
    return np.clip(field, 0, 1, dtype=np.float32)


def convolved(pixels: Pixels, kernel: NDArray[np.generic], in_light: bool = False) -> Pixels:
    """`in_light` mixes amounts of light, as a lens does, so that bright spots spread further."""
    weights = np.divide(kernel, kernel.sum(), dtype=np.float32)
    if not in_light:
        return np.asarray(cv2.filter2D(pixels, -1, weights), np.uint8)
    return to_pixels(np.sqrt(np.abs(cv2.filter2D(np.square(to_floats(pixels)), -1, weights))))


def with_brightness_curve(pixels: Pixels, curve: NDArray[np.floating]) -> Pixels:
    """Maps each pixel's brightest channel through 256 values from 0 to 1, and keeps its hue."""
    gain = (curve * 255 / np.maximum(np.arange(256), 1)).astype(np.float32)
    brightness = np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
    return to_pixels(to_floats(pixels) * gain[brightness][..., None])


def rain(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Streaks in up to three sheets; nearer ones are longer, wider and fewer."""
    height, width = pixels.shape[:2]
    wind, length = rng.normal(0, 0.3), rng.uniform(10, 42) * zoom
    sheets = int(rng.integers(1, 4))
    streaks = np.zeros((height, width), np.float32)
    for nearness in 1 + 0.6 * np.arange(sheets):
        opacity = rng.uniform(0.25, 0.8)
        thickness = max(round(nearness * zoom * rng.uniform(0.5, 1.3)), 1)
        ink_each = 0.7 * opacity * length * nearness * (thickness + 0.4)
        count = rng.poisson(look_up(scale.RAIN_COVER, level) * height * width / sheets / ink_each)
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


def haze(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Koschmieder's law over a made-up scene that recedes towards the top."""
    height = pixels.shape[0]
    rows = np.linspace(1, 0, height, dtype=np.float32)[:, None] ** rng.uniform(0.7, 1.6)
    relief = _smooth_field(pixels.shape, int(rng.integers(2, 6)), rng)
    depth = rng.uniform(0.2, 0.7) + rng.uniform(0.2, 1.2) * rows + rng.uniform(0.1, 0.6) * relief
    optical_depth = look_up(scale.HAZE_OPTICAL_DEPTH, level) * depth / depth.mean()
    transmission = np.exp(-optical_depth)[..., None]
    tint = rng.normal(0, rng.choice([0.003, 0.025]), 3)
    airlight = np.minimum(rng.uniform(0.65, 1.02) + tint, 1).astype(np.float32)
    return to_pixels(airlight + (to_floats(pixels) - airlight) * transmission)


def low_light(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Takes light away through gain, a steeper tone curve and crushed blacks, in random shares."""
    exposure = look_up(scale.EXPOSURE, level)
    by_gain, by_curve, by_crush = exposure ** rng.dirichlet([0.6, 0.45, 0.3])
    mid_grey = 0.47
    curve = (np.arange(256) / 255) ** (1 + np.log(by_curve) / np.log(mid_grey))
    curve = by_gain * np.maximum(curve - min(mid_grey * by_curve * (1 - by_crush), 0.22), 0)
    protects_hue = rng.random() < 0.3
    return with_brightness_curve(pixels, curve) if protects_hue else to_pixels(curve)[pixels]


def motion_blur(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """The camera moves along a straight or wandering path, at a steady or rising speed."""
    steps = 200
    turns = rng.normal(0, rng.choice([0.0, 0.05, 0.15]), steps)
    heading = rng.uniform(0, 2 * np.pi) + np.cumsum(turns)
    path = np.cumsum(np.stack([np.cos(heading), np.sin(heading)], 1), 0)
    dwell = np.exp(-(np.linspace(0, rng.choice([0.0, 1.5, 2.5]), steps) ** 2))
    # Centring on the mean position keeps objects, and so their boxes, in place.
    path -= np.average(path, axis=0, weights=dwell)
    spread = np.sqrt(np.average((path**2).sum(1), weights=dwell))
    path *= look_up(scale.SHAKE_LENGTH, level) * zoom / np.sqrt(12) / spread
    radius = int(np.abs(path).max()) + 1
    edges = np.arange(-radius, radius + 2) - 0.5
    kernel = np.histogram2d(path[:, 1], path[:, 0], (edges, edges), weights=dwell)[0]
    return convolved(pixels, kernel, in_light=rng.random() < 0.5)


def defocus_blur(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """A disc whose rim is between crisp and very soft."""
    radius = look_up(scale.DEFOCUS_RADIUS, level) * zoom
    rim = 1 + radius * rng.choice([0.0, 0.3, 1.2]) * rng.random()
    offsets = np.arange(-int(radius + rim), int(radius + rim) + 1)
    disc = np.clip((radius - np.hypot(offsets, offsets[:, None])) / rim + 0.5, 0, 1)
    return convolved(pixels, disc, in_light=rng.random() < 0.5)


def low_resolution(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    return rescale(pixels, 1 / look_up(scale.SHRINK_FACTOR, level))


def noise(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Grain as demosaicing and a camera's own smoothing leave it, in shadows or highlights."""
    luma = _blurred(rng.standard_normal(pixels.shape[:2], np.float32), rng.uniform(0.3, 1.0))
    chroma = _blurred(rng.standard_normal(pixels.shape, np.float32), rng.uniform(0.3, 2.2))
    grain = luma[..., None] / luma.std() + rng.uniform(0, 1.6) * chroma / chroma.std()
    scene = to_floats(pixels)
    # A tone curve lifts the shadows' noise, so it often outweighs the highlights' shot noise.
    grain *= (scene + 0.15) ** np.float32(rng.uniform(-0.6, 0.4))
    grain /= grain[::4, ::4].std() * 1.3 + 1e-6  # Coarse grain looks stronger than fine grain does.
    return to_pixels(scene + grain * (look_up(scale.NOISE_SIGMA, level) / 255))


def jpeg(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    return recompress(pixels, round(look_up(scale.JPEG_QUALITY, level)))


def recompress(pixels: Pixels, quality: int) -> Pixels:
    """What is left of `pixels` after saving them as a JPEG."""
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    encoded = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB), np.uint8)

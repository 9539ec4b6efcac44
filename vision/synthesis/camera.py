"""Faults as weather, lenses and sensors make them.

Each takes an image, a level from 0 to 4, a generator, and the image's size against
`scale.REFERENCE_SIDE`. A seed stands for the draws in their order, so that order must stay.
"""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from agenticvision.vision.pixels import (
    Floats,
    Pixels,
    gaussian_blur,
    rescale,
    size_of,
    to_floats,
    to_pixels,
)
from agenticvision.vision.synthesis import scale
from agenticvision.vision.synthesis.scale import look_up

_STREAK_SHADES = (110, 170, 255)
_MID_GREY = 0.47
_MAX_CRUSHED_BLACK = 0.22
_SHAKE_STEPS = 200


def convolved(pixels: Pixels, kernel: NDArray[np.generic], in_light: bool = False) -> Pixels:
    """Blurs with a kernel of any sum.

    `in_light` mixes amounts of light, as a lens does, so that bright spots spread further.
    """
    weights = np.divide(kernel, kernel.sum(), dtype=np.float32)
    if not in_light:
        return np.asarray(cv2.filter2D(pixels, -1, weights), np.uint8)

    light = np.square(to_floats(pixels))
    mixed_light = np.abs(cv2.filter2D(light, -1, weights))
    return to_pixels(np.sqrt(mixed_light))


def with_brightness_curve(pixels: Pixels, curve: NDArray[np.floating]) -> Pixels:
    """Maps each pixel's brightest channel through 256 values from 0 to 1, and keeps its hue."""
    gain = (curve * 255 / np.maximum(np.arange(256), 1)).astype(np.float32)
    brightness = np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
    return to_pixels(to_floats(pixels) * gain[brightness][..., None])


def rain(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Adds streaks in up to three sheets; nearer ones are longer, wider and fewer."""
    height, width = pixels.shape[:2]
    wind = rng.normal(0, 0.3)
    length = rng.uniform(10, 42) * zoom
    sheets = int(rng.integers(1, 4))
    ink_per_sheet = look_up(scale.RAIN_COVER, level) * height * width / sheets

    streaks = np.zeros((height, width), np.float32)
    for nearness in 1 + 0.6 * np.arange(sheets):
        opacity = rng.uniform(0.25, 0.8)
        thickness = max(round(nearness * zoom * rng.uniform(0.5, 1.3)), 1)
        ink_per_streak = 0.7 * opacity * length * nearness * (thickness + 0.4)
        count = rng.poisson(ink_per_sheet / ink_per_streak)

        centres = rng.random((count, 2)) * (width, height)
        angles = wind + rng.normal(0, rng.uniform(0, 0.05), count)
        reach = np.stack([np.sin(angles), np.cos(angles)], 1) * length * nearness / 2
        reach *= rng.uniform(0.7, 1.3, (count, 1))
        sheet = _draw_streaks(centres - reach, centres + reach, thickness, (height, width))

        softness = rng.uniform(0.4, 0.9) * max(zoom, 0.7)
        streaks += opacity * gaussian_blur(sheet, softness)

    # Drops both add their own light and hide some of what lies behind them.
    scene = to_floats(pixels)
    cover = np.minimum(streaks, 1)[..., None]
    hidden_share = rng.uniform(0, 1)
    return to_pixels(scene + cover * (1 - hidden_share * scene))


def _draw_streaks(
    starts: NDArray[np.float64], ends: NDArray[np.float64], thickness: int, shape: tuple[int, int]
) -> Floats:
    lines = np.stack([starts, ends], 1).round().astype(np.int32)
    groups = np.array_split(lines, len(_STREAK_SHADES))

    sheet = np.zeros(shape, np.uint8)
    for shade, group in zip(_STREAK_SHADES, groups, strict=True):
        cv2.polylines(sheet, list(group), False, (shade,), thickness, cv2.LINE_AA)
    return to_floats(sheet)


def haze(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Applies Koschmieder's law over a made-up scene that recedes towards the top."""
    ramp = np.linspace(1, 0, len(pixels), dtype=np.float32)[:, None]
    recession = ramp ** rng.uniform(0.7, 1.6)
    relief = _random_relief(size_of(pixels), int(rng.integers(2, 6)), rng)

    nearest = rng.uniform(0.2, 0.7)
    depth = nearest + rng.uniform(0.2, 1.2) * recession + rng.uniform(0.1, 0.6) * relief
    optical_depth = look_up(scale.HAZE_OPTICAL_DEPTH, level) * depth / depth.mean()
    transmission = np.exp(-optical_depth)[..., None]

    tint = rng.normal(0, rng.choice([0.003, 0.025]), 3)
    airlight = np.minimum(rng.uniform(0.65, 1.02) + tint, 1).astype(np.float32)
    return to_pixels(airlight + (to_floats(pixels) - airlight) * transmission)


def _random_relief(size: tuple[int, int], cells: int, rng: Generator) -> Floats:
    """Returns smooth hills and valleys between 0 and 1."""
    coarse = rng.random((cells, cells), np.float32)
    relief = cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)
    return np.clip(relief, 0, 1, dtype=np.float32)


def low_light(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Takes light away through gain, a steeper tone curve and crushed blacks, in random shares."""
    exposure = look_up(scale.EXPOSURE, level)
    by_gain, by_curve, by_crush = exposure ** rng.dirichlet([0.6, 0.45, 0.3])

    gamma = 1 + np.log(by_curve) / np.log(_MID_GREY)
    black_level = min(_MID_GREY * by_curve * (1 - by_crush), _MAX_CRUSHED_BLACK)
    ramp = np.arange(256) / 255
    curve = by_gain * np.maximum(ramp**gamma - black_level, 0)

    keeps_hue = rng.random() < 0.3
    if keeps_hue:
        return with_brightness_curve(pixels, curve)
    return to_pixels(curve)[pixels]


def motion_blur(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Moves the camera along a straight or wandering path, at a steady or rising speed."""
    wandering = rng.choice([0.0, 0.05, 0.15])
    turns = rng.normal(0, wandering, _SHAKE_STEPS)
    heading = rng.uniform(0, 2 * np.pi) + np.cumsum(turns)
    path = np.cumsum(np.stack([np.cos(heading), np.sin(heading)], 1), 0)

    acceleration = rng.choice([0.0, 1.5, 2.5])
    dwell = np.exp(-(np.linspace(0, acceleration, _SHAKE_STEPS) ** 2))

    # Centring on the mean position keeps objects, and so their boxes, in place.
    path -= np.average(path, axis=0, weights=dwell)
    spread = np.sqrt(np.average((path**2).sum(1), weights=dwell))
    even_trail_spread = look_up(scale.SHAKE_LENGTH, level) * zoom / np.sqrt(12)
    path *= even_trail_spread / spread

    radius = int(np.abs(path).max()) + 1
    kernel = trail_kernel(path[:, 1], path[:, 0], dwell, radius)
    return convolved(pixels, kernel, in_light=rng.random() < 0.5)


def trail_kernel(
    rows: NDArray[np.float64],
    columns: NDArray[np.float64],
    weights: NDArray[np.float64],
    radius: int,
) -> NDArray[np.float64]:
    """Sums the weights of a trail's points, which count from the centre, into a square kernel."""
    edges = np.arange(-radius, radius + 2) - 0.5
    kernel, _, _ = np.histogram2d(rows, columns, (edges, edges), weights=weights)
    return kernel


def defocus_blur(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Blurs with a disc whose rim is between crisp and very soft."""
    radius = look_up(scale.DEFOCUS_RADIUS, level) * zoom
    rim = 1 + radius * rng.choice([0.0, 0.3, 1.2]) * rng.random()

    reach = int(radius + rim)
    offsets = np.arange(-reach, reach + 1)
    distances = np.hypot(offsets, offsets[:, None])
    disc = np.clip((radius - distances) / rim + 0.5, 0, 1)
    return convolved(pixels, disc, in_light=rng.random() < 0.5)


def low_resolution(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Shrinks by averaging areas, as a coarser sensor would."""
    return rescale(pixels, 1 / look_up(scale.SHRINK_FACTOR, level))


def noise(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Adds grain as demosaicing and a camera's own smoothing leave it, in shadows or highlights."""
    white_luma = rng.standard_normal(pixels.shape[:2], np.float32)
    luma = gaussian_blur(white_luma, rng.uniform(0.3, 1.0))
    white_chroma = rng.standard_normal(pixels.shape, np.float32)
    chroma = gaussian_blur(white_chroma, rng.uniform(0.3, 2.2))
    grain = luma[..., None] / luma.std() + rng.uniform(0, 1.6) * chroma / chroma.std()

    # A tone curve lifts the shadows' noise, so it often outweighs the highlights' shot noise.
    scene = to_floats(pixels)
    grain *= (scene + 0.15) ** np.float32(rng.uniform(-0.6, 0.4))

    grain /= grain[::4, ::4].std() * 1.3 + 1e-6  # Coarse grain looks stronger than fine grain does.
    sigma = look_up(scale.NOISE_SIGMA, level) / 255
    return to_pixels(scene + grain * sigma)


def jpeg(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Compresses at the quality that the level stands for."""
    return recompress(pixels, round(look_up(scale.JPEG_QUALITY, level)))


def recompress(pixels: Pixels, quality: int) -> Pixels:
    """Returns what is left of `pixels` after saving them as a JPEG."""
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    _, encoded = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB), np.uint8)

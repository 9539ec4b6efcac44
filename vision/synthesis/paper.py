"""The simpler faults that AgenticIR is tested on, with their strengths put on our scale.

Its haze and JPEG are among those that `camera` makes.
"""

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from agenticvision.vision.pixels import Pixels, to_floats, to_pixels
from agenticvision.vision.synthesis import scale
from agenticvision.vision.synthesis.camera import convolved, with_brightness_curve
from agenticvision.vision.synthesis.scale import look_up

_BLACK_LEVEL = (0, 0.04, 0.125, 0.2, 0.3)
_GAMMA = (1, 1.12, 1.45, 2.0, 3.0)
_WHITE_LEVEL = (1, 0.88, 0.6, 0.39, 0.15)


def rain(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """One thin streak, stamped all over the picture."""
    length, opacity = rng.uniform(20, 36), rng.uniform(0.22, 0.42)
    tilt = rng.uniform(-0.55, 0.55)
    y, x = np.ogrid[-20:21, -20:21]
    along, across = y * np.cos(tilt) + x * np.sin(tilt), x * np.cos(tilt) - y * np.sin(tilt)
    profile = np.exp(-((across / rng.uniform(1.05, 1.35)) ** 2))
    streak = (opacity * profile * np.clip((length / 2 - abs(along)) / 2, 0, 1)).astype(np.float32)
    density = look_up(scale.RAIN_COVER, level) / streak.sum()
    stamps = (rng.random(pixels.shape[:2], np.float32) < density).astype(np.float32)
    return to_pixels(to_floats(pixels) + cv2.filter2D(stamps, -1, streak)[..., None])


def low_light(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """A raised black level, a steeper gamma or a lower white, on brightness alone."""
    ramp = np.linspace(0, 1, 256)
    curves = (
        np.maximum(ramp - look_up(_BLACK_LEVEL, level), 0),
        ramp ** look_up(_GAMMA, level),
        ramp * look_up(_WHITE_LEVEL, level),
    )
    return with_brightness_curve(pixels, curves[rng.integers(len(curves))])


def motion_blur(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """A straight trail that fades away from where the object really is."""
    # The spread of half a Gaussian is 0.6 of the whole one's; that of an even trail, 0.29 of it.
    fade = max(look_up(scale.SHAKE_LENGTH, level) * zoom * 0.29 / 0.6, 0.1)
    distances = np.arange(int(3.5 * fade) + 1)
    heading = rng.uniform(-np.pi / 2, np.pi / 2)
    edges = np.arange(-len(distances), len(distances) + 2) - 0.5
    trail = distances * np.sin(heading), distances * np.cos(heading)
    weights = np.exp(-0.5 * (distances / fade) ** 2)
    return convolved(pixels, np.histogram2d(*trail, (edges, edges), weights=weights)[0])


def defocus_blur(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """A disc of whole pixels."""
    radius = look_up(scale.DEFOCUS_RADIUS, level) * zoom
    offsets = np.arange(-int(radius) - 1, int(radius) + 2)
    disc = (np.hypot(offsets, offsets[:, None]) <= radius).astype(np.float64)
    return convolved(pixels, cv2.GaussianBlur(disc, (3, 3), rng.uniform(0.1, 0.6)))


def low_resolution(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    factor = look_up(scale.SHRINK_FACTOR, level)
    height, width = (max(round(side / factor), 1) for side in pixels.shape[:2])
    return np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling.BICUBIC))


def noise(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """White noise, either even or growing with the light."""
    scene = to_floats(pixels)
    grain = rng.standard_normal(pixels.shape, np.float32)
    if rng.random() < 0.5:
        grain *= np.sqrt(scene / 0.45)
    return to_pixels(scene + grain * (look_up(scale.NOISE_SIGMA, level) / 255))

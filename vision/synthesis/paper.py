"""The simpler faults that AgenticIR is tested on, with their strengths put on our scale.

Its haze and JPEG are among those that `camera` makes.
"""

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from agenticvision.vision.pixels import Floats, Pixels, to_floats, to_pixels
from agenticvision.vision.synthesis import scale
from agenticvision.vision.synthesis.camera import convolved, trail_kernel, with_brightness_curve
from agenticvision.vision.synthesis.scale import look_up

_BLACK_LEVEL = (0, 0.04, 0.125, 0.2, 0.3)
_GAMMA = (1, 1.12, 1.45, 2.0, 3.0)
_WHITE_LEVEL = (1, 0.88, 0.6, 0.39, 0.15)

# The standard deviation of half a Gaussian against the whole one's, and of an even trail against
# its length.
_HALF_GAUSSIAN_SPREAD = 0.6
_EVEN_TRAIL_SPREAD = 0.29


def rain(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Stamps one thin streak all over the picture."""
    streak = _random_streak(rng)
    density = look_up(scale.RAIN_COVER, level) / streak.sum()

    is_stamped = rng.random(pixels.shape[:2], np.float32) < density
    streaks = cv2.filter2D(is_stamped.astype(np.float32), -1, streak)
    return to_pixels(to_floats(pixels) + streaks[..., None])


def _random_streak(rng: Generator) -> Floats:
    length = rng.uniform(20, 36)
    opacity = rng.uniform(0.22, 0.42)
    tilt = rng.uniform(-0.55, 0.55)
    width = rng.uniform(1.05, 1.35)

    y, x = np.ogrid[-20:21, -20:21]
    along = y * np.cos(tilt) + x * np.sin(tilt)
    across = x * np.cos(tilt) - y * np.sin(tilt)

    profile = np.exp(-((across / width) ** 2))
    taper = np.clip((length / 2 - abs(along)) / 2, 0, 1)
    return (opacity * profile * taper).astype(np.float32)


def low_light(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Raises the black level, steepens the gamma or lowers white, on brightness alone."""
    ramp = np.linspace(0, 1, 256)
    curves = (
        np.maximum(ramp - look_up(_BLACK_LEVEL, level), 0),
        ramp ** look_up(_GAMMA, level),
        ramp * look_up(_WHITE_LEVEL, level),
    )
    return with_brightness_curve(pixels, curves[rng.integers(len(curves))])


def motion_blur(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Draws a straight trail that fades away from where the object really is."""
    length = look_up(scale.SHAKE_LENGTH, level) * zoom
    sigma = max(length * _EVEN_TRAIL_SPREAD / _HALF_GAUSSIAN_SPREAD, 0.1)
    distances = np.arange(int(3.5 * sigma) + 1)
    weights = np.exp(-0.5 * (distances / sigma) ** 2)

    heading = rng.uniform(-np.pi / 2, np.pi / 2)
    rows = distances * np.sin(heading)
    columns = distances * np.cos(heading)
    return convolved(pixels, trail_kernel(rows, columns, weights, radius=len(distances)))


def defocus_blur(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Blurs with a disc of whole pixels."""
    radius = look_up(scale.DEFOCUS_RADIUS, level) * zoom
    offsets = np.arange(-int(radius) - 1, int(radius) + 2)
    disc = (np.hypot(offsets, offsets[:, None]) <= radius).astype(np.float64)

    softened = cv2.GaussianBlur(disc, (3, 3), rng.uniform(0.1, 0.6))
    return convolved(pixels, softened)


def low_resolution(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Shrinks with Pillow's bicubic filter."""
    factor = look_up(scale.SHRINK_FACTOR, level)
    height = max(round(pixels.shape[0] / factor), 1)
    width = max(round(pixels.shape[1] / factor), 1)
    return np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling.BICUBIC))


def noise(pixels: Pixels, level: float, rng: Generator, zoom: float) -> Pixels:
    """Adds white noise, either even or growing with the light."""
    scene = to_floats(pixels)
    grain = rng.standard_normal(pixels.shape, np.float32)

    is_shot_noise = rng.random() < 0.5
    if is_shot_noise:
        grain *= np.sqrt(scene / 0.45)

    sigma = look_up(scale.NOISE_SIGMA, level) / 255
    return to_pixels(scene + grain * sigma)

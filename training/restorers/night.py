"""Night frames as traffic cameras give them, and what brightening should make of them.

A night has no daylit original to go back to. Its target follows from a rule: blacks stay black,
lamps do not burn out further, and colour grows less than brightness.
"""

import cv2
import numpy as np
from numpy.random import Generator

from agenticvision.vision.pixels import Floats, Pixels, size_of, to_floats, to_pixels
from agenticvision.vision.synthesis.faults import draw_seed
from training.common import with_lights

_BLACK_SHARE = 0.02  # The darkest pixels of a frame, which count as its black.
_MAX_BLACK = 0.025
_WANTED_MEAN = 0.33
_MAX_GAIN = 4.5
_COLOURLESS_BELOW = 0.15  # From this brightness down, less and less of a pixel's colour is real.


def as_night_frame(photo: Pixels, is_daylit: bool, rng: Generator) -> Pixels:
    """Gives a photo a cheap camera's exposure, colour, lamps and glare."""
    scene = to_floats(photo)
    if is_daylit:
        scene *= _pools_of_light(size_of(photo), rng)

    grey = scene.mean(2, keepdims=True)
    tint = np.exp(rng.normal(0, 0.1, 3), dtype=np.float32)
    scene = (grey + rng.uniform(0.1, 1) * (scene - grey)) * tint

    # The curve darkens all but the brightest places, which a camera lets burn out.
    exposure = min(rng.uniform(0.03, 0.28) / (scene.mean() + 1e-3), 1.5)
    frame = to_pixels(_through_soft_gain(scene.clip(0, 1), exposure))
    for _ in range(is_daylit + (rng.random() < 0.3)):
        frame = with_lights(frame, draw_seed(rng))

    # Glare lifts the blacks of some cameras, and others crush them.
    black = rng.choice([0, rng.uniform(0, 0.12), -rng.uniform(0, 0.02)], p=[0.3, 0.5, 0.2])
    glare = np.float32(black) * tint * (0.6 + 0.8 * _smooth_field(size_of(photo), rng))
    return to_pixels(glare + (1 - glare) * to_floats(frame))


def brightened(frame: Pixels) -> Pixels:
    """Returns the target for a night frame."""
    scene = to_floats(frame)
    grey = scene.mean(2, keepdims=True)
    black = max(float(np.quantile(grey[::2, ::2], _BLACK_SHARE)), 1e-3)

    above_black = np.maximum(grey - black, 0) / (1 - black)
    mean = max(float(above_black.mean()), 1e-3)
    gain = np.clip(_WANTED_MEAN * (1 - mean) / (mean * (1 - _WANTED_MEAN)), 1, _MAX_GAIN)

    floor = min(black, _MAX_BLACK)
    new_grey = floor * np.minimum(grey / black, 1)
    new_grey += (1 - floor) * _through_soft_gain(above_black, gain)

    growth = (new_grey + 1e-3) / (grey + 1e-3)
    trust = 0.2 + 0.5 * np.minimum(grey / _COLOURLESS_BELOW, 1)
    return to_pixels(new_grey + np.minimum(growth, growth**trust) * (scene - grey))


def _through_soft_gain(values: Floats, gain: float) -> Floats:
    """Multiplies small values by `gain`, and leaves 1 where it is."""
    gain = float(gain)
    return gain * values / (1 + (gain - 1) * values)


def _pools_of_light(size: tuple[int, int], rng: Generator) -> Floats:
    downwards = np.linspace(rng.uniform(0, 0.5), 1.5, size[1], dtype=np.float32)[:, None, None]
    light = _smooth_field(size, rng) ** rng.uniform(1, 3) + 0.05
    return light * np.minimum(downwards, 1)


def _smooth_field(size: tuple[int, int], rng: Generator) -> Floats:
    cells = rng.integers(2, 6)
    field = cv2.resize(rng.random((cells, cells), np.float32), size, interpolation=cv2.INTER_CUBIC)
    return field.clip(0, 1)[..., None]

"""Scenes that cameras often watch and photographers seldom choose."""

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.random import Generator

from agenticvision.vision.pixels import (
    Floats,
    Pixels,
    gaussian_blur,
    resize,
    size_of,
    to_floats,
    to_grey,
)
from training import common

# Muddy, silty, green, olive, turquoise, grey and blue.
_WATER_COLOURS = (
    (150, 125, 90), (165, 155, 125), (105, 135, 110), (125, 130, 95), (95, 160, 160),
    (125, 135, 135), (85, 120, 150),
)  # fmt: skip
# Sodium, warm white, white and mercury.
_LAMP_COLOURS = ((1.0, 0.65, 0.3), (1.0, 0.88, 0.7), (1.0, 1.0, 1.0), (0.8, 0.95, 1.0))
_TAIL_LIGHT = (1.0, 0.15, 0.1)
_SHADE_TINT = (0.92, 1.0, 1.15)  # Shade is lit by the blue sky.
_LIGHT_SCALE = 4  # Light varies smoothly, so it is drawn at a quarter of the size.
_MIN_GROUND_SIDE = 16


def murky_water(pixels: Pixels, rng: Generator) -> Pixels:
    """Makes water from above, with things from the photo afloat: no contrast, and yet no haze."""
    width, height = size_of(pixels)
    colour = rng.choice(_WATER_COLOURS) * rng.uniform(0.8, 1.25) * rng.normal(1, 0.04, 3)

    surface = _ripples(width, height, rng)
    if rng.random() < 0.5:
        ground = to_grey(_plainest_ground(pixels, rng)).astype(np.float32)
        surface += rng.uniform(0.2, 0.7) * (ground - ground.mean())
    water = np.clip(surface[..., None] + colour.astype(np.float32), 0, 255).astype(np.uint8)

    things = np.zeros((height, width), np.uint8)
    for x, y in rng.random((rng.integers(1, 6), 2)) * (width, height):
        radius = width * np.exp(rng.uniform(np.log(0.008), np.log(0.07)))
        _draw_blob(things, (x, y), radius, rng)
    if rng.random() < 0.3:
        bank = (rng.choice([0, width]), rng.uniform(0, height))
        _draw_blob(things, bank, width * rng.uniform(0.15, 0.4), rng)

    cover = gaussian_blur(to_floats(things), 0.6)
    return np.asarray(cv2.blendLinear(pixels, water, cover, 1 - cover), np.uint8)


def _ripples(width: int, height: int, rng: Generator) -> Floats:
    """Sums waves of several lengths, in grey levels about zero."""
    stretch = rng.uniform(1, 3.5)
    strength = np.exp(rng.uniform(np.log(1), np.log(7)))

    surface = np.zeros((height, width), np.float32)
    for length in rng.uniform(2, 5) * 2.8 ** np.arange(5):
        shape = (int(height / length) + 2, int(width / length / stretch) + 2)
        waves = strength * rng.uniform(0.2, 1.2) * rng.standard_normal(shape, np.float32)
        surface += cv2.resize(waves, (width, height), interpolation=cv2.INTER_CUBIC)
    return surface


def _plainest_ground(pixels: Pixels, rng: Generator) -> Pixels:
    """Enlarges the plainest of three crops of the lower half to the size of the whole."""
    width, height = size_of(pixels)
    crop_height = max(round(height * rng.uniform(0.25, 0.45)), _MIN_GROUND_SIDE)
    crop_width = max(round(width * rng.uniform(0.25, 0.6)), _MIN_GROUND_SIDE)

    lower_half = pixels[height // 2 :]
    crops = [common.random_crop(lower_half, crop_height, crop_width, rng) for _ in range(3)]
    plainest = min(crops, key=lambda crop: to_grey(crop).std())
    return resize(plainest, width, height)


def _draw_blob(mask: MatLike, centre: tuple[float, float], radius: float, rng: Generator) -> None:
    angles = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(6, 16)))
    reach = radius * rng.uniform(0.5, 1.3, (len(angles), 1))
    corners = centre + reach * np.stack([np.cos(angles), np.sin(angles)], 1)
    cv2.fillPoly(mask, [corners.astype(np.int32)], (255,), cv2.LINE_AA)


def in_hard_sun(pixels: Pixels, rng: Generator) -> Pixels:
    """Casts the shadows of buildings on a scene, and brightens the rest."""
    width, height = size_of(pixels)
    mask = np.zeros((height, width), np.uint8)
    for x, y in rng.random((rng.integers(1, 5), 2)) * (width, height):
        _draw_blob(mask, (x, y), width * rng.uniform(0.12, 0.45), rng)
    shadow = gaussian_blur(to_floats(mask), rng.uniform(0.8, 3))

    shaded = cv2.transform(pixels, np.diag(_SHADE_TINT) * rng.uniform(0.3, 0.6))
    sunlit = cv2.convertScaleAbs(pixels, alpha=rng.uniform(1.1, 1.5))
    return np.asarray(cv2.blendLinear(shaded, sunlit, shadow, 1 - shadow), np.uint8)


def at_night(pixels: Pixels, rng: Generator) -> Pixels:
    """Darkens a scene but for pools of light, and adds lamps and headlights with their glare."""
    width, height = size_of(pixels)
    shape = (height // _LIGHT_SCALE, width // _LIGHT_SCALE)
    rows, columns = np.indices(shape, np.float32) / shape[1]
    colour = rng.choice(_LAMP_COLOURS)

    towards_ground = np.linspace(rng.uniform(0.1, 1), 1, shape[0])[:, None, None]
    light = np.ones((*shape, 3)) * towards_ground * rng.uniform(0.12, 0.6) * colour
    glare = np.full((*shape, 3), rng.uniform(0, 22) * rng.random())
    bulbs = np.zeros_like(pixels)

    count = rng.integers(2, 16)
    for x, y in rng.uniform((0, 0.05), (1, 0.8), (count, 2)) * (1, height / width):
        own_colour = rng.choice([colour, colour, rng.choice(_LAMP_COLOURS), _TAIL_LIGHT])
        radius = np.exp(rng.uniform(np.log(0.002), np.log(0.022)))
        centre = (round(x * width), round(y * width))
        cv2.circle(bulbs, centre, round(radius * width), (255 * own_colour).tolist(), cv2.FILLED)

        distance = np.hypot(columns - x, rows - y) / (radius * rng.uniform(1, 2.2))
        glare += (rng.uniform(120, 400) / (1 + distance**2))[..., None] * own_colour
        below = np.hypot(columns - x, 1.5 * (rows - y - 4 * radius)) / (8 * radius)
        light += (rng.uniform(0, 0.7) * np.exp(-(below**2)))[..., None] * own_colour

    light_map, glare_map = (
        cv2.resize(part.astype(np.float32), (width, height)) for part in (light, glare)
    )
    night = cv2.convertScaleAbs(pixels * light_map + glare_map)
    glowing_bulbs = cv2.GaussianBlur(bulbs, (0, 0), rng.uniform(0.6, 1.5))
    return np.asarray(cv2.add(night, glowing_bulbs), np.uint8)

"""The perceiver's examples: real photos, photos with synthetic faults, and synthetic footage."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from agenticvision.vision.kinds import MAX_LEVEL, Kind
from agenticvision.vision.perceiver.inputs import extract_inputs
from agenticvision.vision.pixels import Floats, Pixels, long_side, rescale, shrink_to
from training import common
from training.perceiver.faults import photograph
from training.perceiver.footage import film
from training.perceiver.labels import Bounds, LevelRange, RealPhotos, as_array, with_faults
from training.perceiver.networks import PATCH_KINDS, SCENE_KINDS
from training.perceiver.overlays import with_captions

REAL_CLASS_WEIGHTS = {
    "clean": 28, "footage": 13, "pristine": 9, "lit": 2, "rain": 11, "haze": 11, "low_light": 7,
    "noise": 8, "motion_blur": 6, "defocus_blur": 5,
}  # fmt: skip
PHOTOGRAPHED_CLASS_WEIGHTS = {"clean": 4.0, "footage": 1.0, "pristine": 6.0}
FILMED_CLASS_WEIGHTS = {"footage": 42, "clean": 32, "pristine": 10, "lit": 9, "low_light": 7}
# Faults under a loss of resolution are the hardest to see, so they come up often.
FAULT_CHANCES: dict[Kind, float] = {
    "noise": 0.26, "motion_blur": 0.3, "defocus_blur": 0.25, "jpeg": 0.17, "rain": 0.18,
    "haze": 0.2, "low_light": 0.28, "low_resolution": 0.3,
}  # fmt: skip
CAPTION_CHANCE = 0.15


class Example(NamedTuple):
    """The networks' inputs, and the bounds of `SCENE_KINDS` and of `PATCH_KINDS`."""

    thumbnail: Pixels
    tones: Floats
    patches: Pixels
    log_zoom: np.float32
    scene_bounds: Floats
    patch_bounds: Floats


class Frame(NamedTuple):
    """An image and what is known of it.

    Attributes:
        scene_rain: The least rain that the thumbnail must show. Thin streaks vanish in it.
        patch_rain: The least rain that the patches must show. They may miss a few drops.
    """

    pixels: Pixels
    bounds: Bounds
    scene_rain: float
    patch_rain: float


def example(photos: RealPhotos, rng: Generator) -> Example:
    """Makes one example, in any of the three ways."""
    frame = random_frame(photos, rng)
    inputs = extract_inputs(frame.pixels)

    most_rain = frame.bounds["rain"].highest
    scene_bounds: Bounds = frame.bounds | {"rain": LevelRange(frame.scene_rain, most_rain)}
    patch_bounds: Bounds = frame.bounds | {"rain": LevelRange(frame.patch_rain, most_rain)}
    return Example(
        inputs.thumbnail,
        inputs.tones,
        inputs.patches,
        np.float32(inputs.log_zoom),
        as_array(scene_bounds, SCENE_KINDS),
        as_array(patch_bounds, PATCH_KINDS),
    )


def random_frame(photos: RealPhotos, rng: Generator) -> Frame:
    """Draws a real photo, a photo with synthetic faults, or a frame of synthetic footage."""
    ways = (_real, _photographed, _filmed)
    return ways[rng.choice(len(ways), p=(0.36, 0.36, 0.28))](photos, rng)


def _real(photos: RealPhotos, rng: Generator) -> Frame:
    photo, bounds = photos.pick(REAL_CLASS_WEIGHTS, rng)
    pixels = common.random_part(photo, 0.65, rng)
    if rng.random() < 0.5:
        pixels = _at_random_size(pixels, bounds, rng)
    pixels, _ = photograph(_perhaps_captioned(pixels, rng), {}, rng)

    rain = bounds["rain"].lowest
    if rain > 0:
        bounds["rain"] = LevelRange(rain, MAX_LEVEL)
    return Frame(pixels, bounds, rain, min(rain, 1.6))


def _photographed(photos: RealPhotos, rng: Generator) -> Frame:
    photo, bounds = photos.pick(PHOTOGRAPHED_CLASS_WEIGHTS, rng)
    pixels = shrink_to(common.random_part(photo, 0.75, rng), int(rng.choice([512, 640, 768])))
    if rng.random() < 0.35:
        pixels = _at_random_size(pixels, bounds, rng)
    pixels, faults = photograph(pixels, FAULT_CHANCES, rng)

    bounds = with_faults(bounds, faults)
    rain = bounds["rain"].lowest
    return Frame(_perhaps_captioned(pixels, rng), bounds, rain - 1, rain)


def _filmed(photos: RealPhotos, rng: Generator) -> Frame:
    photo, bounds = photos.pick(FILMED_CLASS_WEIGHTS, rng)
    pixels, bounds = film(common.random_part(photo, 0.75, rng), bounds, rng)

    rain = min(bounds["rain"].lowest, 2.0)
    return Frame(pixels, bounds, rain, min(rain, 1.6))


def _perhaps_captioned(pixels: Pixels, rng: Generator) -> Pixels:
    return with_captions(pixels, rng) if rng.random() < CAPTION_CHANCE else pixels


def _at_random_size(pixels: Pixels, bounds: Bounds, rng: Generator) -> Pixels:
    """Keeps the size from giving the class away. Shrinking a noisy photo far would clean it."""
    is_noisy = bounds["noise"].lowest > 0
    least_factor = 0.85 if is_noisy else max(0.4, 340 / long_side(pixels))
    return rescale(pixels, rng.uniform(min(least_factor, 1), 1.6))

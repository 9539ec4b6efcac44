"""Random mixtures of faults, finished as cameras and websites finish photos."""

from collections.abc import Mapping

import cv2
import numpy as np
from numpy.random import Generator

from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels, grey_to_rgb, long_side, to_grey
from agenticvision.vision.synthesis.camera import recompress
from agenticvision.vision.synthesis.faults import Degradation, degrade, draw_seed
from agenticvision.vision.synthesis.scale import REFERENCE_SIDE
from training import common

_GRAIN_CHANCE = 0.5
_GREY_CHANCE = 0.05
_UNFINISHED_PAPER_CHANCE = 0.8
_SHARPENING_CHANCE = 0.25
_COMPRESSION_CHANCE = 0.7


def photograph(
    scene: Pixels, chances: Mapping[Kind, float], rng: Generator
) -> tuple[Pixels, list[Degradation]]:
    """Adds each kind of fault by its chance, and returns the result and those faults."""
    style = common.random_style(rng)
    faults = common.random_faults(chances, style, rng)
    kinds = {fault.kind for fault in faults}

    # Real blur lies under sharp grain, which synthetic blur would wipe out.
    may_get_grain = bool(chances) and style == "camera" and "noise" not in kinds
    if may_get_grain and rng.random() < _GRAIN_CHANCE:
        faults.append(Degradation("noise", rng.uniform(0.1, 0.9), draw_seed(rng)))

    faults = common.in_some_order(faults, rng)
    pixels = degrade(scene, faults, zoom=long_side(scene) / REFERENCE_SIDE)
    if rng.random() < _GREY_CHANCE:
        pixels = grey_to_rgb(to_grey(pixels))

    if "jpeg" in kinds or (style == "paper" and rng.random() < _UNFINISHED_PAPER_CHANCE):
        return pixels, faults
    return _finished(pixels, rng), faults


def _finished(pixels: Pixels, rng: Generator) -> Pixels:
    if rng.random() < _SHARPENING_CHANCE:
        pixels = sharpened(pixels, rng.uniform(0.1, 0.6), rng)

    if rng.random() < _COMPRESSION_CHANCE:
        pixels = recompress(pixels, quality=int(rng.integers(65, 99)))
    return pixels


def sharpened(pixels: Pixels, amount: float, rng: Generator) -> Pixels:
    """Applies an unsharp mask of a random radius."""
    blurred = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.7, 1.5))
    return np.asarray(cv2.addWeighted(pixels, 1 + amount, blurred, -amount, 0), np.uint8)

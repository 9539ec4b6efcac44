"""A fault as data, and how to apply it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels, long_side
from agenticvision.vision.synthesis import camera, paper
from agenticvision.vision.synthesis.scale import REFERENCE_SIDE

Style = Literal["camera", "paper"]
"""Whether a fault is made as a real camera makes it, or as in the AgenticIR paper."""

_SEED_LIMIT = 2**32

_Degrader = Callable[[Pixels, float, Generator, float], Pixels]

# In the order in which light meets them: weather, lens, sensor, encoder.
_DEGRADERS: dict[Kind, dict[Style, _Degrader]] = {
    "rain": {"camera": camera.rain, "paper": paper.rain},
    "haze": {"camera": camera.haze, "paper": camera.haze},
    "motion_blur": {"camera": camera.motion_blur, "paper": paper.motion_blur},
    "defocus_blur": {"camera": camera.defocus_blur, "paper": paper.defocus_blur},
    "low_light": {"camera": camera.low_light, "paper": paper.low_light},
    "low_resolution": {"camera": camera.low_resolution, "paper": paper.low_resolution},
    "noise": {"camera": camera.noise, "paper": paper.noise},
    "jpeg": {"camera": camera.jpeg, "paper": camera.jpeg},
}


@dataclass(frozen=True)
class Degradation:
    """One fault. The seed fixes all that the level leaves open, such as the rain's angle."""

    kind: Kind
    level: float
    seed: int = 0
    style: Style = "camera"


def degrade(
    pixels: Pixels, degradations: Iterable[Degradation], zoom: float | None = None
) -> Pixels:
    """Applies `degradations` in the order given.

    Blur and rain grow with the image. For a crop, pass the whole image's `zoom`: its long side
    over `REFERENCE_SIDE`.
    """
    for degradation in degradations:
        rng = np.random.default_rng(degradation.seed)
        degrader = _DEGRADERS[degradation.kind][degradation.style]
        current_zoom = zoom or long_side(pixels) / REFERENCE_SIDE
        pixels = degrader(pixels, degradation.level, rng, current_zoom)
    return pixels


def in_camera_order(degradations: Iterable[Degradation]) -> list[Degradation]:
    """Sorts faults in the order in which light meets them."""
    kinds = list(_DEGRADERS)
    return sorted(degradations, key=lambda degradation: kinds.index(degradation.kind))


def draw_seed(rng: Generator) -> int:
    """Draws a seed for another generator."""
    return int(rng.integers(_SEED_LIMIT))

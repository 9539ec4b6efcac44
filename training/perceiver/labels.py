"""What is known of a training photo's levels, and a loss that asks for no more than that."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from agenticvision.vision.images import find_images, load_image
from agenticvision.vision.kinds import KINDS, MAX_LEVEL, Kind
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.synthesis.faults import Degradation


class LevelRange(NamedTuple):
    """The lowest and the highest level that a degradation can have."""

    lowest: float
    highest: float


Bounds = dict[Kind, LevelRange]

EVIDENT = LevelRange(2.0, 3.7)
"""The range of a fault that a photo was chosen for."""

# A folder names one fault, but these often come with it unnamed.
_COMPANIONS: dict[str, tuple[Kind, ...]] = {
    "rain": ("haze",),
    "low_light": ("noise",),
    "lit": ("low_light", "noise"),
    "noise": ("low_light",),
    "motion_blur": ("defocus_blur", "low_light"),
    "defocus_blur": ("motion_blur",),
}
_COMPANION_CEILING = 2.5
_FAULTLESS_CEILINGS = {"pristine": 0.0, "clean": 0.5, "footage": 0.7}
_UNNAMED_CEILING = 1.2

_PREDICTION_STEEPNESS = 2.5
_BOUND_STEEPNESS = 8


@dataclass(frozen=True)
class RealPhotos:
    """Photos by class: the fault that they really show, or one of four classes without a fault.

    Those are "pristine", "clean" (ordinary photos), "footage" (good frames of traffic, harbour and
    dash cameras) and "lit" (night scenes under enough lamps that they may not count as dark).
    """

    by_class: dict[str, list[Path]]

    @classmethod
    def find(cls, folder: Path) -> "RealPhotos":
        """Takes each subfolder as a class."""
        return cls({subfolder.name: find_images(subfolder) for subfolder in folder.iterdir()})

    def pick(self, weights: Mapping[str, float], rng: Generator) -> tuple[Pixels, Bounds]:
        """Draws a class by its weight, and returns one of its photos and what is known of it."""
        chances = np.divide(list(weights.values()), sum(weights.values()))
        name = str(rng.choice(list(weights), p=chances))

        paths = self.by_class[name]
        return load_image(paths[rng.integers(len(paths))]).pixels, _bounds_of_class(name)


def _bounds_of_class(name: str) -> Bounds:
    bounds = {}
    for kind in KINDS:
        if kind == name:
            bounds[kind] = EVIDENT
        elif kind in _COMPANIONS.get(name, ()):
            bounds[kind] = LevelRange(0.0, _COMPANION_CEILING)
        else:
            bounds[kind] = LevelRange(0.0, _FAULTLESS_CEILINGS.get(name, _UNNAMED_CEILING))
    return bounds


def with_faults(bounds: Bounds, faults: Iterable[Degradation]) -> Bounds:
    """Returns what is known once these faults are added. What the photo had may add to them."""
    raised = dict(bounds)
    for fault in faults:
        lowest, highest = bounds[fault.kind]
        ceiling = max(highest, highest / 2 + fault.level)
        raised[fault.kind] = LevelRange(max(lowest, fault.level), ceiling)
    return raised


def allowing(bounds: Bounds, ceiling: float, *kinds: Kind) -> Bounds:
    """Returns bounds under which these kinds may be as high as `ceiling`, but need not be."""
    return bounds | {
        kind: LevelRange(bounds[kind].lowest, max(bounds[kind].highest, ceiling)) for kind in kinds
    }


def as_array(bounds: Bounds, kinds: Sequence[Kind]) -> Floats:
    """Returns a row of (lowest, highest) for each of `kinds`."""
    return np.array([bounds[kind] for kind in kinds], np.float32)


def ordinal_loss(predicted: Tensor, bounds: Tensor) -> Tensor:
    """Asks of each border between two severities on which side the level lies.

    `bounds` ends in (lowest, highest). A border between the two teaches nothing.
    """
    borders = torch.arange(0.5, MAX_LEVEL, device=predicted.device)
    logits = _PREDICTION_STEEPNESS * (predicted.float()[..., None] - borders)

    lowest, highest = bounds.float().unbind(-1)
    least_chance = torch.sigmoid(_BOUND_STEEPNESS * (lowest[..., None] - borders))
    greatest_chance = torch.sigmoid(_BOUND_STEEPNESS * (highest[..., None] - borders))

    targets = logits.detach().sigmoid().clamp(least_chance, greatest_chance)
    return F.binary_cross_entropy_with_logits(logits, targets)

"""What is known of a training photo's levels, and a loss that asks for no more than that."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from agenticvision.vision.kinds import KINDS, Kind
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.synthesis.faults import Degradation
from training.common import load_photos

Bounds = dict[Kind, tuple[float, float]]
"""The lowest and highest level that each kind can have."""

# A folder names one fault, but these often come with it unnamed.
_COMPANIONS: dict[str, tuple[Kind, ...]] = {
    "rain": ("haze",),
    "low_light": ("noise",),
    "noise": ("low_light",),
    "motion_blur": ("defocus_blur", "low_light"),
    "defocus_blur": ("motion_blur",),
}


@dataclass(frozen=True)
class RealPhotos:
    """Photos by class: "pristine", "clean" (ordinary), or the fault that they really show."""

    by_class: dict[str, list[Pixels]]

    @classmethod
    def load(cls, folder: Path, prepare: Callable[[Pixels], Pixels]) -> "RealPhotos":
        return cls({each.name: load_photos(each, prepare) for each in sorted(folder.iterdir())})

    def pick(self, shares: Mapping[str, float], rng: Generator) -> tuple[Pixels, Bounds]:
        name = str(rng.choice(list(shares), p=np.divide([*shares.values()], sum(shares.values()))))
        photos = self.by_class[name]
        return photos[rng.integers(len(photos))], _bounds_of_class(name)


def _bounds_of_class(name: str) -> Bounds:
    ceiling = {"pristine": 0.0, "clean": 0.5}.get(name, 1.2)
    companions = _COMPANIONS.get(name, ())
    return {
        kind: (2.0, 3.7) if kind == name else (0.0, 2.5 if kind in companions else ceiling)
        for kind in KINDS
    }


def with_faults(bounds: Bounds, faults: Iterable[Degradation]) -> Bounds:
    return bounds | {
        fault.kind: (
            max(bounds[fault.kind][0], fault.level),
            bounds[fault.kind][1] / 2 + fault.level,
        )
        for fault in faults
        if fault.level > bounds[fault.kind][1]
    }


def as_array(bounds: Bounds, kinds: Sequence[Kind]) -> Floats:
    return np.array([bounds[kind] for kind in kinds], np.float32)


def ordinal_loss(predicted: Tensor, bounds: Tensor) -> Tensor:
    """Asks of each border between two severities on which side the level lies.

    `bounds` ends in (lowest, highest). A border between the two teaches nothing.
    """
    borders = torch.arange(0.5, 4, device=predicted.device)
    logits = 2.5 * (predicted.float()[..., None] - borders)
    least, most = (
        torch.sigmoid(8 * (end[..., None] - borders)) for end in bounds.float().unbind(-1)
    )
    return F.binary_cross_entropy_with_logits(logits, logits.detach().sigmoid().clamp(least, most))

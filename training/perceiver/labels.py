"""What is known of a training photo's levels, and a loss that asks for no more than that."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from agenticvision.vision.degrade import Degradation
from agenticvision.vision.images import find_images, load_image
from agenticvision.vision.kinds import KINDS, Kind
from agenticvision.vision.pixels import Pixels

Bounds = dict[Kind, tuple[float, float]]
"""The lowest and highest level that each kind can have."""

_BORDERS = torch.tensor([0.5, 1.5, 2.5, 3.5])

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
    """Photos by class: "clean", or the kind of fault that they really show."""

    by_class: dict[str, list[Pixels]]

    @classmethod
    def load(cls, clean: Path, real: Path, prepare: Callable[[Pixels], Pixels]) -> "RealPhotos":
        def read(folder: Path) -> list[Pixels]:
            return [prepare(load_image(path).pixels) for path in find_images(folder)]

        by_class = {folder.name: read(folder) for folder in sorted(real.iterdir())}
        return cls(by_class | {"pristine": read(clean)})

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


def as_tensor(rows: Sequence[Bounds], kinds: Sequence[Kind]) -> Tensor:
    return torch.tensor([[bounds[kind] for kind in kinds] for bounds in rows])


def ordinal_loss(predicted: Tensor, bounds: Tensor) -> Tensor:
    """Asks of each border between two severities on which side the level lies.

    `bounds` ends in (lowest, highest). A border between the two teaches nothing.
    """
    logits = 2.5 * (predicted.float()[..., None] - _BORDERS)
    least, most = (
        torch.sigmoid(8 * (end[..., None] - _BORDERS)) for end in bounds.float().unbind(-1)
    )
    return F.binary_cross_entropy_with_logits(logits, logits.detach().sigmoid().clamp(least, most))

"""AgenticIR's 16 mixtures of degradations, made with our own synthesiser."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from agenticvision.vision.images import encode
from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels, resize
from agenticvision.vision.synthesis.faults import degrade
from training.common import random_fault

MIXTURES: dict[str, list[list[Kind]]] = {
    "A": [
        ["rain", "haze"],
        ["motion_blur", "low_resolution"],
        ["low_light", "noise"],
        ["defocus_blur", "jpeg"],
        ["noise", "jpeg"],
        ["rain", "low_resolution"],
        ["motion_blur", "low_light"],
        ["defocus_blur", "haze"],
    ],
    "B": [
        ["motion_blur", "jpeg"],
        ["haze", "noise"],
        ["defocus_blur", "low_resolution"],
        ["rain", "low_light"],
    ],
    "C": [
        ["haze", "motion_blur", "low_resolution"],
        ["rain", "noise", "low_resolution"],
        ["low_light", "defocus_blur", "jpeg"],
        ["motion_blur", "defocus_blur", "noise"],
    ],
}

WORSE_BY_DB = 0.5
"""An image that loses more PSNR than this counts as made worse."""

_SHRINK_FACTOR = 4


class Case(NamedTuple):
    """A photo, and a copy of it under one mixture."""

    group: str
    kinds: list[Kind]
    clean: Pixels
    degraded: Pixels


def cases(photos: Sequence[Pixels], per_mixture: int, seed: int = 0) -> Iterator[Case]:
    """Yields every mixture, each on that many photos."""
    rng = np.random.default_rng(seed)
    for group, mixtures in MIXTURES.items():
        for kinds in mixtures:
            for index in rng.permutation(len(photos))[:per_mixture]:
                clean = _cropped_to_shrink(photos[index])
                yield Case(group, kinds, clean, with_faults(clean, kinds, rng))


def with_faults(pixels: Pixels, kinds: Sequence[Kind], rng: Generator) -> Pixels:
    """Degrades a photo at strengths drawn from the paper's ranges."""
    return degrade(pixels, [random_fault(kind, "paper", rng) for kind in kinds])


def save_pngs(images: Sequence[Pixels], folder: Path) -> list[Path]:
    paths = [folder / f"{number:04}.png" for number in range(len(images))]
    for path, pixels in zip(paths, images, strict=True):
        path.write_bytes(encode(pixels, ".png"))
    return paths


def in_size_of(pixels: Pixels, clean: Pixels) -> Pixels:
    height, width = clean.shape[:2]
    return resize(pixels, width, height)


def psnr(pixels: Pixels, clean: Pixels) -> float:
    return cv2.PSNR(in_size_of(pixels, clean), clean)


def _cropped_to_shrink(photo: Pixels) -> Pixels:
    """Cuts off the last rows and columns, so that a shrunken copy lines up with the photo."""
    height, width = (side - side % _SHRINK_FACTOR for side in photo.shape[:2])
    return np.ascontiguousarray(photo[:height, :width])

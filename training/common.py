"""What the recipes share: their arguments, photos and random faults."""

import argparse
import logging
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.random import Generator

from agenticvision.vision.images import find_images, load_image
from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels
from agenticvision.vision.synthesis.faults import Degradation, Style, in_camera_order

# What the paper's own ranges come to on our scale.
_PAPER_LEVELS: dict[Kind, tuple[float, float]] = {
    "noise": (2.2, 4.0), "motion_blur": (1.9, 3.6), "defocus_blur": (2.0, 3.6), "jpeg": (1.9, 3.8),
    "rain": (3.1, 4.0), "haze": (1.7, 3.5), "low_light": (1.9, 3.0), "low_resolution": (3.0, 3.0),
}  # fmt: skip


def recipe_arguments(description: str | None) -> argparse.ArgumentParser:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("photos", type=Path, help="photos, in a folder for each class")
    parser.add_argument("out", type=Path, help="the .safetensors file to write")
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--start", type=Path, help="weights to train further")
    parser.add_argument(
        "--part", type=float, nargs=2, default=(0, 1), help="the stretch of the schedule to run"
    )
    parser.add_argument("--workers", type=int, default=1, help="processes that make examples")
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--seed", type=int, default=0)
    return parser


def load_photos(
    folder: Path, prepare: Callable[[Pixels], Pixels] = lambda pixels: pixels
) -> list[Pixels]:
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda path: prepare(load_image(path).pixels), find_images(folder)))


def random_style(rng: Generator, paper_share: float = 0.5) -> Style:
    return "paper" if rng.random() < paper_share else "camera"


def random_fault(kind: Kind, style: Style, rng: Generator, lowest: float = 1.4) -> Degradation:
    """`lowest` under 1 also draws faults too faint to count."""
    levels = _PAPER_LEVELS[kind] if style == "paper" and lowest >= 1 else (lowest, 4)
    return Degradation(kind, rng.uniform(*levels), int(rng.integers(2**32)), style)


def random_faults(chances: Mapping[Kind, float], style: Style, rng: Generator) -> list[Degradation]:
    """Each kind by its chance, mostly strong enough to count."""
    kinds = [kind for kind, chance in chances.items() if rng.random() < chance]
    return [random_fault(kind, style, rng, rng.choice([0.2, 1.5, 1.5, 1.5])) for kind in kinds]


def in_some_order(faults: Iterable[Degradation], rng: Generator) -> list[Degradation]:
    """As a camera meets them, but an image is often scaled down later, not by the sensor."""
    ordered = in_camera_order(faults)
    if rng.random() < 0.6:
        ordered.sort(key=lambda fault: {"low_resolution": 1, "jpeg": 2}.get(fault.kind, 0))
    return ordered


def with_lights(pixels: Pixels, seed: int) -> Pixels:
    """Adds what no haze or darkness dims: a clock that the camera burns in, or a few lamps."""
    rng, lit = np.random.default_rng(seed), pixels.copy()
    height, width = pixels.shape[:2]
    if rng.random() < 0.5:
        corner = int(rng.uniform(0, 0.5) * width), int(rng.choice([0.07, 0.97]) * height)
        text, size = str(rng.integers(10**15)), width / rng.uniform(600, 1100)
        for colour, thickness in [(0, 2), (255, 1)][rng.integers(2) :]:
            cv2.putText(lit, text, corner, 0, size, (colour,) * 3, thickness, cv2.LINE_AA)
        return lit
    lamps = np.zeros_like(pixels)
    for x, y in rng.random((rng.integers(1, 7), 2)) * (width, height):
        warm = (255, rng.uniform(170, 255), rng.uniform(110, 255))
        cv2.circle(lamps, (int(x), int(y)), round(width * rng.uniform(0.004, 0.02)), warm, -1)
    glow = cv2.GaussianBlur(lamps, (0, 0), width / 150)
    return np.asarray(cv2.addWeighted(lit, 1, glow, 1.5, 0), np.uint8)


def random_crop(pixels: Pixels, height: int, width: int, rng: Generator) -> Pixels:
    """A crop at a random place, mirrored half the time, with its colours sometimes swapped."""
    top = rng.integers(pixels.shape[0] - height + 1)
    left = rng.integers(pixels.shape[1] - width + 1)
    crop: MatLike = pixels[top : top + height, left : left + width]
    if rng.random() < 0.5:
        crop = cv2.flip(crop, 1)
    if rng.random() < 0.15:
        crop = cv2.cvtColor(crop, cv2.COLOR_RGB2BGR)
    return np.ascontiguousarray(crop, np.uint8)

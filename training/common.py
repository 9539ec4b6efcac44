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
from agenticvision.vision.kinds import MAX_LEVEL, Kind
from agenticvision.vision.pixels import Pixels, size_of
from agenticvision.vision.synthesis.faults import Degradation, Style, draw_seed, in_camera_order

# What the paper's own ranges come to on our scale.
_PAPER_LEVELS: dict[Kind, tuple[float, float]] = {
    "noise": (2.2, 4.0),
    "motion_blur": (1.9, 3.6),
    "defocus_blur": (2.0, 3.6),
    "jpeg": (1.9, 3.8),
    "rain": (3.1, 4.0),
    "haze": (1.7, 3.5),
    "low_light": (1.9, 3.0),
    "low_resolution": (3.0, 3.0),
}
_LOWEST_LEVELS = (0.2, 1.5, 1.5, 1.5)  # One fault in four may be too faint to count.
_LATE_KINDS: dict[Kind, int] = {"low_resolution": 1, "jpeg": 2}
_LOADING_THREADS = 8

_BLACK = (0, 0, 0)
_WHITE = (255, 255, 255)


def recipe_arguments(description: str | None) -> argparse.ArgumentParser:
    """Starts logging, and returns a parser with the arguments that every recipe takes."""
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
    """Loads every image in and below `folder`, and keeps what `prepare` makes of it."""

    def load(path: Path) -> Pixels:
        return prepare(load_image(path).pixels)

    with ThreadPoolExecutor(_LOADING_THREADS) as pool:
        return list(pool.map(load, find_images(folder)))


def random_style(rng: Generator, paper_share: float = 0.5) -> Style:
    """Draws whether faults are made as in the paper, or as a camera makes them."""
    return "paper" if rng.random() < paper_share else "camera"


def random_fault(kind: Kind, style: Style, rng: Generator, lowest: float = 1.4) -> Degradation:
    """Draws a fault of one kind. `lowest` under 1 also draws faults too faint to count."""
    is_in_papers_range = style == "paper" and lowest >= 1
    levels = _PAPER_LEVELS[kind] if is_in_papers_range else (lowest, MAX_LEVEL)
    return Degradation(kind, rng.uniform(*levels), draw_seed(rng), style)


def random_faults(chances: Mapping[Kind, float], style: Style, rng: Generator) -> list[Degradation]:
    """Draws each kind by its chance, mostly strong enough to count."""
    kinds = [kind for kind, chance in chances.items() if rng.random() < chance]
    return [random_fault(kind, style, rng, rng.choice(_LOWEST_LEVELS)) for kind in kinds]


def in_some_order(faults: Iterable[Degradation], rng: Generator) -> list[Degradation]:
    """Sorts faults as a camera meets them, but often has the image scaled down afterwards."""
    ordered = in_camera_order(faults)
    if rng.random() < 0.6:
        ordered.sort(key=lambda fault: _LATE_KINDS.get(fault.kind, 0))
    return ordered


def with_lights(pixels: Pixels, seed: int) -> Pixels:
    """Adds what no haze or darkness dims: a clock that the camera burns in, or a few lamps."""
    rng = np.random.default_rng(seed)
    if rng.random() < 0.5:
        return _with_clock(pixels, rng)
    return _with_lamps(pixels, rng)


def _with_clock(pixels: Pixels, rng: Generator) -> Pixels:
    width, height = size_of(pixels)
    left = int(rng.uniform(0, 0.5) * width)
    baseline = int(rng.choice([0.07, 0.97]) * height)
    digits = str(rng.integers(10**15))
    font_scale = width / rng.uniform(600, 1100)
    has_outline = rng.integers(2) == 0

    result = pixels.copy()
    font = cv2.FONT_HERSHEY_SIMPLEX
    if has_outline:
        cv2.putText(result, digits, (left, baseline), font, font_scale, _BLACK, 2, cv2.LINE_AA)
    cv2.putText(result, digits, (left, baseline), font, font_scale, _WHITE, 1, cv2.LINE_AA)
    return result


def _with_lamps(pixels: Pixels, rng: Generator) -> Pixels:
    width, height = size_of(pixels)
    count = rng.integers(1, 7)

    lamps = np.zeros_like(pixels)
    for x, y in rng.random((count, 2)) * (width, height):
        warm_white = (255, rng.uniform(170, 255), rng.uniform(110, 255))
        radius = round(width * rng.uniform(0.004, 0.02))
        cv2.circle(lamps, (int(x), int(y)), radius, warm_white, cv2.FILLED)

    glow = cv2.GaussianBlur(lamps, (0, 0), width / 150)
    return np.asarray(cv2.addWeighted(pixels, 1, glow, 1.5, 0), np.uint8)


def random_crop(pixels: Pixels, height: int, width: int, rng: Generator) -> Pixels:
    """Crops at a random place. It mirrors half the crops, and swaps the colours of a few."""
    top = rng.integers(pixels.shape[0] - height + 1)
    left = rng.integers(pixels.shape[1] - width + 1)
    crop: MatLike = pixels[top : top + height, left : left + width]

    if rng.random() < 0.5:
        crop = cv2.flip(crop, 1)
    if rng.random() < 0.15:
        crop = cv2.cvtColor(crop, cv2.COLOR_RGB2BGR)
    return np.ascontiguousarray(crop, np.uint8)


def random_part(pixels: Pixels, min_share: float, rng: Generator) -> Pixels:
    """Crops as `random_crop` does, and keeps at least this share of each side."""
    height = round(pixels.shape[0] * rng.uniform(min_share, 1))
    width = round(pixels.shape[1] * rng.uniform(min_share, 1))
    return random_crop(pixels, height, width, rng)

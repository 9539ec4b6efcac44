"""Random mixtures of faults, finished as cameras and websites finish photos."""

from collections.abc import Mapping

import cv2
import numpy as np
from numpy.random import Generator

from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels, grey_to_rgb, long_side, resize, size_of, to_grey
from agenticvision.vision.synthesis.camera import recompress
from agenticvision.vision.synthesis.faults import Degradation, degrade, draw_seed
from agenticvision.vision.synthesis.scale import REFERENCE_SIDE
from training import common

_GRAIN_CHANCE = 0.5
_GREY_CHANCE = 0.05
_UNFINISHED_PAPER_CHANCE = 0.8
_SHARPENING_CHANCE = 0.25
_COMPRESSION_CHANCE = 0.7

_MIN_GROUND_SIDE = 16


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
        blurred = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.7, 1.5))
        amount = rng.uniform(0.1, 0.6)
        pixels = np.asarray(cv2.addWeighted(pixels, 1 + amount, blurred, -amount, 0), np.uint8)

    if rng.random() < _COMPRESSION_CHANCE:
        pixels = recompress(pixels, quality=int(rng.integers(65, 99)))
    return pixels


class _WetGlass:
    """A pane with drops on it. Each drop is a small lens that shows the scene upside down.

    Attributes:
        source_rows: The row of the scene that each pixel shows.
        source_columns: The column of the scene that each pixel shows.
        cover: 1 where there is a drop.
        rim: Rises to 1 towards the edge of a drop.
    """

    def __init__(self, width: int, height: int) -> None:
        self._rows, self._columns = np.indices((height, width), np.float32)
        self.source_rows = self._rows.copy()
        self.source_columns = self._columns.copy()
        self.cover = np.zeros((height, width), np.float32)
        self.rim = np.zeros((height, width), np.float32)

    def add_drop(self, x: float, y: float, usual_radius: float, rng: Generator) -> None:
        across = usual_radius * rng.uniform(0.35, 1.4)
        down = across * rng.uniform(0.9, 1.6)
        window = (
            slice(max(int(y - down), 0), int(y + down) + 1),
            slice(max(int(x - across), 0), int(x + across) + 1),
        )

        row_offsets = self._rows[window] - y
        column_offsets = self._columns[window] - x
        distance = np.hypot(row_offsets / down, column_offsets / across)
        inside = distance < 1
        power = rng.uniform(2, 7) * (1 + distance**2)

        self.source_rows[window][inside] = (y - 3 * down - power * row_offsets)[inside]
        self.source_columns[window][inside] = (x - power * column_offsets)[inside]
        self.cover[window][inside] = 1
        self.rim[window][inside] = distance[inside] ** 6


def behind_wet_glass(pixels: Pixels, rng: Generator) -> Pixels:
    """Shows a scene through drops of rain, which may be out of focus."""
    width, height = size_of(pixels)
    radius = rng.uniform(0.012, 0.05) * long_side(pixels)
    wet_share = rng.uniform(0.08, 0.3)
    count = int(wet_share * height * width / (np.pi * radius**2)) + 3

    glass = _WetGlass(width, height)
    for y, x in rng.random((count, 2)) * (height, width):
        glass.add_drop(x, y, radius, rng)

    refracted = cv2.remap(
        pixels, glass.source_columns, glass.source_rows, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
    )
    shading = 1 - rng.uniform(0, 0.6) * glass.rim[..., None]
    sharp_drops = refracted * shading + rng.uniform(0, 25)

    softness = 0.5 + radius * rng.uniform(0, 0.3)
    drops = cv2.GaussianBlur(sharp_drops, (0, 0), softness)
    opacity = cv2.GaussianBlur(glass.cover, (0, 0), softness)[..., None]
    return np.clip(pixels + opacity * (drops - pixels), 0, 255).astype(np.uint8)


def from_above(pixels: Pixels, rng: Generator) -> Pixels:
    """Makes plain water or ground with a few small things on it: no contrast, and yet no haze."""
    ground = _plainest_ground(pixels, rng)
    colour = rng.uniform(70, 160) * rng.uniform((0.75, 0.95, 0.65), (1.05, 1.1, 1.15))
    murk = rng.uniform(0, 0.7)
    scene = np.clip(ground * (1 - murk) + colour * murk, 0, 255).astype(np.uint8)

    width, height = size_of(scene)
    count = rng.integers(5)
    for x, y in rng.random((count, 2)) * (width, height):
        axes = np.ceil(rng.uniform(0.004, 0.03, 2) * width).astype(int).tolist()
        shade = rng.integers(256, size=3).tolist()
        angle = rng.uniform(0, 180)
        cv2.ellipse(scene, (int(x), int(y)), axes, angle, 0, 360, shade, cv2.FILLED)
    return scene


def _plainest_ground(pixels: Pixels, rng: Generator) -> Pixels:
    """Enlarges the plainest of three crops of the lower half to the size of the whole."""
    width, height = size_of(pixels)
    crop_height = max(round(height * rng.uniform(0.2, 0.45)), _MIN_GROUND_SIDE)
    crop_width = max(round(width * rng.uniform(0.2, 0.45)), _MIN_GROUND_SIDE)

    lower_half = pixels[height // 2 :]
    crops = [common.random_crop(lower_half, crop_height, crop_width, rng) for _ in range(3)]
    plainest = min(crops, key=lambda crop: to_grey(crop).std())
    return resize(plainest, width, height)

"""Random mixtures of faults, finished as cameras and websites finish photos."""

from collections.abc import Mapping

import cv2
import numpy as np
from numpy.random import Generator

from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels, long_side, resize, to_grey
from agenticvision.vision.synthesis.camera import recompress
from agenticvision.vision.synthesis.faults import Degradation, degrade
from agenticvision.vision.synthesis.scale import REFERENCE_SIDE
from training import common


def photograph(
    scene: Pixels, chances: Mapping[Kind, float], rng: Generator
) -> tuple[Pixels, list[Degradation]]:
    """The scene with each kind of fault by its chance, and those faults."""
    style = common.random_style(rng)
    faults = common.random_faults(chances, style, rng)
    kinds = {fault.kind for fault in faults}
    if chances and style == "camera" and "noise" not in kinds and rng.random() < 0.5:
        # Real blur lies under sharp grain, which synthetic blur would wipe out.
        faults.append(Degradation("noise", rng.uniform(0.1, 0.9), int(rng.integers(2**32))))
    faults = common.in_some_order(faults, rng)
    pixels = degrade(scene, faults, long_side(scene) / REFERENCE_SIDE)
    if rng.random() < 0.05:
        pixels = np.repeat(to_grey(pixels)[..., None], 3, axis=2)
    if "jpeg" in kinds or (style == "paper" and rng.random() < 0.8):
        return pixels, faults
    if rng.random() < 0.25:
        soft, amount = (
            cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.7, 1.5)),
            rng.uniform(0.1, 0.6),
        )
        pixels = np.asarray(cv2.addWeighted(pixels, 1 + amount, soft, -amount, 0), np.uint8)
    return (recompress(pixels, int(rng.integers(65, 99))) if rng.random() < 0.7 else pixels), faults


def behind_wet_glass(pixels: Pixels, rng: Generator) -> Pixels:
    """Each drop is a small lens that shows the scene upside down. Near ones are out of focus."""
    height, width = pixels.shape[:2]
    size = rng.uniform(0.012, 0.05) * long_side(pixels)
    count = int(rng.uniform(0.08, 0.3) * height * width / (np.pi * size**2)) + 3
    rows, columns = np.indices((height, width), np.float32)
    source_rows, source_columns = rows.copy(), columns.copy()
    cover, rim = np.zeros((2, height, width), np.float32)
    for y, x in rng.random((count, 2)) * (height, width):
        across = size * rng.uniform(0.35, 1.4)
        down = across * rng.uniform(0.9, 1.6)
        area = np.s_[
            max(int(y - down), 0) : int(y + down) + 1, max(int(x - across), 0) : int(x + across) + 1
        ]
        reach = np.hypot((rows[area] - y) / down, (columns[area] - x) / across)
        inside, power = reach < 1, rng.uniform(2, 7) * (1 + reach**2)
        source_rows[area][inside] = (y - 3 * down - power * (rows[area] - y))[inside]
        source_columns[area][inside] = (x - power * (columns[area] - x))[inside]
        cover[area][inside], rim[area][inside] = 1, reach[inside] ** 6
    seen = cv2.remap(
        pixels, source_columns, source_rows, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
    )
    seen = seen * (1 - rng.uniform(0, 0.6) * rim[..., None]) + rng.uniform(0, 25)
    softness = 0.5 + size * rng.uniform(0, 0.3)
    drops, share = (cv2.GaussianBlur(layer, (0, 0), softness) for layer in (seen, cover))
    return np.clip(pixels + share[..., None] * (drops - pixels), 0, 255).astype(np.uint8)


def from_above(pixels: Pixels, rng: Generator) -> Pixels:
    """Plain water or ground with a few small things on it. It has no contrast, and yet no haze."""
    height, width = pixels.shape[:2]
    down, across = (max(round(side * rng.uniform(0.2, 0.45)), 16) for side in (height, width))
    crops = [common.random_crop(pixels[height // 2 :], down, across, rng) for _ in range(3)]
    ground = resize(min(crops, key=lambda crop: to_grey(crop).std()), width, height)
    colour = rng.uniform(70, 160) * rng.uniform((0.75, 0.95, 0.65), (1.05, 1.1, 1.15))
    murk = rng.uniform(0, 0.7)
    scene = np.clip(ground * (1 - murk) + colour * murk, 0, 255).astype(np.uint8)
    for x, y in rng.random((rng.integers(5), 2)) * (width, height):
        axes = np.ceil(rng.uniform(0.004, 0.03, 2) * width).astype(int).tolist()
        shade = rng.integers(256, size=3).tolist()
        cv2.ellipse(scene, (int(x), int(y)), axes, rng.uniform(0, 180), 0, 360, shade, -1)
    return scene

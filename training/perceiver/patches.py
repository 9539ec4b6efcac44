"""Trains the perceiver's patch network on degraded patches of clean photos.

python -m training.perceiver.patches PHOTOS --steps 11000 --out patches.safetensors
"""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from agenticvision.vision.degrade import SHRINK_FACTOR
from agenticvision.vision.kinds import Kind
from agenticvision.vision.perceiver.glimpses import JPEG_BLOCK, PATCH
from agenticvision.vision.pixels import Pixels, resize, to_grey
from training import common
from training.perceiver.faults import photograph, random_mixture
from training.perceiver.labels import ordinal_loss
from training.perceiver.networks import PATCH_KINDS, PatchNet

CHANCES: dict[Kind, float] = {
    "noise": 0.22, "motion_blur": 0.3, "defocus_blur": 0.27, "jpeg": 0.17, "rain": 0.17,
    "haze": 0.15, "low_light": 0.15, "low_resolution": 0.22,
}  # fmt: skip
MARGIN = 20


def example(photo: Pixels, rng: Generator) -> tuple[Pixels, list[float], list[float]]:
    """A patch as `glimpse` would cut it from a whole degraded image, its scales and its levels."""
    faults = random_mixture(CHANCES, rng)
    levels = {fault.kind: fault.level for fault in faults}
    shrink = float(np.interp(levels.get("low_resolution", 0), range(5), SHRINK_FACTOR))
    zoom = rng.uniform(0.6, 1.5) if rng.random() < 0.85 else rng.uniform(1.5, 3)
    standard = rng.random() < (0.75 if shrink > 1 else 0.55)
    cut = round(PATCH * zoom / shrink) if standard else PATCH
    side = round(cut * shrink + MARGIN * zoom)
    source_side = min(round(side * rng.choice([1, 1, 1, 1.3, 0.85])), *photo.shape[:2])
    crops = [
        common.random_crop(photo, source_side, source_side, rng) for _ in range(1 + 2 * standard)
    ]
    scene = resize(max(crops, key=lambda crop: to_grey(crop[::4, ::4].copy()).std()), side, side)
    pixels = photograph(scene, faults, zoom, rng)
    start = (len(pixels) - cut) // 2
    start -= 0 if standard else start % JPEG_BLOCK
    patch = resize(pixels[start : start + cut, start : start + cut], PATCH, PATCH)
    scales = [float(np.clip(np.log2(zoom / shrink), -3, 2)), float(standard)]
    return patch, scales, [levels.get(kind, 0.0) for kind in PATCH_KINDS]


def main() -> None:
    options = common.recipe_arguments(__doc__).parse_args()
    torch.manual_seed(options.seed)
    rng = np.random.default_rng(options.seed)
    photos = common.load_photos(options.photos)
    network = PatchNet().to(memory_format=torch.channels_last)
    recent: list[tuple[Pixels, list[float], list[float]]] = []

    def next_loss() -> Tensor:
        # Making a patch costs as much as learning from it, so each is seen about three times.
        recent.extend(example(photos[rng.integers(len(photos))], rng) for _ in range(16))
        del recent[:-40_000]
        chosen = [recent[index] for index in rng.integers(len(recent), size=48)]
        patches, scales, levels = (torch.from_numpy(np.array(c)) for c in zip(*chosen, strict=True))
        patches = patches.flip([axis for axis in (1, 2, 3) if rng.random() < 0.5])
        with torch.autocast("cpu"):
            predicted = network.levels(network(patches, scales.float()))
        return ordinal_loss(predicted, torch.stack([levels, levels], -1))

    common.train({network: 3e-3}, next_loss, options.steps, weight_decay=0.03)
    common.save(network, options.out)


if __name__ == "__main__":
    main()

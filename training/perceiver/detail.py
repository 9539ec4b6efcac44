"""Teaches the patch network whole images, real and synthetic.

python -m training.perceiver.detail CLEAN REAL PATCHES --steps 2200 --out detail.safetensors
"""

from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import load_file
from torch import Tensor

from agenticvision.vision.degrade import REFERENCE_SIDE
from agenticvision.vision.kinds import Kind
from agenticvision.vision.perceiver.glimpses import glimpse
from agenticvision.vision.pixels import Pixels, long_side, rescale, shrink_to
from training import common
from training.perceiver.faults import photograph, random_mixture
from training.perceiver.labels import Bounds, RealPhotos, as_tensor, ordinal_loss, with_faults
from training.perceiver.networks import PATCH_KINDS, DetailRater

AS_THEY_ARE = {
    "clean": 42, "pristine": 3, "noise": 13, "motion_blur": 14, "defocus_blur": 6, "rain": 10,
    "haze": 8, "low_light": 4,
}  # fmt: skip
TO_DEGRADE = {"clean": 1.0, "pristine": 0.8}
# Faults under a loss of resolution are the hardest to see, so they come up often.
CHANCES: dict[Kind, float] = {
    "noise": 0.3, "motion_blur": 0.32, "defocus_blur": 0.3, "jpeg": 0.15, "rain": 0.15,
    "haze": 0.15, "low_light": 0.15, "low_resolution": 0.4,
}  # fmt: skip


def example(photos: RealPhotos, rng: Generator) -> tuple[Pixels, float, Bounds]:
    synthetic = rng.random() < 0.6
    photo, bounds = photos.pick(TO_DEGRADE if synthetic else AS_THEY_ARE, rng)
    height, width = (round(side * rng.uniform(0.75, 1)) for side in photo.shape[:2])
    pixels = common.random_crop(photo, height, width, rng)
    if synthetic:
        pixels = shrink_to(pixels, int(rng.choice([640, 768, 900])))
    elif rng.random() < 0.5:  # The size must not give the class away. Shrinking removes noise.
        low = 0.85 if bounds["noise"][0] else max(0.4, 400 / long_side(pixels))
        pixels = rescale(pixels, rng.uniform(min(low, 1), 1.3))
    faults = random_mixture(CHANCES, rng) if synthetic else []
    pixels = photograph(pixels, faults, long_side(pixels) / REFERENCE_SIDE, rng)
    if bounds["rain"][0]:  # Not every rainy photo has streaks where the patches fall.
        bounds["rain"] = (1.6, 4.0)
    seen = glimpse(pixels)
    return seen.patches, seen.log_zoom, with_faults(bounds, faults)


def main() -> None:
    parser = common.recipe_arguments(__doc__)
    parser.add_argument("real", type=Path, help="real photos, in a folder for each class")
    parser.add_argument("patches", type=Path, help="the trained patch network")
    options = parser.parse_args()
    torch.manual_seed(options.seed)
    rng = np.random.default_rng(options.seed)
    photos = RealPhotos.load(options.photos, options.real, lambda pixels: pixels)
    network = DetailRater().to(memory_format=torch.channels_last)
    network.patch.load_state_dict(load_file(options.patches))
    network.patch.eval()  # Patches of one image are too alike for batch statistics.
    made = [example(photos, rng) for _ in range(1000)]

    def next_loss() -> Tensor:
        made.extend(example(photos, rng) for _ in range(7))
        chosen = [made[index] for index in rng.integers(len(made), size=20)]
        patches, zooms, bounds = zip(*chosen, strict=True)
        flips = [axis for axis in (2, 3) if rng.random() < 0.5]
        with torch.autocast("cpu"):
            predicted = network(
                torch.from_numpy(np.stack(patches)).flip(flips), torch.tensor(zooms)
            )
        return ordinal_loss(predicted, as_tensor(bounds, PATCH_KINDS))

    common.train({network.patch: 4e-4, network.head: 1.5e-3}, next_loss, options.steps, 0.05)
    common.save(network, options.out)


if __name__ == "__main__":
    main()

"""Fine-tunes the perceiver's scene network on real and synthetic rain, haze and darkness.

python -m training.perceiver.scene CLEAN REAL --steps 1100 --out scene.safetensors
"""

from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from agenticvision.vision.degrade import REFERENCE_SIDE
from agenticvision.vision.kinds import Kind
from agenticvision.vision.perceiver.glimpses import THUMBNAIL, tones_of
from agenticvision.vision.pixels import Pixels, long_side, resize, shrink_to
from training import common
from training.perceiver.faults import photograph, random_mixture
from training.perceiver.labels import Bounds, RealPhotos, as_tensor, ordinal_loss, with_faults
from training.perceiver.networks import SCENE_KINDS, SceneRater

AS_THEY_ARE = {
    "clean": 40, "pristine": 8, "rain": 14, "haze": 14, "low_light": 12,
    "noise": 4, "motion_blur": 5, "defocus_blur": 2,
}  # fmt: skip
TO_DEGRADE = {"clean": 1.0, "pristine": 1.0}
CHANCES: dict[Kind, float] = {
    "haze": 0.3, "low_light": 0.4, "rain": 0.2, "noise": 0.2, "motion_blur": 0.2,
    "defocus_blur": 0.2, "jpeg": 0.15,
}  # fmt: skip


def example(photos: RealPhotos, rng: Generator) -> tuple[Pixels, Bounds]:
    synthetic = rng.random() < 0.45
    photo, bounds = photos.pick(TO_DEGRADE if synthetic else AS_THEY_ARE, rng)
    height, width = (round(side * rng.uniform(0.6, 1)) for side in photo.shape[:2])
    pixels = common.random_crop(photo, height, width, rng)
    faults = random_mixture(CHANCES, rng) if synthetic else []
    pixels = photograph(pixels, faults, long_side(pixels) / REFERENCE_SIDE, rng)
    bounds = with_faults(bounds, faults)
    if any(fault.kind == "rain" for fault in faults):  # Thin streaks vanish in a thumbnail.
        bounds["rain"] = (bounds["rain"][0] - 1, bounds["rain"][1])
    return resize(pixels, THUMBNAIL, THUMBNAIL), bounds


def main() -> None:
    parser = common.recipe_arguments(__doc__)
    parser.add_argument("real", type=Path, help="real photos, in a folder for each class")
    options = parser.parse_args()
    torch.manual_seed(options.seed)
    rng = np.random.default_rng(options.seed)
    photos = RealPhotos.load(options.photos, options.real, lambda pixels: shrink_to(pixels, 384))
    network = SceneRater(pretrained=True).to(memory_format=torch.channels_last)
    network.early.eval()  # ImageNet's batch statistics stay: our batches are small and lopsided.
    network.late.eval()

    def next_loss() -> Tensor:
        thumbnails, bounds = zip(*(example(photos, rng) for _ in range(32)), strict=True)
        tones = torch.from_numpy(np.stack([tones_of(thumbnail) for thumbnail in thumbnails]))
        with torch.autocast("cpu"):
            predicted = network(torch.from_numpy(np.stack(thumbnails)), tones)
        return ordinal_loss(predicted, as_tensor(bounds, SCENE_KINDS))

    heads = nn.ModuleList([network.looks, network.tones, network.head])
    common.train({network.late: 1.5e-4, heads: 2e-3}, next_loss, options.steps, weight_decay=0.05)
    common.save(network, options.out)


if __name__ == "__main__":
    main()

"""Trains the perceiver on degraded copies of clean photos.

python -m training.perceiver PHOTOS --examples 9000 --minutes 7
"""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from agenticvision.core.weights import BUNDLED_FOLDER
from agenticvision.vision.degrade import degrade, in_camera_order, recompress
from agenticvision.vision.kinds import KINDS, LEARNED_KINDS
from agenticvision.vision.perceiver.glimpses import Glimpses, glimpse
from agenticvision.vision.perceiver.network import PerceiverNet
from agenticvision.vision.pixels import Pixels, rescale
from training import common

SEVERITY_BORDERS = torch.tensor([0.5, 1.5, 2.5, 3.5])


def example(photo: Pixels, rng: Generator) -> tuple[Glimpses, list[float]]:
    height, width = (round(side * rng.uniform(0.7, 1)) for side in photo.shape[:2])
    pixels = common.random_crop(photo, height, width, rng)
    count = rng.choice(4, p=[0.17, 0.28, 0.37, 0.18])
    kinds = [KINDS[index] for index in rng.permutation(len(KINDS))[:count]]
    faults = [common.random_fault(kind, rng, lowest=rng.choice([0.3, 1.6, 1.6])) for kind in kinds]
    if rng.random() < 0.7:
        faults = in_camera_order(faults)
    if rng.random() < 0.25:
        pixels = rescale(pixels, rng.uniform(0.7, 1.0))
    pixels = degrade(pixels, faults, zoom=max(*pixels.shape, 560) / 640)
    if "jpeg" not in kinds and rng.random() < 0.35:
        pixels = recompress(pixels, int(rng.integers(70, 98)))
    levels = {fault.kind: fault.level for fault in faults}
    return glimpse(pixels), [levels.get(kind, 0.0) for kind in LEARNED_KINDS]


def ordinal_loss(predicted: Tensor, levels: Tensor) -> Tensor:
    """Asks of each border between two severities on which side the level lies."""
    above = torch.sigmoid(8 * (levels[..., None] - SEVERITY_BORDERS))
    return F.binary_cross_entropy_with_logits(
        2.5 * (predicted[..., None] - SEVERITY_BORDERS), above
    )


def main() -> None:
    parser = common.recipe_arguments(__doc__)
    parser.add_argument("--examples", type=int, default=9000)
    options = parser.parse_args()
    torch.manual_seed(options.seed)
    rng = np.random.default_rng(options.seed)
    photos = common.load_photos(options.photos)
    examples = [example(photos[i % len(photos)], rng) for i in range(options.examples)]
    columns = [*zip(*(seen for seen, _ in examples), strict=True), [row for _, row in examples]]
    thumbnails, patches, zooms, levels = (torch.from_numpy(np.array(c)) for c in columns)
    network = PerceiverNet().to(memory_format=torch.channels_last)

    def next_loss() -> Tensor:
        chosen = torch.randint(len(levels), (32,))
        flips = [axis for axis in (-2, -3) if rng.random() < 0.5]
        with torch.autocast("cpu"):
            predicted = network(
                thumbnails[chosen], patches[chosen].flip(flips), zooms[chosen].float()
            )
        return ordinal_loss(predicted, levels[chosen].float())

    common.train(network, next_loss, options.minutes, learning_rate=3e-3, weight_decay=0.05)
    common.save(network, options.out or BUNDLED_FOLDER / "perceiver.safetensors")


if __name__ == "__main__":
    main()

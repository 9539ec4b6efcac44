"""Trains the perceiver's patch network, on whole images with real and synthetic faults."""

from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from agenticvision.vision.kinds import Kind
from agenticvision.vision.perceiver.inputs import extract_inputs
from agenticvision.vision.pixels import Floats, Pixels, long_side, rescale, shrink_to
from training import common, loop
from training.perceiver.faults import photograph
from training.perceiver.labels import RealPhotos, as_array, ordinal_loss, with_faults
from training.perceiver.networks import PATCH_KINDS, DetailRater

AS_THEY_ARE = {
    "clean": 46, "pristine": 6, "noise": 12, "motion_blur": 10, "defocus_blur": 7, "rain": 10,
    "haze": 6, "low_light": 3,
}  # fmt: skip
TO_DEGRADE = {"clean": 1.0, "pristine": 2.0}
# Faults under a loss of resolution are the hardest to see, so they come up often.
CHANCES: dict[Kind, float] = {
    "noise": 0.28, "motion_blur": 0.3, "defocus_blur": 0.27, "jpeg": 0.17, "rain": 0.2,
    "haze": 0.13, "low_light": 0.13, "low_resolution": 0.36,
}  # fmt: skip


def example(photos: RealPhotos, rng: Generator) -> tuple[Pixels, np.float32, Floats]:
    synthetic = rng.random() < 0.62
    photo, bounds = photos.pick(TO_DEGRADE if synthetic else AS_THEY_ARE, rng)
    height, width = (round(side * rng.uniform(0.75, 1)) for side in photo.shape[:2])
    pixels = common.random_crop(photo, height, width, rng)
    if synthetic:
        pixels = shrink_to(pixels, int(rng.choice([512, 640, 768, 900])))
    if rng.random() < (0.3 if synthetic else 0.5):
        # The size must not give the class away. Shrinking would remove noise, though.
        low = 0.85 if bounds["noise"][0] else max(0.4, 340 / long_side(pixels))
        pixels = rescale(pixels, rng.uniform(min(low, 1), 1.4))
    pixels, faults = photograph(pixels, CHANCES if synthetic else {}, rng)
    if bounds["rain"][0]:  # Not every rainy photo has streaks where the patches fall.
        bounds["rain"] = (1.6, 4.0)
    seen = extract_inputs(pixels)
    known = as_array(with_faults(bounds, faults), PATCH_KINDS)
    return seen.patches, np.float32(seen.log_zoom), known


def main() -> None:
    options = common.recipe_arguments(__doc__).parse_args()
    photos = RealPhotos.load(options.photos, lambda pixels: pixels)
    examples = loop.Examples(partial(example, photos), 100_000, options)
    network = DetailRater()
    if options.batch < 32:  # Patches of a few images are too alike for batch statistics.
        network.patch.eval()

    def loss_of(patches: Tensor, log_zoom: Tensor, bounds: Tensor) -> Tensor:
        # Flips and swapped colours make a patch new again at no cost to the workers.
        patches = patches.flip([axis for axis in (2, 3, 4) if torch.rand(()) < 0.5])
        with loop.half_precision():
            levels, votes = network(patches, log_zoom)
        # Asking each patch too keeps the network from knowing an image by its best one.
        return ordinal_loss(levels, bounds) + 0.5 * ordinal_loss(votes, bounds[:, None])

    loop.train(network, {network: 2e-3}, examples, loss_of, options, weight_decay=0.1)


if __name__ == "__main__":
    main()

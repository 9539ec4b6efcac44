"""Trains the perceiver's patch network, on whole images with real and synthetic faults."""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from agenticvision.vision.kinds import MAX_LEVEL, Kind
from agenticvision.vision.perceiver.inputs import extract_inputs
from agenticvision.vision.pixels import Floats, Pixels, long_side, rescale, shrink_to
from training import common, loop
from training.examples import Examples
from training.perceiver.faults import photograph
from training.perceiver.labels import (
    Bounds,
    LevelRange,
    RealPhotos,
    as_array,
    ordinal_loss,
    with_faults,
)
from training.perceiver.networks import PATCH_KINDS, DetailRater

SYNTHETIC_SHARE = 0.62
REAL_CLASS_WEIGHTS = {
    "clean": 46, "pristine": 6, "noise": 12, "motion_blur": 10, "defocus_blur": 7, "rain": 10,
    "haze": 6, "low_light": 3,
}  # fmt: skip
SYNTHETIC_CLASS_WEIGHTS = {"clean": 1.0, "pristine": 2.0}
# Faults under a loss of resolution are the hardest to see, so they come up often.
FAULT_CHANCES: dict[Kind, float] = {
    "noise": 0.28, "motion_blur": 0.3, "defocus_blur": 0.27, "jpeg": 0.17, "rain": 0.2,
    "haze": 0.13, "low_light": 0.13, "low_resolution": 0.36,
}  # fmt: skip

MIN_BATCH_FOR_STATISTICS = 32  # The patches of fewer images are too alike.
FLIPPED_AXES = (2, 3, 4)  # Rows, columns and colours.


class Example(NamedTuple):
    """The network's inputs, and the bounds of each of `PATCH_KINDS`."""

    patches: Pixels
    log_zoom: np.float32
    bounds: Floats


def example(photos: RealPhotos, rng: Generator) -> Example:
    """Makes an example of a photo as it is, or of a good one with synthetic faults."""
    is_synthetic = rng.random() < SYNTHETIC_SHARE
    class_weights = SYNTHETIC_CLASS_WEIGHTS if is_synthetic else REAL_CLASS_WEIGHTS
    photo, bounds = photos.pick(class_weights, rng)

    pixels = common.random_part(photo, 0.75, rng)
    if is_synthetic:
        pixels = shrink_to(pixels, int(rng.choice([512, 640, 768, 900])))
    rescaling_chance = 0.3 if is_synthetic else 0.5
    if rng.random() < rescaling_chance:
        pixels = _at_random_size(pixels, bounds, rng)
    pixels, faults = photograph(pixels, FAULT_CHANCES if is_synthetic else {}, rng)

    if bounds["rain"].lowest > 0:  # Not every rainy photo has streaks where the patches fall.
        bounds["rain"] = LevelRange(1.6, MAX_LEVEL)
    bounds = with_faults(bounds, faults)

    inputs = extract_inputs(pixels)
    return Example(inputs.patches, np.float32(inputs.log_zoom), as_array(bounds, PATCH_KINDS))


def _at_random_size(pixels: Pixels, bounds: Bounds, rng: Generator) -> Pixels:
    """Keeps the size from giving the class away. Shrinking a noisy photo far would clean it."""
    is_noisy = bounds["noise"].lowest > 0
    least_factor = 0.85 if is_noisy else max(0.4, 340 / long_side(pixels))
    return rescale(pixels, rng.uniform(min(least_factor, 1), 1.4))


def main() -> None:
    options = common.recipe_arguments(__doc__).parse_args()
    photos = RealPhotos.load(options.photos, lambda pixels: pixels)
    examples = Examples(partial(example, photos), options)

    network = DetailRater()
    if options.batch < MIN_BATCH_FOR_STATISTICS:
        network.patch.eval()

    def loss_of(patches: Tensor, log_zoom: Tensor, bounds: Tensor) -> Tensor:
        # Flips and swapped colours make a patch new again at no cost to the workers.
        patches = patches.flip([axis for axis in FLIPPED_AXES if torch.rand(()) < 0.5])
        with loop.half_precision():
            levels, votes = network(patches, log_zoom)

        # Asking each patch too keeps the network from knowing an image by its best one.
        return ordinal_loss(levels, bounds) + 0.5 * ordinal_loss(votes, bounds[:, None])

    loop.train(network, {network: 2e-3}, examples, loss_of, options, weight_decay=0.1)


if __name__ == "__main__":
    main()

"""Trains the network that dehazes and brightens."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from torch import Tensor

from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels, resize, shrink_to, to_pixels
from agenticvision.vision.restorers.networks import ToneNet
from agenticvision.vision.synthesis.faults import Degradation, degrade, draw_seed
from training import common, loop
from training.examples import Examples
from training.restorers.losses import log_error

SIDE = ToneNet.THUMBNAIL
COMPANION_CHANCES: dict[Kind, float] = {"motion_blur": 0.2, "defocus_blur": 0.2, "rain": 0.05}
NOISE_CHANCE = 0.3
LIGHTS_CHANCE = 0.15

# Grey levels that a photo must meet to serve as a target.
MIN_BRIGHTNESS = 65
MAX_BLACK_LEVEL = 35


class Example(NamedTuple):
    """A faulty thumbnail, its target, and the index of its job in `ToneNet.JOBS`."""

    faulty: Pixels
    target: Pixels
    job: int


def example(photos: list[Pixels], rng: Generator) -> Example:
    """Makes a hazy or dark copy of a photo."""
    target = _random_target(photos, rng)
    job = int(rng.integers(len(ToneNet.JOBS)))
    style = common.random_style(rng, paper_share=0.6)
    fault = common.random_fault(ToneNet.JOBS[job], style, rng, lowest=1.2)

    faults = [fault]
    if rng.random() < NOISE_CHANCE:  # As much as is left of noise in a thumbnail.
        faults.append(Degradation("noise", rng.uniform(0, 1.5), draw_seed(rng), "paper"))
    faulty = degrade(target, faults)

    if rng.random() < LIGHTS_CHANCE:
        faulty = common.with_lights(faulty, fault.seed)
        target = common.with_lights(target, fault.seed)
    return Example(faulty, target, job)


def _random_target(photos: list[Pixels], rng: Generator) -> Pixels:
    photo = photos[rng.integers(len(photos))]
    thumbnail = resize(common.random_part(photo, 0.6, rng), SIDE, SIDE)

    # Each copy is exposed a little differently, so that photos cannot be learned by heart.
    curve = to_pixels(np.linspace(0, 1, 256) ** rng.uniform(0.88, 1.08))
    return degrade(curve[thumbnail], common.random_faults(COMPANION_CHANCES, "camera", rng))


def is_good_target(photo: Pixels) -> bool:
    """Rules out night scenes and grey days, which a restored photo should not look like."""
    black_level = np.quantile(photo.min(axis=2), 0.002)
    return bool(photo.mean() > MIN_BRIGHTNESS and black_level < MAX_BLACK_LEVEL)


def main() -> None:
    options = common.recipe_arguments(__doc__).parse_args()
    shrink = partial(shrink_to, side=2 * SIDE)
    photos = common.load_photos(options.photos / "pristine", shrink)
    photos += common.load_photos(options.photos / "clean", shrink)

    targets = [photo for photo in photos if is_good_target(photo)]
    examples = Examples(partial(example, targets), options)
    network = ToneNet()

    def loss_of(faulty: Tensor, target: Tensor, job: Tensor) -> Tensor:
        restored = network(loop.as_floats(faulty), job)
        return log_error(restored, loop.as_floats(target), floor=6e-4)

    loop.train(network, {network: 1e-3}, examples, loss_of, options, weight_decay=0.1)


if __name__ == "__main__":
    main()

"""Trains the network that dehazes and brightens."""

from functools import partial

import numpy as np
from numpy.random import Generator
from torch import Tensor

from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels, resize, shrink_to, to_pixels
from agenticvision.vision.restorers.networks import ToneNet
from agenticvision.vision.synthesis.faults import Degradation, degrade
from training import common, loop
from training.restorers.losses import log_error

COMPANIONS: dict[Kind, float] = {"motion_blur": 0.2, "defocus_blur": 0.2, "rain": 0.05}
SIDE = ToneNet.THUMBNAIL


def example(photos: list[Pixels], rng: Generator) -> tuple[Pixels, Pixels, int]:
    photo = photos[rng.integers(len(photos))]
    height, width = (round(side * rng.uniform(0.6, 1)) for side in photo.shape[:2])
    target = resize(common.random_crop(photo, height, width, rng), SIDE, SIDE)
    # Each copy is exposed a little differently, so that photos cannot be learned by heart.
    target = to_pixels(np.linspace(0, 1, 256) ** rng.uniform(0.88, 1.08))[target]
    target = degrade(target, common.random_faults(COMPANIONS, "camera", rng))
    job = int(rng.integers(len(ToneNet.JOBS)))
    fault = common.random_fault(ToneNet.JOBS[job], common.random_style(rng, 0.6), rng, lowest=1.2)
    faults = [fault]
    if rng.random() < 0.3:  # What is left of noise in a thumbnail.
        faults.append(Degradation("noise", rng.uniform(0, 1.5), int(rng.integers(2**32)), "paper"))
    faulty = degrade(target, faults)
    if rng.random() < 0.15:
        faulty, target = (common.with_lights(image, fault.seed) for image in (faulty, target))
    return faulty, target, job


def main() -> None:
    options = common.recipe_arguments(__doc__).parse_args()
    shrink = partial(shrink_to, side=2 * SIDE)
    photos = [
        photo
        for name in ("pristine", "clean")
        for photo in common.load_photos(options.photos / name, shrink)
        if is_worth_aiming_at(photo)
    ]
    examples = loop.Examples(partial(example, photos), 100_000, options)
    network = ToneNet()

    def loss_of(faulty: Tensor, target: Tensor, job: Tensor) -> Tensor:
        return log_error(network(loop.as_floats(faulty), job), loop.as_floats(target), floor=6e-4)

    loop.train(network, {network: 1e-3}, examples, loss_of, options, weight_decay=0.1)


def is_worth_aiming_at(photo: Pixels) -> bool:
    """A night scene or a grey day is no fault, but it is not what a restored photo should be."""
    return bool(photo.mean() > 65 and np.quantile(photo.min(axis=2), 0.002) < 35)


if __name__ == "__main__":
    main()

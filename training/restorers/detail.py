"""Trains the network that denoises, deblurs, deblocks, derains and upscales.

A tool meets mixtures and the results of other tools, so its inputs carry those too.
"""

from functools import partial
from typing import cast

import torch
from numpy.random import Generator
from torch import Tensor

from agenticvision.core.libraries import torch_device
from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels, resize
from agenticvision.vision.restorers.networks import DetailNet
from agenticvision.vision.restorers.toolbox import ALSO_TREATS
from agenticvision.vision.synthesis.camera import recompress
from agenticvision.vision.synthesis.faults import Degradation, degrade
from training import common, loop
from training.restorers.losses import FeatureError, log_error, ssim

MARGIN = 8
SHARES = {
    "noise": 0.13, "motion_blur": 0.24, "defocus_blur": 0.21, "jpeg": 0.05, "rain": 0.1,
    "upscale_x2": 0.04, "upscale_x4": 0.23,
}  # fmt: skip
COMPANIONS: dict[Kind, float] = {
    "haze": 0.17, "low_light": 0.17, "rain": 0.04, "motion_blur": 0.07, "defocus_blur": 0.07,
    "noise": 0.12, "jpeg": 0.25,
}  # fmt: skip
# Little of a fault can be seen once an image is small, so the upscaler often meets it untreated.
UNDER_LOW_RESOLUTION: dict[Kind, float] = COMPANIONS | {
    "rain": 0.27, "motion_blur": 0.3, "defocus_blur": 0.2, "noise": 0.2, "jpeg": 0.1,
}  # fmt: skip
UPSCALING_LEVELS = {"upscale_x2": 2, "upscale_x4": 3}


def example(photos: list[Pixels], side: int, rng: Generator) -> tuple[Pixels, Pixels, list[int]]:
    """A faulty crop, its target, its job, and two jobs that could also be done in turn."""
    job = str(rng.choice(list(SHARES), p=list(SHARES.values())))
    photo = photos[rng.integers(len(photos))]
    # Shrinking hides the source's own JPEG artefacts, and gives the detail that small frames have.
    source_side = min(round(side * rng.choice([1, 1, 1, 1.3, 1.8])), *photo.shape[:2])
    crop = resize(common.random_crop(photo, source_side, source_side, rng), side, side)
    style = common.random_style(rng, 0.6)
    chances: dict[Kind, float]
    if job in UPSCALING_LEVELS:
        own = Degradation("low_resolution", UPSCALING_LEVELS[job], style=style)
        chances, chain = UNDER_LOW_RESOLUTION, [job, rng.choice(["motion_blur", "defocus_blur"])]
    else:
        # A few hardly have the fault, so that a false alarm does little harm.
        kind = cast(Kind, job)
        own = common.random_fault(kind, style, rng, lowest=0.1 if rng.random() < 0.12 else 1.4)
        chances = {other: chance * (other != kind) for other, chance in COMPANIONS.items()}
        chain = [rng.choice([job, *ALSO_TREATS[job]]), job]
    faults = common.in_some_order([own, *common.random_faults(chances, style, rng)], rng)
    kept = [fault for fault in faults if fault.kind not in (own.kind, *ALSO_TREATS[job])]
    zoom = rng.uniform(0.75, 1.25) if style == "paper" else rng.uniform(0.4, 1.4)
    faulty = degrade(crop, faults, zoom)
    if style == "camera" and rng.random() < 0.6:  # No real file is free of grain and compression.
        grain = Degradation("noise", rng.uniform(0, 1), int(rng.integers(2**32)))
        faulty = recompress(degrade(faulty, [grain]), int(rng.integers(60, 98)))
    inner = (slice(MARGIN, -MARGIN),) * 2
    jobs = [DetailNet.JOBS.index(name) for name in (job, *chain)]
    return resize(faulty, side, side)[inner], degrade(crop, kept, zoom)[inner], jobs


def main() -> None:
    parser = common.recipe_arguments(__doc__)
    parser.add_argument("--features", type=float, default=0.5, help="the feature loss's weight")
    parser.add_argument("--crop", type=int, default=160, help="a multiple of 16")
    options = parser.parse_args()
    photos = common.load_photos(options.photos / "pristine")
    examples = loop.Examples(partial(example, photos, options.crop + 2 * MARGIN), 100_000, options)
    network = DetailNet()
    feature_error = FeatureError().to(torch_device()).to(memory_format=torch.channels_last)

    chained = options.batch // 8  # These go through one job before they are taught another.

    def loss_of(faulty: Tensor, target: Tensor, jobs: Tensor) -> Tensor:
        faulty, target = loop.as_floats(faulty), loop.as_floats(target)
        with torch.no_grad(), loop.half_precision():
            faulty[:chained] = network(faulty[:chained], jobs[:chained, 1]).clamp(0, 1)
        with loop.half_precision():
            restored = network(faulty, torch.cat([jobs[:chained, 2], jobs[chained:, 0]]))
            unlike = options.features and options.features * feature_error(restored, target)
        return log_error(restored, target) - 3 * ssim(restored, target) + unlike

    loop.train(network, {network: 7e-4}, examples, loss_of, options, weight_decay=0.01)


if __name__ == "__main__":
    main()

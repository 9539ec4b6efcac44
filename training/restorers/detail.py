"""Trains the network that denoises, deblurs, deblocks, derains and upscales.

A tool meets mixtures and the results of other tools, so its inputs carry those too.
"""

from functools import partial
from typing import NamedTuple, cast

import torch
from numpy.random import Generator
from torch import Tensor

from agenticvision.core.devices import torch_device
from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels, resize
from agenticvision.vision.restorers.networks import DetailNet
from agenticvision.vision.restorers.toolbox import ALSO_TREATS
from agenticvision.vision.synthesis.camera import recompress
from agenticvision.vision.synthesis.faults import Degradation, Style, degrade, draw_seed
from training import common, loop
from training.examples import Examples
from training.restorers.losses import FeatureError, log_error, ssim

MARGIN = 8
JOB_SHARES = {
    "noise": 0.13, "motion_blur": 0.24, "defocus_blur": 0.21, "jpeg": 0.05, "rain": 0.1,
    "upscale_x2": 0.04, "upscale_x4": 0.23,
}  # fmt: skip
COMPANION_CHANCES: dict[Kind, float] = {
    "haze": 0.17, "low_light": 0.17, "rain": 0.04, "motion_blur": 0.07, "defocus_blur": 0.07,
    "noise": 0.12, "jpeg": 0.25,
}  # fmt: skip
# Little of a fault can be seen once an image is small, so the upscaler often meets it untreated.
UPSCALING_COMPANION_CHANCES: dict[Kind, float] = COMPANION_CHANCES | {
    "rain": 0.27, "motion_blur": 0.3, "defocus_blur": 0.2, "noise": 0.2, "jpeg": 0.1,
}  # fmt: skip
UPSCALING_LEVELS = {"upscale_x2": 2, "upscale_x4": 3}
FAINT_CHANCE = 0.12  # A few examples hardly have the fault, so that a false alarm does little harm.
FINISHING_CHANCE = 0.6


class Example(NamedTuple):
    """A faulty crop and its target.

    Attributes:
        jobs: Indices into `DetailNet.JOBS`: its job, then two that could do the same in turn.
    """

    faulty: Pixels
    target: Pixels
    jobs: list[int]


class _Problem(NamedTuple):
    """The fault that a job must remove, the chances of others, and two jobs to do in turn."""

    fault: Degradation
    companion_chances: dict[Kind, float]
    chain: tuple[str, str]


def example(photos: list[Pixels], side: int, rng: Generator) -> Example:
    """Degrades a crop of `side` pixels. Its target keeps the faults that the job leaves alone."""
    job = str(rng.choice(list(JOB_SHARES), p=list(JOB_SHARES.values())))
    crop = _random_square(photos, side, rng)
    style = common.random_style(rng, paper_share=0.6)
    problem = _random_problem(job, style, rng)

    companions = common.random_faults(problem.companion_chances, style, rng)
    faults = common.in_some_order([problem.fault, *companions], rng)
    zoom = rng.uniform(0.75, 1.25) if style == "paper" else rng.uniform(0.4, 1.4)
    faulty = degrade(crop, faults, zoom)
    if style == "camera" and rng.random() < FINISHING_CHANCE:
        faulty = _as_real_file(faulty, rng)

    treated = (problem.fault.kind, *ALSO_TREATS[job])
    target = degrade(crop, [fault for fault in faults if fault.kind not in treated], zoom)

    inner = slice(MARGIN, -MARGIN)
    jobs = [DetailNet.JOBS.index(name) for name in (job, *problem.chain)]
    return Example(resize(faulty, side, side)[inner, inner], target[inner, inner], jobs)


def _random_square(photos: list[Pixels], side: int, rng: Generator) -> Pixels:
    photo = photos[rng.integers(len(photos))]

    # Shrinking hides the source's own JPEG artefacts, and gives the detail that small frames have.
    shrinkage = rng.choice([1, 1, 1, 1.3, 1.8])
    source_side = min(round(side * shrinkage), *photo.shape[:2])
    return resize(common.random_crop(photo, source_side, source_side, rng), side, side)


def _random_problem(job: str, style: Style, rng: Generator) -> _Problem:
    if job in UPSCALING_LEVELS:
        fault = Degradation("low_resolution", UPSCALING_LEVELS[job], style=style)
        next_job = rng.choice(["motion_blur", "defocus_blur"])
        return _Problem(fault, UPSCALING_COMPANION_CHANCES, (job, next_job))

    kind = cast(Kind, job)
    lowest = 0.1 if rng.random() < FAINT_CHANCE else 1.4
    fault = common.random_fault(kind, style, rng, lowest)
    earlier_job = rng.choice([job, *ALSO_TREATS[job]])
    return _Problem(fault, COMPANION_CHANCES | {kind: 0}, (earlier_job, job))


def _as_real_file(pixels: Pixels, rng: Generator) -> Pixels:
    """Adds the grain and the compression of which no real file is free."""
    grain = Degradation("noise", rng.uniform(0, 1), draw_seed(rng))
    return recompress(degrade(pixels, [grain]), quality=int(rng.integers(60, 98)))


def main() -> None:
    parser = common.recipe_arguments(__doc__)
    parser.add_argument("--features", type=float, default=0.5, help="the feature loss's weight")
    parser.add_argument("--crop", type=int, default=160, help="a multiple of 16")
    options = parser.parse_args()

    photos = common.load_photos(options.photos / "pristine")
    examples = Examples(partial(example, photos, options.crop + 2 * MARGIN), options)
    network = DetailNet()
    feature_error = FeatureError().to(torch_device()).to(memory_format=torch.channels_last)
    chained = options.batch // 8  # So many go through one job before they are taught another.

    def loss_of(faulty: Tensor, target: Tensor, jobs: Tensor) -> Tensor:
        faulty = loop.as_floats(faulty)
        target = loop.as_floats(target)
        own_jobs, first_jobs, second_jobs = jobs.unbind(1)

        with torch.no_grad(), loop.half_precision():
            faulty[:chained] = network(faulty[:chained], first_jobs[:chained]).clamp(0, 1)

        taught_jobs = torch.cat([second_jobs[:chained], own_jobs[chained:]])
        with loop.half_precision():
            restored = network(faulty, taught_jobs)
            feature_loss = feature_error(restored, target) if options.features else 0

        pixel_loss = log_error(restored, target) - 3 * ssim(restored, target)
        return pixel_loss + options.features * feature_loss

    loop.train(network, {network: 7e-4}, examples, loss_of, options, weight_decay=0.01)


if __name__ == "__main__":
    main()

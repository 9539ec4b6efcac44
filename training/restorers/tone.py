"""Trains the network that dehazes and brightens."""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels, resize, shrink_to, to_pixels
from agenticvision.vision.restorers.networks import ToneNet
from agenticvision.vision.synthesis.faults import Degradation, degrade, draw_seed
from training import common, loop
from training.examples import Examples
from training.restorers import night
from training.restorers.losses import log_error

SIDE = ToneNet.THUMBNAIL
CASE_SHARES = {"haze": 0.42, "dark": 0.4, "dark_with_overlay": 0.04, "night": 0.14}
BLUR_CHANCES: dict[Kind, float] = {"motion_blur": 0.17, "defocus_blur": 0.22}
RAIN_CHANCE = 0.05
NOISE_CHANCE = 0.25
FAINT_CHANCE = 0.04  # A few examples hardly have the fault, so that a false alarm does little harm.
OVERLAY_CHANCE = 0.15
DAY_FOR_NIGHT_CHANCE = 0.35

# Grey levels that a photo must meet to serve as a target.
MIN_BRIGHTNESS = 65
MAX_BLACK_LEVEL = 35

SCORED = np.s_[::2, ::2]
"""Curves are smooth, so these few pixels are enough to score them on."""


class Photos(NamedTuple):
    """Well exposed photos, and photos of the night."""

    day: list[Pixels]
    night: list[Pixels]


class Example(NamedTuple):
    """What the network reads, what its curves are applied to, and what they should give.

    Attributes:
        faulty: Has no noise. Else the curves would learn to hide noise by lowering the contrast.
        job: An index into `ToneNet.JOBS`.
    """

    seen: Pixels
    faulty: Pixels
    target: Pixels
    job: int


def example(photos: Photos, rng: Generator) -> Example:
    """Makes a hazy or dark copy of a photo."""
    case = rng.choice(list(CASE_SHARES), p=list(CASE_SHARES.values()))
    kind: Kind = "haze" if case == "haze" else "low_light"

    if case == "night":
        faulty, target = _night_pair(photos, rng)
    elif case == "dark_with_overlay":
        target = _random_target(photos.day, rng)
        faulty, target = _with_overlay(_underexposed(target, rng), target, rng)
    else:
        target = _random_target(photos.day, rng)
        faulty = degrade(target, [_random_fault(kind, rng)])

    if case in ("haze", "night") and rng.random() < OVERLAY_CHANCE:
        faulty, target = _with_overlay(faulty, target, rng)

    seen = faulty
    if rng.random() < NOISE_CHANCE:
        level = rng.uniform(0, 1.5)  # As much as is left of noise in a thumbnail.
        seen = degrade(faulty, [Degradation("noise", level, draw_seed(rng), "paper")])
    return Example(seen, faulty[SCORED], target[SCORED], ToneNet.JOBS.index(kind))


def _random_fault(kind: Kind, rng: Generator) -> Degradation:
    style = common.random_style(rng, paper_share=0.6 if kind == "haze" else 0.75)
    if rng.random() < FAINT_CHANCE:
        return Degradation(kind, rng.uniform(0, 1.2), draw_seed(rng), style)
    return common.random_fault(kind, style, rng, lowest=1.2)


def _random_thumbnail(photos: list[Pixels], rng: Generator) -> Pixels:
    photo = photos[rng.integers(len(photos))]
    return resize(common.random_part(photo, 0.6, rng), SIDE, SIDE)


def _random_target(photos: list[Pixels], rng: Generator) -> Pixels:
    thumbnail = _random_thumbnail(photos, rng)
    while not is_good_target(thumbnail):
        thumbnail = _random_thumbnail(photos, rng)

    # Each copy is graded a little differently, so that photos cannot be learned by heart.
    graded = to_pixels(np.linspace(0, 1, 256) ** rng.uniform(0.88, 1.08))[thumbnail]

    companions = common.random_faults(BLUR_CHANCES, "camera", rng)
    if rng.random() < RAIN_CHANCE:
        companions.append(common.random_fault("rain", "camera", rng))
    return degrade(graded, companions)


def _night_pair(photos: Photos, rng: Generator) -> tuple[Pixels, Pixels]:
    is_daylit = rng.random() < DAY_FOR_NIGHT_CHANCE
    thumbnail = _random_thumbnail(photos.day if is_daylit else photos.night, rng)
    soft = degrade(thumbnail, common.random_faults(BLUR_CHANCES, "camera", rng))

    frame = night.as_night_frame(soft, is_daylit, rng)
    return frame, night.brightened(frame)


def _underexposed(pixels: Pixels, rng: Generator) -> Pixels:
    """Darkens without crushing blacks. A curve that brought them back would grey a bar too."""
    curve = rng.uniform(0.15, 0.7) * np.linspace(0, 1, 256) ** rng.uniform(1, 1.4)
    return to_pixels(curve)[pixels]


def _with_overlay(faulty: Pixels, target: Pixels, rng: Generator) -> tuple[Pixels, Pixels]:
    """Adds the same lights to both, and often a black bar along one edge."""
    seed = draw_seed(rng)
    bar = rng.integers(1, 14) if rng.random() < 0.4 else 0
    rows = slice(bar) if rng.random() < 0.5 else slice(len(faulty) - bar, None)

    def overlaid(pixels: Pixels) -> Pixels:
        barred = pixels.copy()
        barred[rows] = 0
        return common.with_lights(barred, seed)

    return overlaid(faulty), overlaid(target)


def is_good_target(photo: Pixels) -> bool:
    """Rules out night scenes and grey days, which a restored photo should not look like."""
    sparse = photo[::2, ::2]
    black_level = np.quantile(sparse.min(axis=2), 0.002)
    return bool(sparse.mean() > MIN_BRIGHTNESS and black_level < MAX_BLACK_LEVEL)


def loss_of(network: ToneNet, seen: Tensor, faulty: Tensor, target: Tensor, job: Tensor) -> Tensor:
    target = loop.as_floats(target)
    curves = network.read_curves(loop.as_floats(seen), job)
    restored = ToneNet.apply_curves(loop.as_floats(faulty), curves)

    # To overshoot black or white is no error where the target is black or white.
    clipped = restored.clamp(0, 1)
    return log_error(torch.where(clipped == target, clipped, restored), target, floor=4e-4)


def main() -> None:
    options = common.recipe_arguments(__doc__).parse_args()

    def load(folder: str) -> list[Pixels]:
        return common.load_photos(options.photos / folder, partial(shrink_to, side=2 * SIDE))

    photos = Photos(day=load("pristine") + load("clean"), night=load("low_light"))
    examples = Examples(partial(example, photos), options)
    network = ToneNet()
    loop.train(network, {network: 1e-3}, examples, partial(loss_of, network), options, 0.1)


if __name__ == "__main__":
    main()

"""Fine-tunes the perceiver's scene network on real and synthetic rain, haze and darkness."""

from functools import partial
from typing import NamedTuple

from numpy.random import Generator
from torch import Tensor, nn

from agenticvision.vision.kinds import MAX_LEVEL, Kind
from agenticvision.vision.perceiver.inputs import THUMBNAIL, tones_of
from agenticvision.vision.pixels import Floats, Pixels, resize, shrink_to
from agenticvision.vision.synthesis.faults import draw_seed
from training import common, loop
from training.examples import Examples
from training.perceiver.faults import behind_wet_glass, from_above, photograph
from training.perceiver.labels import (
    EVIDENT,
    LevelRange,
    RealPhotos,
    as_array,
    ordinal_loss,
    with_faults,
)
from training.perceiver.networks import SCENE_KINDS, SceneRater

SYNTHETIC_SHARE = 0.5
REAL_CLASS_WEIGHTS = {
    "clean": 42, "pristine": 8, "rain": 17, "haze": 14, "low_light": 10,
    "noise": 3, "motion_blur": 4, "defocus_blur": 2,
}  # fmt: skip
SYNTHETIC_CLASS_WEIGHTS = {"clean": 1.0, "pristine": 1.5}
FAULT_CHANCES: dict[Kind, float] = {
    "haze": 0.27, "low_light": 0.38, "rain": 0.1, "noise": 0.15, "motion_blur": 0.2,
    "defocus_blur": 0.2, "jpeg": 0.1,
}  # fmt: skip
FROM_ABOVE_CHANCE = 0.2
WET_GLASS_CHANCE = 0.06
LIGHTS_CHANCE = 0.12


class Example(NamedTuple):
    """The network's inputs, and the bounds of each of `SCENE_KINDS`."""

    thumbnail: Pixels
    tones: Floats
    bounds: Floats


def example(photos: RealPhotos, rng: Generator) -> Example:
    """Makes an example of a photo as it is, or of a good one with synthetic faults."""
    is_synthetic = rng.random() < SYNTHETIC_SHARE
    class_weights = SYNTHETIC_CLASS_WEIGHTS if is_synthetic else REAL_CLASS_WEIGHTS
    photo, bounds = photos.pick(class_weights, rng)
    pixels = common.random_part(photo, 0.6, rng)

    is_clear = bounds["haze"].highest <= 0.5
    if not is_synthetic and is_clear and rng.random() < FROM_ABOVE_CHANCE:
        pixels = from_above(pixels, rng)
        bounds["low_light"] = LevelRange(0.0, MAX_LEVEL)
    if is_synthetic and rng.random() < WET_GLASS_CHANCE:
        pixels = behind_wet_glass(pixels, rng)
        bounds["rain"] = EVIDENT

    pixels, faults = photograph(pixels, FAULT_CHANCES if is_synthetic else {}, rng)
    if rng.random() < LIGHTS_CHANCE:
        pixels = common.with_lights(pixels, draw_seed(rng))

    bounds = with_faults(bounds, faults)
    if any(fault.kind == "rain" for fault in faults):  # Thin streaks vanish in a thumbnail.
        lowest, highest = bounds["rain"]
        bounds["rain"] = LevelRange(lowest - 1, highest)

    thumbnail = resize(pixels, THUMBNAIL, THUMBNAIL)
    return Example(thumbnail, tones_of(thumbnail), as_array(bounds, SCENE_KINDS))


def main() -> None:
    options = common.recipe_arguments(__doc__).parse_args()
    photos = RealPhotos.load(options.photos, partial(shrink_to, side=384))
    examples = Examples(partial(example, photos), options)

    network = SceneRater(pretrained=True)
    network.early.eval()  # ImageNet's batch statistics stay: our batches are small and lopsided.
    network.late.eval()

    def loss_of(thumbnails: Tensor, tones: Tensor, bounds: Tensor) -> Tensor:
        with loop.half_precision():
            return ordinal_loss(network(thumbnails, tones), bounds)

    heads = nn.ModuleList([network.looks, network.tones, network.head])
    peak_rates = {network.late: 1.5e-4, heads: 2e-3}
    loop.train(network, peak_rates, examples, loss_of, options, weight_decay=0.05)


if __name__ == "__main__":
    main()

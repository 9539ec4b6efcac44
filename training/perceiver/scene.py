"""Fine-tunes the perceiver's scene network on real and synthetic rain, haze and darkness."""

from functools import partial

from numpy.random import Generator
from torch import Tensor, nn

from agenticvision.vision.kinds import Kind
from agenticvision.vision.perceiver.inputs import THUMBNAIL, tones_of
from agenticvision.vision.pixels import Floats, Pixels, resize, shrink_to
from training import common, loop
from training.perceiver.faults import behind_wet_glass, from_above, photograph
from training.perceiver.labels import RealPhotos, as_array, ordinal_loss, with_faults
from training.perceiver.networks import SCENE_KINDS, SceneRater

AS_THEY_ARE = {
    "clean": 42, "pristine": 8, "rain": 17, "haze": 14, "low_light": 10,
    "noise": 3, "motion_blur": 4, "defocus_blur": 2,
}  # fmt: skip
TO_DEGRADE = {"clean": 1.0, "pristine": 1.5}
CHANCES: dict[Kind, float] = {
    "haze": 0.27, "low_light": 0.38, "rain": 0.1, "noise": 0.15, "motion_blur": 0.2,
    "defocus_blur": 0.2, "jpeg": 0.1,
}  # fmt: skip


def example(photos: RealPhotos, rng: Generator) -> tuple[Pixels, Floats, Floats]:
    synthetic = rng.random() < 0.5
    photo, bounds = photos.pick(TO_DEGRADE if synthetic else AS_THEY_ARE, rng)
    height, width = (round(side * rng.uniform(0.6, 1)) for side in photo.shape[:2])
    pixels = common.random_crop(photo, height, width, rng)
    if not synthetic and bounds["haze"][1] <= 0.5 and rng.random() < 0.2:
        pixels, bounds["low_light"] = from_above(pixels, rng), (0.0, 4.0)
    if synthetic and rng.random() < 0.06:
        pixels, bounds["rain"] = behind_wet_glass(pixels, rng), (2.0, 3.7)
    pixels, faults = photograph(pixels, CHANCES if synthetic else {}, rng)
    if rng.random() < 0.12:
        pixels = common.with_lights(pixels, int(rng.integers(2**32)))
    bounds = with_faults(bounds, faults)
    if any(fault.kind == "rain" for fault in faults):  # Thin streaks vanish in a thumbnail.
        bounds["rain"] = (bounds["rain"][0] - 1, bounds["rain"][1])
    thumbnail = resize(pixels, THUMBNAIL, THUMBNAIL)
    return thumbnail, tones_of(thumbnail), as_array(bounds, SCENE_KINDS)


def main() -> None:
    options = common.recipe_arguments(__doc__).parse_args()
    photos = RealPhotos.load(options.photos, partial(shrink_to, side=384))
    examples = loop.Examples(partial(example, photos), 100_000, options)
    network = SceneRater(pretrained=True)
    network.early.eval()  # ImageNet's batch statistics stay: our batches are small and lopsided.
    network.late.eval()

    def loss_of(thumbnails: Tensor, tones: Tensor, bounds: Tensor) -> Tensor:
        with loop.half_precision():
            return ordinal_loss(network(thumbnails, tones), bounds)

    heads = nn.ModuleList([network.looks, network.tones, network.head])
    rates = {network.late: 1.5e-4, heads: 2e-3}
    loop.train(network, rates, examples, loss_of, options, weight_decay=0.05)


if __name__ == "__main__":
    main()

"""Trains the bundled restoration networks on degraded copies of clean photos.

    python -m training.restorers PHOTOS detail --steps 6300
    python -m training.restorers PHOTOS tone --steps 1700

A tool meets mixtures, so its inputs carry other faults too, which it learns to leave alone.
"""

from collections.abc import Callable

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from agenticvision.core.weights import BUNDLED_FOLDER
from agenticvision.vision.degrade import Degradation, degrade, in_camera_order
from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels, rescale, resize
from agenticvision.vision.restorers.networks import DetailNet, ToneNet
from training import common

CROP = 80
MARGIN = 16  # Cut off after blurring, since a crop's rim is blurred with pixels that are not there.
SENSOR_FAULTS = ("noise", "jpeg")

Example = Callable[[Pixels, Kind, Generator], tuple[Pixels, Pixels]]


def other_faults(kind: Kind, chances: dict[Kind, float], rng: Generator) -> list[Degradation]:
    return [
        common.random_fault(other, rng, lowest=0.5)
        for other, chance in chances.items()
        if other != kind and rng.random() < chance
    ]


def detail_example(photo: Pixels, kind: Kind, rng: Generator) -> tuple[Pixels, Pixels]:
    side = CROP + 2 * MARGIN
    # Shrinking hides the source's own JPEG artefacts, and gives the detail that small frames have.
    source_side = min(round(side * rng.choice([1, 1, 1.4, 2.5])), *photo.shape[:2])
    crop = resize(common.random_crop(photo, source_side, source_side, rng), side, side)
    chances: dict[Kind, float] = {
        "haze": 0.12, "low_light": 0.12, "rain": 0.05, "motion_blur": 0.08,
        "defocus_blur": 0.08, "noise": 0.12, "jpeg": 0.3,
    }  # fmt: skip
    others = in_camera_order(other_faults(kind, chances, rng))
    zoom = rng.uniform(0.5, 1.15)
    # No tool is asked to reproduce grain or blocks, which it could only guess at.
    kept = [fault for fault in others if fault.kind not in SENSOR_FAULTS]
    target = degrade(crop, kept, zoom)
    if kind == "low_resolution":
        small = rescale(target, 1 / rng.choice([2, 4, 4]))
        faulty = resize(degrade(small, [f for f in others if f not in kept]), side, side)
    else:
        faulty = degrade(crop, in_camera_order([*others, common.random_fault(kind, rng)]), zoom)
    return faulty[MARGIN:-MARGIN, MARGIN:-MARGIN], target[MARGIN:-MARGIN, MARGIN:-MARGIN]


def tone_example(photo: Pixels, kind: Kind, rng: Generator) -> tuple[Pixels, Pixels]:
    height, width = (round(side * rng.uniform(0.6, 1)) for side in photo.shape[:2])
    target = resize(common.random_crop(photo, height, width, rng), *[ToneNet.THUMBNAIL] * 2)
    return degrade(target, [common.random_fault(kind, rng, lowest=1.2)]), target


def main() -> None:
    parser = common.recipe_arguments(__doc__)
    parser.add_argument("network", choices=["detail", "tone"])
    options = parser.parse_args()
    torch.manual_seed(options.seed)
    rng = np.random.default_rng(options.seed)
    photos = common.load_photos(options.photos)
    network: DetailNet | ToneNet
    if options.network == "detail":
        network, example, batch_size = DetailNet(), detail_example, 12
    else:
        network, example, batch_size = ToneNet(), tone_example, 32
        photos = [rescale(photo, 0.25) for photo in photos]
    network.to(memory_format=torch.channels_last)

    def next_loss() -> Tensor:
        kinds = torch.arange(batch_size) % len(network.KINDS)
        pairs = [example(photos[rng.integers(len(photos))], network.KINDS[k], rng) for k in kinds]
        faulty, target = (common.as_batch(images) for images in zip(*pairs, strict=True))
        with torch.autocast("cpu", enabled=options.network == "detail"):
            restored = network(faulty, kinds)
        # The log makes this a PSNR loss: hard examples do not drown out easy ones.
        return ((restored - target).square().mean((1, 2, 3)) + 2e-4).log().mean()

    common.train({network: 1.5e-3}, next_loss, options.steps)
    common.save(network, options.out or BUNDLED_FOLDER / f"{options.network}.safetensors")


if __name__ == "__main__":
    main()

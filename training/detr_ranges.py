"""Measures the ranges of the activations in DETR's ResNet, by which they are coded in 8 bits.

python -m training.detr_ranges PHOTOS
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from transformers import AutoImageProcessor, AutoModelForObjectDetection

from agenticvision.vision.detection.detr.backbone import RANGES_FILE
from agenticvision.vision.detection.hub import DETR
from agenticvision.vision.images import load_image

ACTIVATIONS = ("act1", "act2", "bn3", "downsample", "act3")

Extremes = dict[str, list[tuple[float, float]]]
"""For each activation, its least and its greatest value on each photo."""


def extremes_on(photos: Sequence[Path]) -> Extremes:
    folder = DETR.fetch()
    processor = AutoImageProcessor.from_pretrained(folder)
    resnet = AutoModelForObjectDetection.from_pretrained(folder).model.backbone.model.eval()
    extremes: Extremes = defaultdict(list)

    def record(name: str, module: torch.nn.Module, inputs: object, output: torch.Tensor) -> None:
        extremes[name].append((min(output.min().item(), 0), output.max().item()))

    for name, module in resnet.named_modules():
        if name.endswith(ACTIVATIONS):
            module.register_forward_hook(partial(record, name))

    with torch.inference_mode():
        for photo in photos:
            resnet(processor(load_image(photo).pixels, return_tensors="pt")["pixel_values"])
    return extremes


def range_of(name: str, extremes: Sequence[tuple[float, float]]) -> list[float]:
    """Returns a usual photo's range, or in the last stage the widest of any photo.

    Early on, finer steps gain more than a rare clipped value costs. At the end the peaks are the
    objects themselves.
    """
    least, greatest = np.transpose(extremes)
    if name.startswith("layer4"):
        return [round(least.min(), 3), round(greatest.max(), 3)]
    return [round(least.mean(), 3), round(greatest.mean(), 3)]


def save(extremes: Extremes) -> None:
    lines = [f' "{name}": {json.dumps(range_of(name, each))}' for name, each in extremes.items()]
    RANGES_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    options = parser.parse_args()
    save(extremes_on(sorted(options.photos.rglob("*.jpg"))))


if __name__ == "__main__":
    main()

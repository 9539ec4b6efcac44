"""Chooses the guide's examples of each class, from images that are no blind checks."""

import base64
import math
import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
from bson import ObjectId

from agenticvision.core.errors import SampleError
from agenticvision.storage.database import Document
from agenticvision.storage.samples import value_at
from agenticvision.storage.targets import target_names, targets_in
from agenticvision.vision.boxes import Box, clip, pixel_slices
from agenticvision.vision.images import encode, load_image
from agenticvision.vision.pixels import Pixels, long_side, rescale, size_of

_SHOWN = 6
_ENOUGH = 3
_SPARED_SHARE = 0.2  # Of the known images, at most so many stay behind to be examples.
_LEGIBLE_SIDE = 48  # Pixels.
_USUAL_SIDE = 640  # For an image of unknown size.

_CROP_SIDE = 200
_SURROUNDINGS = 1.5
_OUTLINE_COLOUR = (255, 214, 0)
_JPEG_QUALITY = 85


@dataclass(frozen=True, order=True)
class Example:
    """One box. The better example sorts first.

    Attributes:
        is_predicted: Whether only a model says that it is of its class.
        illegibility: From 0 for a box that is large enough, to 1.
    """

    is_predicted: bool
    illegibility: float
    lot: float
    filepath: str
    box: Box


class Examples:
    """Keeps the best few boxes of each class, as samples are shown to it."""

    def __init__(self, classes: Collection[str], seed: int) -> None:
        self.by_class: dict[str, list[Example]] = {name: [] for name in classes}
        self._random = random.Random(seed)

    def consider(
        self, sample: Document, boxes: Iterable[Document], is_predicted: bool = False
    ) -> None:
        sides = (value_at(sample, f"metadata.{side}") for side in ("width", "height"))
        pixels = math.prod(side or _USUAL_SIDE for side in sides)

        for box in boxes:
            if box["label"] not in self.by_class:
                continue
            place = clip(tuple(box["bounding_box"]))
            side = math.sqrt(place[2] * place[3] * pixels)
            illegibility = round(max(1 - side / _LEGIBLE_SIDE, 0), 1)
            lot = -(box.get("confidence") or 0) if is_predicted else self._random.random()

            kept = self.by_class[box["label"]]
            kept.append(Example(is_predicted, illegibility, lot, sample["filepath"], place))
            kept[:] = sorted(kept)[:_SHOWN]

    def spare(self, known: Sequence[Document], field: str) -> set[ObjectId]:
        """Takes a few of the known images for classes that lack examples, and returns them."""
        most = math.ceil(_SPARED_SHARE * (len(known) - 1))
        lacking = {name for name, examples in self.by_class.items() if not examples}
        names = {
            sample["_id"]: lacking.intersection(target_names(sample.get(field))) for sample in known
        }

        def gain(sample: Document) -> float:
            """A class's first example counts for most."""
            have = (len(self.by_class[name]) for name in names[sample["_id"]])
            return sum(1 / (1 + count) for count in have if count < _ENOUGH)

        spared: set[ObjectId] = set()
        while len(spared) < most:
            best = max((sample for sample in known if sample["_id"] not in spared), key=gain)
            if not gain(best):
                break
            spared.add(best["_id"])
            self.consider(best, targets_in(best.get(field)))
        return spared

    def shown(self, name: str) -> list[Example]:
        """A model's boxes stand in only where people have drawn none."""
        examples = self.by_class.get(name, [])
        return [example for example in examples if example.is_predicted == examples[0].is_predicted]

    def pictures(self) -> dict[Example, str]:
        """Returns each example as a data address. One whose file cannot be read has none."""
        by_file = defaultdict(list)
        for name in self.by_class:
            for example in self.shown(name):
                by_file[example.filepath].append(example)

        pictures = {}
        for filepath, examples in by_file.items():
            with suppress(SampleError):
                pixels = load_image(filepath).pixels
                for example in examples:
                    data = encode(_outlined_crop(pixels, example.box), ".jpg", _JPEG_QUALITY)
                    pictures[example] = f"data:image/jpeg;base64,{base64.b64encode(data).decode()}"
        return pictures


def _outlined_crop(pixels: Pixels, box: Box) -> Pixels:
    """Shows an object with its surroundings, and how closely its box fits."""
    width, height = size_of(pixels)
    left, top, across, down = np.multiply(box, (width, height, width, height))
    side = _SURROUNDINGS * max(across, down)
    square = (left + (across - side) / 2, top + (down - side) / 2)
    shares = clip((square[0] / width, square[1] / height, side / width, side / height))

    rows, columns = pixel_slices(shares, width, height)
    crop = pixels[rows, columns]
    factor = _CROP_SIDE / long_side(crop)
    picture = np.array(rescale(crop, factor))

    start = np.array([left - columns.start, top - rows.start]) * factor
    end = start + np.array([across, down]) * factor
    corners = [corner.round().astype(int).tolist() for corner in (start, end)]
    cv2.rectangle(picture, corners[0], corners[1], _OUTLINE_COLOUR, 2)
    return picture

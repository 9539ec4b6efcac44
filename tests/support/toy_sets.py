"""Made-up datasets of coloured shapes, whose labels can be checked against their pixels."""

import cv2
import fiftyone as fo
import numpy as np

from agenticvision.vision.images import load_image
from support.photos import save

COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255)}


def toy_sample(path, names, rng, side=96, **fields):
    """A square of each named colour, each in a quarter of its own."""
    pixels = cv2.resize(rng.integers(70, 120, (6, 6, 3), np.uint8), (side, side))
    boxes = []
    for name, quarter in zip(names, rng.permutation(4), strict=False):
        size = rng.integers(side // 5, side // 3)
        x, y = np.array(divmod(quarter, 2)) * side // 2 + rng.integers(2, side // 2 - size, 2)
        pixels[y : y + size, x : x + size] = COLOURS[name]
        boxes.append(box(name, *np.divide([x, y, size, size], side)))
    truth = fo.Detections(detections=boxes)
    return fo.Sample(filepath=str(save(path, pixels)), ground_truth=truth, **fields)


def toy_set(name, folder, contents, side=96):
    """`contents` has, for each image, its split or None, and then its colours."""
    rng, dataset = np.random.default_rng(0), fo.Dataset(name, persistent=True)
    dataset.add_samples(
        toy_sample(folder / f"{number}.png", names, rng, side, tags=[split] if split else [])
        for number, (split, *names) in enumerate(contents)
    )
    return dataset


def box(label, *place, **attributes):
    place = [float(value) for value in place] or [0.1, 0.1, 0.3, 0.3]
    return fo.Detection(label=label, bounding_box=place, **attributes)


def colour_at(sample, x, y):
    pixels = load_image(sample.filepath).pixels
    return list(COLOURS)[pixels[int(y * len(pixels)), int(x * pixels.shape[1])].argmax()]


def boxes_fit(sample):
    return all(
        colour_at(sample, x + w / 2, y + h / 2) == each.label
        for each in sample.ground_truth.detections
        for x, y, w, h in [each.bounding_box]
    )

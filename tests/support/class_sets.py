"""Small deliveries that differ in the names of their classes."""

import json
import zlib

import cv2
import numpy as np

from support.photos import save

SIDE = 128
PER_IMAGE = 4


def picture(key):
    """The same key gives the same picture."""
    rng = np.random.default_rng(zlib.crc32(str(key).encode()))
    return cv2.resize(rng.integers(0, 255, (8, 8, 3), np.uint8), (SIDE, SIDE))


def place(number, shift=0):
    """Returns the box of an image's object, in shares. Each lies in a quarter of its own."""
    row, column = divmod(number % PER_IMAGE, 2)
    return [0.05 + column / 2 + shift, 0.05 + row / 2, 0.3, 0.3]


def deliver(folder, names, declared=(), pictures=None, shift=0):
    """Writes a COCO set with a box for each name. Sets with the same `pictures` share images."""
    images = []
    for number in range(-(-len(names) // PER_IMAGE)):
        save(folder / f"{number}.png", picture((pictures or folder.name, number)))
        images.append({"id": number, "file_name": f"{number}.png", "width": SIDE, "height": SIDE})

    classes = list(dict.fromkeys([*names, *declared]))
    boxes = [
        {
            "id": number,
            "image_id": number // PER_IMAGE,
            "category_id": classes.index(name) + 1,
            "bbox": [SIDE * share for share in place(number, shift)],
        }
        for number, name in enumerate(names)
    ]
    categories = [{"id": number + 1, "name": name} for number, name in enumerate(classes)]
    content = {"images": images, "categories": categories, "annotations": boxes}
    (folder / "labels.json").write_text(json.dumps(content))
    return folder


def names_in(dataset, field="ground_truth"):
    return dataset.count_values(f"{field}.detections.label")

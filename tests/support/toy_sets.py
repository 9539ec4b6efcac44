"""Made-up datasets of coloured shapes, whose labels can be checked against their pixels."""

import cv2
import fiftyone as fo
import numpy as np

from agenticvision.vision.images import load_image
from support.photos import save

COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255)}
BAR = 20
RADIUS = 7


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


def disc_mask():
    y, x = np.mgrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 1]
    return np.hypot(x, y) <= RADIUS + 0.4


def road_frame(centres, view=0):
    """A letterboxed frame with discs of some colours. Returns it with each disc's name and box."""
    ground = np.random.default_rng(view).integers(50, 170, (9, 12, 1), np.uint8).repeat(3, 2)
    pixels = cv2.resize(ground, (180, 140))
    pixels[:BAR] = pixels[-BAR:] = 0

    side = 2 * RADIUS + 1
    discs = []
    for name, places in centres.items():
        for left, top in np.reshape(places, (-1, 2)).astype(int) - RADIUS:
            pixels[top : top + side, left : left + side][disc_mask()] = COLOURS[name]
            discs.append((name, np.divide([left, top, side, side], [180, 140] * 2)))
    return pixels, discs


def street():
    """A picture of 480 by 270 pixels, which is flat nowhere."""
    return cv2.resize(np.random.default_rng(0).integers(50, 160, (27, 48, 3), np.uint8), (480, 270))


def captioned(pixels, ink=(255, 255, 255), plate=None):
    """Burns in a line of text, on a grey `plate` if one is given. Returns its pixels' mask too."""
    pixels = pixels.copy()
    drawn = np.zeros(pixels.shape[:2], np.uint8)
    if plate is not None:
        pixels[8:34, 6:300] = plate
        drawn[8:34, 6:300] = 255
    for canvas, colour in ((pixels, ink), (drawn, 255)):
        cv2.putText(canvas, "Pier 9  2026-03-14 20:08", (12, 27), 0, 0.6, colour, 2)
    return pixels, drawn == 255

"""Labelled sets with their detections, and boxes that are planted in them where no object is."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from numpy.random import Generator

import agenticvision as agv
from agenticvision.vision.boxes import Box, shares_inside

MOST_SHARE_ON_OBJECTS = 0.1
PLACES_TRIED = 100


@contextmanager
def detected_copy(folder: Path, images: int | None, model: str | None) -> Iterator[fo.DatasetView]:
    """Yields a copy of a set's first images, to plant faults in.

    The set and its detections stay in the database as "cached <folder>", for the next run.
    """
    name = f"cached {folder.name}"
    original = (
        fo.load_dataset(name) if fo.dataset_exists(name) else agv.ingest(folder, name).dataset
    )
    count = images or len(original)
    agv.find_label_issues(original.limit(count), model=model)

    copy = original.clone()
    try:
        yield copy.limit(count)
    finally:
        copy.delete()


def plant_boxes_on_nothing(samples: SampleCollection, per_image: int, rng: Generator) -> set[str]:
    """Adds boxes of the classes and sizes that the set has, away from all its boxes.

    Returns:
        Their ids.
    """
    patterns = samples.values("ground_truth.detections", unwind=True)
    planted_ids = set()
    for sample in samples.exists("ground_truth").iter_samples(autosave=True):
        boxes = sample.ground_truth.detections
        for _ in range(per_image):
            pattern = patterns[rng.integers(len(patterns))]
            place = free_place(pattern.bounding_box, [box.bounding_box for box in boxes], rng)
            if place:
                boxes.append(fo.Detection(label=pattern.label, bounding_box=list(place)))
                planted_ids.add(boxes[-1].id)
    return planted_ids


def free_place(pattern: Box, taken: list[Box], rng: Generator) -> Box | None:
    """Returns a box as large as `pattern` that hardly overlaps any other, if it finds room."""
    _, _, width, height = pattern
    for _ in range(PLACES_TRIED):
        place = (rng.random() * (1 - width), rng.random() * (1 - height), width, height)
        covered = shares_inside([place], taken).sum()
        covering = shares_inside(taken, [place]).max(initial=0)
        if max(covered, covering) <= MOST_SHARE_ON_OBJECTS:
            return place
    return None

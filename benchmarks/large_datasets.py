"""Makes large datasets from raw documents, since FiftyOne would take an hour to add a million.

It uses none of our modules, so that it also serves an earlier release.
"""

import random
from collections.abc import Callable
from typing import Any

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.odm import get_db_conn

BOXES_PER_SAMPLE = 7
CLASSES = ("boat", "buoy", "car", "truck", "person")
SAMPLES_PER_WRITE = 5000

Document = dict[str, Any]


def samples_of(dataset: fo.Dataset) -> Any:
    """Returns the MongoDB collection of a dataset's samples."""
    stored = get_db_conn().datasets.find_one({"name": dataset.name})
    return get_db_conn()[stored["sample_collection_name"]]


def labelled_sample(path: str) -> fo.Sample:
    box = fo.Detection(label=CLASSES[0], bounding_box=[0.1, 0.2, 0.3, 0.4])
    return fo.Sample(path, ground_truth=fo.Detections(detections=[box]))


def multiply(
    dataset: fo.Dataset, count: int, rng: random.Random, own_values: Callable[[int], Document]
) -> None:
    """Replaces a dataset's one labelled sample by `count` copies, each with random boxes.

    `own_values` gives the other fields in which the copy with a number differs.
    """
    collection = samples_of(dataset)
    template = collection.find_one_and_delete({})
    labels = template["ground_truth"]

    def random_box() -> Document:
        place = [rng.random() / 2 for _ in range(4)]
        drawn = {"_id": ObjectId(), "label": rng.choice(CLASSES), "bounding_box": place}
        return labels["detections"][0] | drawn

    def copy(number: int) -> Document:
        boxes = [random_box() for _ in range(BOXES_PER_SAMPLE)]
        drawn = {
            "_id": ObjectId(),
            "_rand": rng.random(),
            "ground_truth": labels | {"detections": boxes},
        }
        return template | drawn | own_values(number)

    for first in range(0, count, SAMPLES_PER_WRITE):
        numbers = range(first, min(first + SAMPLES_PER_WRITE, count))
        collection.insert_many(map(copy, numbers))

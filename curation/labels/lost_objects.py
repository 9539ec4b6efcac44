"""Finds the images that would show an unlabelled object once some of their boxes are removed."""

import math
from collections.abc import Collection, Iterator

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.labels import boxes_in
from agenticvision.storage.samples import in_chunks, read_samples
from agenticvision.storage.views import by_image, read_view
from agenticvision.vision.boxes import Box, overlaps

_LARGEST_OBJECT = 0.5  # A share of the image. A larger box is a note on the whole scene.
_SAME_OBJECT_OVERLAP = 0.5


def images_losing_objects(
    shown: SampleCollection, field: str, names: Collection[str]
) -> Iterator[ObjectId]:
    """Yields the images on which a box with one of these names is the only box of an object."""
    for chunk in in_chunks(read_view(by_image(shown), [field])):
        going = {sample["_id"]: _objects_named(sample.get(field), names) for sample in chunk}
        affected_ids = [sample_id for sample_id, boxes in going.items() if boxes]

        # The view may hide the boxes that stay.
        for sample in read_samples(dataset_of(shown), affected_ids, [field]):
            staying = [box for box in boxes_in(sample.get(field)) if box.get("label") not in names]
            overlap = overlaps(going[sample["_id"]], [box["bounding_box"] for box in staying])
            if (overlap.max(axis=1, initial=0) < _SAME_OBJECT_OVERLAP).any():
                yield sample["_id"]


def _objects_named(value: Document | None, names: Collection[str]) -> list[Box]:
    boxes = (box["bounding_box"] for box in boxes_in(value) if box.get("label") in names)
    return [box for box in boxes if None not in box and 0 < math.prod(box[2:]) <= _LARGEST_OBJECT]

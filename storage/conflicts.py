"""Delivered labels that wait beside an image's own, because taking them would have undone work.

They lie in `<field>_conflicts` until `settle_conflicts` is called, and are never training data.
That field has a value exactly while the image is in conflict. The value may be an empty list, from
a delivery which says that the image shows nothing.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.storage.database import Document
from agenticvision.storage.labels import LabelFields, labels_in
from agenticvision.storage.views import read_view

SENDER = "batch"
"""The attribute by which a waiting label names its delivery."""


class Conflict(NamedTuple):
    """Two accounts of one image.

    Attributes:
        present: The labels in the field.
        delivered: The labels that wait, by the name of their delivery.
    """

    sample_id: ObjectId
    present: list[Document]
    delivered: dict[str, list[Document]]


def in_conflict(samples: SampleCollection, *fields: str) -> fo.DatasetView:
    """Returns the samples on which delivered labels wait beside those of one of these fields."""
    conditions: list[Document] = [{LabelFields(field).conflicts: {"$ne": None}} for field in fields]
    return samples.match({"$or": conditions or [{"_id": None}]})


def conflicts_in(samples: SampleCollection, field: str) -> Iterator[Conflict]:
    """Yields both sets of labels of each sample that is in conflict."""
    waiting = LabelFields(field).conflicts
    for sample in read_view(in_conflict(samples, field), [field, waiting]):
        delivered = defaultdict(list)
        for label in labels_in(sample.get(waiting)):
            delivered[label.get(SENDER) or ""].append(label)
        yield Conflict(sample["_id"], labels_in(sample.get(field)), dict(delivered))

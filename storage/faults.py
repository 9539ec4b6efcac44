"""Finds the samples that `check_cameras` has marked, which other steps set aside."""

import fiftyone as fo
from bson import ObjectId

from agenticvision.storage.fields import CAMERA_FAULT_FIELD
from agenticvision.storage.views import sample_ids


def faulty_ids(dataset: fo.Dataset) -> set[ObjectId]:
    """Returns the samples that have a `camera_fault`. Without that field, it costs no query."""
    if not isinstance(dataset.get_field(CAMERA_FAULT_FIELD), fo.StringField):
        return set()
    return set(sample_ids(dataset.match({CAMERA_FAULT_FIELD: {"$nin": [None, ""]}})))

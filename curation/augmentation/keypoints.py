"""Exchanges the left and right keypoints of a mirrored object."""

import fiftyone as fo

from agenticvision.curation.ontology.skeletons import Skeletons
from agenticvision.storage.database import Document
from agenticvision.vision.augmentation.sides import COCO_KEYPOINTS, mirrored_name, mirrored_order

_LISTS_OF_THE_WHOLE = ("tags",)


class KeypointSides:
    """Knows the points' names from a dataset's skeletons. Without one, 17 points are COCO's."""

    def __init__(self, dataset: fo.Dataset) -> None:
        fields = dataset.get_field_schema(embedded_doc_type=(fo.Keypoints, fo.Keypoint))
        self._skeletons = {field: Skeletons(dataset, field) for field in fields}

    def order(self, field: str, label: str | None, count: int) -> list[int] | None:
        """Returns the order of so many points in a mirror, or None if their names are unknown."""
        skeletons = self._skeletons.get(field)
        if skeletons and (skeleton := skeletons.of(label, count)):
            return mirrored_order(skeleton.names)

        if count == len(COCO_KEYPOINTS):
            return mirrored_order(COCO_KEYPOINTS)
        return list(range(count)) if count <= 1 else None

    def mirrored(self, field: str, keypoint: Document) -> Document:
        """Returns a stored keypoint with its sides exchanged, also in lists such as `visible`."""
        count = len(keypoint["points"])
        if count == 1 and keypoint.get("label"):  # As LabelMe and CVAT name single points.
            return keypoint | {"label": mirrored_name(keypoint["label"])}

        order = self.order(field, keypoint.get("label"), count)
        if order is None:
            return keypoint
        return keypoint | {
            name: [values[index] for index in order]
            for name, values in keypoint.items()
            if isinstance(values, list) and len(values) == count and name not in _LISTS_OF_THE_WHOLE
        }

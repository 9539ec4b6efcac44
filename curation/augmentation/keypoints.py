"""Exchanges the left and right keypoints of a mirrored object."""

import fiftyone as fo

from agenticvision.storage.database import Document
from agenticvision.vision.augmentation.sides import COCO_KEYPOINTS, mirrored_name, mirrored_order

_LISTS_OF_THE_WHOLE = ("tags",)


class KeypointSides:
    """Knows the points' names from a dataset's skeletons. Without one, 17 points are COCO's."""

    def __init__(self, dataset: fo.Dataset) -> None:
        self._skeletons = dict(dataset.skeletons)
        self._default_skeleton = dataset.default_skeleton

    def order(self, field: str, count: int) -> list[int] | None:
        """Returns the order of so many points in a mirror, or None if their names are unknown."""
        for skeleton in (self._skeletons.get(field), self._default_skeleton):
            if skeleton and len(skeleton.labels or ()) == count:
                return mirrored_order(skeleton.labels)

        if count == len(COCO_KEYPOINTS):
            return mirrored_order(COCO_KEYPOINTS)
        return list(range(count)) if count <= 1 else None

    def mirrored(self, field: str, keypoint: Document) -> Document:
        """Returns a stored keypoint with its sides exchanged, also in lists such as `visible`."""
        count = len(keypoint["points"])
        if count == 1 and keypoint.get("label"):  # As LabelMe and CVAT name single points.
            return keypoint | {"label": mirrored_name(keypoint["label"])}

        order = self.order(field, count)
        if order is None:
            return keypoint
        return keypoint | {
            name: [values[index] for index in order]
            for name, values in keypoint.items()
            if isinstance(values, list) and len(values) == count and name not in _LISTS_OF_THE_WHOLE
        }

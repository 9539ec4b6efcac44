"""The label tags by which people review a model's work, and the view in which they do it."""

import fiftyone as fo
import numpy as np

from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.labels import boxes_in
from agenticvision.vision.boxes import overlaps

REVIEW, ACCEPTED, REJECTED = "review", "accepted", "rejected"
MODEL_LABELLED = "model-labelled"
"""Marks, among the user's own labels, those that a model made."""

_SAME_OBJECT = 0.7


def taken_into(field: str) -> str:
    """The tag of a prediction that is not to be offered again, even if its copy is deleted."""
    return f"taken into {field}"


def keep_review(boxes: list[fo.Detection], earlier: Document | None) -> list[fo.Detection]:
    """Hands people's tags on to the new boxes of the same objects, and keeps those they drew."""
    reviewed = [each for each in boxes_in(earlier) if {*each.get("tags", ())} - {REVIEW}]
    shared = overlaps([b.bounding_box for b in boxes], [r["bounding_box"] for r in reviewed])
    for new, old in np.argwhere(shared > _SAME_OBJECT).tolist():
        if boxes[new].label == reviewed[old].get("label"):
            boxes[new].tags = list(reviewed[old]["tags"])
    drawn = [each for each in boxes_in(earlier) if each.get("confidence") is None]
    return boxes + [fo.Detection.from_dict(each) for each in drawn]


def awaiting_review(dataset: fo.Dataset, field: str) -> fo.DatasetView:
    tags = fo.ViewField("tags")
    return dataset.filter_labels(
        field, tags.contains(REVIEW) & ~tags.contains([ACCEPTED, REJECTED])
    )


def save_view(name: str, view: fo.DatasetView, description: str) -> str:
    """One of that name that the user has saved stays."""
    dataset = dataset_of(view)
    if (
        dataset.has_saved_view(name)
        and dataset.get_saved_view_info(name)["description"] != description
    ):
        return name
    dataset.save_view(name, view, description=description, overwrite=True)
    return name


def save_review_view(dataset: fo.Dataset, field: str) -> str:
    advice = f"Uncertain predictions. Tag each as {ACCEPTED} or {REJECTED}, then accept the labels."
    return save_view(f"Review {field}", awaiting_review(dataset, field), advice)

"""The label tags by which people review a model's work, and the view in which they do it."""

import fiftyone as fo
import numpy as np
from fiftyone.core.collections import SampleCollection

from agenticvision.engine.edit import editing
from agenticvision.engine.rehearsal import is_rehearsal
from agenticvision.storage.database import Document, dataset_of, reload_if_stale
from agenticvision.storage.labels import ACCEPTED, REJECTED, REVIEW, TAKEN_PREFIX, boxes_in, tags_of
from agenticvision.storage.saved_views import saved_view_as_it_is
from agenticvision.storage.undo_stack import SAVED_VIEWS_KEY
from agenticvision.vision.boxes import overlaps

_SAME_OBJECT_OVERLAP = 0.7


def taken_into(field: str) -> str:
    """Returns the tag of a prediction that is not offered again, even if its copy is deleted."""
    return f"{TAKEN_PREFIX}{field}"


def keep_review(boxes: list[Document], earlier: Document | None) -> list[Document]:
    """Hands people's tags on to the new boxes of the same objects, and adds the boxes they drew."""
    earlier_boxes = boxes_in(earlier)
    reviewed = [box for box in earlier_boxes if set(tags_of(box)) - {REVIEW}]
    overlap = overlaps(
        [box["bounding_box"] for box in boxes], [box["bounding_box"] for box in reviewed]
    )
    for new, old in np.argwhere(overlap > _SAME_OBJECT_OVERLAP).tolist():
        if boxes[new]["label"] == reviewed[old].get("label"):
            boxes[new]["tags"] = tags_of(reviewed[old])

    drawn = [box for box in earlier_boxes if box.get("confidence") is None]
    return boxes + drawn


def awaiting_review(samples: SampleCollection, field: str) -> fo.DatasetView:
    """Returns the uncertain labels on which nobody has given a verdict."""
    tags = fo.ViewField("tags")
    is_waiting = tags.contains(REVIEW) & ~tags.contains([ACCEPTED, REJECTED])
    return samples.filter_labels(field, is_waiting)


def save_review_view(dataset: fo.Dataset, field: str) -> str:
    """Saves the view of the field's labels that await review, and returns its name."""
    advice = f"Uncertain predictions. Tag each as {ACCEPTED} or {REJECTED}, then accept the labels."
    return save_view(f"Review {field}", awaiting_review(dataset, field), advice)


def save_view(name: str, view: fo.DatasetView, description: str) -> str:
    """Saves a view unless the user has one of that name, and returns the name.

    The record of the run notes what it replaced, for an undo. A rehearsal saves none, and gets "".
    """
    if is_rehearsal():
        return ""
    dataset = dataset_of(view)
    reload_if_stale(dataset)  # Or a view that somebody has saved meanwhile would be unlisted.

    is_taken = dataset.has_saved_view(name)
    if is_taken and dataset.get_saved_view_info(name)["description"] != description:
        return name

    with editing(dataset) as edit:
        replaced = [*edit.recipe.get(SAVED_VIEWS_KEY, ()), saved_view_as_it_is(dataset, name)]
        edit.record(**{SAVED_VIEWS_KEY: replaced})
    dataset.save_view(name, view, description=description, overwrite=True)
    return name

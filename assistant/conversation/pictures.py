"""Picks a few samples, and gives their images and boxes in the form that a preview holds."""

from pathlib import Path

from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.conversation.turns import Box, PreviewPicture
from agenticvision.assistant.plans import LABELS_FIELD
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PREVIEW_FIELD
from agenticvision.storage.labels import labels_in
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import read_view, sample_ids, whole_samples

PICTURES_SHOWN = 5


def random_few(samples: SampleCollection) -> SampleCollection:
    """Returns a view of a few random images or videos. The database picks them."""
    samples = whole_samples(samples)
    return select_ids(samples, sample_ids(samples.take(PICTURES_SHOWN)))


def pictures_of(samples: SampleCollection, field: str = LABELS_FIELD) -> list[PreviewPicture]:
    """Returns each image of a small view, with the boxes of one field."""
    return [picture_of(sample, field) for sample in read_images(samples, field)]


def read_images(samples: SampleCollection, *fields: str) -> list[Document]:
    """Reads a small view's paths and these fields. Videos have no pictures, so they give none."""
    if samples.media_type != "image":
        return []
    return list(read_view(samples, ["filepath", PREVIEW_FIELD, *fields]))


def picture_of(sample: Document, field: str | None = None) -> PreviewPicture:
    return PreviewPicture(
        path=sample.get(PREVIEW_FIELD) or sample["filepath"],
        boxes=boxes_of(sample, field) if field else [],
        caption=Path(sample["filepath"]).name,
    )


def boxes_of(sample: Document, field: str) -> list[Box]:
    boxes = []
    for label in labels_in(sample.get(field)):
        place = label.get("bounding_box") or []
        if len(place) == 4:
            x, y, width, height = place
            boxes.append((label.get("label") or "", x, y, width, height))
    return boxes

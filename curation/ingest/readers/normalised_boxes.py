"""Mends boxes that are in shares of the image, in a format whose boxes are in pixels."""

from collections import defaultdict
from pathlib import Path

from agenticvision.curation.ingest.readers.box_forms import (
    BoxForm,
    evident_form,
    scaled_to_pixels,
    upright_size,
)
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.label_sets import place_of
from agenticvision.engine.reports import counted

_WHOLE_IMAGE = (1, 1)


def scale_normalised_boxes(delivery: Delivery) -> None:
    """A converter that leaves YOLO's shares may leave its centres too."""
    annotations = delivery.annotations
    by_place: dict[Path, list[Path]] = defaultdict(list)
    for image in sorted(delivery.in_shares):
        by_place[place_of(annotations[image].source, image)].append(image)

    for place, images in by_place.items():
        shapes = (shape for image in images for shape in annotations[image].shapes)
        boxes = ((shape.box, _WHOLE_IMAGE) for shape in shapes if shape.box)
        form = evident_form(BoxForm.CENTRE, boxes) or BoxForm.CORNER

        for image in images:
            annotation = annotations[image]
            size = annotation.drawn_size or upright_size(image) or _WHOLE_IMAGE
            annotations.add(image, scaled_to_pixels(annotation, form, size))
        delivery.notes.append(
            f"In {delivery.shown(place)}, the boxes of {counted(len(images), 'image')} are no "
            f"pixels. They were read as {form.value}, in shares of the image."
        )

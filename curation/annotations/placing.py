"""Puts an annotation's boxes onto the upright image."""

import fiftyone as fo

from agenticvision.curation.annotations.delivery import Annotation, class_name
from agenticvision.vision.boxes import clip, turn_upright
from agenticvision.vision.images import LoadedImage


def to_detections(annotation: Annotation, image: LoadedImage) -> fo.Detections:
    width, height = annotation.drawn_size or (image.width, image.height)
    # A tool that ignores EXIF gives itself away by stating the size before the quarter turn.
    sideways = (width - height) * (image.width - image.height) < 0
    orientation = image.orientation if sideways and image.orientation > 4 else 1
    scale_x, scale_y = (width, height) if annotation.in_pixels else (1, 1)
    detections = []
    for item in annotation.boxes:
        left, top, box_width, box_height = item.box
        box = (left / scale_x, top / scale_y, box_width / scale_x, box_height / scale_y)
        placed = list(clip(turn_upright(box, orientation)))
        detections.append(
            fo.Detection(label=class_name(item.label), bounding_box=placed, **item.attributes)
        )
    return fo.Detections(detections=detections)

"""Puts an annotation's shapes onto the upright image, as FiftyOne's labels."""

import math
from collections.abc import Mapping
from typing import Any

import fiftyone as fo
import numpy as np
from PIL import ExifTags, Image, ImageOps

from agenticvision.curation.ingest.readers.shapes import Annotation, Shape, class_name
from agenticvision.storage.labels import BOX_ID, LabelFields
from agenticvision.storage.schema import embedded
from agenticvision.vision.boxes import Box, Point, clip, pixel_slices, turn_upright
from agenticvision.vision.images import LoadedImage
from agenticvision.vision.masks import decode_runs


def schema_for(fields: LabelFields, annotations: list[Annotation]) -> dict[str, fo.Field]:
    shapes = [shape for annotation in annotations for shape in annotation.shapes]
    wanted = {
        fields.boxes: (fo.Detections, annotations),
        fields.polygons: (fo.Polylines, any(shape.outlines for shape in shapes)),
        fields.keypoints: (fo.Keypoints, any(shape.points for shape in shapes)),
        fields.classes: (fo.Classifications, any(each.classes for each in annotations)),
    }
    return {
        name: embedded(kind, "Labels that came with the images")
        for name, (kind, needed) in wanted.items()
        if needed
    }


def to_labels(
    annotation: Annotation, image: LoadedImage, fields: LabelFields, names: Mapping[str, str]
) -> dict[str, Any]:
    """A value for each of the four fields. `names` respells classes as the dataset has them."""
    placer = _Placer(annotation, image)
    boxes, polygons, keypoints = [], [], []
    for shape in annotation.shapes:
        label = class_name(shape.label)
        common: dict[str, Any] = {"label": names.get(label, label)}
        if shape.box:
            boxes.append(placer.detection(shape, shape.box, **common))
            common[BOX_ID] = boxes[-1].id
        if shape.outlines:
            points = [[placer.point(corner) for corner in line] for line in shape.outlines]
            closed = shape.box is not None
            polygons.append(fo.Polyline(points=points, closed=closed, filled=closed, **common))
        if shape.points:
            seen = [placer.point(each) if each else (math.nan,) * 2 for each in shape.points]
            keypoints.append(fo.Keypoint(points=seen, **common))
    classes = [fo.Classification(label=class_name(name)) for name in annotation.classes]
    return {
        fields.boxes: fo.Detections(detections=boxes),
        fields.polygons: fo.Polylines(polylines=polygons) if polygons else None,
        fields.keypoints: fo.Keypoints(keypoints=keypoints) if keypoints else None,
        fields.classes: fo.Classifications(classifications=classes) if classes else None,
    }


class _Placer:
    def __init__(self, annotation: Annotation, image: LoadedImage) -> None:
        width, height = annotation.drawn_size or (image.width, image.height)
        # A tool that ignores EXIF gives itself away by stating the size before the quarter turn.
        sideways = (width - height) * (image.width - image.height) < 0
        self.orientation = image.orientation if sideways and image.orientation > 4 else 1
        self.width, self.height = (width, height) if annotation.in_pixels else (1, 1)

    def box(self, box: Box) -> Box:
        left, top, width, height = box
        shares = (left / self.width, top / self.height, width / self.width, height / self.height)
        return clip(turn_upright(shares, self.orientation))

    def point(self, point: Point) -> Point:
        return self.box((*point, 0, 0))[:2]

    def detection(self, shape: Shape, box: Box, label: str) -> fo.Detection:
        placed = self.box(box)
        mask = self._mask(shape.mask, placed) if shape.mask else None
        return fo.Detection(label=label, bounding_box=list(placed), mask=mask, **shape.attributes)

    def _mask(self, runs: dict[str, Any], box: Box) -> Any:
        """FiftyOne keeps only the part that lies in the box."""
        whole = Image.fromarray(decode_runs(runs))
        whole.getexif()[ExifTags.Base.Orientation] = self.orientation
        upright = np.asarray(ImageOps.exif_transpose(whole))
        return upright[pixel_slices(box, upright.shape[1], upright.shape[0])].astype(bool)

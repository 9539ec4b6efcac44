"""Puts an annotation's shapes onto the upright image, as FiftyOne's labels."""

import math
from collections.abc import Iterable, Mapping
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

_QUARTER_TURNS = (5, 6, 7, 8)  # The EXIF orientations that swap width and height.
_UNSEEN_POINT = (math.nan, math.nan)


def schema_for(fields: LabelFields, annotations: Iterable[Annotation]) -> dict[str, fo.Field]:
    """Returns those of the four fields that these annotations fill."""
    needed = set()
    for annotation in annotations:
        needed.add(fields.boxes)
        if any(shape.outlines for shape in annotation.shapes):
            needed.add(fields.polygons)
        if any(shape.points for shape in annotation.shapes):
            needed.add(fields.keypoints)
        if annotation.classes:
            needed.add(fields.classes)

    label_types = {
        fields.boxes: fo.Detections,
        fields.polygons: fo.Polylines,
        fields.keypoints: fo.Keypoints,
        fields.classes: fo.Classifications,
    }
    return {
        name: embedded(label_type, "Labels that came with the images")
        for name, label_type in label_types.items()
        if name in needed
    }


def to_labels(
    annotation: Annotation, image: LoadedImage, fields: LabelFields, spellings: Mapping[str, str]
) -> dict[str, Any]:
    """Returns a value for each of the four fields, with the classes as the dataset spells them."""
    placer = _Placer(annotation, image)
    boxes = []
    polygons = []
    keypoints = []
    for shape in annotation.shapes:
        name = class_name(shape.label)
        label = spellings.get(name, name)
        attributes = {"label": label}
        if shape.box:
            detection = placer.detection(shape, shape.box, label)
            boxes.append(detection)
            attributes[BOX_ID] = detection.id
        if shape.outlines:
            polygons.append(placer.polyline(shape, attributes))
        if shape.points:
            keypoints.append(placer.keypoint(shape, attributes))

    classes = [fo.Classification(label=class_name(name)) for name in annotation.classes]
    return {
        fields.boxes: fo.Detections(detections=boxes),
        fields.polygons: fo.Polylines(polylines=polygons) if polygons else None,
        fields.keypoints: fo.Keypoints(keypoints=keypoints) if keypoints else None,
        fields.classes: fo.Classifications(classifications=classes) if classes else None,
    }


class _Placer:
    """Turns an annotation's coordinates into shares of the upright image."""

    def __init__(self, annotation: Annotation, image: LoadedImage) -> None:
        width, height = annotation.drawn_size or (image.width, image.height)
        self._unit_size = (width, height) if annotation.in_pixels else (1, 1)

        # A tool that ignores EXIF states the size from before the quarter turn.
        is_sideways = (width - height) * (image.width - image.height) < 0
        needs_turning = is_sideways and image.orientation in _QUARTER_TURNS
        self._orientation = image.orientation if needs_turning else 1

    def detection(self, shape: Shape, box: Box, label: str) -> fo.Detection:
        placed = self._box(box)
        mask = self._mask(shape.mask, placed) if shape.mask else None
        return fo.Detection(label=label, bounding_box=list(placed), mask=mask, **shape.attributes)

    def polyline(self, shape: Shape, attributes: Mapping[str, str]) -> fo.Polyline:
        points = [[self._point(corner) for corner in outline] for outline in shape.outlines]
        is_object = shape.box is not None
        return fo.Polyline(points=points, closed=is_object, filled=is_object, **attributes)

    def keypoint(self, shape: Shape, attributes: Mapping[str, str]) -> fo.Keypoint:
        points = [self._point(point) if point else _UNSEEN_POINT for point in shape.points]
        return fo.Keypoint(points=points, **attributes)

    def _box(self, box: Box) -> Box:
        left, top, width, height = box
        full_width, full_height = self._unit_size
        shares = (left / full_width, top / full_height, width / full_width, height / full_height)
        return clip(turn_upright(shares, self._orientation))

    def _point(self, point: Point) -> Point:
        x, y, _, _ = self._box((*point, 0, 0))
        return x, y

    def _mask(self, runs: dict[str, Any], box: Box) -> Any:
        """FiftyOne keeps only the part that lies in the box."""
        whole = Image.fromarray(decode_runs(runs))
        whole.getexif()[ExifTags.Base.Orientation] = self._orientation
        upright = np.asarray(ImageOps.exif_transpose(whole))

        height, width = upright.shape[:2]
        return upright[pixel_slices(box, width, height)].astype(bool)

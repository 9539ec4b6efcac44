"""Puts an annotation's shapes onto the upright image, as FiftyOne's labels."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

import fiftyone as fo
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from agenticvision.curation.ingest.readers.attribute_types import AttributeTypes
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape, class_name
from agenticvision.storage.labels import BOX_ID, LabelFields
from agenticvision.storage.placed_boxes import PLACED
from agenticvision.storage.schema import embedded
from agenticvision.storage.shapes import KEYFRAME, SHAPE, VISIBILITY, ShapeKind, Skeleton
from agenticvision.vision.boxes import Box, Point, clip, pixel_slices, turn_upright
from agenticvision.vision.masks import decode_runs

_QUARTER_TURNS = (5, 6, 7, 8)  # The EXIF orientations that swap width and height.
_UNSEEN_POINT = (math.nan, math.nan)


class Picture(Protocol):
    """An image or a video's frame: its upright size, and the EXIF turn that made it upright."""

    @property
    def width(self) -> int: ...
    @property
    def height(self) -> int: ...
    @property
    def orientation(self) -> int: ...


def schema_for(fields: LabelFields, annotations: Iterable[Annotation]) -> dict[str, fo.Field]:
    """Returns those of the fields that these annotations fill."""
    needed = set()
    for annotation in annotations:
        needed.add(fields.boxes)
        if annotation.classes:
            needed.add(fields.classes)
        for shape in annotation.shapes:
            if shape.outlines:
                needed.add(fields.polygons)
            if shape.points:
                needed.add(fields.keypoints)
            if shape.is_of_whole_image:
                needed.add(fields.classes)
            if shape.is_semantic:
                needed.add(fields.semantic)

    return {
        name: embedded(label_type, "Labels that came with the images")
        for name, label_type in _label_types(fields).items()
        if name in needed
    }


def skeletons_in(
    annotations: Iterable[Annotation], spellings: Mapping[str, str]
) -> dict[str, Skeleton]:
    """Returns the skeleton of each class that has one."""
    return {
        _spelt(shape.label, spellings): shape.skeleton
        for annotation in annotations
        for shape in annotation.shapes
        if shape.skeleton and shape.points
    }


def to_labels(
    annotation: Annotation,
    image: Picture,
    fields: LabelFields,
    spellings: Mapping[str, str],
    types: AttributeTypes | None = None,
) -> dict[str, Any]:
    """Returns a value for each of the fields, with the classes as the dataset spells them."""
    placer = _Placer(annotation, image)
    labels: dict[str, list[fo.Label]] = defaultdict(list)
    labels[fields.boxes] = []
    for name in annotation.classes:
        labels[fields.classes].append(fo.Classification(label=class_name(name)))

    places = {}
    for shape in annotation.shapes:
        # An object's attributes are on its box alone, so that an edit cannot make them disagree.
        label = _spelt(shape.label, spellings) or None
        attributes = {"label": label, **(types.fitted(shape) if types else shape.attributes)}
        if shape.box:
            detection = placer.detection(shape, shape.box, attributes)
            if annotation.is_of_a_frame and detection.index is not None:
                # After an edit, the App moves every later box of a track that is no key frame.
                detection[KEYFRAME] = not shape.is_filled
                if not (shape.outlines or shape.points):
                    places[detection.id] = list(detection.bounding_box)
            labels[fields.semantic if shape.is_semantic else fields.boxes].append(detection)
            attributes = {"label": label, BOX_ID: detection.id}
        if shape.outlines:
            labels[fields.polygons].append(placer.polyline(shape, attributes))
        if shape.points:
            labels[fields.keypoints].append(placer.keypoint(shape, attributes))
        if shape.is_of_whole_image:
            labels[fields.classes].append(fo.Classification(**attributes))

    values: dict[str, Any] = {
        name: label_type(**{label_type.__name__.lower(): labels[name]}) if name in labels else None
        for name, label_type in _label_types(fields).items()
    }
    if places:
        values[fields.boxes][PLACED] = places
    return values


def _label_types(fields: LabelFields) -> dict[str, type]:
    return {
        fields.boxes: fo.Detections,
        fields.polygons: fo.Polylines,
        fields.keypoints: fo.Keypoints,
        fields.classes: fo.Classifications,
        fields.semantic: fo.Detections,
    }


def _spelt(label: str, spellings: Mapping[str, str]) -> str:
    name = class_name(label)
    return spellings.get(name, name)


class _Placer:
    """Turns an annotation's coordinates into shares of the upright image.

    Boxes are clipped to it. Points are not, since moving a corner would bend the whole shape.
    """

    def __init__(self, annotation: Annotation, image: Picture) -> None:
        width, height = annotation.drawn_size or (image.width, image.height)
        self._unit_size = (width, height) if annotation.in_pixels else (1, 1)

        # A tool that ignores EXIF states the size from before the quarter turn.
        is_sideways = (width - height) * (image.width - image.height) < 0
        needs_turning = is_sideways and image.orientation in _QUARTER_TURNS
        self._orientation = image.orientation if needs_turning else 1

    def detection(self, shape: Shape, box: Box, attributes: Mapping[str, Any]) -> fo.Detection:
        whole = self._box(box)
        inside = clip(whole)
        mask = None
        if shape.mask:
            covered = _share_of(whole, inside) if shape.mask_fills_box else inside
            mask = self._mask(shape.mask, covered)
        return fo.Detection(bounding_box=list(inside), mask=mask, **attributes)

    def polyline(self, shape: Shape, attributes: Mapping[str, Any]) -> fo.Polyline:
        points = [[self._point(corner) for corner in outline] for outline in shape.outlines]
        is_object = shape.box is not None
        is_closed = is_object or shape.kind is not None

        polyline = fo.Polyline(points=points, closed=is_closed, filled=is_object, **attributes)
        if shape.kind and shape.kind is not ShapeKind.CUBOID:
            polyline[SHAPE] = shape.kind.value
        return polyline

    def keypoint(self, shape: Shape, attributes: Mapping[str, Any]) -> fo.Keypoint:
        points = [self._point(point) if point else _UNSEEN_POINT for point in shape.points]
        own = dict(attributes)
        if isinstance(own.get("confidence"), int | float):  # FiftyOne wants one for each point.
            own["confidence"] = [own["confidence"]] * len(points)

        keypoint = fo.Keypoint(points=points, **own)
        if shape.visibility:
            keypoint[VISIBILITY] = list(shape.visibility)
        if shape.kind is ShapeKind.CUBOID:
            keypoint[SHAPE] = shape.kind.value
        return keypoint

    def _box(self, box: Box) -> Box:
        left, top, width, height = box
        full_width, full_height = self._unit_size
        shares = (left / full_width, top / full_height, width / full_width, height / full_height)
        return turn_upright(shares, self._orientation)

    def _point(self, point: Point) -> Point:
        x, y, _, _ = self._box((*point, 0, 0))
        return x, y

    def _mask(self, runs: dict[str, Any], covered: Box) -> NDArray[np.bool_]:
        """FiftyOne keeps only the part that lies in the box."""
        whole = Image.fromarray(decode_runs(runs))
        whole.getexif()[ExifTags.Base.Orientation] = self._orientation
        upright = np.asarray(ImageOps.exif_transpose(whole))

        height, width = upright.shape[:2]
        return upright[pixel_slices(covered, width, height)].astype(bool)


def _share_of(whole: Box, part: Box) -> Box:
    """Returns where `part` lies in `whole`, in shares of that."""
    left, top, width, height = whole
    return (part[0] - left) / width, (part[1] - top) / height, part[2] / width, part[3] / height

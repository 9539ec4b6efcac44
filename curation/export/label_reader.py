"""Gathers a stored sample's labels from their fields, and puts them into pixels."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, repeat

import fiftyone as fo

from agenticvision.core.errors import SampleError
from agenticvision.curation.export.attributes import Attributes
from agenticvision.curation.export.labels import (
    ImageClass,
    ImageLabels,
    Keypoint,
    LabelledObject,
    Line,
    PointSet,
)
from agenticvision.curation.export.losses import Remarks
from agenticvision.curation.export.masks import BoxMask, mask_of
from agenticvision.curation.ontology.skeletons import Skeletons
from agenticvision.storage.database import Document
from agenticvision.storage.evaluations import evaluation_marks
from agenticvision.storage.labels import BOX_ID, LabelFields, labels_in
from agenticvision.storage.shapes import HIDDEN, SHAPE, VISIBILITY, VISIBLE, ShapeKind
from agenticvision.vision.boxes import Box, Point, clip

Size = tuple[int, int]
"""An image's width and height."""

_CUBOID_CORNERS = 8


class LabelReader:
    """Reads the labels of one field, and of the fields that go with it.

    Args:
        reads_masks: False saves decoding the masks, and leaves the objects without them.

    Attributes:
        fields: The fields that a sample must have been read with.
        remarks: What could not be read so far.
    """

    def __init__(self, dataset: fo.Dataset, field: str, reads_masks: bool = True) -> None:
        self.fields = LabelFields(field)
        self.remarks = Remarks()
        self._reads_masks = reads_masks
        self._skeletons = Skeletons(dataset, self.fields.keypoints)

        # An evaluation's verdicts say nothing of the object itself.
        marks = evaluation_marks(dataset)
        self._passed_over = {name for held in self.fields.all for name in marks.attributes_in(held)}

    def read(self, sample: Document, size: Size) -> ImageLabels:
        """Returns the labels of a stored sample whose image is written at this size.

        An outline or keypoints whose box the sample lacks, as in a filtered view, go with that box.
        """
        own = labels_in(sample.get(self.fields.boxes))
        classifications = [label for label in own if label.get("_cls") == "Classification"]
        detections = [label for label in own if label.get("_cls") != "Classification"]
        classifications += labels_in(sample.get(self.fields.classes))
        polylines = _by_box(sample.get(self.fields.polygons))
        keypoints = _by_box(sample.get(self.fields.keypoints))

        objects = []
        for detection in self._with_boxes(detections):
            box_id = str(detection["_id"])
            objects.append(self._object(detection, polylines[box_id], keypoints[box_id], size))

        areas = self._with_boxes(labels_in(sample.get(self.fields.semantic)))
        lines = [self._line(polyline, size) for polyline in self._named(polylines[None])]
        points = [self._points(each, each["label"], size) for each in self._named(keypoints[None])]
        return ImageLabels(
            objects=objects,
            lines=[line for line in lines if line.parts],
            points=[point_set for point_set in points if point_set],
            classes=[
                ImageClass(label["label"], self._attributes(label))
                for label in self._named(classifications)
            ],
            semantic=[self._object(area, [], [], size) for area in areas],
        )

    def _named(self, labels: Sequence[Document]) -> list[Document]:
        named = [label for label in labels if label.get("label") is not None]
        self.remarks.add("Left out {} with no class.", "label", len(labels) - len(named))
        return named

    def _with_boxes(self, detections: Sequence[Document]) -> list[Document]:
        whole = [
            detection
            for detection in detections
            if detection.get("label") is not None and _are_numbers(detection.get("bounding_box"), 4)
        ]
        incomplete = len(detections) - len(whole)
        self.remarks.add("Left out {} with no class or no place.", "box", incomplete)
        return whole

    def _attributes(self, label: Document) -> Attributes:
        return Attributes.of(label, self._passed_over)

    def _object(
        self, detection: Document, polylines: list[Document], keypoints: list[Document], size: Size
    ) -> LabelledObject:
        label = detection["label"]
        shares: Box = tuple(detection["bounding_box"])
        left, top, width, height = clip(shares)
        image_width, image_height = size

        point_sets = list(filter(None, (self._points(each, label, size) for each in keypoints)))
        cuboids = [point_set for point_set in point_sets if point_set.is_cuboid]
        poses = [point_set for point_set in point_sets if not point_set.is_cuboid]
        surplus = len(cuboids[1:]) + len(poses[1:])
        self.remarks.add("Left out {} of keypoints beyond an object's first.", "set", surplus)

        return LabelledObject(
            label=label,
            box=(
                left * image_width,
                top * image_height,
                width * image_width,
                height * image_height,
            ),
            outlines=[part for each in polylines for part in self._parts(each, size, fewest=3)],
            drawn_as=polylines[0].get(SHAPE) if polylines else None,
            mask=self._mask(detection, shares, size) if self._reads_masks else None,
            keypoints=poses[0] if poses else None,
            cuboid=cuboids[0] if cuboids else None,
            attributes=self._attributes(_with_attributes_of(detection, polylines + keypoints)),
            stored=detection,
        )

    def _mask(self, detection: Document, box: Box, size: Size) -> BoxMask | None:
        try:
            return mask_of(detection, box, *size)
        except SampleError:
            self.remarks.add("Left out {} whose file cannot be read.", "mask")
            return None

    def _line(self, polyline: Document, size: Size) -> Line:
        is_closed = bool(polyline.get("closed") or polyline.get("filled"))
        return Line(
            label=polyline["label"],
            parts=self._parts(polyline, size, fewest=3 if is_closed else 2),
            is_closed=is_closed,
            is_part=polyline.get(SHAPE) == ShapeKind.PART,
            attributes=self._attributes(polyline),
        )

    def _parts(self, polyline: Document, size: Size, fewest: int) -> list[list[Point]]:
        width, height = size
        stored = polyline.get("points") or []
        parts = [
            [(point[0] * width, point[1] * height) for point in part if _are_numbers(point, 2)]
            for part in stored
        ]
        whole = [part for part in parts if len(part) >= fewest]
        self.remarks.add("Left out {} of too few points.", "outline", len(parts) - len(whole))
        return whole

    def _points(self, keypoint: Document, label: str, size: Size) -> PointSet | None:
        """Returns None if no point is labelled."""
        width, height = size
        flags = chain(_flags_of(keypoint), repeat(VISIBLE))
        points = [
            Keypoint(point[0] * width, point[1] * height, HIDDEN if flag == HIDDEN else VISIBLE)
            if flag and _are_numbers(point, 2)
            else Keypoint()
            for point, flag in zip(keypoint.get("points") or (), flags, strict=False)
        ]
        labelled_count = sum(bool(point.visibility) for point in points)
        if not labelled_count:
            return None

        is_cuboid = keypoint.get(SHAPE) == ShapeKind.CUBOID and labelled_count == _CUBOID_CORNERS
        skeleton = self._skeletons.of(label, len(points))
        return PointSet(label, points, skeleton, is_cuboid, self._keypoint_attributes(keypoint))

    def _keypoint_attributes(self, keypoint: Document) -> Attributes:
        """Keypoints have a confidence for each point, which is a list like any other."""
        return self._attributes(keypoint | {"confidence": None} | _point_confidences(keypoint))


def _by_box(value: Document | None) -> dict[str | None, list[Document]]:
    """Sorts outlines or keypoints by the id of their box. Those that name none are under None."""
    labels = defaultdict(list)
    for label in labels_in(value):
        labels[label.get(BOX_ID) or None].append(label)
    return labels


def _with_attributes_of(detection: Document, linked: Iterable[Document]) -> Document:
    """Somebody may have set an attribute on an object's outline, and not on its box."""
    merged: Document = {}
    for label in linked:
        merged |= label | {"confidence": None}
        if label.get("_cls") == "Keypoint":
            merged |= _point_confidences(label)
    return merged | {name: value for name, value in detection.items() if value is not None}


def _point_confidences(keypoint: Document) -> Document:
    return {"point_confidences": keypoint["confidence"]} if keypoint.get("confidence") else {}


def _flags_of(keypoint: Document) -> list[int]:
    """Other programs store True and False where COCO has 2 and 1."""
    flags = keypoint.get(VISIBILITY)
    if not isinstance(flags, list):
        return []
    return [(VISIBLE if flag else HIDDEN) if isinstance(flag, bool) else flag for flag in flags]


def _are_numbers(values: Sequence[float | None] | None, count: int) -> bool:
    if values is None or len(values) != count:
        return False
    return all(value is not None and math.isfinite(value) for value in values)

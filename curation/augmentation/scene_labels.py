"""Turns FiftyOne's labels into the marks of a scene, and back."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

import fiftyone as fo
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Geometry

from agenticvision.storage.database import Document
from agenticvision.storage.labels import BOX_ID, labels_in
from agenticvision.vision.augmentation.regions import (
    LINES,
    POLYGONS,
    mask_of,
    parts_of,
    region_of,
    resized_layer,
    stretched,
)
from agenticvision.vision.augmentation.scene import Mark, Scene, SceneObject
from agenticvision.vision.boxes import pixel_slices
from agenticvision.vision.pixels import Pixels

_LABEL_LISTS = {fo.Detections: fo.Detection, fo.Polylines: fo.Polyline, fo.Keypoints: fo.Keypoint}
_LIST_ATTRIBUTES = {
    fo.Detections: "detections",
    fo.Polylines: "polylines",
    fo.Keypoints: "keypoints",
}
_MAP_ATTRIBUTES = {fo.Segmentation: "mask", fo.Heatmap: "map"}
_PLACED_TYPES = (*_LABEL_LISTS, *_LABEL_LISTS.values(), *_MAP_ATTRIBUTES)

_MASK = "mask"  # Stands for a label, on the mark that is the mask of an object's box.
_STALE_ATTRIBUTES = ("_id", "area", "mask", "mask_path", "map", "map_path", BOX_ID)
_SIMPLIFIED_WITHIN = 0.75  # Pixels.

LabelType = Any
"""One of FiftyOne's classes of label."""

_Size = NDArray[np.int64]
"""An image's width and height."""


class _SourceLabel(NamedTuple):
    """A single label of the original, and the field that it is in."""

    field: str
    type: LabelType
    stored: Document


def placed_fields(schema: Mapping[str, fo.Field]) -> dict[str, LabelType]:
    """Returns the fields whose labels have a place in the image, each with its type of label."""
    types = {name: getattr(field, "document_type", None) for name, field in schema.items()}
    return {name: label_type for name, label_type in types.items() if label_type in _PLACED_TYPES}


def to_scene(
    sample: Document,
    pixels: Pixels,
    fields: Mapping[str, LabelType],
    pasted_fields: Collection[str],
) -> Scene:
    """Returns a stored sample as a scene. Only boxes in `pasted_fields` can be pasted elsewhere."""
    height, width = pixels.shape[:2]
    labels = [
        _SourceLabel(name, _LABEL_LISTS.get(label_type, label_type), stored)
        for name, label_type in fields.items()
        for stored in labels_in(sample.get(name))
    ]
    objects = _objects_of(labels, np.array([width, height]), pasted_fields)

    layers = {}
    for label in labels:
        layer = _map_of(label) if label.type in _MAP_ATTRIBUTES else None
        if layer is not None:
            layers[label.field] = resized_layer(layer, width, height)
    return Scene(pixels, tuple(objects), layers).tidied()


def to_labels(scene: Scene, sample: Document, fields: Mapping[str, LabelType]) -> dict[str, Any]:
    """Returns a value for each field that `sample` has, or that got labels from another image."""
    labels_by_field = defaultdict(list)
    for scene_object in scene.objects:
        for field, label in _labels_of(scene_object, scene.size):
            labels_by_field[field].append(label)

    values = {}
    for name, label_type in fields.items():
        labels = labels_by_field[name]
        if name in scene.layers:
            layer = {_MAP_ATTRIBUTES[label_type]: scene.layers[name]}
            values[name] = _changed_copy(label_type, sample.get(name) or {}, **layer)
        elif label_type in _LABEL_LISTS and (labels or sample.get(name)):
            values[name] = label_type(**{_LIST_ATTRIBUTES[label_type]: labels})
        elif labels:
            values[name] = labels[0]
    return values


def _objects_of(
    labels: list[_SourceLabel], size: _Size, pasted_fields: Collection[str]
) -> list[SceneObject]:
    """An outline or keypoints go with the box that they name. Any others stand alone."""
    marks_by_box: dict[str | None, list[Mark]] = defaultdict(list)
    for label in labels:
        if label.type in (fo.Polyline, fo.Keypoint):
            marks_by_box[label.stored.get(BOX_ID)].append(_mark_of(label, size))

    objects = []
    for label in labels:
        if label.type is fo.Detection and len(label.stored.get("bounding_box") or ()) == 4:
            linked_marks = marks_by_box.pop(str(label.stored["_id"]), [])
            name = label.stored.get("label") if label.field in pasted_fields else None
            objects.append(SceneObject(name, _marks_of_box(label, linked_marks, size)))

    lone_marks = [mark for marks in marks_by_box.values() for mark in marks]
    return objects + [SceneObject(None, (mark,)) for mark in lone_marks]


def _mark_of(label: _SourceLabel, size: _Size) -> Mark:
    points = label.stored.get("points") or []
    if label.type is fo.Keypoint:
        return Mark(label, points=np.array(points, np.float64).reshape(-1, 2) * size)

    lines = [np.multiply(line, size) for line in points if len(line) > 1]
    if not (label.stored.get("closed") or label.stored.get("filled")):
        return Mark(label, shapely.MultiLineString(lines))

    areas = [shapely.make_valid(shapely.Polygon(line)) for line in lines if len(line) > 2]
    return Mark(label, areas[0] if len(areas) == 1 else shapely.union_all(areas))


def _marks_of_box(label: _SourceLabel, linked_marks: list[Mark], size: _Size) -> tuple[Mark, ...]:
    """Returns the box's own mark, then that of its mask, then the linked ones."""
    left, top, width, height = np.multiply(label.stored["bounding_box"], [*size, *size])
    box = shapely.box(left, top, left + width, top + height)

    marks = list(linked_marks)
    if box.area and (label.stored.get("mask") or label.stored.get("mask_path")):
        mask = fo.Detection.from_dict(label.stored).get_mask()
        mask_height, mask_width = mask.shape[:2]
        region = stretched(region_of(mask), (0, 0, mask_width, mask_height), box.bounds)
        marks.insert(0, Mark(_MASK, region))

    # A turned box grows, and one around a turned outline does not.
    outlines = [mark.shape for mark in marks if mark.shape is not None and mark.shape.area]
    footprint = stretched(outlines[0], outlines[0].bounds, box.bounds) if outlines else box
    return Mark(label, footprint), *marks


def _labels_of(scene_object: SceneObject, size: tuple[int, int]) -> Iterator[tuple[str, Any]]:
    """Yields the object's visible labels, each with its field."""
    mask_region = next((mark.shape for mark in scene_object.marks if mark.label == _MASK), None)
    link_to_box: Document = {}

    for mark in scene_object.marks:
        if mark.label == _MASK or not mark.is_visible:
            continue
        field, label_type, stored = mark.label
        if label_type is fo.Detection:
            label = _detection_of(stored, mark.shape, mask_region, size)
            link_to_box = {BOX_ID: label.id}
        elif mark.points is not None:
            points = (mark.points / size).tolist()
            label = _changed_copy(label_type, stored, points=points, **link_to_box)
        else:
            lines = [(line / size).tolist() for line in _lines_of(mark.shape, stored)]
            label = _changed_copy(label_type, stored, points=lines, **link_to_box)
        yield field, label


def _detection_of(
    stored: Document, footprint: Geometry, mask_region: Geometry | None, size: tuple[int, int]
) -> fo.Detection:
    left, top, right, bottom = np.divide(shapely.bounds(footprint), [*size, *size]).clip(0, 1)
    box = (float(left), float(top), float(right - left), float(bottom - top))
    mask = None if mask_region is None else mask_of(mask_region, *pixel_slices(box, *size))
    return _changed_copy(fo.Detection, stored, bounding_box=list(box), mask=mask)


def _lines_of(shape: Geometry, stored: Document) -> list[NDArray[np.float64]]:
    # A shape with far more points than it had was traced along the edges of pixels.
    points_before = sum(map(len, stored["points"]))
    if shapely.get_num_coordinates(shape) > 2 * points_before + 8:
        shape = shape.simplify(_SIMPLIFIED_WITHIN)

    rings = [shapely.get_coordinates(area.exterior)[:-1] for area in parts_of(shape, POLYGONS)]
    return rings or [shapely.get_coordinates(line) for line in parts_of(shape, LINES)]


def _changed_copy(label_type: LabelType, stored: Document, **changes: Any) -> Any:
    kept = {name: value for name, value in stored.items() if name not in _STALE_ATTRIBUTES}
    label = label_type.from_dict(kept)
    for name, value in changes.items():
        label[name] = value
    return label


def _map_of(label: _SourceLabel) -> NDArray[Any] | None:
    loaded = label.type.from_dict(label.stored)
    return loaded.get_mask() if label.type is fo.Segmentation else loaded.get_map()

"""Turns FiftyOne's labels into the marks of a scene, and back."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import fiftyone as fo
import numpy as np
import shapely
from bson import ObjectId
from numpy.typing import NDArray
from shapely import Geometry

from agenticvision.core.files import content_hash
from agenticvision.curation.augmentation.keypoints import KeypointSides
from agenticvision.curation.augmentation.moved_values import (
    mirrored_box,
    without_lost_kind,
    without_lost_points,
)
from agenticvision.storage.database import Document
from agenticvision.storage.labels import BOX_ID, labels_in
from agenticvision.storage.shapes import GROUP, TRACK
from agenticvision.storage.targets import is_target
from agenticvision.vision.augmentation.regions import (
    LINES,
    POLYGONS,
    mask_of,
    parts_of,
    region_of,
    resized_layer,
    stretched,
)
from agenticvision.vision.augmentation.scene import Layers, Mark, Points, SceneObject, recognisable
from agenticvision.vision.boxes import pixel_slices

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
_STRAYS_WITHIN = 0.01  # Pixels.
_ID_LENGTH = 24  # Hexadecimal digits.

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


def map_fields(fields: Mapping[str, LabelType]) -> set[str]:
    """Returns those of the placed fields that hold segmentations and heat maps."""
    return {name for name, label_type in fields.items() if label_type in _MAP_ATTRIBUTES}


def to_objects(
    sample: Document,
    size: tuple[int, int],
    fields: Mapping[str, LabelType],
    pasted_fields: Collection[str],
) -> tuple[SceneObject, ...]:
    """Returns a stored sample's objects. Only targets in `pasted_fields` can be pasted."""
    objects = _objects_of(_source_labels(sample, fields), np.array(size), pasted_fields)
    return recognisable(objects, size)


def to_layers(sample: Document, size: tuple[int, int], fields: Mapping[str, LabelType]) -> Layers:
    """Returns a stored sample's segmentations and heat maps, by field."""
    layers = {}
    for label in _source_labels(sample, fields):
        layer = _map_of(label) if label.type in _MAP_ATTRIBUTES else None
        if layer is not None:
            layers[label.field] = resized_layer(layer, *size)
    return layers


class LabelIds:
    """Gives the labels of one copy their ids. A label gets the same one whenever it is placed."""

    def __init__(self, origin: str) -> None:
        self._origin = origin
        self._times_placed = Counter[tuple[str, str]]()

    def of(self, field: str, source_id: object) -> ObjectId:
        """Returns the id for the next copy of a label. A mosaic may show one several times."""
        key = field, str(source_id)
        self._times_placed[key] += 1
        name = f"{self._origin}/{source_id}/{self._times_placed[key]}"
        return ObjectId(content_hash(name.encode())[:_ID_LENGTH])


class LabelWriter:
    """Makes the labels of one copy.

    Args:
        size: The copy's width and height.
        ids: Names its labels.
        sides: Knows which keypoints change places in a mirror.
    """

    def __init__(self, size: tuple[int, int], ids: LabelIds, sides: KeypointSides) -> None:
        self._size = size
        self._ids = ids
        self._sides = sides
        self._unplaced_ids: set[object] = set()

    def to_labels(
        self,
        objects: Iterable[SceneObject],
        layers: Layers,
        sample: Document,
        fields: Mapping[str, LabelType],
    ) -> dict[str, Any]:
        """Returns a value for each field that `sample` has, or that got another image's labels."""
        labels_by_field = defaultdict(list)
        self._unplaced_ids = {label.stored.get("_id") for label in _source_labels(sample, fields)}
        for scene_object in objects:
            for field, label in self._labels_of(scene_object):
                labels_by_field[field].append(label)

        values = {}
        for name, label_type in fields.items():
            labels = labels_by_field[name]
            if name in layers:
                source = _SourceLabel(name, label_type, sample.get(name) or {})
                values[name] = self._changed(source, **{_MAP_ATTRIBUTES[label_type]: layers[name]})
            elif label_type in _LABEL_LISTS and (labels or sample.get(name)):
                values[name] = label_type(**{_LIST_ATTRIBUTES[label_type]: labels})
            elif labels:
                values[name] = labels[0]
        return values

    def _labels_of(self, scene_object: SceneObject) -> Iterator[tuple[str, Any]]:
        """Yields the object's visible labels, each with its field."""
        mask_region = next((mark.shape for mark in scene_object.marks if mark.label == _MASK), None)
        link_to_box: Document = {}

        for mark in scene_object.marks:
            if mark.label == _MASK or not mark.is_visible:
                continue
            source = self._without_foreign_numbers(mark.label)
            if source.type is fo.Detection:
                if scene_object.is_mirrored:
                    source = source._replace(stored=mirrored_box(source.stored))
                label = self._detection(source, mark.shape, mask_region)
                link_to_box = {BOX_ID: label.id}
            elif mark.points is not None:
                stored = without_lost_points(
                    source.stored | {"points": self._relative(mark.points)}
                )
                if scene_object.is_mirrored:
                    stored = self._sides.mirrored(source.field, stored)
                label = self._changed(source._replace(stored=stored), **link_to_box)
            else:
                lines = _lines_of(mark.shape, source.stored)
                source = source._replace(stored=without_lost_kind(source.stored, lines))
                points = [self._relative(line) for line in lines]
                label = self._changed(source, points=points, **link_to_box)
            yield source.field, label

    def _without_foreign_numbers(self, source: _SourceLabel) -> _SourceLabel:
        """Groups and tracks of another image, or of a second copy, would mix with the own."""
        label_id = source.stored.get("_id")
        if label_id in self._unplaced_ids:
            self._unplaced_ids.remove(label_id)
            return source
        kept = {name: value for name, value in source.stored.items() if name not in (GROUP, TRACK)}
        return source._replace(stored=kept)

    def _detection(
        self, source: _SourceLabel, footprint: Geometry, mask_region: Geometry | None
    ) -> fo.Detection:
        corners = shapely.bounds(footprint).reshape(2, 2)
        (left, top), (right, bottom) = np.clip(self._relative(corners), 0, 1).tolist()
        box = (left, top, right - left, bottom - top)

        window = pixel_slices(box, *self._size)
        mask = None if mask_region is None else mask_of(mask_region, *window)
        return self._changed(source, bounding_box=list(box), mask=mask)

    def _relative(self, points: Points) -> Any:
        """A point stays outside the image if it was drawn there, but not by a rounding error."""
        inside = points.clip(0, self._size)
        return (
            np.where(abs(points - inside) > _STRAYS_WITHIN, points, inside) / self._size
        ).tolist()

    def _changed(self, source: _SourceLabel, **changes: Any) -> Any:
        stored = source.stored
        kept = {name: value for name, value in stored.items() if name not in _STALE_ATTRIBUTES}
        label = source.type.from_dict(kept | {"_id": self._ids.of(source.field, stored.get("_id"))})
        for name, value in changes.items():
            label[name] = value
        return label


def _source_labels(sample: Document, fields: Mapping[str, LabelType]) -> list[_SourceLabel]:
    return [
        _SourceLabel(name, _LABEL_LISTS.get(label_type, label_type), stored)
        for name, label_type in fields.items()
        for stored in labels_in(sample.get(name))
    ]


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
            may_be_pasted = label.field in pasted_fields and is_target(label.stored)
            name = label.stored["label"] if may_be_pasted else None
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
    shown = (_in_image(mark.shape, size) for mark in marks if mark.shape is not None)
    outlines = [shape for shape in shown if shape.area]
    footprint = stretched(outlines[0], outlines[0].bounds, box.bounds) if outlines else box
    return Mark(label, footprint), *marks


def _in_image(shape: Geometry, size: _Size) -> Geometry:
    frame = shapely.box(0, 0, *size)
    if frame.covers(shape):
        return shape
    return shapely.MultiPolygon(parts_of(frame.intersection(shape), POLYGONS))


def _lines_of(shape: Geometry, stored: Document) -> list[NDArray[np.float64]]:
    # A shape with far more points than it had was traced along the edges of pixels.
    points_before = sum(map(len, stored["points"]))
    if shapely.get_num_coordinates(shape) > 2 * points_before + 8:
        shape = shape.simplify(_SIMPLIFIED_WITHIN)

    rings = [shapely.get_coordinates(area.exterior)[:-1] for area in parts_of(shape, POLYGONS)]
    return rings or [shapely.get_coordinates(line) for line in parts_of(shape, LINES)]


def _map_of(label: _SourceLabel) -> NDArray[Any] | None:
    loaded = label.type.from_dict(label.stored)
    return loaded.get_mask() if label.type is fo.Segmentation else loaded.get_map()

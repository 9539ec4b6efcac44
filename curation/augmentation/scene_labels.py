"""FiftyOne's labels as the marks of a scene, and back."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

import fiftyone as fo
import numpy as np
import shapely
from shapely import Geometry

from agenticvision.storage.database import Document
from agenticvision.storage.labels import BOX_ID, labels_in
from agenticvision.vision.augmentation.regions import (
    mask_of,
    parts_of,
    region_of,
    resized_layer,
    stretched,
)
from agenticvision.vision.augmentation.scene import Mark, Scene, SceneObject
from agenticvision.vision.boxes import pixel_slices
from agenticvision.vision.pixels import Pixels

_LISTS = {fo.Detections: fo.Detection, fo.Polylines: fo.Polyline, fo.Keypoints: fo.Keypoint}
_MAPS = {fo.Segmentation: "mask", fo.Heatmap: "map"}
PLACED = (*_LISTS, *_LISTS.values(), *_MAPS)
"""The kinds of label that have a place in the image."""

_MASK = "mask"  # Stands for a label, on the mark that is the mask of a thing's box.
_STALE = ("_id", "area", "mask", "mask_path", "map", "map_path", BOX_ID)


class _Source(NamedTuple):
    field: str
    kind: Any
    stored: Document


def to_scene(
    sample: Document, pixels: Pixels, fields: Mapping[str, Any], named: Collection[str]
) -> Scene:
    """`fields` are the kinds of label by field. Boxes in the `named` ones can be pasted."""
    size = np.array(pixels.shape[1::-1])
    sources = [
        _Source(name, _LISTS.get(kind, kind), label)
        for name, kind in fields.items()
        for label in labels_in(sample.get(name))
    ]
    by_box: dict[str | None, list[Mark]] = defaultdict(list)
    for source in sources:
        if source.kind in (fo.Polyline, fo.Keypoint):
            by_box[source.stored.get(BOX_ID)].append(_mark(source, size))
    things = [
        _box(source, by_box.pop(str(source.stored["_id"]), []), size, source.field in named)
        for source in sources
        if source.kind is fo.Detection and len(source.stored.get("bounding_box") or ()) == 4
    ]
    things += [SceneObject(None, (mark,)) for marks in by_box.values() for mark in marks]
    maps = {s.field: _map_of(s) for s in sources if s.kind in _MAPS}
    layers = {name: resized_layer(each, *size) for name, each in maps.items() if each is not None}
    return Scene(pixels, tuple(things), layers).tidied()


def to_labels(scene: Scene, sample: Document, fields: Mapping[str, Any]) -> dict[str, Any]:
    """A value for each field that `sample` has labels in, or that got some from another image."""
    found = defaultdict(list)
    for thing in scene.objects:
        for field, label in _labels_of(thing, scene.size):
            found[field].append(label)
    values = {}
    for name, kind in fields.items():
        if name in scene.layers:
            values[name] = _copy(kind, sample.get(name) or {}, **{_MAPS[kind]: scene.layers[name]})
        elif kind in _LISTS and (found[name] or sample.get(name)):
            values[name] = kind(**{kind._LABEL_LIST_FIELD: found[name]})
        elif found[name]:
            values[name] = found[name][0]
    return values


def _mark(source: _Source, size: Any) -> Mark:
    points = source.stored.get("points") or []
    if source.kind is fo.Keypoint:
        return Mark(source, points=np.array(points, np.float64).reshape(-1, 2) * size)
    lines = [np.multiply(line, size) for line in points if len(line) > 1]
    if source.stored.get("closed") or source.stored.get("filled"):
        areas = [shapely.make_valid(shapely.Polygon(line)) for line in lines if len(line) > 2]
        return Mark(source, areas[0] if len(areas) == 1 else shapely.union_all(areas))
    return Mark(source, shapely.MultiLineString(lines))


def _box(source: _Source, marks: list[Mark], size: Any, named: bool) -> SceneObject:
    left, top, width, height = np.multiply(source.stored["bounding_box"], [*size, *size])
    footprint = box = shapely.box(left, top, left + width, top + height)
    if box.area and (source.stored.get("mask") or source.stored.get("mask_path")):
        mask = fo.Detection.from_dict(source.stored).get_mask()
        marks = [
            Mark(_MASK, stretched(region_of(mask), (0, 0, *mask.shape[1::-1]), box.bounds)),
            *marks,
        ]
    # A turned box grows, and one around a turned outline does not.
    if outline := next((m.shape for m in marks if m.shape is not None and m.shape.area), None):
        footprint = stretched(outline, outline.bounds, box.bounds)
    return SceneObject(
        source.stored.get("label") if named else None, (Mark(source, footprint), *marks)
    )


def _labels_of(thing: SceneObject, size: tuple[int, int]) -> Iterator[tuple[str, Any]]:
    link: Document = {}
    mask = next((mark.shape for mark in thing.marks if mark.label == _MASK), None)
    for mark in thing.marks:
        if mark.label == _MASK or not mark.is_visible:
            continue
        field, kind, stored = mark.label
        if kind is fo.Detection:
            left, top, right, bottom = np.divide(shapely.bounds(mark.shape), size * 2).clip(0, 1)
            box = (float(left), float(top), float(right - left), float(bottom - top))
            in_box = None if mask is None else mask_of(mask, *pixel_slices(box, *size))
            label = _copy(kind, stored, bounding_box=list(box), mask=in_box)
            link = {BOX_ID: label.id}
        elif mark.points is not None:
            label = _copy(kind, stored, points=(mark.points / size).tolist(), **link)
        else:
            lines = [(line / size).tolist() for line in _lines(mark.shape, stored)]
            label = _copy(kind, stored, points=lines, **link)
        yield field, label


def _lines(shape: Geometry, stored: Document) -> list[Any]:
    if shapely.get_num_coordinates(shape) > 2 * sum(map(len, stored["points"])) + 8:
        shape = shape.simplify(0.75)  # It was traced along the edges of pixels.
    rings = [shapely.get_coordinates(area.exterior)[:-1] for area in parts_of(shape, 2)]
    return rings or [shapely.get_coordinates(line) for line in parts_of(shape, 1)]


def _copy(kind: Any, stored: Document, **changes: Any) -> Any:
    kept = {k: v for k, v in stored.items() if k not in _STALE and not k.startswith("eval_")}
    label = kind.from_dict(kept)
    for name, value in changes.items():
        label[name] = value
    return label


def _map_of(source: _Source) -> Any:
    label = source.kind.from_dict(source.stored)
    return label.get_mask() if source.kind is fo.Segmentation else label.get_map()

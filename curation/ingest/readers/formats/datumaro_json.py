"""Datumaro's own JSON, which CVAT exports too: a file for each subset, in pixels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import FiniteFloat, NonNegativeInt

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.groups import join_groups
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.records import (
    NO_CLASS,
    Entry,
    label_attributes,
    read_objects,
)
from agenticvision.curation.ingest.readers.shapes import (
    Annotation,
    Shape,
    crowd_flag,
    paired,
)
from agenticvision.storage.shapes import GROUP
from agenticvision.vision.images import MAX_PIXELS
from agenticvision.vision.masks import decode_runs
from agenticvision.vision.outlines import TurnedBox

_WHOLE_IMAGE_TYPES = ("label", "caption")


class Runs(Entry):
    """A mask in COCO's compressed run-length encoding."""

    size: tuple[NonNegativeInt, NonNegativeInt]
    counts: str

    def as_shape(self, label: str) -> Shape:
        height, width = self.size
        if not 0 < height * width <= MAX_PIXELS:
            raise ValueError(f"its mask must have from 1 to {MAX_PIXELS:,} pixels")
        return Shape.masked(label, decode_runs(self.model_dump()))


class _Object(Entry):
    type: str
    label_id: NonNegativeInt | None = None
    group: int | None = None
    attributes: dict[str, Any] = {}
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat] | None = None
    points: list[FiniteFloat] = []
    visibility: list[int] = []
    rle: Runs | None = None


class _Item(Entry):
    id: str
    annotations: list[Any] = []


class _Label(Entry):
    name: str


class _Labels(Entry):
    labels: list[_Label] = []


def read_datumaro(delivery: Delivery) -> None:
    for path, content in delivery.json_files():
        if path not in delivery.understood and _looks_like_datumaro(content):
            delivery.understood.add(path)
            with delivery.reading(path, "Datumaro JSON"):
                _read_file(delivery, path, content)


def _looks_like_datumaro(content: Any) -> bool:
    is_dict = isinstance(content, dict) and isinstance(content.get("categories"), dict)
    return is_dict and isinstance(content.get("items"), list)


def _read_file(delivery: Delivery, path: Path, content: dict[str, Any]) -> None:
    listed = _Labels.model_validate(content["categories"].get("label") or {})
    names = [label.name for label in listed.labels]
    problems = Problems(delivery, path)
    items = []
    for number, given in enumerate(content["items"], 1):
        with problems.reading(f"item {number}"):
            items.append(_Item.model_validate(given))

    types = {e.get("type") for item in items for e in item.annotations if isinstance(e, dict)}
    lists_objects = bool(types.difference(_WHOLE_IMAGE_TYPES))
    if lists_objects:
        delivery.add_classes(names)

    for item in items:
        parse = partial(_shapes, names=names)
        shapes, is_partial = read_objects(problems, item.id, item.annotations, parse)
        if shapes or is_partial or lists_objects:
            annotation = Annotation(path, join_groups(shapes), in_pixels=True)
            delivery.attach(item.id, annotation, is_partial or not lists_objects, path.stem)


def _shapes(given: Any, names: Sequence[str]) -> Iterator[Shape]:
    item = _Object.model_validate(given)
    if item.label_id is not None and item.label_id >= len(names):
        raise ValueError(f"its class {item.label_id} is not among the categories")
    label = NO_CLASS if item.label_id is None else names[item.label_id]

    stated = dict(item.attributes)
    degrees = stated.pop("rotation", 0)
    attributes = label_attributes(stated) | crowd_flag({"crowd": stated.get("is_crowd")})
    if item.group:
        attributes[GROUP] = item.group

    if not stated.get("outside"):
        shape = _drawn(label, item, degrees if isinstance(degrees, int | float) else 0)
        yield replace(shape, attributes=attributes)


def _drawn(label: str, item: _Object, degrees: float) -> Shape:
    points = paired(item.points)
    match item.type:
        case "label":
            return Shape(label, None)
        case "bbox" if item.bbox:
            return Shape.rotated(label, TurnedBox(item.bbox, degrees))
        case "ellipse" if len(points) == 2:
            (left, top), (right, bottom) = points
            return Shape.ellipse(label, TurnedBox((left, top, right - left, bottom - top), degrees))
        case "polygon" if points:
            return Shape.polygon(label, points)
        case "polyline" if points:
            return Shape(label, None, outlines=[points])
        case "points" if points:
            return Shape(label, None, points=points, visibility=item.visibility)
        case "mask" if item.rle:
            return item.rle.as_shape(label)
    raise ValueError(f"this {item.type} is not read")

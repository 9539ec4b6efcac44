"""LabelMe's JSON, and AnyLabeling's: a file for each image, with points in pixels."""

import base64
import io
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.groups import join_groups
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.records import Side, label_attributes
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape, stated_size
from agenticvision.vision.boxes import box_around
from agenticvision.vision.masks import read_mask
from agenticvision.vision.outlines import TurnedBox

_FEWEST_POINTS = {"rectangle": 2, "circle": 2, "mask": 2, "line": 2, "linestrip": 2}
_FEWEST_POLYGON_POINTS = 3
_SET_VALUES = (True, "true", "True", "1")
# How a shape is drawn or shown. Its points say the same.
_DISPLAY_KEYS = ("line_color", "fill_color", "direction", "visible", "locked", "other_data")


class _Shape(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, extra="allow")
    label: str
    points: list[tuple[FiniteFloat, FiniteFloat]] = Field(min_length=1)
    shape_type: str | None = None
    mask: str | None = None


class _File(BaseModel):
    shapes: list[Any] | None
    flags: Any = None
    imagePath: Any = None
    imageWidth: Side = None
    imageHeight: Side = None


def read_labelme(delivery: Delivery) -> None:
    for path, content in delivery.json_files():
        if isinstance(content, dict) and "shapes" in content and path not in delivery.understood:
            with delivery.reading(path, "LabelMe JSON"):
                _read_file(delivery, path, _File.model_validate(content))


def _read_file(delivery: Delivery, path: Path, file: _File) -> None:
    problems = Problems(delivery, path)
    shapes = []
    for number, record in enumerate(file.shapes or (), 1):
        with problems.reading(f"shape {number}"):
            item = _Shape.model_validate(record)
            shapes.append(replace(_geometry(item), attributes=_attributes(item)))
    with problems.reading("a group"):
        shapes = join_groups(shapes)

    flags = file.flags if isinstance(file.flags, dict) else {}
    classes = [name for name, value in flags.items() if value in _SET_VALUES]
    size = stated_size(file.imageWidth, file.imageHeight)
    annotation = Annotation(path, shapes, True, size, classes)
    delivery.attach_own(str(file.imagePath or ""), annotation, is_partial=problems.count > 0)


def _geometry(item: _Shape) -> Shape:
    kind = item.shape_type or "polygon"
    if kind in ("point", "points"):
        return Shape(item.label, None, points=item.points)

    fewest = _FEWEST_POINTS.get(kind, _FEWEST_POLYGON_POINTS)
    if len(item.points) < fewest:
        raise ValueError(f"a {kind} needs {fewest} points, and it has {len(item.points)}")

    match kind:
        case "mask" if item.mask:
            pixels = read_mask(io.BytesIO(base64.b64decode(item.mask)))
            left, top, _, _ = box_around(item.points)
            return Shape.masked(item.label, pixels, (int(left), int(top)))
        case "rectangle" | "mask":
            return Shape(item.label, box_around(item.points))
        case "oriented_rectangle" | "rotation" if len(item.points) == 4:
            return Shape.oriented(item.label, item.points)
        case "circle":
            diameter = 2 * math.dist(item.points[0], item.points[-1])
            return Shape.ellipse(item.label, TurnedBox.about(item.points[0], diameter, diameter))
        case "line" | "linestrip":
            return Shape(item.label, None, outlines=[item.points])
    return Shape.polygon(item.label, item.points)


def _attributes(item: _Shape) -> dict[str, Any]:
    """LabelMe has `flags` and a `description`. AnyLabeling adds `attributes` and a `score`."""
    given = dict(item.model_extra or {})
    for key in ("flags", "attributes"):
        nested = given.pop(key, None)
        given |= nested if isinstance(nested, dict) else {}

    stated = {name: value for name, value in given.items() if value not in ("", [], {})}
    shown = {name: value for name, value in stated.items() if name not in _DISPLAY_KEYS}
    return label_attributes(shown)

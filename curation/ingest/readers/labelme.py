"""LabelMe's JSON: a file for each image, with points in pixels."""

import math
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.shapes import (
    Annotation,
    Shape,
    crowd_flag,
    stated_size,
    storable,
)
from agenticvision.vision.boxes import box_around


class _Shape(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    label: str
    points: list[tuple[FiniteFloat, FiniteFloat]] = Field(min_length=1)
    shape_type: str | None = None
    group_id: int | None = None
    flags: dict[str, Any] | None = None


class _File(BaseModel):
    shapes: list[_Shape]
    flags: dict[str, bool] | None = None
    imagePath: str = ""
    imageWidth: FiniteFloat | None = None
    imageHeight: FiniteFloat | None = None


def read_labelme(delivery: Delivery) -> None:
    for path, content in delivery.json_files():
        if isinstance(content, dict) and "shapes" in content:
            with delivery.reading(path, "LabelMe JSON"):
                file = _File.model_validate(content)
                delivery.attach_own(file.imagePath, _annotation(path, file))


def _annotation(path: Path, file: _File) -> Annotation:
    return Annotation(
        path,
        [_shape(item) for item in file.shapes],
        in_pixels=True,
        drawn_size=stated_size(file.imageWidth, file.imageHeight),
        classes=[name for name, is_set in (file.flags or {}).items() if is_set],
    )


def _shape(item: _Shape) -> Shape:
    attributes = storable({"group_id": item.group_id}) | crowd_flag(item.flags or {})
    match item.shape_type:
        case "rectangle" | "mask":
            return Shape(item.label, box_around(item.points), attributes)
        case "circle":
            x, y = item.points[0]
            radius = math.dist((x, y), item.points[-1])
            return Shape(item.label, (x - radius, y - radius, 2 * radius, 2 * radius), attributes)
        case "line" | "linestrip":
            return Shape(item.label, None, outlines=[item.points])
        case "point" | "points":
            return Shape(item.label, None, points=item.points)
    return Shape.polygon(item.label, item.points, **attributes)

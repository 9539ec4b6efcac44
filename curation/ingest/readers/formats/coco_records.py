"""Turns one of COCO's annotations into a shape, in pixels."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel, FiniteFloat, NonNegativeInt, TypeAdapter, ValidationError

from agenticvision.curation.ingest.readers.formats.coco_files import Record, id_of
from agenticvision.curation.ingest.readers.records import (
    finite_number,
    items_of,
    label_attributes,
    whole_number,
)
from agenticvision.curation.ingest.readers.shapes import Shape, paired
from agenticvision.storage.shapes import HIDDEN, UNLABELLED, VISIBLE, Skeleton
from agenticvision.vision.boxes import Box, Point, box_around, corners_of
from agenticvision.vision.masks import box_of_runs, decode_runs, encode_runs
from agenticvision.vision.outlines import TurnedBox, as_rotated_box

_FEWEST_CORNERS = 3
_CORNER_SLACK = 1  # Pixels.
# Detectron2's values of `bbox_mode`: two corners, and a centre with a size and an angle.
_CORNERS_MODE = 0
_ROTATED_MODE = 4
_NESTED_ATTRIBUTES = ("metadata", "extra", "attributes")
_NO_ATTRIBUTES = frozenset(
    {
        *("id", "image_id", "category_id", "bbox", "bbox_mode", "area", "segmentation"),
        *("keypoints", "num_keypoints", "color", "isbbox", *_NESTED_ATTRIBUTES),
    }
)
_NUMBERS = TypeAdapter(list[FiniteFloat])


class _Runs(BaseModel):
    size: tuple[NonNegativeInt, NonNegativeInt]
    counts: list[NonNegativeInt] | str


@dataclass(frozen=True)
class Category:
    """A class of a COCO file.

    Attributes:
        is_thing: False for a panoptic class that has no single objects, such as water.
    """

    name: str
    point_names: tuple[str, ...] = ()
    edges: tuple[tuple[int, int], ...] = ()
    is_thing: bool = True

    def skeleton(self, count: int) -> Skeleton | None:
        """Returns the skeleton of so many points. Those that only have edges get numbers."""
        names = self.point_names
        if not names and self.edges:
            names = tuple(str(number + 1) for number in range(count))
        edges = tuple(edge for edge in self.edges if max(edge) < count)
        return Skeleton(names, edges) if len(names) == count else None


def categories_in(entries: Sequence[Any], report: Callable[[str], None]) -> dict[str, Category]:
    """Returns the categories by their ids. An id that two classes have stands for neither."""
    categories: dict[str, Category] = {}
    clashing = set()
    for number, entry in enumerate(entries, 1):
        values = entry if isinstance(entry, dict) else {}
        key = id_of(values.get("id"))
        if key is None or values.get("name") in (None, ""):
            report(f"category {number} lacks an id or a name")
            continue

        category = _category(values)
        if categories.setdefault(key, category).name != category.name:
            report(f"the classes {categories[key].name} and {category.name} both have the id {key}")
            clashing.add(key)
    return {key: category for key, category in categories.items() if key not in clashing}


def shape_of(record: Record, category: Category, report: Callable[[str], None]) -> Shape:
    """Returns an annotation's object. A part of it that cannot be read is left out and reported.

    Raises:
        ValueError: If nothing says where the object is.
    """
    given = _given_attributes(record)
    degrees = finite_number(given.get("rotation"))
    if degrees is not None:
        del given["rotation"]

    shape = Shape(category.name, None, label_attributes(given))
    unread = []
    for add in (_with_segmentation, _with_keypoints, _with_box):
        try:
            shape = add(shape, record, category)
        except ValueError as error:
            unread.append(str(error))

    box = shape.box if _has_area(shape.box) else _box_around(shape) or shape.box
    if box is None:
        raise ValueError(unread[-1] if unread else "it has no bbox, segmentation or keypoints")
    for problem in unread:
        report(problem)

    shape = replace(shape, box=box)
    if record.get("isbbox") and len(shape.outlines) == 1:  # It marks a box's own rectangle.
        is_rectangle = _has_corners(shape.outlines[0], corners_of(box))
        shape = replace(shape, outlines=()) if is_rectangle else shape
    return _turned(shape, TurnedBox(box, degrees)) if degrees else shape


def _category(entry: Record) -> Category:
    names = entry.get("keypoints")
    point_names = tuple(map(str, items_of(names)))

    listed = items_of(entry.get("skeleton"))
    pairs = [list(map(whole_number, pair)) for pair in listed or () if isinstance(pair, list)]
    ends = [(pair[0], pair[1]) for pair in pairs if len(pair) == 2]
    known = [(start, end) for start, end in ends if start is not None and end is not None]

    # COCO counts the points from 1, and some tools from 0.
    first = 0 if any(0 in pair for pair in known) else 1
    edges = tuple((start - first, end - first) for start, end in known if min(start, end) >= 0)
    return Category(str(entry["name"]), point_names, edges, bool(entry.get("isthing", True)))


def _given_attributes(record: Record) -> dict[str, Any]:
    """CVAT puts attributes under `attributes`, and FiftyOne beside the others."""
    given = {name: value for name, value in record.items() if name not in _NO_ATTRIBUTES}
    for name in _NESTED_ATTRIBUTES:
        if isinstance(record.get(name), dict):
            given = record[name] | given
        elif record.get(name):
            given[name] = record[name]
    return given


def _with_box(shape: Shape, record: Record, category: Category) -> Shape:
    written = record.get("bbox")
    if not written:
        return shape
    if isinstance(written, list) and len(written) == 1:
        (written,) = written

    mode = record.get("bbox_mode")
    match _numbers(written, "bbox"):
        case [left, top, right, bottom] if mode == _CORNERS_MODE:
            return replace(shape, box=(left, top, right - left, bottom - top))
        case [left, top, width, height]:
            return replace(shape, box=(left, top, width, height))
        case [x, y, width, height, anticlockwise] if mode == _ROTATED_MODE:
            turned = TurnedBox.about((x, y), width, height, -anticlockwise)
            return _turned(replace(shape, box=turned.box, outlines=()), turned)
        case [_, _, _, _, _] if shape.outlines:  # Its corners say what the fifth number means.
            is_rotated = len(shape.outlines) == 1 and as_rotated_box(shape.outlines[0])
            oriented = Shape.oriented(shape.label, shape.outlines[0])
            return replace(shape, kind=oriented.kind) if is_rotated else shape
        case [_, _, _, _, _]:
            raise ValueError("its bbox has a fifth number, which may be a score or a rotation")
        case numbers:
            raise ValueError(f"its bbox has {len(numbers)} numbers, not four")


def _with_segmentation(shape: Shape, record: Record, category: Category) -> Shape:
    written = record.get("segmentation")
    if not written:
        return shape

    parts = written if isinstance(written, list) else [written]
    if all(isinstance(part, dict) for part in parts):
        return replace(shape, mask=_mask(parts))

    # It should be lists of x, y, x, y. Tools also write one such list, or lists of points.
    is_one_polygon = not any(isinstance(part, list) and len(part) != 2 for part in parts)
    polygons = (_corners(part) for part in ([parts] if is_one_polygon else parts))
    outlines = [corners for corners in polygons if len(corners) >= _FEWEST_CORNERS]
    return replace(shape, outlines=outlines or ())


def _corners(polygon: Any) -> list[Point]:
    if isinstance(polygon, list) and polygon and all(isinstance(one, list) for one in polygon):
        polygon = [value for point in polygon for value in point]
    return paired(_numbers(polygon, "segmentation"))


def _mask(parts: Sequence[Record]) -> dict[str, Any] | None:
    try:
        masks = [_Runs.model_validate(part).model_dump() for part in parts]
    except ValidationError:
        raise ValueError("its mask lacks a size or counts") from None
    masks = [mask for mask in masks if math.prod(mask["size"]) and mask["counts"]]
    if not masks:
        return None

    first, *others = map(decode_runs, masks)  # This finds a damaged one, too.
    for other in others:
        first |= other
    return encode_runs(first) if others else masks[0]


def _with_keypoints(shape: Shape, record: Record, category: Category) -> Shape:
    written = record.get("keypoints") or []
    if not isinstance(written, list):
        raise ValueError("its keypoints are not a list of numbers")

    flat = [value for part in written for value in (part if isinstance(part, list) else [part])]
    values = list(map(finite_number, flat))
    if len(values) == 2 * len(category.point_names):
        triples = [[*values[start : start + 2], VISIBLE] for start in range(0, len(values), 2)]
    elif len(values) % 3 == 0:
        triples = [values[start : start + 3] for start in range(0, len(values), 3)]
    else:
        raise ValueError(f"its keypoints have {len(values)} numbers, not three for each")

    points: list[Point | None] = []
    visibility = []
    for x, y, flag in triples:
        if x is None or y is None or not flag or flag < 0:
            points.append(None)
            visibility.append(UNLABELLED)
        else:
            points.append((x, y))
            visibility.append(HIDDEN if flag == HIDDEN else VISIBLE)

    if not any(points):
        return shape
    skeleton = category.skeleton(len(points))
    return replace(shape, points=points, visibility=visibility, skeleton=skeleton)


def _turned(shape: Shape, turned: TurnedBox) -> Shape:
    """CVAT writes a rotated box unturned, with its angle. Any other area is where it belongs."""
    if shape.mask or len(shape.outlines) > 1:
        return shape
    if shape.outlines:
        expected = (corners_of(turned.box), corners_of(*turned))
        if not any(_has_corners(shape.outlines[0], corners) for corners in expected):
            return shape

    rotated = Shape.rotated(shape.label, turned)
    return replace(shape, box=rotated.box, outlines=rotated.outlines, kind=rotated.kind)


def _has_corners(outline: Sequence[Point], corners: Sequence[Point]) -> bool:
    return len(outline) == len(corners) and all(
        any(math.dist(point, corner) <= _CORNER_SLACK for point in outline) for corner in corners
    )


def _box_around(shape: Shape) -> Box | None:
    if shape.mask:
        return box_of_runs(shape.mask)
    corners = [corner for outline in shape.outlines for corner in outline]
    points = corners or [point for point in shape.points if point]
    return box_around(points) if points else None


def _has_area(box: Box | None) -> bool:
    return box is not None and bool(box[2] and box[3])


def _numbers(written: object, name: str) -> list[float]:
    try:
        return _NUMBERS.validate_python(written)
    except ValidationError:
        raise ValueError(f"its {name} is not a list of numbers") from None

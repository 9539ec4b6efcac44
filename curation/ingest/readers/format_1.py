"""Recognises the labels that a sample of format 1 was given, though the readers now keep more.

Such a sample has only the fingerprint of what was read then. If that did not match, the same
delivery would pass for a correction, and every image that was edited since would be in conflict.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from agenticvision.curation.ingest.readers.shapes import Annotation, Shape
from agenticvision.storage.shapes import GROUP, TRACK, ShapeKind
from agenticvision.vision.boxes import Box, Point, box_around, corners_of
from agenticvision.vision.outlines import as_rotated_box

_COCO_ATTRIBUTES = ("iscrowd", "confidence")
_VOC_ATTRIBUTES = ("difficult", "truncated", "occluded")
_VOC_OFFSETS = ((0, 0), (1, 0), (1, 1))
_CVAT_ADDITIONS = (GROUP, "z_order", "iscrowd")
_CVAT_NAMES = {TRACK: "track_id", "confidence": "given_confidence"}


def former_fingerprints(annotation: Annotation) -> Iterator[str]:
    """Yields the fingerprints that the readers of format 1 may have given these labels."""
    shapes = [_plain(shape) for shape in annotation.shapes if _was_read(shape)]

    def fingerprint_of(read: Callable[[Shape], Shape]) -> str:
        return replace(annotation, shapes=list(map(read, shapes))).fingerprint()

    yield fingerprint_of(partial(_keeping, names=_COCO_ATTRIBUTES))
    yield fingerprint_of(partial(_keeping, names=["confidence"]))  # YOLO and CSV.
    yield fingerprint_of(partial(_keeping, names=[]))  # Create ML.
    yield replace(annotation, shapes=list(map(_as_labelme, annotation.shapes))).fingerprint()
    for before, after in _VOC_OFFSETS:
        yield fingerprint_of(partial(_as_voc, before=before, after=after))
    yield _as_cvat(annotation).fingerprint()


def _was_read(shape: Shape) -> bool:
    """An object that was not read must not be left out here, or it would never come in."""
    return not (shape.kind is ShapeKind.PART or shape.is_semantic or shape.is_of_whole_image)


def _plain(shape: Shape) -> Shape:
    return replace(shape, kind=None, visibility=(), mask_fills_box=False)


def _keeping(shape: Shape, names: Collection[str]) -> Shape:
    return replace(shape, attributes={k: v for k, v in shape.attributes.items() if k in names})


def _as_labelme(shape: Shape) -> Shape:
    """A circle was its box, and lines and points had no attributes."""
    outlines = () if shape.kind is ShapeKind.ELLIPSE else shape.outlines
    return replace(_keeping(_plain(shape), [GROUP] if shape.box else []), outlines=outlines)


def _as_voc(shape: Shape, before: int, after: int) -> Shape:
    """Corners were taken as they are written, and polygons and masks were not read."""
    left, top, width, height = shape.box or (0, 0, 0, 0)
    box = (left + before, top + before, width + after - before, height + after - before)
    return Shape(shape.label, box, _keeping(shape, _VOC_ATTRIBUTES).attributes)


def _as_cvat(annotation: Annotation) -> Annotation:
    """Shapes were in whole pixels and sorted by kind, and only boxes had attributes."""
    boxes: list[Shape] = []
    polygons: list[Shape] = []
    lines: list[Shape] = []
    points: list[Shape] = []
    for shape in annotation.shapes:
        label = shape.label
        if shape.kind is ShapeKind.ROTATED_BOX and (turned := as_rotated_box(shape.outlines[0])):
            corners = corners_of(_whole_box(turned.box), round(turned.degrees, 2))
            boxes.append(Shape(label, box_around(corners), _cvat_attributes(shape), [corners]))
        elif shape.kind or shape.mask or shape.skeleton:
            boxes.append(shape)  # It was not read, so these labels are news.
        elif shape.box and shape.outlines:
            polygons += (Shape.polygon(label, _whole(outline)) for outline in shape.outlines)
        elif shape.box:
            boxes.append(Shape(label, _whole_box(shape.box), _cvat_attributes(shape)))
        elif shape.outlines:
            lines.append(Shape(label, None, outlines=[_whole(shape.outlines[0])]))
        elif shape.points:
            points.append(Shape(label, None, points=_whole(list(filter(None, shape.points)))))

    tags = [shape.label for shape in annotation.shapes if shape.is_of_whole_image]
    shapes = [*boxes, *polygons, *lines, *points]
    return replace(annotation, shapes=shapes, classes=[*annotation.classes, *tags])


def _cvat_attributes(shape: Shape) -> dict[str, Any]:
    given = {name: value for name, value in shape.attributes.items() if name not in _CVAT_ADDITIONS}
    return {_CVAT_NAMES.get(name, name): _guessed(value) for name, value in given.items()}


def _guessed(value: Any) -> Any:
    """Text that looked like a number or a truth value was taken for one."""
    if not isinstance(value, str):
        return value
    for convert in (int, float):
        with suppress(ValueError):
            return convert(value)
    return {"true": True, "True": True, "false": False, "False": False}.get(value, value)


def _whole_box(box: Box) -> Box:
    left, top, width, height = box
    return box_around(_whole([(left, top), (left + width, top + height)]))


def _whole(points: Sequence[Point]) -> list[Point]:
    """The first rounding undoes the error of a sum, which could tip a half the other way."""
    return [(round(round(x, 4)), round(round(y, 4))) for x, y in points]

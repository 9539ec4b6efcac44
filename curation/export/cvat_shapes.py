"""An image's labels as the elements of CVAT's XML."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from agenticvision.curation.export.attributes import Attributes
from agenticvision.curation.export.labels import ImageLabels, LabelledObject, PointSet
from agenticvision.curation.export.masks import BoxMask
from agenticvision.curation.export.text import number_text
from agenticvision.storage.shapes import HIDDEN, UNLABELLED, VISIBLE, Skeleton
from agenticvision.vision.boxes import Box, Point, box_around
from agenticvision.vision.outlines import TurnedBox

_CUBOID_CORNERS = ("tl1", "bl1", "tr1", "br1", "tl2", "bl2", "tr2", "br2")
_SLACK = 0.02  # Pixels.
_SEMANTIC = {"isthing": False}  # COCO's word for a class whose objects are not told apart.
_PART = {"is_part": True}


@dataclass(frozen=True)
class Drawing:
    """The elements of one label, which still lack its class and its attributes.

    Attributes:
        skeleton: That of its `skeleton` element, if it has one.
    """

    label: str
    elements: Sequence[Element]
    attributes: Attributes
    skeleton: Skeleton | None = None


def drawings_of(labels: ImageLabels) -> Iterator[Drawing]:
    """Yields a drawing for each label. One of several elements has a group that joins them."""
    free_groups = count(max((label.attributes.group or 0 for label in labels), default=0) + 1)
    for drawing in _ungrouped_drawings(labels):
        if len(drawing.elements) > 1 and not drawing.attributes.group:
            attributes = replace(drawing.attributes, group=next(free_groups))
            yield replace(drawing, attributes=attributes)
        else:
            yield drawing


def _ungrouped_drawings(labels: ImageLabels) -> Iterator[Drawing]:
    for area in labels.semantic:
        yield replace(_object(area), attributes=_marked(area.attributes, _SEMANTIC))

    yield from map(_object, labels.objects)

    for line in labels.lines:
        tag = "polygon" if line.is_closed else "polyline"
        attributes = _marked(line.attributes, _PART) if line.is_part else line.attributes
        yield Drawing(line.label, [_through(tag, part) for part in line.parts], attributes)

    yield from map(_lone_points, labels.points)

    for image_class in labels.classes:
        yield Drawing(image_class.label, [Element("tag")], image_class.attributes)


def _marked(attributes: Attributes, mark: dict[str, bool]) -> Attributes:
    """CVAT has one kind of mask and of polygon, so an attribute tells those that are no objects."""
    return replace(attributes, others=attributes.others | mark)


def _object(labelled: LabelledObject) -> Drawing:
    elements = _outlines(labelled)
    if labelled.mask:
        elements.append(_mask(labelled.mask))
    if labelled.cuboid:
        elements.append(_cuboid(labelled.cuboid))
    if labelled.keypoints:
        elements.append(_skeleton(labelled.keypoints))
    if not _is_implied(labelled):
        elements.insert(0, _box(TurnedBox(labelled.box)))

    skeleton = labelled.keypoints.named_skeleton if labelled.keypoints else None
    return Drawing(labelled.label, elements, labelled.attributes, skeleton)


def _is_implied(labelled: LabelledObject) -> bool:
    """Whether its box is just that around its other shapes, so that it needs no element."""
    if labelled.rotated_box or labelled.ellipse:
        return True

    points = [point for outline in labelled.outlines for point in outline]
    if labelled.mask:
        points += labelled.mask.corners
    for point_set in filter(None, (labelled.keypoints, labelled.cuboid)):
        points += [(point.x, point.y) for point in point_set.points if point.visibility]
    return bool(points) and _are_alike(box_around(points), labelled.box)


def _are_alike(first: Box, second: Box) -> bool:
    return bool(np.allclose(first, second, rtol=0, atol=_SLACK))


def _outlines(labelled: LabelledObject) -> list[Element]:
    if rotated := labelled.rotated_box:
        return [_box(rotated)]
    if ellipse := labelled.ellipse:
        values = zip(("cx", "cy", "rx", "ry"), (*ellipse.centre, *ellipse.radii), strict=True)
        return [_turned("ellipse", values, ellipse.degrees)]
    return [_through("polygon", outline) for outline in labelled.outlines]


def _lone_points(point_set: PointSet) -> Drawing:
    """Plain `points` have no names, and none of them can be hidden or missing."""
    label = point_set.label
    if point_set.is_cuboid:
        return Drawing(label, [_cuboid(point_set)], point_set.attributes)
    if all(point.visibility == VISIBLE for point in point_set.points):
        element = _through("points", [(point.x, point.y) for point in point_set.points])
        return Drawing(label, [element], point_set.attributes)
    return Drawing(label, [_skeleton(point_set)], point_set.attributes, point_set.named_skeleton)


def _box(turned: TurnedBox) -> Element:
    left, top, width, height = turned.box
    corners = {"xtl": left, "ytl": top, "xbr": left + width, "ybr": top + height}
    return _turned("box", corners.items(), turned.degrees)


def _turned(tag: str, values: Iterable[tuple[str, float]], degrees: float = 0) -> Element:
    element = Element(tag, {name: f"{value:z.2f}" for name, value in values})
    if rotation := round(degrees, 4) % 360:
        element.set("rotation", number_text(rotation, 4))
    return element


def _through(tag: str, points: Iterable[Point]) -> Element:
    return Element(tag, points=";".join(f"{x:z.2f},{y:z.2f}" for x, y in points))


def _cuboid(cuboid: PointSet) -> Element:
    values: dict[str, float] = {}
    for corner, point in zip(_CUBOID_CORNERS, cuboid.points, strict=True):
        values |= {f"x{corner}": point.x, f"y{corner}": point.y}
    return _turned("cuboid", values.items())


def _mask(mask: BoxMask) -> Element:
    """Its runs go along the rows of its box, and the first is one of background."""
    pixels = mask.pixels.ravel()
    changes = np.flatnonzero(np.diff(pixels, prepend=False))
    runs = np.diff([0, *changes, len(pixels)])

    height, width = mask.pixels.shape
    place = {"left": mask.columns.start, "top": mask.rows.start, "width": width, "height": height}
    texts = {name: str(value) for name, value in place.items()}
    return Element("mask", {"rle": ", ".join(map(str, runs)), **texts})


def _skeleton(keypoints: PointSet) -> Element:
    element = Element("skeleton")
    for name, point in zip(keypoints.named_skeleton.names, keypoints.points, strict=True):
        SubElement(
            element,
            "points",
            label=name,
            outside=str(int(point.visibility == UNLABELLED)),
            occluded=str(int(point.visibility == HIDDEN)),
            points=f"{point.x:z.2f},{point.y:z.2f}",
        )
    return element

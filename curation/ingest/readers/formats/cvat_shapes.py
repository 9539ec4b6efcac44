"""The shapes in CVAT's XML, which are alike for images and for video."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any
from xml.etree.ElementTree import Element

from agenticvision.curation.ingest.readers.records import finite_number, label_attributes, typed
from agenticvision.curation.ingest.readers.shapes import Shape
from agenticvision.curation.ingest.readers.written_numbers import WrittenNumbers
from agenticvision.storage.shapes import GROUP, HIDDEN, UNLABELLED, VISIBLE, ShapeKind, Skeleton
from agenticvision.vision.boxes import Box, Point, box_around
from agenticvision.vision.masks import decode_rows
from agenticvision.vision.outlines import TurnedBox

_COORDINATES = ("xtl", "ytl", "xbr", "ybr", "cx", "cy", "rx", "ry", "rotation")
_CUBOID_CORNERS = ("tl1", "bl1", "tr1", "br1", "tl2", "bl2", "tr2", "br2")
_FACE_EDGES = ((0, 1), (0, 2), (1, 3), (2, 3), (4, 5), (4, 6), (5, 7), (6, 7))
_CUBOID = Skeleton(_CUBOID_CORNERS, (*_FACE_EDGES, (0, 4), (1, 5), (2, 6), (3, 7)))
_TEXT_INPUTS = ("text", "select", "radio")
_FIFTYONE_ID = "label_id"  # FiftyOne's annotation runs leave it on every shape.


@dataclass
class Legend:
    """What a file's `<meta>` says of its labels, and how the file writes numbers.

    Attributes:
        classes: The labels in their order, less those of skeletons' points and of tags.
        text_attributes: The label and name of each attribute that is text, whatever it looks like.
    """

    classes: list[str] = field(default_factory=list)
    text_attributes: set[tuple[str, str]] = field(default_factory=set)
    skeletons: dict[str, Skeleton] = field(default_factory=dict)
    numbers: WrittenNumbers = field(default_factory=WrittenNumbers)

    @classmethod
    def of(cls, root: Element) -> "Legend":
        legend = cls(numbers=_numbers_of(root))
        labels = root.findall("meta/*/labels/label")
        for label in labels:
            name = label.findtext("name") or ""
            if not label.findtext("parent") and label.findtext("type") != "tag":
                legend.classes.append(name)

            for attribute in label.findall("attributes/attribute"):
                if attribute.findtext("input_type") in _TEXT_INPUTS:
                    legend.text_attributes.add((name, attribute.findtext("name") or ""))

            if label.findtext("type") == "skeleton":
                points = [point for point in labels if point.findtext("parent") == name]
                names = [point.findtext("name") or "" for point in points]
                legend.skeletons[name] = _skeleton_in(label.findtext("svg") or "", names)
        return legend


def shape_of(element: Element, label: str | None = None, legend: Legend | None = None) -> Shape:
    """Returns the shape, in pixels, of an element such as `<box>`, `<mask>` or `<tag>`.

    Args:
        label: Its class, where that is on its `<track>` and not on the element.
        legend: Its file's.

    Raises:
        ValueError: If it cannot be read.
    """
    legend = legend or Legend()
    name = element.get("label") if label is None else label
    if name is None:
        raise ValueError("it has no label")

    shape = _geometry(element, name, legend)
    attributes = _attributes(element, name, legend)

    # CVAT has no shapes of these kinds, so our exports mark them.
    if shape.mask and str(attributes.get("isthing")).lower() == "false":
        del attributes["isthing"]
        shape = replace(shape, is_semantic=True)
    if element.tag == "polygon" and str(attributes.get("is_part")).lower() == "true":
        del attributes["is_part"]
        shape = replace(shape, box=None, kind=ShapeKind.PART)
    return replace(shape, attributes=attributes)


def _geometry(element: Element, label: str, legend: Legend) -> Shape:
    def numbers(*names: str) -> list[float]:
        return [_as_written(legend.numbers.parse(element.get(name), name)) for name in names]

    (degrees,) = numbers("rotation") if element.get("rotation") else [0]
    match element.tag:
        case "box":
            left, top, right, bottom = numbers("xtl", "ytl", "xbr", "ybr")
            return Shape.rotated(label, TurnedBox((left, top, right - left, bottom - top), degrees))
        case "ellipse":
            x, y, across, down = numbers("cx", "cy", "rx", "ry")
            turned = TurnedBox.about((x, y), 2 * abs(across), 2 * abs(down), degrees)
            return Shape.ellipse(label, turned)
        case "polygon":
            return Shape.polygon(label, _points(element))
        case "polyline":
            return Shape(label, None, outlines=[_points(element)])
        case "points":
            return Shape(label, None, points=_points(element))
        case "mask":
            left, top, width, height = numbers("left", "top", "width", "height")
            return _mask(label, element.get("rle", ""), (left, top, width, height))
        case "skeleton":
            return _pose(element, label, legend.skeletons.get(label))
        case "cuboid":
            pairs = (numbers(f"x{corner}", f"y{corner}") for corner in _CUBOID_CORNERS)
            corners = [(x, y) for x, y in pairs]
            box = box_around(corners)
            return Shape(label, box, points=corners, kind=ShapeKind.CUBOID, skeleton=_CUBOID)
        case "tag":
            return Shape(label, None)
    raise ValueError("no such kind of shape is known")


def _points(element: Element) -> list[Point]:
    points = []
    for pair in element.get("points", "").strip("; \n").split(";"):
        match [finite_number(text) for text in pair.split(",")]:
            case [float(x), float(y)]:
                points.append((_as_written(x), _as_written(y)))
            case _:
                raise ValueError(f'its points must be written as "x,y;x,y", not as "{pair[:40]}"')
    return points


def _mask(label: str, text: str, window: Box) -> Shape:
    runs = [int(run) for run in re.findall(r"-?\d+", text)]
    left, top, width, height = map(round, window)

    # CVAT's first releases with masks wrote sides that were a pixel short.
    if sum(runs) == (width + 1) * (height + 1):
        width += 1
        height += 1
    return Shape.masked(label, decode_rows(runs, width, height), (left, top))


def _pose(element: Element, label: str, skeleton: Skeleton | None) -> Shape:
    """CVAT writes a skeleton's points in no fixed order, so they are found by name."""
    children = {child.get("label", ""): child for child in element.findall("points")}
    if skeleton is None or not children.keys() <= set(skeleton.names):
        skeleton = Skeleton(tuple(children))

    points: list[Point | None] = []
    visibility = []
    for name in skeleton.names:
        child = children.get(name)
        if child is None or _is_set(child, "outside"):
            points.append(None)
            visibility.append(UNLABELLED)
        else:
            points.append(_points(child)[0])
            visibility.append(HIDDEN if _is_set(child, "occluded") else VISIBLE)

    labelled = [point for point in points if point]
    if not labelled:
        raise ValueError("none of its points is in the image")
    box = box_around(labelled)
    return Shape(label, box, points=points, visibility=visibility, skeleton=skeleton)


def _attributes(element: Element, label: str, legend: Legend) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for attribute in element.findall("attribute"):
        name = attribute.get("name", "")
        text = (attribute.text or "").strip()
        if text and name != _FIFTYONE_ID:
            given[name] = text if (label, name) in legend.text_attributes else typed(text)

    if element.get("occluded") is not None:
        given["occluded"] = _is_set(element, "occluded") or given.get("occluded") is True
    for name in (GROUP, "z_order"):  # CVAT writes 0 for none.
        if value := typed(element.get(name, "0")):
            given[name] = value
    return label_attributes(given)


def _skeleton_in(svg: str, names: Iterable[str]) -> Skeleton:
    """The edges are only in the drawing, whose lines join circles by their node ids."""
    circles = _tags_in(svg, "circle")
    node_names = {node.get("data-node-id"): node.get("data-label-name") for node in circles}
    ordered = tuple(names) or tuple(filter(None, node_names.values()))
    positions = {node: ordered.index(name) for node, name in node_names.items() if name in ordered}

    ends = [
        (line.get("data-node-from"), line.get("data-node-to")) for line in _tags_in(svg, "line")
    ]
    edges = [(positions[a], positions[b]) for a, b in ends if a in positions and b in positions]
    return Skeleton(ordered, tuple(edges))


def _tags_in(svg: str, tag: str) -> list[dict[str, str]]:
    found = re.findall(rf"<{tag}\b([^<>]*)>", svg)
    pairs = (re.findall(r'\s([\w-]+)="([^"]*)"', attributes) for attributes in found)
    return [{name: html.unescape(value) for name, value in tag_pairs} for tag_pairs in pairs]


def _numbers_of(root: Element) -> WrittenNumbers:
    coordinates = {shape.get(name, "") for shape in root.iterfind("*/*") for name in _COORDINATES}
    sizes = {
        image.get(side, "") for image in root.iterfind("image") for side in ("width", "height")
    }
    return WrittenNumbers(coordinates, sizes)


def _is_set(element: Element, flag: str) -> bool:
    return element.get(flag, "").strip().lower() in ("1", "true")


def _as_written(number: float) -> float:
    """Whole pixels are integers in the fingerprints that samples hold."""
    return int(number) if number.is_integer() else number

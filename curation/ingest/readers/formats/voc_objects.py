"""The objects in a VOC file, in the dialects of the tools that write one."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from enum import Enum
from typing import Any
from xml.etree.ElementTree import Element

from pydantic import TypeAdapter

from agenticvision.curation.ingest.readers.records import (
    finite_number,
    label_attributes,
    typed,
    whole_number,
)
from agenticvision.curation.ingest.readers.shapes import Shape, stated_size
from agenticvision.curation.ingest.readers.written_numbers import WrittenNumbers
from agenticvision.storage.shapes import GROUP, VOC_ORIGIN, ShapeKind
from agenticvision.vision.boxes import Box, Point, corners_of
from agenticvision.vision.outlines import TurnedBox

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_GEOMETRY_TAGS = ("bndbox", "robndbox", "rotated_bndbox", "polygon", "point")
_NO_ATTRIBUTES = ("name", "type", *_CORNERS, *_GEOMETRY_TAGS)
_DIOR_CORNERS = ("left_top", "right_top", "right_bottom", "left_bottom")
_FLAGS = ("difficult", "truncated", "occluded")
_FLAG = TypeAdapter(bool)
_UNSTATED = ("", "Unspecified")


class _Counting(Enum):
    """What a file adds to a box's left and top, and to its right and bottom."""

    FROM_ZERO = (0, 0)
    PASCAL = (1, 0)
    """The first pixel is 1, and `xmax` is the last one in the box."""
    ROBOFLOW = (1, 1)


class VocObjects:
    """Reads the objects of one file.

    Args:
        folder_counts_from_zero: Tells whether a file beside it belies the source that both state.

    Attributes:
        size: The image's width and height, if the file states them.
    """

    def __init__(self, root: Element, folder_counts_from_zero: Callable[[], bool]) -> None:
        sides = [root.findtext("size/width") or "", root.findtext("size/height") or ""]
        places = (element for element in root.iter() if element.tag in _GEOMETRY_TAGS)
        coordinates = (value.text or "" for place in places for value in place)
        self._numbers = WrittenNumbers(coordinates, sides)
        self.size = stated_size(*map(self._numbers.size, sides))

        stated = _stated_counting(root)
        if stated and folder_counts_from_zero():
            stated = _Counting.FROM_ZERO
        self._counting = stated or self._evident_counting(root)

    def shape(self, element: Element) -> Shape:
        """Returns an `<object>`. Raises a `ValueError` if it cannot be read."""
        given = _given_attributes(element)
        degrees = finite_number(given.pop("rotation", 0)) or 0  # CVAT's export has it here.
        shape = self._geometry(element, _name_of(element), degrees)

        if point := element.findall("point/*"):
            given["point"] = [self._numbers.parse(value.text, "its point") for value in point]
        attributes = label_attributes(given)
        if self._counting is _Counting.FROM_ZERO:
            attributes[VOC_ORIGIN] = 0
        return replace(shape, attributes=attributes)

    def part(self, element: Element, group: int) -> Shape:
        """Returns a `<part>`, such as a hand. It is no object for a detector to learn."""
        corners = corners_of(self._box(element))
        return Shape(_name_of(element), None, {GROUP: group}, [corners], kind=ShapeKind.PART)

    def _geometry(self, element: Element, label: str, degrees: float) -> Shape:
        for turned in (*element.findall("robndbox"), *element.findall("rotated_bndbox")):
            if len(turned):
                return self._rotated(turned, label)

        has_box = element.find("bndbox/xmin") is not None or element.find("xmin") is not None
        if not has_box and (corners := self._corners(element.find("bndbox"))):
            return Shape.oriented(label, corners)

        offset = 1 if self._counting is _Counting.ROBOFLOW else 0
        polygons = (self._corners(polygon) for polygon in element.findall("polygon"))
        outlines = [[(x - offset, y - offset) for x, y in one] for one in polygons if len(one) > 2]
        if outlines and not has_box:
            corners = [corner for outline in outlines for corner in outline]
            return replace(Shape.polygon(label, corners), outlines=outlines)
        if outlines:
            return Shape(label, self._box(element), outlines=outlines)
        return Shape.rotated(label, TurnedBox(self._box(element), degrees))

    def _box(self, element: Element) -> Box:
        holder = element.find("bndbox")
        if holder is None and element.find("xmin") is None:
            raise ValueError("it has no bndbox with xmin, ymin, xmax and ymax")

        xmin, ymin, xmax, ymax = self._values(element if holder is None else holder, *_CORNERS)
        before, after = self._counting.value
        left = min(xmin, xmax) - before
        top = min(ymin, ymax) - before
        return left, top, max(xmin, xmax) - after - left, max(ymin, ymax) - after - top

    def _rotated(self, element: Element, label: str) -> Shape:
        """roLabelImg writes a centre, a size and radians. DIOR and SSDD write the corners."""
        if corners := self._corners(element):
            return Shape.oriented(label, corners)

        x, y, width, height, radians = self._values(element, "cx", "cy", "w", "h", "angle")
        return Shape.rotated(label, TurnedBox.about((x, y), width, height, math.degrees(radians)))

    def _corners(self, element: Element | None) -> list[Point]:
        """Returns the points that are written as x1, y1, x2 and so on, or in DIOR's way."""
        tags = [child.tag for child in (() if element is None else element)]
        endings = [tag[1:] for tag in tags if re.fullmatch(r"x\d+", tag)]
        endings.sort(key=int)
        if not endings and "x_left_top" in tags:
            endings = [f"_{corner}" for corner in _DIOR_CORNERS]

        texts = {child.tag: child.text for child in (() if element is None else element)}
        parse = self._numbers.parse
        return [
            (parse(texts.get(f"x{end}"), f"x{end}"), parse(texts.get(f"y{end}"), f"y{end}"))
            for end in endings
        ]

    def _values(self, element: Element, *tags: str) -> list[float]:
        return [self._numbers.parse(element.findtext(tag), tag) for tag in tags]

    def _evident_counting(self, root: Element) -> _Counting:
        """Most tools count from 0. A box from 1 to the image's far edge shows one that does not."""
        width, height = self.size or (None, None)
        spans = set()
        for box in root.iterfind("object/bndbox"):
            with suppress(ValueError):
                xmin, ymin, xmax, ymax = self._values(box, *_CORNERS)
                spans |= {(xmin, xmax == width), (ymin, ymax == height)}

        counts_from_one = (1, True) in spans and all(start >= 1 for start, _ in spans)
        return _Counting.PASCAL if counts_from_one else _Counting.FROM_ZERO


def free_group(shapes: list[Shape]) -> int:
    """Returns a `group_id` that none of these shapes has."""
    return 1 + max((whole_number(shape.attributes.get(GROUP)) or 0 for shape in shapes), default=0)


def belies_its_source(root: Element) -> bool:
    """Converters copy PASCAL's header and then count from 0, which a 0 among the corners shows."""
    starts = (*root.iterfind("object/bndbox/xmin"), *root.iterfind("object/bndbox/ymin"))
    return bool(_stated_counting(root)) and any(finite_number(one.text) == 0 for one in starts)


def _stated_counting(root: Element) -> _Counting | None:
    source = " ".join(value.text or "" for value in root.iterfind("source/*")).lower()
    if "roboflow" in source:
        return _Counting.ROBOFLOW
    return _Counting.PASCAL if re.search(r"(pascal|the)\s+voc", source) else None


def _name_of(element: Element) -> str:
    name = (element.findtext("name") or "").strip()
    if not name:
        raise ValueError("it has no name")
    return name


def _given_attributes(element: Element) -> dict[str, Any]:
    """Returns the object's own tags, its `<actions>`, and CVAT's `<attributes>`."""
    children = (*element, *element.iterfind("actions/*"))
    texts = {child.tag: child.text for child in children if child.tag not in _NO_ATTRIBUTES}
    for attribute in element.iterfind("attributes/attribute"):
        texts[attribute.findtext("name") or ""] = attribute.findtext("value")

    stripped = {name: (text or "").strip() for name, text in texts.items()}
    given = {name: typed(text) for name, text in stripped.items() if text not in _UNSTATED}
    for name in (*_FLAGS, *(action.tag for action in element.iterfind("actions/*"))):
        with suppress(KeyError, ValueError):
            given[name] = _FLAG.validate_python(given[name])
    return given

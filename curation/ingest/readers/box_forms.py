"""Tells what a box's four numbers mean, where a file does not say or says it wrongly."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import Enum
from itertools import islice
from pathlib import Path

from PIL import ExifTags, Image

from agenticvision.curation.ingest.readers.shapes import Annotation, Shape
from agenticvision.vision.boxes import Box, Point

LARGEST_SHARE = 1.5
"""A box that reaches further is in pixels."""

_SLACK = 0.01  # The share of an image by which rounding may push a box over its edge.
_BOXES_JUDGED = 2000
_QUARTER_TURNS = (5, 6, 7, 8)

Size = tuple[float, float]


class BoxForm(Enum):
    """A meaning of four numbers, in the words of a report."""

    CORNER = "the top left corner and the size"
    CENTRE = "the centre and the size"
    CORNERS = "two corners"

    def box(self, numbers: Box) -> Box:
        """Returns the left, top, width and height."""
        x, y, third, fourth = numbers
        if self is BoxForm.CENTRE:
            return x - third / 2, y - fourth / 2, third, fourth
        if self is BoxForm.CORNERS:
            return x, y, third - x, fourth - y
        return numbers


def evident_form(
    other: BoxForm, boxes: Iterable[tuple[Box, Size]], least_lead: int = 1
) -> BoxForm | None:
    """Chooses between `other` and the usual form, by which keeps more boxes inside their images.

    Returns None unless one of them keeps `least_lead` more.
    """
    lead = sum(
        _fits(other.box(numbers), size) - _fits(numbers, size)
        for numbers, size in islice(boxes, _BOXES_JUDGED)
    )
    if abs(lead) < least_lead:
        return None
    return other if lead > 0 else BoxForm.CORNER


def upright_size(path: Path) -> Size | None:
    """Reads an image's size from its header. One that is damaged is reported when it is added."""
    try:
        with Image.open(path) as image:
            is_turned = image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS
            return (image.height, image.width) if is_turned else image.size
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None


def has_shares_for_pixels(annotation: Annotation) -> bool:
    """Whether all boxes lie in the image's first pixel, since a converter has normalised them."""
    boxes = [shape.box for shape in annotation.shapes if shape.box]
    return (
        annotation.in_pixels
        and all(min(box[2:]) > 0 and max(map(abs, box)) <= 1 + _SLACK for box in boxes)
        and any(value % 1 for box in boxes for value in box)
    )


def scaled_to_pixels(annotation: Annotation, form: BoxForm, size: Size) -> Annotation:
    """Outlines and points stay as they are if they are in pixels already."""
    shapes = [_scaled(shape, form, size) for shape in annotation.shapes]
    return replace(annotation, shapes=shapes, drawn_size=size)


def _scaled(shape: Shape, form: BoxForm, size: Size) -> Shape:
    def scaled(point: Point) -> Point:
        return point[0] * size[0], point[1] * size[1]

    if shape.box:
        box = form.box(shape.box)
        shape = replace(shape, box=(*scaled(box[:2]), *scaled(box[2:])))
    if shape.outlines and all(map(_are_shares, shape.outlines)):
        shape = replace(shape, outlines=[list(map(scaled, outline)) for outline in shape.outlines])
    if shape.points and _are_shares([point for point in shape.points if point]):
        shape = replace(shape, points=[point and scaled(point) for point in shape.points])
    return shape


def _are_shares(points: Sequence[Point]) -> bool:
    return all(max(point) <= LARGEST_SHARE for point in points)


def _fits(box: Box, size: Size) -> bool:
    left, top, width, height = box
    starts = (left / size[0], top / size[1])
    ends = ((left + width) / size[0], (top + height) / size[1])
    return min(width, height) >= 0 and min(starts) >= -_SLACK and max(ends) <= 1 + _SLACK

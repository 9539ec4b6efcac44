"""Label Studio's regions, whose coordinates are in per cent of the image."""

import cmath
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, FiniteFloat, NonNegativeInt

from agenticvision.core.problems import problem_in
from agenticvision.curation.ingest.readers.records import Entry
from agenticvision.curation.ingest.readers.shapes import Shape, crowd_flag, stated_size, storable
from agenticvision.storage.shapes import UNLABELLED, VISIBLE, Skeleton
from agenticvision.vision.boxes import Point
from agenticvision.vision.images import MAX_PIXELS
from agenticvision.vision.outlines import TurnedBox

_ANSWER_KEYS = ("choices", "taxonomy", "text", "number", "rating")
_CHANNELS = 4
_FEWEST_CORNERS = 3


class _Result(Entry):
    id: str | None = None
    from_name: str = ""
    to_name: str = ""
    parentID: str | None = None
    item_index: NonNegativeInt | None = None
    original_width: FiniteFloat | None = None
    original_height: FiniteFloat | None = None
    value: dict[str, Any] | None = None


class _Spot(Entry):
    x: FiniteFloat
    y: FiniteFloat


class _Rectangle(_Spot):
    """It turns clockwise about x and y, which are its top left corner."""

    width: FiniteFloat
    height: FiniteFloat
    rotation: FiniteFloat | None = None


class _Ellipse(_Spot):
    radiusX: FiniteFloat
    radiusY: FiniteFloat
    rotation: FiniteFloat | None = None


class _Polygon(Entry):
    points: list[tuple[FiniteFloat, FiniteFloat]] = Field(min_length=_FEWEST_CORNERS)


class _Brush(Entry):
    rle: list[Annotated[int, Field(ge=0, le=255)]]


@dataclass
class Region:
    """What the results with one id say: of something drawn, or else of the whole image.

    Attributes:
        target: The name of the image's tag.
        geometry: Their values, apart from the labels and the answers.
        answers: The choices, texts and numbers, by the name of the tag that asked for them.
        choices: Those of the answers that are classes.
        problem: Why it cannot be read, if that shows at once.
    """

    id: str
    target: str
    item_index: int | None
    parent_id: str | None = None
    size: tuple[float, float] | None = None
    labels: list[str] = field(default_factory=list)
    geometry: dict[str, Any] = field(default_factory=dict)
    answers: dict[str, Any] = field(default_factory=dict)
    choices: list[str] = field(default_factory=list)
    problem: str | None = None

    @property
    def is_drawn(self) -> bool:
        return bool(self.geometry)

    @property
    def is_keypoint(self) -> bool:
        return "x" in self.geometry and self.geometry.keys().isdisjoint(("height", "radiusX"))

    @property
    def is_object(self) -> bool:
        return self.is_drawn and not self.is_keypoint

    def in_pixels(self, x: float, y: float) -> Point:
        assert self.size is not None
        width, height = self.size
        return x * width / 100, y * height / 100


def regions_in(results: Iterable[Any]) -> list[Region]:
    """Joins the results of each region. Relations between regions are passed over."""
    regions: dict[str, Region] = {}
    for number, given in enumerate(results):
        try:
            result = _Result.model_validate(given)
        except ValueError as error:
            regions[f"result {number}"] = Region("", "", None, problem=problem_in(error))
            continue
        if not result.value:
            continue
        key = result.id or f"result {number}"
        region = regions.setdefault(key, Region(key, result.to_name, result.item_index))
        region.parent_id = region.parent_id or result.parentID
        region.size = region.size or stated_size(result.original_width, result.original_height)
        for name, value in result.value.items():
            _note(region, result.from_name, name, value)
    return list(regions.values())


def _note(region: Region, tag: str, name: str, value: Any) -> None:
    values = value if isinstance(value, list) else [value]
    if name.endswith("labels"):
        region.labels += (str(label) for label in values if label is not None)
    elif name in _ANSWER_KEYS:
        # A taxonomy gives the whole path to each choice.
        answers = [each[-1] if isinstance(each, list) and each else each for each in values]
        texts = list(map(str, answers))
        region.answers[tag] = answers[0] if len(answers) == 1 else ", ".join(texts)
        if name in ("choices", "taxonomy"):
            region.choices += texts
    elif name not in ("id", "parentID", "original_width", "original_height"):
        region.geometry[name] = value


def shapes_of(region: Region, is_size_known: bool) -> list[Shape]:
    """Returns a drawn region as one shape in pixels, and any other as labels of the whole image."""
    if region.problem:
        raise ValueError(region.problem)
    if not region.is_drawn:
        return [Shape(name, None) for name in (*region.labels, *region.choices) if name]

    names = region.labels or region.choices
    if not names:
        raise ValueError("it has no class")
    if not is_size_known and (region.geometry.get("rotation") or "rle" in region.geometry):
        raise ValueError("it needs original_width and original_height")

    attributes = storable(region.answers) | crowd_flag(region.answers)
    if region.labels[1:]:
        attributes["other_labels"] = ", ".join(region.labels[1:])
    return [replace(_drawn(names[0], region), attributes=attributes)]


def with_keypoints(shape: Shape, joints: Sequence[Region], skeleton: Skeleton) -> Shape:
    places = {joint.labels[0]: _point(joint) for joint in joints}
    points = [places.get(name) for name in skeleton.names]
    visibility = [VISIBLE if point else UNLABELLED for point in points]
    return replace(shape, points=points, visibility=visibility, skeleton=skeleton)


def _drawn(label: str, region: Region) -> Shape:
    if "rle" in region.geometry:
        return Shape.masked(label, _brush_mask(region))
    if "points" in region.geometry:
        corners = _Polygon.model_validate(region.geometry).points
        return Shape.polygon(label, [region.in_pixels(*corner) for corner in corners])
    if "radiusX" in region.geometry:
        ellipse = _Ellipse.model_validate(region.geometry)
        size = region.in_pixels(2 * ellipse.radiusX, 2 * ellipse.radiusY)
        return Shape.ellipse(label, TurnedBox.about(_point(region), *size, ellipse.rotation or 0))
    if "height" in region.geometry:
        return Shape.rotated(label, _turned_box(region))
    if region.is_keypoint:
        return Shape(label, None, points=[_point(region)])
    raise ValueError("only rectangles, ellipses, polygons, keypoints and brushes are read")


def _point(region: Region) -> Point:
    spot = _Spot.model_validate(region.geometry)
    return region.in_pixels(spot.x, spot.y)


def _turned_box(region: Region) -> TurnedBox:
    rectangle = _Rectangle.model_validate(region.geometry)
    left, top = _point(region)
    width, height = region.in_pixels(rectangle.width, rectangle.height)
    if not rectangle.rotation:
        return TurnedBox((left, top, width, height))

    turn = cmath.rect(1, math.radians(rectangle.rotation))
    centre = complex(left, top) + turn * complex(width, height) / 2
    return TurnedBox.about((centre.real, centre.imag), width, height, rectangle.rotation)


def _brush_mask(region: Region) -> NDArray[np.bool_]:
    """A brush stroke is an RGBA picture of the whole image, with soft edges."""
    width, height = map(round, region.in_pixels(100, 100))
    if width * height > MAX_PIXELS:
        raise ValueError(f"its mask has more than {MAX_PIXELS:,} pixels")

    packed = bytes(_Brush.model_validate(region.geometry).rle)
    alpha = _unpacked(packed, width * height * _CHANNELS).reshape(height, width, _CHANNELS)[..., -1]
    return alpha > alpha.max() // 2


def _unpacked(packed: bytes, expected_length: int) -> NDArray[np.uint8]:
    """Decodes the bits of @thi.ng/rle-pack: a header, and then runs of equal or listed values."""
    bits = f"{int.from_bytes(packed):0{8 * len(packed)}b}"
    position = 0

    def take(count: int) -> int:
        nonlocal position
        position += count
        if position > len(bits):
            raise ValueError("its mask is cut off")
        return int(bits[position - count : position], 2)

    if take(32) != expected_length:
        raise ValueError("its mask has another size than its image")
    value_bits = take(5) + 1
    length_bits = [take(4) + 1 for _ in range(4)]

    values = np.zeros(expected_length, np.uint8)
    start = 0
    while start < expected_length:
        is_repeated = take(1)
        stop = min(start + 1 + take(length_bits[take(2)]), expected_length)
        count = 1 if is_repeated else stop - start
        values[start:stop] = [min(take(value_bits), 255) for _ in range(count)]
        start = stop
    return values

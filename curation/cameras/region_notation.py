"""Reads a region as people give it: as boxes or polygons, in numbers or in text."""

import math
import re
from collections.abc import Sequence
from numbers import Real
from typing import Any

from agenticvision.core.errors import InvalidInputError
from agenticvision.core.problems import shown
from agenticvision.vision.boxes import Box, Point, corners_of
from agenticvision.vision.regions import Region

MOST_CORNERS = 1000

_SIDE = re.compile(r"(top|bottom|left|right) *(\d+(?:\.\d+)?) *%")
_NOTHING = ("none", "nothing")
_SLACK = 0.005  # By which a corner may lie outside the picture, as after rounding.
_MOST_SHARE = 0.99
_DECIMALS = 5


def read_region(given: str | Sequence[Any] | None) -> Region:
    """Returns the region, or raises `InvalidInputError` with what is wrong with it."""
    polygons = [_polygon_of(shape) for shape in _shapes_in(given)]
    if sum(map(len, polygons)) > MOST_CORNERS:
        raise InvalidInputError(f"A region may have {MOST_CORNERS:,} corners at most.")

    for polygon in polygons:
        if not Region.of([polygon]).share:
            raise InvalidInputError(f"The shape {shown(str(polygon))} of the region has no area.")

    region = Region.of(polygons)
    if region.share > _MOST_SHARE:
        raise InvalidInputError("The region covers the whole picture, so nothing would be left.")
    return region


def _shapes_in(given: str | Sequence[Any] | None) -> Sequence[Any]:
    if isinstance(given, str):
        parts = [part.strip() for part in given.lower().split(";") if part.strip()]
        return [part for part in parts if part not in _NOTHING]
    if not given:
        return []

    is_one_shape = _are_numbers(given) or all(_is_point(part) for part in given)
    return [given] if is_one_shape else given


def _polygon_of(shape: Any) -> list[Point]:
    numbers = _numbers_in_text(shape) if isinstance(shape, str) else _numbers_in(shape)
    if len(numbers) == 4:
        left, top, width, height = numbers
        if min(width, height) < 0:
            raise _unreadable(shape)
        corners = corners_of((left, top, width, height))
    elif len(numbers) >= 6 and len(numbers) % 2 == 0:
        corners = list(zip(numbers[::2], numbers[1::2], strict=True))
    else:
        raise _unreadable(shape)

    shares = [share for corner in corners for share in corner]
    if not all(math.isfinite(share) and -_SLACK <= share <= 1 + _SLACK for share in shares):
        raise InvalidInputError(
            f"The shape {shown(str(shape))} reaches outside the picture. Give shares of its width "
            "and height from 0 to 1, not pixels; a box is left, top, width and height."
        )
    return [(_tidied(x), _tidied(y)) for x, y in corners]


def _numbers_in_text(text: str) -> Sequence[float]:
    if side := _SIDE.fullmatch(text):
        return _box_along(side[1], float(side[2]) / 100)
    try:
        return [float(word) for word in re.findall(r"[^\s,()\[\]]+", text)]
    except ValueError:
        raise _unreadable(text) from None


def _numbers_in(shape: Any) -> list[float]:
    if _are_numbers(shape):
        return list(map(float, shape))
    if isinstance(shape, list | tuple) and len(shape) >= 3 and all(map(_is_point, shape)):
        return [float(share) for point in shape for share in point]
    raise _unreadable(shape)


def _box_along(side: str, share: float) -> Box:
    boxes: dict[str, Box] = {
        "top": (0, 0, 1, share),
        "bottom": (0, 1 - share, 1, share),
        "left": (0, 0, share, 1),
        "right": (1 - share, 0, share, 1),
    }
    return boxes[side]


def _are_numbers(values: Any) -> bool:
    return isinstance(values, list | tuple) and all(isinstance(value, Real) for value in values)


def _is_point(value: Any) -> bool:
    return _are_numbers(value) and len(value) == 2


def _tidied(share: float) -> float:
    return round(min(max(0.0, share), 1.0), _DECIMALS)


def _unreadable(shape: object) -> InvalidInputError:
    return InvalidInputError(
        f'{shown(str(shape))} is no region. Give a side such as "top 10%", a box as left, top, '
        "width and height, or three corners or more of a polygon."
    )

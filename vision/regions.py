"""The part of a camera's picture that is to be ignored, such as a car park or a clock."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeVar

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from agenticvision.vision.boxes import Box, Point, corners_of
from agenticvision.vision.pixels import Pixels, size_of

_SHARE_INSIDE = 0.5  # Of a box. From this on, its object counts as lying in the region.
_BLANK_SHADE = 128
_FRACTION_BITS = 4  # OpenCV draws in whole numbers, of which so many bits may be a fraction.


class _HasBox(Protocol):
    @property
    def box(self) -> Box: ...


Boxed = TypeVar("Boxed", bound=_HasBox)


@dataclass(frozen=True)
class Region:
    """Some polygons, whose corners are shares of the upright picture. It is false if it has none.

    An empty region leaves everything as it is, so callers need no test for it.
    """

    polygons: tuple[tuple[Point, ...], ...] = ()

    @classmethod
    def of(cls, polygons: Iterable[Iterable[Sequence[float]]]) -> "Region":
        return cls(tuple(tuple((float(x), float(y)) for x, y in each) for each in polygons))

    def __bool__(self) -> bool:
        return bool(self.polygons)

    def as_lists(self) -> list[list[list[float]]]:
        """Returns the polygons as they are stored, also in the fingerprints of results."""
        return [[list(corner) for corner in polygon] for polygon in self.polygons]

    @property
    def share(self) -> float:
        """How much of the picture it covers."""
        return float(self._shape.area)

    def covers(self, box: Box) -> bool:
        """Whether at least half of a box lies in it."""
        if not self:
            return False
        outline = shapely.Polygon(corners_of(box))
        if not outline.area:
            return bool(self._shape.intersects(shapely.Point(box[:2])))
        return bool(self._shape.intersection(outline).area >= _SHARE_INSIDE * outline.area)

    def outside(self, objects: Iterable[Boxed]) -> list[Boxed]:
        """Returns the objects whose `box` it does not cover."""
        return [each for each in objects if not self.covers(each.box)]

    def mask(self, width: int, height: int) -> NDArray[np.bool_]:
        """Tells for each pixel of a picture of this size whether the region touches it."""
        mask = np.zeros((height, width), np.uint8)
        for polygon in self.polygons:  # One by one, or their overlaps would be left out.
            in_pixels = np.array(polygon) * (width, height) - 0.5
            corners = np.round(in_pixels * 2**_FRACTION_BITS).astype(np.int32)
            cv2.fillPoly(mask, [corners], (1,), shift=_FRACTION_BITS)
        return mask > 0

    def blanked(self, pixels: Pixels) -> Pixels:
        """Returns a picture in which the region is flat grey, so that nothing changes there."""
        if not self:
            return pixels
        blanked = pixels.copy()
        blanked[self.mask(*size_of(pixels))] = _BLANK_SHADE
        return blanked

    @cached_property
    def _shape(self) -> shapely.Geometry:
        parts = [shapely.make_valid(shapely.Polygon(polygon)) for polygon in self.polygons]
        return shapely.union_all(parts)


NO_REGION = Region()

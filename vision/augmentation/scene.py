"""An image with everything that must follow its pixels."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Geometry

from agenticvision.vision.augmentation.regions import POLYGONS, parts_of
from agenticvision.vision.pixels import Pixels, size_of

Points = NDArray[np.float64]
"""Shaped (N, 2), in pixels. NaN for a point that cannot be seen."""

ShapeChange = Callable[[Geometry], Geometry]
PointsChange = Callable[[Points], Points]

_MIN_SEEN = 0.2
# An object that still fills this share of the image stays, unless nearly all of it is gone.
_PROMINENT_FROM = 0.1
_MIN_SEEN_IF_PROMINENT = 0.01


@dataclass(frozen=True, eq=False)
class Mark:
    """One label: an area, a line, or keypoints. `label` is the caller's, and is only handed on."""

    label: Any
    shape: Geometry | None = None
    points: Points | None = None

    @property
    def is_visible(self) -> bool:
        """Whether anything of it is left."""
        if self.points is not None:
            return bool(np.isfinite(self.points).any())
        return self.shape is not None and not self.shape.is_empty

    def changed(self, change_shape: ShapeChange, change_points: PointsChange) -> "Mark":
        """Returns the mark after a change. An area stays an area, and a line a line."""
        if self.points is not None:
            return replace(self, points=change_points(self.points))

        dimensions = shapely.get_dimensions(self.shape)
        parts = parts_of(change_shape(self.shape), dimensions)
        if dimensions == POLYGONS:
            return replace(self, shape=shapely.MultiPolygon(parts))
        return replace(self, shape=shapely.MultiLineString(parts))


@dataclass(frozen=True, eq=False)
class SceneObject:
    """An object whose labels stay or go together: a box first, then its outline and keypoints.

    Attributes:
        name: Its class, if it is one of the objects that may be pasted elsewhere.
        seen: The share of it that has been neither cut off nor covered.
    """

    name: str | None
    marks: tuple[Mark, ...]
    seen: float = 1.0

    @property
    def area(self) -> Geometry | None:
        """The region that its first mark covers. Lines and keypoints have none."""
        shape = self.marks[0].shape
        return shape if shape is not None and shape.area else None

    def changed(self, change_shape: ShapeChange, change_points: PointsChange) -> "SceneObject":
        """Returns the object with each of its marks changed."""
        marks = tuple(mark.changed(change_shape, change_points) for mark in self.marks)
        return replace(self, marks=marks)

    def projected(self, matrix: NDArray[np.float64]) -> "SceneObject":
        """Returns the object moved by a homography."""

        def move_points(points: Points) -> Points:
            homogeneous = np.c_[points, np.ones(len(points))] @ matrix.T
            return homogeneous[:, :2] / homogeneous[:, 2:]

        def move_shape(shape: Geometry) -> Geometry:
            return shapely.make_valid(shapely.transform(shape, move_points))

        return self.changed(move_shape, move_points)

    def within(self, region: Geometry) -> "SceneObject":
        """Returns the part of the object that lies in `region`."""

        def cut_points(points: Points) -> Points:
            is_inside = shapely.intersects_xy(region, *points.T)
            return np.where(is_inside[:, None], points, np.nan)

        def cut_shape(shape: Geometry) -> Geometry:
            # Cutting renumbers a polygon's corners, and those of an oriented box have a meaning.
            return shape if region.covers(shape) else region.intersection(shape)

        part = self.changed(cut_shape, cut_points)
        if self.area is None:
            return part
        area_left = shapely.area(part.marks[0].shape)
        return replace(part, seen=self.seen * area_left / self.area.area)


@dataclass(frozen=True, eq=False)
class Scene:
    """An image and its labels.

    Attributes:
        layers: Maps of the image's size, such as a segmentation, by name.
        sources: Name the images that it was made of.
    """

    pixels: Pixels
    objects: tuple[SceneObject, ...] = ()
    layers: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    sources: tuple[str, ...] = ()

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height."""
        return size_of(self.pixels)

    @property
    def frame(self) -> Geometry:
        """The rectangle of the whole image."""
        return shapely.box(0, 0, *self.size)

    @property
    def areas(self) -> list[Geometry]:
        """The regions that its objects cover."""
        return [thing.area for thing in self.objects if thing.area]

    def tidied(self) -> "Scene":
        """Returns the scene without the objects of which too little is left to know them by."""
        return replace(self, objects=tuple(filter(self._is_recognisable, self.objects)))

    def _is_recognisable(self, thing: SceneObject) -> bool:
        if thing.area is None:
            return thing.marks[0].is_visible
        if thing.seen >= _MIN_SEEN:
            return True

        is_prominent = thing.area.area >= _PROMINENT_FROM * self.frame.area
        return is_prominent and thing.seen > _MIN_SEEN_IF_PROMINENT

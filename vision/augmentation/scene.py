"""An image with everything that must follow its pixels."""

from collections.abc import Callable, Iterable, Mapping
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

Matrix = NDArray[np.float64]
"""A homography, from the pixels of one image to those of another."""

Layers = Mapping[str, NDArray[Any]]
"""Maps of an image's size, such as a segmentation, by name."""

ShapeChange = Callable[[Geometry], Geometry]
PointsChange = Callable[[Points], Points]

_SLACK = 1e-3  # Pixels.
_MIN_SEEN = 0.2
# An object that still fills this share of the image stays, unless nearly all of it is gone.
_PROMINENT_FROM = 0.1
_MIN_SEEN_IF_PROMINENT = 0.01
_RECTANGULAR_FROM = 0.95  # The share of the smallest rectangle around it that a shape fills.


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
        is_mirrored: Whether its left and right have changed places.
    """

    name: str | None
    marks: tuple[Mark, ...]
    seen: float = 1.0
    is_mirrored: bool = False

    @property
    def area(self) -> Geometry | None:
        """The region that its first mark covers. Lines and keypoints have none."""
        shape = self.marks[0].shape
        return shape if shape is not None and shape.area else None

    @property
    def has_outline(self) -> bool:
        """Whether a mask or polygon tells it from its background, which a rectangle does not."""
        if self.area is None:
            return False
        return bool(self.area.area < _RECTANGULAR_FROM * self.area.oriented_envelope.area)

    def changed(self, change_shape: ShapeChange, change_points: PointsChange) -> "SceneObject":
        """Returns the object with each of its marks changed."""
        marks = tuple(mark.changed(change_shape, change_points) for mark in self.marks)
        return replace(self, marks=marks)

    def projected(self, matrix: Matrix) -> "SceneObject":
        """Returns the object moved by a homography."""
        moved = self.changed(
            lambda shape: project(shape, matrix), lambda points: _project_points(points, matrix)
        )
        mirrors = bool(np.linalg.det(matrix) * matrix[2, 2] < 0)
        return replace(moved, is_mirrored=self.is_mirrored != mirrors)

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
class Part:
    """Where a source image lies in a scene. With it, labels can be placed without any pixels.

    Attributes:
        source: The caller's name for that image.
        region: Where the scene shows it.
        matrix: Leads from the source to the scene. None once it was bent or partly erased.
        is_pasted: Whether it is one object that was cut out of the source.
    """

    source: str
    region: Geometry
    matrix: Matrix | None = field(default_factory=lambda: np.eye(3))
    is_pasted: bool = False

    def projected(self, matrix: Matrix) -> "Part":
        """Returns the part moved by a homography."""
        if self.matrix is None:
            return self
        return replace(self, region=project(self.region, matrix), matrix=matrix @ self.matrix)

    def within(self, region: Geometry) -> "Part":
        """Returns as much of the part as lies in `region`."""
        areas = parts_of(self.region.intersection(region), POLYGONS)
        return replace(self, region=shapely.MultiPolygon(areas))

    def place(self, objects: Iterable[SceneObject]) -> list[SceneObject]:
        """Returns the source's objects where the scene shows them."""
        if self.matrix is None:
            raise ValueError("No matrix describes this part.")
        if self.region.is_empty:
            return []

        # Rounding errors would otherwise leave slivers, and cut objects that touch the edge.
        core = self.region.buffer(-_SLACK, join_style="mitre")
        region = core.buffer(2 * _SLACK, join_style="mitre")
        return [thing.projected(self.matrix).within(region) for thing in objects]


@dataclass(frozen=True, eq=False)
class Scene:
    """An image and its labels.

    Attributes:
        parts: Where the images that it was made of lie in it.
    """

    pixels: Pixels
    objects: tuple[SceneObject, ...] = ()
    layers: Layers = field(default_factory=dict)
    parts: tuple[Part, ...] = ()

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
        return replace(self, objects=recognisable(self.objects, self.size))


def recognisable(objects: Iterable[SceneObject], size: tuple[int, int]) -> tuple[SceneObject, ...]:
    """Returns the objects of which enough is left, in an image of this size, to know them by."""
    width, height = size
    return tuple(thing for thing in objects if _is_recognisable(thing, width * height))


def project(shape: Geometry, matrix: Matrix) -> Geometry:
    """Returns a shape moved by a homography."""
    moved = shapely.transform(shape, lambda points: _project_points(points, matrix))
    return shapely.make_valid(moved)


def _project_points(points: Points, matrix: Matrix) -> Points:
    homogeneous = np.c_[points, np.ones(len(points))] @ matrix.T
    return homogeneous[:, :2] / homogeneous[:, 2:]


def _is_recognisable(thing: SceneObject, image_area: int) -> bool:
    if thing.area is None:
        return thing.marks[0].is_visible
    if thing.seen >= _MIN_SEEN:
        return True

    is_prominent = thing.area.area >= _PROMINENT_FROM * image_area
    return is_prominent and thing.seen > _MIN_SEEN_IF_PROMINENT

"""An image with everything that must follow its pixels."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Geometry

from agenticvision.vision.augmentation.regions import parts_of
from agenticvision.vision.pixels import Pixels

Points = NDArray[np.float64]
"""Shaped (N, 2), in pixels. NaN for a point that cannot be seen."""

_LEAST_SEEN = 0.2
_PROMINENT = 0.1  # An object that still fills this share of the image stays, however much is cut.


@dataclass(frozen=True, eq=False)
class Mark:
    """One label: an area, a line, or keypoints. `label` is the caller's, and is only handed on."""

    label: Any
    shape: Geometry | None = None
    points: Points | None = None

    def changed(
        self, shapes: Callable[[Geometry], Geometry], points: Callable[[Points], Points]
    ) -> "Mark":
        if self.points is not None:
            return replace(self, points=points(self.points))
        dimensions = shapely.get_dimensions(self.shape)
        joined = shapely.MultiPolygon if dimensions == 2 else shapely.MultiLineString
        return replace(self, shape=joined(parts_of(shapes(self.shape), dimensions)))

    @property
    def is_visible(self) -> bool:
        if self.points is not None:
            return bool(np.isfinite(self.points).any())
        return self.shape is not None and not self.shape.is_empty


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
        shape = self.marks[0].shape
        return shape if shape is not None and shape.area else None

    def changed(
        self, shapes: Callable[[Geometry], Geometry], points: Callable[[Points], Points]
    ) -> "SceneObject":
        return replace(self, marks=tuple(mark.changed(shapes, points) for mark in self.marks))

    def within(self, region: Geometry) -> "SceneObject":
        def inside(points: Points) -> Points:
            return np.where(shapely.intersects_xy(region, *points.T)[:, None], points, np.nan)

        # Cutting renumbers a polygon's corners, and those of an oriented box have a meaning.
        cut = self.changed(lambda s: s if region.covers(s) else region.intersection(s), inside)
        if self.area is None:
            return cut
        return replace(cut, seen=self.seen * shapely.area(cut.marks[0].shape) / self.area.area)


@dataclass(frozen=True, eq=False)
class Scene:
    """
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
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def frame(self) -> Geometry:
        return shapely.box(0, 0, *self.size)

    def tidied(self) -> "Scene":
        """Without the objects of which too little is left to know them by."""

        def stays(thing: SceneObject) -> bool:
            if thing.area is None:
                return thing.marks[0].is_visible
            is_prominent = thing.seen > 0.01 and thing.area.area >= _PROMINENT * self.frame.area
            return thing.seen >= _LEAST_SEEN or is_prominent

        return replace(self, objects=tuple(filter(stays, self.objects)))

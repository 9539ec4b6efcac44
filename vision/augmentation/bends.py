"""Follows labels pixel by pixel, through a transform that no matrix describes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree
from shapely import Geometry

from agenticvision.vision.augmentation.regions import LINES, POLYGONS, parts_of, region_of
from agenticvision.vision.augmentation.scene import Points, SceneObject
from agenticvision.vision.pixels import Floats, size_of

# In pixels of the new image.
_LINE_SPACING = 4
_LINE_BREAKS_FROM = 16
_LINE_TOLERANCE = 0.75
_SEARCH_RADIUS = 0.9
_SAME_PLACE = 3

_ELSEWHERE_PENALTY = 1e3  # More than any error within the search radius.


class Bend:
    """A transform, known by the place in the old image from which each new pixel came."""

    def __init__(self, origins: Floats) -> None:
        self._origins = origins
        self._old_x = origins[..., 0].copy()
        self._old_y = origins[..., 1].copy()
        self._steps = [_usual_step(origins, axis) for axis in (0, 1)]

    def copies_of(self, thing: SceneObject) -> Iterator[SceneObject]:
        """Yields the object once for each place that shows it.

        A mirrored border shows an object again, and shuffled tiles cut it into several.
        """
        if thing.area is None:
            yield self._with_sides(thing.changed(self._move_shape, self._move_points))
            return

        everywhere = thing.changed(self._move_shape, lambda points: points)
        for place in parts_of(self._move_shape(thing.area.envelope), POLYGONS):
            copy = everywhere.changed(place.intersection, partial(self._move_points, place=place))
            if copy.area is not None:
                share_shown = copy.area.area * np.prod(self._steps) / thing.area.area
                yield self._with_sides(replace(copy, seen=thing.seen * min(share_shown, 1)))

    def _with_sides(self, moved: SceneObject) -> SceneObject:
        """Notes if the object's keypoints have landed where the image is mirrored."""
        keypoints = [mark.points for mark in moved.marks if mark.points is not None]
        points = np.concatenate([np.empty((0, 2)), *keypoints])
        columns, rows = points[np.isfinite(points).all(axis=1)].astype(int).T
        if len(rows) and self._is_mirrored[rows, columns].mean() > 0.5:
            return replace(moved, is_mirrored=not moved.is_mirrored)
        return moved

    def _move_shape(self, shape: Geometry) -> Geometry:
        if not shape.area:
            return self._move_line(shape)

        # The bounds rule most pixels out, at a fraction of the cost.
        left, top, right, bottom = shape.bounds
        x = self._old_x
        y = self._old_y
        inside = (x >= left) & (x <= right) & (y >= top) & (y <= bottom)
        inside[inside] = shapely.contains_xy(shape, x[inside], y[inside])
        return region_of(inside)

    def _move_line(self, shape: Geometry) -> Geometry:
        """Moves points along the line, and breaks it where two neighbours land far apart."""
        dense = shape.segmentize(_LINE_SPACING * max(self._steps))

        pieces = []
        for line in parts_of(dense, LINES):
            points = self._move_points(shapely.get_coordinates(line))
            is_joined = np.linalg.norm(np.diff(points, axis=0), axis=1) < _LINE_BREAKS_FROM
            for run in np.split(points, np.flatnonzero(~is_joined) + 1):
                if len(run) > 1:
                    pieces.append(shapely.LineString(run).simplify(_LINE_TOLERANCE))
        return shapely.MultiLineString(pieces)

    def _move_points(self, points: Points, place: Geometry | None = None) -> Points:
        moved = np.full_like(points, np.nan)
        for index in np.flatnonzero(np.isfinite(points).all(axis=1)):
            moved[index] = self._move_point(points[index], place)
        return moved

    def _move_point(self, point: Points, place: Geometry | None) -> Points | float:
        """Returns the pixel in `place` that shows a point, or NaN if none does.

        Without a place, it takes the pixel that is nearest the middle of the image.
        """
        radius = _SEARCH_RADIUS * max(*self._steps, 1)
        indices = self._tree.query_ball_point(point, radius)
        if len(indices) == 0:
            return np.nan

        rows, columns = np.unravel_index(np.array(indices, int), self._old_x.shape)
        candidates = np.c_[columns, rows] + 0.5
        anchor = place or shapely.Point(np.divide(size_of(self._origins), 2))
        distances = shapely.distance(anchor, shapely.points(candidates))

        errors = np.linalg.norm(self._origins[rows, columns] - point, axis=1)
        is_elsewhere = distances > distances.min() + _SAME_PLACE
        best = np.argmin(errors + is_elsewhere * _ELSEWHERE_PENALTY)
        if place is not None and distances[best] >= _SAME_PLACE:
            return np.nan
        return candidates[best]

    @cached_property
    def _is_mirrored(self) -> NDArray[np.bool_]:
        x_down, x_across = np.gradient(self._old_x)
        y_down, y_across = np.gradient(self._old_y)
        return np.asarray(x_across * y_down < x_down * y_across)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self._origins.reshape(-1, 2), balanced_tree=False)


def _usual_step(origins: Floats, axis: int) -> float:
    """Returns how many old pixels usually lie between two new ones that are neighbours."""
    steps = np.linalg.norm(np.diff(origins, axis=axis), axis=2)
    if not steps.any():
        return 1.0
    return float(np.median(steps[steps > 0]))

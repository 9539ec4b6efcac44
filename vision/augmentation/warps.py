"""Moves labels to wherever a transform has put the pixels.

A map of each pixel's own coordinates goes through the transform beside the image, and so tells
where every new pixel came from. That holds for any transform, also one that bends, mirrors its
borders or shuffles tiles, where albumentations' own boxes and keypoints are rough or missing.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree
from shapely import Geometry

from agenticvision.vision.augmentation.regions import mask_of, parts_of, region_of
from agenticvision.vision.augmentation.scene import Points, Scene, SceneObject
from agenticvision.vision.pixels import Floats, Pixels

_PROBES_A_SIDE = 48
_FLAT_WITHIN = 0.1  # Pixels. OpenCV's warps round to a 32nd of one.


def coordinate_map(width: int, height: int) -> Floats:
    """Each pixel's x and y, and a 1 that falls to 0 where a transform erases or fills in."""
    y, x = np.mgrid[:height, :width].astype(np.float32) + 0.5
    return np.dstack([x, y, np.ones_like(x)])


def follow(scene: Scene, pixels: Pixels, origins: Floats) -> Scene:
    """The scene after a transform that made `pixels` of it, and `origins` of its coordinate map."""
    real = origins[..., 2] > 0.999
    origins = np.where(real[..., None], origins[..., :2], np.float32(-1))
    matrix = _homography(origins, scene.size)
    if matrix is None:
        bend = _Bend(origins)
        things = [copy for thing in scene.objects for copy in bend.copies_of(thing)]
    else:
        frame = shapely.box(0, 0, *pixels.shape[1::-1])
        things = [projected(thing, matrix).within(frame) for thing in scene.objects]
        things = things if real.all() else [_less_erased(thing, real) for thing in things]
    columns, rows = np.moveaxis(np.clip(origins.astype(int), 0, np.subtract(scene.size, 1)), 2, 0)
    layers = {name: (layer[rows, columns].T * real.T).T for name, layer in scene.layers.items()}
    return replace(scene, pixels=pixels, objects=tuple(things), layers=layers).tidied()


def projected(thing: SceneObject, matrix: NDArray[np.float64]) -> SceneObject:
    def move(points: Points) -> Points:
        moved = np.c_[points, np.ones(len(points))] @ matrix.T
        return moved[:, :2] / moved[:, 2:]

    return thing.changed(lambda shape: shapely.make_valid(shapely.transform(shape, move)), move)


def _less_erased(thing: SceneObject, real: NDArray[np.bool_]) -> SceneObject:
    if thing.area is None:
        return thing
    left, top, right, bottom = map(round, thing.area.bounds)
    window = np.s_[top:bottom, left:right]
    left_over = real[window][mask_of(thing.area, *window)]
    return replace(thing, seen=thing.seen * left_over.mean()) if left_over.size else thing


def _homography(origins: Floats, size: tuple[int, int]) -> NDArray[np.float64] | None:
    """Flips, crops, turns and resizes have one, and with it labels are exact within a pixel."""
    spread = (np.linspace(0, side - 1, _PROBES_A_SIDE).round() for side in origins.shape[:2])
    rows, columns = (axis.ravel().astype(int) for axis in np.meshgrid(*spread))
    before = origins[rows, columns].astype(np.float64)
    inner = ((before > 1) & (before < np.subtract(size, 1))).all(axis=1)  # Resizing clamps edges.
    before, after = before[inner], np.c_[columns, rows][inner] + 0.5
    if len(np.unique(after, axis=0)) < 16:
        return None
    back = cv2.findHomography(after, before)[0]
    if back is None or np.linalg.matrix_rank(back) < 3:
        return None
    error = np.abs(cv2.perspectiveTransform(after[None], back)[0] - before).max()
    scale = np.abs(back[:2, :2] / back[2, 2]).max()
    return np.linalg.inv(back) if error < _FLAT_WITHIN * max(scale, 1) else None


class _Bend:
    """Any other transform, followed pixel by pixel."""

    def __init__(self, origins: Floats) -> None:
        self.origins = origins
        self.x, self.y = origins[..., 0].copy(), origins[..., 1].copy()
        steps = [np.linalg.norm(np.diff(origins, axis=axis), axis=2) for axis in (0, 1)]
        self.steps = [float(np.median(step[step > 0])) if step.any() else 1.0 for step in steps]

    def copies_of(self, thing: SceneObject) -> Iterator[SceneObject]:
        """A mirrored border shows an object again, and shuffled tiles cut it into several."""
        if thing.area is None:
            yield thing.changed(self.shape, self.points)
            return
        whole = thing.changed(self.shape, lambda points: points)
        for place in parts_of(self.shape(thing.area.envelope), 2):
            copy = whole.changed(place.intersection, partial(self.points, place=place))
            if copy.area is not None:
                share = copy.area.area * np.prod(self.steps) / thing.area.area
                yield replace(copy, seen=thing.seen * min(share, 1))

    def shape(self, shape: Geometry) -> Geometry:
        if not shape.area:
            return self.line(shape)
        left, top, right, bottom = shape.bounds
        inside = (self.x >= left) & (self.x <= right) & (self.y >= top) & (self.y <= bottom)
        inside[inside] = shapely.contains_xy(shape, self.x[inside], self.y[inside])
        return region_of(inside)

    def line(self, shape: Geometry) -> Geometry:
        pieces = []
        for part in parts_of(shape.segmentize(4 * max(self.steps)), 1):
            points = self.points(shapely.get_coordinates(part))
            joined = np.linalg.norm(np.diff(points, axis=0), axis=1) < 16
            runs = np.split(points, np.flatnonzero(~joined) + 1)
            pieces += [shapely.LineString(run).simplify(0.75) for run in runs if len(run) > 1]
        return shapely.MultiLineString(pieces)

    def points(self, points: Points, place: Geometry | None = None) -> Points:
        """Of the places that show a point, the one in `place`, or else nearest the middle."""
        moved = np.full_like(points, np.nan)
        anchor = place or shapely.Point(np.divide(self.x.shape[::-1], 2))
        for index in np.flatnonzero(np.isfinite(points).all(axis=1)):
            near = self._tree.query_ball_point(points[index], 0.9 * max(*self.steps, 1))
            rows, columns = np.unravel_index(np.array(near, int), self.x.shape)
            if len(near):
                spots = np.c_[columns, rows] + 0.5
                away = shapely.distance(anchor, shapely.points(spots))
                errors = np.linalg.norm(self.origins[rows, columns] - points[index], axis=1)
                best = np.argmin(errors + (away > away.min() + 3) * 1e3)
                moved[index] = spots[best] if place is None or away[best] < 3 else np.nan
        return moved

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.origins.reshape(-1, 2), balanced_tree=False)

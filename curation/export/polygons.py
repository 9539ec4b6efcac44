"""Turns outlines and masks into the polygons that a format can hold. All of it is in pixels."""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely
from scipy.spatial import KDTree
from shapely import Geometry

from agenticvision.curation.export.masks import BoxMask
from agenticvision.vision.augmentation.regions import POLYGONS, parts_of, region_of
from agenticvision.vision.boxes import Point

Ring = Sequence[Point]

_SLACK = 0.01  # Pixels.
_STAIRS = 0.49  # Under half a pixel, so that no pixel's centre changes sides.


def traced(mask: BoxMask) -> list[Ring]:
    """Returns the rings around a mask's parts and holes, along the edges of its pixels."""
    offset = (mask.columns.start, mask.rows.start)
    region = shapely.transform(region_of(mask.pixels), lambda points: points + offset)
    return _rings_of(region.simplify(_STAIRS))


def inside_image(outlines: Sequence[Ring], width: int, height: int) -> list[Ring]:
    """Cuts outlines at the image's edge. To move their points there would bend their sides."""
    rings: list[Ring] = []
    for outline in outlines:
        clipped = np.clip(outline, 0, (width, height))
        if np.abs(clipped - outline).max() <= _SLACK:
            rings.append(clipped.tolist())
        else:
            region = shapely.make_valid(shapely.Polygon(outline))
            rings += _rings_of(region.intersection(shapely.box(0, 0, width, height)))
    return rings


def joined(rings: Sequence[Ring]) -> Ring:
    """Returns one polygon, in which the shortest cuts of no width lead from ring to ring."""
    polygon, *others = map(list, rings)
    for ring in others:
        distances, nearest = KDTree(polygon).query(ring)
        entry = int(np.argmin(distances))
        branch = int(nearest[entry])
        polygon[branch:branch] = [polygon[branch], *ring[entry:], *ring[: entry + 1]]
    return polygon


def smallest_rectangle(rings: Sequence[Ring]) -> Ring:
    """Returns the corners of the smallest rectangle, at any angle, that holds all the rings."""
    points = np.concatenate(rings).astype(np.float32)
    return [(x, y) for x, y in cv2.boxPoints(cv2.minAreaRect(points)).tolist()]


def _rings_of(region: Geometry) -> list[Ring]:
    """A hole runs the other way round, so that it stays empty under either rule of filling."""
    areas = map(shapely.orient_polygons, parts_of(region, POLYGONS))
    return [list(ring.coords[:-1]) for area in areas for ring in shapely.get_rings(area)]

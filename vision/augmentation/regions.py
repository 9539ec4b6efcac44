"""Masks as shapely's geometry and back, without the loss of a pixel.

Coordinates are in pixels, and a pixel's centre lies half a pixel from its corner.
"""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Geometry


def region_of(mask: NDArray[Any]) -> Geometry:
    edges = np.diff(np.pad(mask > 0, ((0, 0), (1, 1))).astype(np.int8))
    (rows, starts), (_, ends) = np.nonzero(edges > 0), np.nonzero(edges < 0)
    return shapely.union_all(shapely.box(starts, rows, ends, rows + 1)).simplify(0)


def mask_of(region: Geometry, rows: slice, columns: slice) -> NDArray[np.bool_]:
    y, x = np.mgrid[rows, columns] + 0.5
    return shapely.contains_xy(region, x, y)


def resized_layer(layer: NDArray[Any], width: int, height: int) -> NDArray[Any]:
    """By the nearest value, and for any type of value."""
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(int)
        for new, old in zip((height, width), layer.shape, strict=False)
    )
    return layer[np.ix_(rows, columns)]


def stretched(shape: Geometry, source: tuple[float, ...], target: tuple[float, ...]) -> Geometry:
    """Moves `shape` as the rectangle `source` moves onto `target`. Both are given as bounds."""
    (start, end), (new_start, new_end) = np.reshape([source, target], (2, 2, 2))
    scale = (new_end - new_start) / (end - start)
    return shapely.transform(shape, lambda points: (points - start) * scale + new_start)


def parts_of(shape: Geometry, dimensions: int) -> list[Geometry]:
    """Its polygons (2) or lines (1), without the crumbs that cutting leaves."""
    parts = shapely.get_parts(shapely.get_parts(shape))
    return [p for p in parts if shapely.get_dimensions(p) == dimensions and not p.is_empty]

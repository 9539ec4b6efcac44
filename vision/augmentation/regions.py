"""Turns masks into shapely's geometry and back, without the loss of a pixel.

Coordinates are in pixels, and a pixel's centre lies half a pixel from its corner.
"""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Geometry

LINES = 1
POLYGONS = 2
"""How many dimensions shapely gives these kinds of geometry."""

Window = tuple[slice, slice]
"""Some rows and columns of an image."""


def region_of(mask: NDArray[Any]) -> Geometry:
    """Returns the area that a mask's positive pixels cover."""
    padded = np.pad(mask > 0, ((0, 0), (1, 1)))
    steps = np.diff(padded.astype(np.int8))
    rows, run_starts = np.nonzero(steps > 0)
    _, run_ends = np.nonzero(steps < 0)

    runs = shapely.box(run_starts, rows, run_ends, rows + 1)
    return shapely.union_all(runs).simplify(0)


def mask_of(region: Geometry, rows: slice, columns: slice) -> NDArray[np.bool_]:
    """Returns which pixels of these rows and columns have their centres in `region`."""
    y, x = np.mgrid[rows, columns] + 0.5
    return shapely.contains_xy(region, x, y)


def resized_layer(layer: NDArray[Any], width: int, height: int) -> NDArray[Any]:
    """Resizes a map of any type of value, by taking the nearest."""
    rows = _nearest_indices(layer.shape[0], height)
    columns = _nearest_indices(layer.shape[1], width)
    return layer[np.ix_(rows, columns)]


def _nearest_indices(old_length: int, new_length: int) -> NDArray[np.int64]:
    centres = np.arange(new_length) + 0.5
    return (centres * old_length / new_length).astype(int)


def stretched(shape: Geometry, source: tuple[float, ...], target: tuple[float, ...]) -> Geometry:
    """Moves `shape` as the rectangle `source` moves onto `target`. Both are given as bounds."""
    old_start, old_end = np.reshape(source, (2, 2))
    new_start, new_end = np.reshape(target, (2, 2))
    scale = (new_end - new_start) / (old_end - old_start)
    return shapely.transform(shape, lambda points: (points - old_start) * scale + new_start)


def parts_of(shape: Geometry, dimensions: int) -> list[Geometry]:
    """Returns a shape's `POLYGONS` or its `LINES`. Cutting also leaves parts of other kinds."""
    members = shapely.get_parts(shape)
    parts = shapely.get_parts(members)  # A collection's members may be multi-part themselves.
    return [
        part for part in parts if shapely.get_dimensions(part) == dimensions and not part.is_empty
    ]

"""Whether two images show one place: their edges lie alike, whatever the light and the traffic."""

import math
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.letterbox import bar_shares, trim
from agenticvision.vision.pixels import (
    Floats,
    Pixels,
    gaussian_blur,
    quick_shrink_to,
    resize,
    to_floats,
    to_grey,
)
from agenticvision.vision.regions import Region

SAME_PLACE = 0.15
"""Any two images that agree so well show one place. Equal ones give 0.75, unrelated up to 0.08."""

LIKELY_SAME_PLACE = 0.11
"""This is enough for two images whose names or times follow each other."""

_WORKING_SIDE = 320
_ROWS = 30
_COLUMNS = 40
_CELL = 4  # Pixels across.
_GRID = (_ROWS, _COLUMNS, 3)  # Two numbers for a cell's direction, and one for its shading.
_EDGE_COUNT = math.prod(_GRID)
_COLOUR_GRID = (12, 9)

_FAINTEST_EDGE = 0.03  # In square roots of grey levels a pixel. Anything fainter is noise.
_LEAST_NORM = 1.5  # A flat image must not have its noise raised to full strength.
_LARGEST_SHIFT = 5  # Cells: an eighth of the width.
_ROWS_LEFT_OUT = 6

_FAINTEST_SHADE = 0.045
_WEIGHT_OF_SHADING = 0.5
_LEAST_CORRELATION_OF_SHADING = 0.2

_FLAT_NORM = 0.2
_WEIGHT_OF_COLOURS = 0.25  # So that day differs from night about as much as one place from another.
_SKETCH_LENGTH = 256


def look_of(pixels: Pixels) -> Floats:
    """Describes an image by its edges, followed by its coarse colours."""
    reduced = quick_shrink_to(pixels, _WORKING_SIDE)
    picture = trim(reduced, bar_shares(reduced))

    size = (_COLUMNS * _CELL, _ROWS * _CELL)
    grey = cv2.resize(to_grey(picture), size, interpolation=cv2.INTER_AREA)
    brightness = np.sqrt(grey, dtype=np.float32)
    edges = np.dstack([_directions(brightness), _WEIGHT_OF_SHADING * _shading(brightness)])

    colours = to_floats(resize(picture, *_COLOUR_GRID))
    return np.concatenate([edges.ravel(), colours.ravel()])


def look_without(look: Floats, region: Region) -> Floats:
    """Returns a look that is the same whatever the image shows in a region."""
    edges = edges_in(look).reshape(_GRID).copy()
    strength = np.linalg.norm(edges)
    # An edge also shows in the cells around its own.
    is_near = cv2.dilate(region.mask(_COLUMNS, _ROWS).astype(np.uint8), np.ones((3, 3), np.uint8))
    edges[is_near > 0] = 0
    edges *= strength / max(float(np.linalg.norm(edges)), 1e-6)

    colours = colours_in(look).reshape(*_COLOUR_GRID[::-1], 3).copy()
    colours[region.mask(*_COLOUR_GRID)] = 0.5
    return np.concatenate([edges.ravel(), colours.ravel()])


def edges_in(looks: Floats) -> Floats:
    """Returns the part of one look, or of many, that changes little with the light."""
    return looks[..., :_EDGE_COUNT]


def colours_in(looks: Floats) -> Floats:
    """Returns the part of one look, or of many, that changes little as a camera moves."""
    return looks[..., _EDGE_COUNT:]


def mirrored(edges: Floats) -> Floats:
    """Returns the edges that the images would have if flipped from left to right."""
    grids = edges.reshape(-1, *_GRID)
    return (grids[:, :, ::-1] * np.array([1, -1, 1], np.float32)).reshape(edges.shape)


def usual_look(looks: Floats) -> Floats:
    """Averages the looks of one place. What passes through fades, and what stands stays."""
    mean = looks.mean(axis=0)
    strength = np.linalg.norm(edges_in(looks), axis=1).mean()
    edges = edges_in(mean)
    edges *= strength / max(np.linalg.norm(edges), 1e-6)
    return np.asarray(mean, np.float32)


def is_flat(looks: Floats) -> NDArray[np.bool_]:
    """Tells for each look whether its image has next to no edges."""
    return np.asarray(np.linalg.norm(edges_in(looks), axis=1) < _FLAT_NORM)


def sketches_of(looks: Floats) -> Floats:
    """Shortens looks to rows of unit length, whose products tell how alike the images are."""
    weighted = np.hstack([edges_in(looks), _WEIGHT_OF_COLOURS * (colours_in(looks) - 0.5)])
    sketches = weighted @ _projection(looks.shape[1])
    lengths = np.linalg.norm(sketches, axis=1, keepdims=True)
    return np.asarray(sketches / lengths.clip(1e-6), np.float32)


def edges_agree(first: Floats, second: Floats, least: float = SAME_PLACE) -> bool:
    """Whether two images' edges correlate this well, as they lie or after a small shift."""
    grid = first.reshape(_GRID)
    other = second.reshape(_GRID)
    if _agree(grid, other, least):
        return True

    margin = (_LARGEST_SHIFT, _LARGEST_SHIFT)
    padded = np.pad(grid, (margin, margin, (0, 0)))
    by_shift = cv2.matchTemplate(padded, other, cv2.TM_CCORR)
    top, left = np.unravel_index(by_shift.argmax(), by_shift.shape)
    return _agree(padded[top : top + _ROWS, left : left + _COLUMNS], other, least)


@cache
def _projection(length: int) -> Floats:
    return np.random.default_rng(0).standard_normal((length, _SKETCH_LENGTH), np.float32)


def _agree(grid: Floats, other: Floats, least: float) -> bool:
    """Leaves out the rows that agree most: many places share a caption, a horizon or a bonnet."""
    products = grid * other
    directions = np.sort(products[..., :2].sum(axis=(1, 2)))[:-_ROWS_LEFT_OUT].sum()
    shading = products[..., 2].sum() / _WEIGHT_OF_SHADING**2
    return bool(directions >= least and shading >= _LEAST_CORRELATION_OF_SHADING)


def _directions(brightness: Floats) -> Floats:
    """Returns each cell's direction as a doubled angle, since night reverses many edges."""
    smooth = gaussian_blur(brightness, 0.8)
    across = np.asarray(cv2.Sobel(smooth, -1, 1, 0, scale=1 / 8), np.float32)
    down = np.asarray(cv2.Sobel(smooth, -1, 0, 1, scale=1 / 8), np.float32)

    # A faint edge by night counts as much as a strong one by day.
    energy = across**2 + down**2
    surroundings = cv2.blur(energy, (2 * _CELL + 1, 2 * _CELL + 1))
    scale = energy + surroundings / 2 + _FAINTEST_EDGE**2
    directions = np.dstack([(across**2 - down**2) / scale, 2 * across * down / scale])
    cells = _in_cells(directions)

    # All roads converge and all horizons are level, so only the detail tells places apart.
    cells -= gaussian_blur(cells, 2)
    cells -= cells.mean(axis=0, keepdims=True)
    cells -= cells.mean(axis=1, keepdims=True)
    return cells / max(float(np.linalg.norm(cells)), _LEAST_NORM)


def _shading(brightness: Floats) -> Floats:
    """Tells which cells are lighter than those around. Sparse edges can line up by chance."""
    cells = _in_cells(brightness)
    cells -= gaussian_blur(cells, 1)
    cells /= np.sqrt(cv2.blur(cells**2, (5, 5)) + _FAINTEST_SHADE**2)
    return cells / max(float(np.linalg.norm(cells)), _LEAST_NORM)


def _in_cells(values: Floats) -> Floats:
    cells = cv2.resize(values, (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA)
    return np.asarray(cells, np.float32)

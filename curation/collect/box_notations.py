"""Tells how a table's boxes are written. The hub has no rule for it, and tables do not say."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agenticvision.curation.collect.source import SourceError

Boxes = NDArray[np.float64]
"""Shaped (N, 4)."""

_OVERHANG = 0.02  # Of an image's side. People draw a little over the edge.
_LEAST_FIT = 0.8
_CLEAR_LEAD = 0.02
_AREA_TOLERANCE = 0.02


class TableBox(NamedTuple):
    """Four numbers, with the size of their image, and the area that the table states if any."""

    numbers: Sequence[float]
    image_size: tuple[int, int]
    area: float | None


class Reading(NamedTuple):
    """The boxes as left, top, width and height in pixels, and any doubt about them."""

    boxes: Boxes
    doubt: str | None


def _from_corner_and_size(numbers: Boxes) -> Boxes:
    return numbers


def _from_corners(numbers: Boxes) -> Boxes:
    return np.hstack([numbers[:, :2], numbers[:, 2:] - numbers[:, :2]])


def _from_centre(numbers: Boxes) -> Boxes:
    return np.hstack([numbers[:, :2] - numbers[:, 2:] / 2, numbers[:, 2:]])


# The commonest comes first, and wins a tie.
_IN_PIXELS: dict[str, Callable[[Boxes], Boxes]] = {
    "left, top, width and height": _from_corner_and_size,
    "two corners": _from_corners,
}
_IN_SHARES = {"centre, width and height": _from_centre, **_IN_PIXELS}


def read_boxes(table_boxes: Sequence[TableBox]) -> Reading:
    """Takes the notation under which the boxes lie inside their images and have their stated areas.

    Raises:
        SourceError: If they do so under none.
    """
    numbers = np.array([box.numbers for box in table_boxes], float)
    sides = np.tile([box.image_size for box in table_boxes], 2)
    areas = np.array([box.area for box in table_boxes], float)

    if numbers.max() <= 1 + _OVERHANG:
        readings = {name: read(numbers) * sides for name, read in _IN_SHARES.items()}
    else:
        readings = {name: read(numbers) for name, read in _IN_PIXELS.items()}

    fits = {name: _share_inside(boxes, sides) for name, boxes in readings.items()}
    best_fit = max(fits.values())
    if best_fit < _LEAST_FIT:
        raise SourceError("its boxes do not lie inside their images, in any notation that we know")

    fitting = [name for name, fit in fits.items() if fit > best_fit - _CLEAR_LEAD]
    chosen, *rivals = [name for name in fitting if _has_areas(readings[name], areas)] or fitting
    doubt = f"its boxes were read as {chosen}, but may be {' or '.join(rivals)}" if rivals else None
    return Reading(readings[chosen], doubt)


def _share_inside(boxes: Boxes, sides: Boxes) -> float:
    shares = boxes / sides
    starts, sizes = shares[:, :2], shares[:, 2:]
    is_inside = (sizes >= 0) & (starts > -_OVERHANG) & (starts + sizes < 1 + _OVERHANG)
    return float(is_inside.all(axis=1).mean())


def _has_areas(boxes: Boxes, areas: NDArray[np.float64]) -> bool:
    agrees = np.isclose(boxes[:, 2] * boxes[:, 3], areas, rtol=_AREA_TOLERANCE)
    return bool(agrees.mean() > _LEAST_FIT)

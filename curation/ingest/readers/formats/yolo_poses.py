"""Tells a folder of YOLO's poses from one of polygons, where no `kpt_shape` does."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_BOX_VALUES = 4
_FLAGS = (0, 1, 2)
_FEWEST_LINES_WITHOUT_FLAGS = 3
_LEAST_SHARE_IN_BOX = 0.9
_BOX_MARGIN = 1.2  # People put a point on a box's edge, or a little past it.

# The values for each point, and how many follow the points: a confidence, and a track's id.
_FORMS = ((2, 0), (3, 0), (3, 1), (3, 2))


def keypoint_shape_of(rows: Sequence[Sequence[float]]) -> tuple[int, int] | None:
    """Returns what `kpt_shape` would state for lines of one length, or None if they are no poses.

    Args:
        rows: The values after each line's class.
    """
    values = np.array(rows)
    has_flags = np.isin(values[:, _BOX_VALUES + 2 :: 3], _FLAGS).all()
    for per_point, trailing in _FORMS[1:] if has_flags else _FORMS:
        count, remainder = divmod(values.shape[1] - _BOX_VALUES - trailing, per_point)
        if count < 1 or remainder:
            continue
        points = values[:, _BOX_VALUES : _BOX_VALUES + count * per_point]
        if _are_poses(values[:, :_BOX_VALUES], points.reshape(len(values), count, per_point)):
            return count, per_point
    return None


def _are_poses(boxes: NDArray[np.float64], points: NDArray[np.float64]) -> bool:
    centres, sizes = boxes[:, np.newaxis, :2], boxes[:, np.newaxis, 2:]

    def are_in_box(places: NDArray[np.float64]) -> NDArray[np.bool_]:
        return np.asarray((abs(places - centres) <= _BOX_MARGIN * sizes / 2).all(axis=2))

    has_flags = points.shape[2] == 3 and np.isin(points[..., 2], _FLAGS).all()
    is_labelled = points[..., 2] > 0 if has_flags else points[..., :2].max(axis=2) > 0
    in_box = are_in_box(points[..., :2])[is_labelled]
    are_on_objects = in_box.sum() >= _LEAST_SHARE_IN_BOX * in_box.size
    if has_flags and points.shape[1] > 1:
        return bool(are_on_objects or (points[..., 2] == 2).any())

    # A small polygon also lies in the box that its first two corners spell, but with the second.
    is_size_no_corner = are_in_box(sizes).mean() < 0.5
    has_enough_lines = len(boxes) >= _FEWEST_LINES_WITHOUT_FLAGS
    return bool(are_on_objects and is_size_no_corner and has_enough_lines)

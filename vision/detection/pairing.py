"""Finds which boxes of two labellings of one image are on the same object."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from agenticvision.vision.boxes import overlaps
from agenticvision.vision.detection.findings import LabelledBox

AGREED_OVERLAP = 0.5

_SAME_OBJECT_OVERLAP = 0.2  # For two boxes of one class.
_SAME_CLASS_BONUS = 0.5
_SAME_PLACE_OVERLAP = 0.98
_SAME_PLACE_BONUS = 2  # A box that was only renamed is not taken for its neighbour.


def pair_up(ours: Sequence[LabelledBox], theirs: Sequence[LabelledBox]) -> dict[int, int]:
    """Returns, by the index of each of our boxes that has a twin, the index of that twin."""
    overlap = overlaps([box.box for box in ours], [box.box for box in theirs])
    gains = _SAME_PLACE_BONUS * (overlap >= _SAME_PLACE_OVERLAP).astype(np.float64)
    for row, column in zip(*overlap.nonzero(), strict=True):
        if ours[row].name == theirs[column].name:
            if overlap[row, column] >= _SAME_OBJECT_OVERLAP:
                gains[row, column] += overlap[row, column] + _SAME_CLASS_BONUS
        elif overlap[row, column] >= AGREED_OVERLAP:
            gains[row, column] += overlap[row, column]

    matches = zip(*linear_sum_assignment(gains, maximize=True), strict=True)
    return {int(row): int(column) for row, column in matches if gains[row, column]}

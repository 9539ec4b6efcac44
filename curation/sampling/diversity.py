"""Picks images that are unlike each other, and unlike those that are labelled already."""

import numpy as np

from agenticvision.vision.pixels import Floats

_ROWS_AT_ONCE = 256


def pick_varied(vectors: Floats, covered: Floats, worth: Floats, count: int) -> list[int]:
    """Takes in turn the row with the greatest worth times distance from all that is covered."""
    distance = np.full(len(vectors), 1, np.float32)
    for start in range(0, len(covered), _ROWS_AT_ONCE):
        some = covered[start : start + _ROWS_AT_ONCE]
        distance = np.minimum(distance, 1 - (vectors @ some.T).max(axis=1))
    chosen: list[int] = []
    for _ in range(min(count, len(vectors))):
        merit = distance.clip(1e-6) * worth
        merit[chosen] = -1
        chosen.append(int(merit.argmax()))
        distance = np.minimum(distance, 1 - vectors @ vectors[chosen[-1]])
    return chosen

"""Picks images that are unlike each other, and unlike those that are labelled already."""

import numpy as np

from agenticvision.vision.pixels import Floats

_ROWS_AT_ONCE = 256
_LEAST_DISTANCE = 1e-6  # So that among exact copies the weights still decide.


def pick_varied(vectors: Floats, covered: Floats, weights: Floats, count: int) -> list[int]:
    """Takes in turn the row with the greatest weight times distance from all that is covered.

    Args:
        vectors: The candidates, as rows of unit length.
        covered: The rows that are labelled already. Each pick joins them.
        weights: How valuable each candidate is in itself.
        count: How many to pick.
    """
    distances = np.ones(len(vectors), np.float32)
    for start in range(0, len(covered), _ROWS_AT_ONCE):
        likeness = vectors @ covered[start : start + _ROWS_AT_ONCE].T
        distances = np.minimum(distances, 1 - likeness.max(axis=1))

    picked: list[int] = []
    for _ in range(min(count, len(vectors))):
        scores = distances.clip(_LEAST_DISTANCE) * weights
        scores[picked] = -1
        best = int(scores.argmax())
        picked.append(best)
        distances = np.minimum(distances, 1 - vectors @ vectors[best])
    return picked

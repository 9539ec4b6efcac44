"""Picks the frames whose correction will teach most: doubtful, varied, and with rare classes."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import pairwise_distances_argmin_min

from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.pixels import Floats

_SUPPOSED_BOXES = 5  # Of each class, so that one without any is not worth everything.
_WORTH_OF_ANY_FRAME = 0.5  # One on which nothing was found may show what the model is blind to.
_WORTH_OF_A_NEAR_COPY = 0.01


def pick(
    found: Sequence[Sequence[FoundObject]],
    sketches: Floats,
    count: int,
    known_labels: Sequence[str] = (),
    known_sketches: Floats | None = None,
    near_copies: Callable[[int], Collection[int]] = lambda index: (),
    known_copies: Collection[int] = (),
) -> list[int]:
    """Returns the indices of `count` frames, the most useful first.

    Each pick makes its classes less rare, and the frames that look like it less new.

    Args:
        found: Each frame's detections, whose confidences are chances of being right.
        sketches: A row for each frame, which is near those of the frames that look like it.
        count: How many to pick, if there are so many.
        known_labels: The class of each box that is labelled already.
        known_sketches: The rows of the frames that are labelled already.
        near_copies: Returns the indices of a frame's near copies.
        known_copies: The frames that are near copies of labelled ones.
    """
    classes = sorted({each.label for objects in found for each in objects})
    expected = _expected_boxes(found, classes)
    counts = Counter(known_labels)
    boxes = np.array([counts[name] + _SUPPOSED_BOXES for name in classes], np.float64)
    doubt = _relative(np.sqrt([_doubt(objects) for objects in found]))

    distances = np.full(len(found), 2.0)  # The furthest that two rows of unit length can be.
    if known_sketches is not None:
        distances = pairwise_distances_argmin_min(sketches, known_sketches)[1]
    freshness = np.ones(len(found))
    freshness[list(known_copies)] = _WORTH_OF_A_NEAR_COPY

    picked: list[int] = []
    while len(picked) < min(count, len(found)):
        rarity = _relative(np.log1p(expected / boxes).sum(axis=1))
        worth = (_WORTH_OF_ANY_FRAME + doubt + rarity) * distances * freshness
        worth[picked] = -1
        best = int(worth.argmax())
        picked.append(best)

        boxes += expected[best]
        distances = np.minimum(distances, np.linalg.norm(sketches - sketches[best], axis=1))
        freshness[list(near_copies(best))] = _WORTH_OF_A_NEAR_COPY
    return picked


def _expected_boxes(
    found: Sequence[Sequence[FoundObject]], classes: Sequence[str]
) -> NDArray[np.float64]:
    """Returns how many objects of each class (the columns) each frame is expected to show."""
    columns = {name: column for column, name in enumerate(classes)}
    expected = np.zeros((len(found), len(classes)))
    for row, objects in enumerate(found):
        for each in objects:
            expected[row, columns[each.label]] += each.confidence
    return expected


def _doubt(objects: Sequence[FoundObject]) -> float:
    """Returns how many boxes are expected to be on the wrong side of an even chance."""
    return sum(min(each.confidence, 1 - each.confidence) for each in objects)


def _relative(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return values / max(float(values.mean()), 1e-9)

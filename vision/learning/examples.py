"""The labelled images that a detector learns from, and is scored on."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.boxes import Box
from agenticvision.vision.pixels import Floats

_RARITY_WEIGHT = 0.25


@dataclass(frozen=True)
class Truth:
    """All the objects in one image.

    Attributes:
        labels: The class of each box.
        regions: Places whose objects were not labelled one by one. They are no background.
    """

    labels: Sequence[str] = ()
    boxes: Sequence[Box] = ()
    regions: Sequence[Box] = ()

    def class_indices(self, classes: Sequence[str]) -> NDArray[np.int64]:
        return np.array([classes.index(label) for label in self.labels], np.int64)


@dataclass(frozen=True)
class Example:
    """An image file, with its content hash. `truth` is None if it is not labelled in full."""

    path: str
    hash: str
    truth: Truth | None = None

    @property
    def known_truth(self) -> Truth:
        assert self.truth is not None, "an unlabelled image must never count as background"
        return self.truth


def classes_in(truths: Iterable[Truth]) -> list[str]:
    """Returns the classes that have a box, in alphabetical order."""
    return sorted({label for truth in truths for label in truth.labels})


def rare_class_offsets(truths: Iterable[Truth], classes: Sequence[str]) -> Floats:
    """Returns what to add to each class's logit, so that a close call goes to the rarer class.

    A box has one label. Without this, a van that is nearly as likely as a car is never reported.
    """
    counts = Counter(label for truth in truths for label in truth.labels)
    return (-_RARITY_WEIGHT * np.log1p([counts[name] for name in classes])).astype(np.float32)


def as_corners(boxes: Sequence[Box]) -> Floats:
    """Returns a row of (left, top, right, bottom) for each box."""
    corners = np.array(boxes, np.float32).reshape(-1, 4)
    corners[:, 2:] += corners[:, :2]
    return corners

"""Goes through the labels that a view shows, in flat memory, to count them and pick examples."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.storage.database import Document
from agenticvision.storage.labels import labels_in
from agenticvision.storage.views import by_image, read_view

_MOST_CANDIDATES = 512


class LabelRef(NamedTuple):
    """Where a label is. `area` is its box's share of the image, or 1 if it has no box."""

    sample_id: ObjectId
    id: ObjectId
    name: str
    filepath: str
    area: float

    @classmethod
    def of(cls, sample: Document, label: Document) -> "LabelRef":
        sides = (label.get("bounding_box") or ())[2:]
        area = 0 if None in sides else math.prod(sides)
        return cls(sample["_id"], label["_id"], label.get("label") or "", sample["filepath"], area)


@dataclass(slots=True)
class ClassSurvey:
    """The labels of one class.

    Attributes:
        count: How many there are.
        candidates: Every `stride`-th of them, to pick examples from.
    """

    count: int = 0
    candidates: list[LabelRef] = field(default_factory=list)
    stride: int = 1

    def add(self, label: LabelRef) -> None:
        if self.count % self.stride == 0:
            self.candidates.append(label)
        self.count += 1

        if len(self.candidates) > _MOST_CANDIDATES:
            self.candidates = self.candidates[::2]
            self.stride *= 2


def labels_shown(samples: SampleCollection, field: str) -> Iterator[LabelRef]:
    """Yields the named labels that the view shows now, sample by sample."""
    for sample in read_view(by_image(samples), ["filepath", field]):
        for label in labels_in(sample.get(field)):
            if label.get("label") is not None:
                yield LabelRef.of(sample, label)


def survey_classes(samples: SampleCollection, field: str) -> dict[str, ClassSurvey]:
    """Returns what the view shows of each class, in the order of their names."""
    surveys: dict[str, ClassSurvey] = defaultdict(ClassSurvey)
    for label in labels_shown(samples, field):
        surveys[label.name].add(label)
    return {name: surveys[name] for name in sorted(surveys)}


def typical_labels(labels: Sequence[LabelRef], count: int) -> list[LabelRef]:
    """Picks evenly from the larger half of the labels, in which there is something to see."""
    pool_size = max(len(labels) // 2, min(count, len(labels)))
    smallest_area = sorted(label.area for label in labels)[-pool_size]
    pool = [label for label in labels if label.area >= smallest_area]

    places = np.linspace(0, len(pool) - 1, count).astype(int)
    return [pool[place] for place in np.unique(places)]

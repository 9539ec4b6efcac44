"""Counts what an export holds, for its report and its data card."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from agenticvision.storage.database import Document
from agenticvision.storage.fields import PARENT_FIELD, RESTORED_FIELD
from agenticvision.storage.labels import MODEL_LABELLED, tags_of
from agenticvision.storage.shapes import SEGMENTED
from agenticvision.storage.splits import SPLITS, UNSPLIT, split_of

# FiftyOne's own COCO importer spells the licence's field the American way.
TALLIED_FIELDS = ("tags", "batch", "origin", "licence", "license", PARENT_FIELD, RESTORED_FIELD)


class Source(NamedTuple):
    """Where some samples came from. What they do not state is empty."""

    batch: str
    origin: str
    licence: str

    @classmethod
    def of(cls, sample: Document) -> "Source":
        licence = sample.get("licence") or sample.get("license")
        values = (sample.get("batch"), sample.get("origin"), licence)
        return cls(*("" if value is None else str(value) for value in values))


@dataclass
class Tally:
    """What has been written so far.

    Attributes:
        samples: How many samples each split has.
        labels: Each class's number of labels in each split.
        classes: The class list that was written, if the format has one.
        sources: How many samples came from each source.
        background: How many samples have no label.
        augmented: How many samples are augmented copies.
        restored: How many samples have a restored file.
        tagged_as_model_labelled: How many labels bear that tag.
        segmented: How many labels have a shape that `segment` made.
    """

    samples: Counter[str] = field(default_factory=Counter)
    labels: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    classes: list[str] = field(default_factory=list)
    sources: Counter[Source] = field(default_factory=Counter)
    background: int = 0
    augmented: int = 0
    restored: int = 0
    tagged_as_model_labelled: int = 0
    segmented: int = 0

    @property
    def label_count(self) -> int:
        return sum(by_split.total() for by_split in self.labels.values())

    @property
    def by_split(self) -> dict[str, int]:
        """The samples of each split that has any, in the usual order."""
        return {split: self.samples[split] for split in (*SPLITS, UNSPLIT) if self.samples[split]}

    def add(self, sample: Document, labels: Iterable[Document]) -> None:
        """Counts a stored sample, and those of its labels that were written."""
        named = [label for label in labels if label.get("label") is not None]
        self.add_sample(sample)
        self.add_labels(split_of(tags_of(sample)), named)
        self.background += not named

    def add_sample(self, sample: Document) -> None:
        """Counts a stored sample alone, such as a video whose labels come frame by frame."""
        self.samples[split_of(tags_of(sample))] += 1
        self.sources[Source.of(sample)] += 1
        self.augmented += bool(sample.get(PARENT_FIELD))
        self.restored += bool(sample.get(RESTORED_FIELD))

    def add_labels(self, split: str, labels: Iterable[Document]) -> None:
        for label in labels:
            self.labels[label["label"]][split] += 1
            self.tagged_as_model_labelled += MODEL_LABELLED in tags_of(label)
            self.segmented += bool(label.get(SEGMENTED))

"""Tells what has become of delivered labels, and whether two sets of labels say the same."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

import fiftyone as fo
import numpy as np
from scipy.optimize import linear_sum_assignment

from agenticvision.curation.ingest.delivery_record import Stamp, content_of, digest_of
from agenticvision.curation.ontology.mappings import applied_mappings
from agenticvision.curation.ontology.names import letters
from agenticvision.curation.ontology.ontology import Ontology
from agenticvision.storage.database import Document
from agenticvision.storage.targets import is_crowd
from agenticvision.storage.views import label_path
from agenticvision.vision.boxes import clip, overlaps

_BOX = "bounding_box"


class Standardizations:
    """What `standardize_labels` has made of a field's classes. None stands for a removal."""

    def __init__(self, dataset: fo.Dataset, name: str) -> None:
        self._dataset = dataset
        self._field = name
        self.outcomes_of = cache(self._outcomes_of)
        self.successor_of = cache(self._successor_of)

    def _outcomes_of(self, name: str) -> set[str | None]:
        """Returns all that a label of this class may have been turned into."""
        outcomes: set[str | None] = {*Ontology.load().renamings([name]).values()}
        for mapping in self._mappings:
            for old in {name, *outcomes}.intersection(mapping):
                outcomes.update(mapping[old or ""] or [None])
        return outcomes

    def _successor_of(self, name: str) -> str | None:
        """Returns the class that took this one's place everywhere, or else the class itself."""
        for mapping in self._mappings:
            if name not in mapping or name in self._names_in_use or len(mapping[name]) > 1:
                continue
            if not mapping[name]:
                return None
            (name,) = mapping[name]
        return name

    @cached_property
    def _mappings(self) -> list[dict[str, list[str]]]:
        return applied_mappings(self._dataset, self._field)

    @cached_property
    def _names_in_use(self) -> set[str]:
        return set(self._dataset.distinct(label_path(self._dataset, self._field)))


@dataclass
class Fates:
    """What has become of the labels that a sample was delivered.

    Attributes:
        untouched: The class that each has now, if at most `standardize_labels` has changed it.
        undone: Those that somebody has moved, renamed, altered or deleted.
        made_by_hand: The present labels that did not come as they are.
    """

    untouched: dict[Stamp, str | None] = field(default_factory=dict)
    undone: set[Stamp] = field(default_factory=set)
    made_by_hand: list[Document] = field(default_factory=list)

    @classmethod
    def of(
        cls, stamps: Sequence[Stamp], present: Sequence[Document], renames: Standardizations
    ) -> "Fates":
        unclaimed: dict[Stamp, list[Document]] = defaultdict(list)
        for label in present:
            unclaimed[Stamp.of(label)].append(label)

        fates = cls()
        missing = [stamp for stamp in stamps if not fates._claim(stamp, stamp.name, unclaimed)]
        for stamp in missing:
            outcomes = renames.outcomes_of(stamp.name)
            if any(name and fates._claim(stamp, name, unclaimed) for name in outcomes):
                continue
            if None in outcomes:
                fates.untouched[stamp] = None
            else:
                fates.undone.add(stamp)

        fates.made_by_hand = [label for labels in unclaimed.values() for label in labels]
        return fates

    @property
    def has_edits(self) -> bool:
        return bool(self.undone or self.made_by_hand)

    def standard_name(self, stamp: Stamp, renames: Standardizations) -> str | None:
        """Returns the class that a corrected label gets, so that it undoes no standardising."""
        if stamp in self.untouched:
            return self.untouched[stamp]
        names = {name for earlier, name in self.untouched.items() if earlier.name == stamp.name}
        return names.pop() if len(names) == 1 else renames.successor_of(stamp.name)

    def _claim(self, stamp: Stamp, name: str, unclaimed: dict[Stamp, list[Document]]) -> bool:
        labels = unclaimed.get(Stamp(stamp.digest, name))
        if not labels:
            return False
        labels.pop()
        self.untouched[stamp] = name
        return True


def say_the_same(present: Sequence[Document], delivered: Sequence[Document], slack: float) -> bool:
    """Whether the labels of one field are alike but for spelling, and for `slack` in the boxes."""
    if len(present) != len(delivered):
        return False
    if not all(map(has_box, [*present, *delivered])):
        return Counter(map(_spelt_plainly, present)) == Counter(map(_spelt_plainly, delivered))

    unpaired = list(present)
    for box in delivered:
        partners = (other for other in unpaired if _is_same_box(other, box, slack))
        partner = next(partners, None)
        if partner is None:
            return False
        unpaired.remove(partner)
    return True


def on_same_objects(
    boxes: Sequence[Document], others: Sequence[Document], least_overlap: float
) -> Iterator[Document]:
    """Yields those of `boxes` that each have a partner of their own among `others`."""
    overlap = overlaps([box[_BOX] for box in boxes], [box[_BOX] for box in others])
    overlap = np.nan_to_num(overlap) * (overlap >= least_overlap)
    for row, column in zip(*linear_sum_assignment(overlap, maximize=True), strict=True):
        if overlap[row, column]:
            yield boxes[row]


def has_box(label: Document) -> bool:
    return len(label.get(_BOX) or ()) == 4


def _spelt_plainly(label: Document) -> Stamp:
    stamp = Stamp.of(label)
    return stamp._replace(name=letters(stamp.name))


def _is_same_box(first: Document, second: Document, slack: float) -> bool:
    """An attribute that only one of the two formats can hold is no difference."""
    sides = zip(clip(first[_BOX]), clip(second[_BOX]), strict=True)
    if any(abs(a - b) > slack for a, b in sides):
        return False
    if letters(first.get("label") or "") != letters(second.get("label") or ""):
        return False

    shared = content_of(first).keys() & content_of(second).keys() - {_BOX}
    are_alike = all(digest_of(first[key]) == digest_of(second[key]) for key in shared)
    return are_alike and is_crowd(first) == is_crowd(second)

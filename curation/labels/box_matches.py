"""What one delivery calls the objects that another has labelled on the same pictures."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scipy.optimize import linear_sum_assignment

from agenticvision.curation.labels.issues import as_labelled
from agenticvision.curation.labels.labellings import TwoLabellings
from agenticvision.curation.labels.side_by_side import SideBySide
from agenticvision.curation.ontology.names import NUMBER, forms, why_not_a_class
from agenticvision.engine.reports import counted
from agenticvision.storage.database import Document
from agenticvision.storage.targets import is_target
from agenticvision.vision.boxes import overlaps

_SAME_OBJECT_OVERLAP = 0.5
_SAME_PICTURE_SHARE = 0.5  # Fewer boxes than this fit a flipped or cropped copy.

_USUAL_AGREEMENT = 0.5
_SURE_COUNT = 3
_SURE_AGREEMENT = 0.8
_SURE_COVERAGE = 0.5
_SURE_OVERLAP = 0.7  # A bicycle and its rider overlap by less.
_FEWEST_OF_ANOTHER_KIND = 2


class SharedObjects(NamedTuple):
    """Most objects that one delivery calls `name`, another calls `other`.

    Attributes:
        is_mutual: Whether it is so the other way round too.
        is_sure: Whether it is so nearly always, for enough boxes that fit well.
    """

    name: str
    other: str
    boxes: int
    is_mutual: bool
    is_sure: bool

    @property
    def reason(self) -> str:
        return f"{counted(self.boxes, 'object')} on the same images had both names"


@dataclass
class _Tally:
    """The objects that have one pair of names."""

    boxes: int = 0
    by_two_deliveries: int = 0
    summed_overlap: float = 0


class BoxMatches:
    """Pairs up the boxes of each two labellings by their places, and counts the pairs of names.

    Attributes:
        boxes: How many boxes of each name lie on pictures that were labelled twice.
    """

    def __init__(self, labellings: Iterable[TwoLabellings]) -> None:
        self.boxes: Counter[str] = Counter()
        self._tallies: dict[str, dict[str, _Tally]] = defaultdict(lambda: defaultdict(_Tally))
        for two_labellings in labellings:
            self._add(two_labellings)

    def shared_objects(self, side_by_side: SideBySide) -> list[SharedObjects]:
        """Returns the pairs of names that the boxes speak for, the best attested first."""
        found = []
        for name, tallies in self._tallies.items():
            for other, tally in tallies.items():
                if forms(name) & forms(other) or not self._is_mostly(name, other, side_by_side):
                    continue
                is_mutual = self._is_mostly(other, name, side_by_side)
                is_sure = is_mutual and self._is_sure(name, other, side_by_side)
                found.append(SharedObjects(name, other, tally.boxes, is_mutual, is_sure))
        return sorted(found, key=lambda shared: (-shared.boxes, shared.name, shared.other))

    def _add(self, labellings: TwoLabellings) -> None:
        first = _objects_among(labellings.first)
        second = _objects_among(labellings.second)
        overlap = overlaps(
            [as_labelled(box).box for box in first], [as_labelled(box).box for box in second]
        )
        overlap[overlap < _SAME_OBJECT_OVERLAP] = 0
        assigned = zip(*linear_sum_assignment(overlap, maximize=True), strict=True)
        pairs = [pair for pair in assigned if overlap[pair]]
        if not pairs or len(pairs) < _SAME_PICTURE_SHARE * min(len(first), len(second)):
            return

        self.boxes.update(box["label"] for box in (*first, *second))
        for row, column in pairs:
            names = first[row]["label"], second[column]["label"]
            for name, other in (names, names[::-1]):
                tally = self._tallies[name][other]
                tally.boxes += 1
                tally.by_two_deliveries += labellings.are_two_deliveries
                tally.summed_overlap += overlap[row, column]

    def _is_mostly(self, name: str, other: str, side_by_side: SideBySide) -> bool:
        is_usual = self._agreement(name, other, side_by_side) > _USUAL_AGREEMENT
        return is_usual and not self._is_broader(name, other, side_by_side)

    def _is_sure(self, name: str, other: str, side_by_side: SideBySide) -> bool:
        tally = self._tallies[name][other]
        if tally.by_two_deliveries < _SURE_COUNT:
            return False
        if tally.summed_overlap < _SURE_OVERLAP * tally.boxes:
            return False

        return all(
            why_not_a_class(one) is None  # A bare number means something else in every delivery.
            and self._paired(one) >= _SURE_COVERAGE * self.boxes[one]
            and self._agreement(one, another, side_by_side) >= _SURE_AGREEMENT
            for one, another in ((name, other), (other, name))
        )

    def _paired(self, name: str) -> int:
        return sum(tally.boxes for tally in self._tallies[name].values())

    def _agreement(self, name: str, other: str, side_by_side: SideBySide) -> float:
        """Returns the share of the objects of `name` that are called `other`, and not a rival."""
        tallies = self._tallies[name]
        disputed = sum(tallies[rival].boxes for rival in self._rivals(name, other, side_by_side))
        return tallies[other].boxes / (tallies[other].boxes + disputed)

    def _is_broader(self, name: str, other: str, side_by_side: SideBySide) -> bool:
        """Whether `name` takes in another class too, as "vehicle" does a few trucks among cars."""
        for rival in self._rivals(name, other, side_by_side):
            boxes = self._tallies[name][rival].boxes
            if boxes >= _FEWEST_OF_ANOTHER_KIND and 2 * boxes > self._paired(rival):
                return True
        return False

    def _rivals(self, name: str, other: str, side_by_side: SideBySide) -> Iterator[str]:
        """Yields what else the objects of `name` are called, but a third delivery's `other`."""
        for rival in self._tallies[name]:
            if forms(rival) & forms(other):
                continue
            if rival not in self._tallies[other] or side_by_side.holds_for(rival, other):
                yield rival


def _objects_among(labels: Sequence[Document]) -> list[Document]:
    return [
        label
        for label in labels
        if is_target(label) and why_not_a_class(label["label"]) in (None, NUMBER)
    ]

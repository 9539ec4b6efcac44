"""Where two sets of labels for the same images disagree."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from agenticvision.curation.labels.issues import as_labelled
from agenticvision.storage.database import Document
from agenticvision.storage.labels import labels_in
from agenticvision.vision.boxes import overlaps
from agenticvision.vision.detection.findings import Finding, Fix, LabelledBox
from agenticvision.vision.detection.pairing import AGREED_OVERLAP, pair_up

_SCORE_OF_OTHER_CLASS = 1
_SCORE_OF_ONLY_THERE = 0.8
_SCORE_OF_ONLY_HERE = 0.6
_OTHER_CLASSES_SHOWN = 3


@dataclass
class Agreement:
    """How far two fields agree on one class, in counts of boxes.

    Attributes:
        agreed: Both have the object in this class, in about the same place.
        shifted: Both have it in this class, but their boxes overlap by under a half.
        only_here: The other field lacks it.
        only_there: Only the other field has it.
        taken_for: What the other field calls those that it has in another class.
    """

    agreed: int = 0
    shifted: int = 0
    only_here: int = 0
    only_there: int = 0
    taken_for: Counter[str] = field(default_factory=Counter)

    @property
    def disputed(self) -> int:
        return self.shifted + self.only_here + self.only_there + self.taken_for.total()

    def add(self, other: "Agreement") -> None:
        self.agreed += other.agreed
        self.shifted += other.shifted
        self.only_here += other.only_here
        self.only_there += other.only_there
        self.taken_for.update(other.taken_for)

    def __str__(self) -> str:
        disputes = {
            "only here": self.only_here,
            "only there": self.only_there,
            "shifted": self.shifted,
        }
        for name, count in self.taken_for.most_common(_OTHER_CLASSES_SHOWN):
            disputes[f"called {name}"] = count

        parts = [f"{count} {dispute}" for dispute, count in disputes.items() if count]
        return ", ".join([f"{self.agreed} agreed", *parts])


@dataclass
class Inspection:
    """What a check found in one sample. `agreement` is by class, if two fields were compared."""

    findings: list[Finding] = field(default_factory=list)
    agreement: dict[str, Agreement] = field(default_factory=lambda: defaultdict(Agreement))


class Comparison:
    """Holds one field against another. Each fix is to do as the other field does."""

    def __init__(self, field: str, other: str, spellings: Mapping[str, str]) -> None:
        """`spellings` has our name for each of the other field's classes."""
        self.reads = [other]
        self._field = field
        self._other = other
        self._spellings = spellings
        self._their_classes = set(spellings.values())

    def inspect(self, sample: Document) -> Inspection:
        inspection = Inspection()
        if sample.get(self._other) is None:  # It has been cleared since the step began.
            return inspection

        ours = [as_labelled(label) for label in labels_in(sample[self._field])]
        theirs = [self._respelled(as_labelled(label)) for label in labels_in(sample[self._other])]
        overlap = overlaps([box.box for box in ours], [box.box for box in theirs])
        pairs = pair_up(ours, theirs)

        for index, box in enumerate(ours):
            if index in pairs:
                twin = theirs[pairs[index]]
                self._note_pair(inspection, index, box, twin, float(overlap[index, pairs[index]]))
            else:
                self._note_only_here(inspection, index, box)

        paired = set(pairs.values())
        for index, box in enumerate(theirs):
            if index not in paired:
                inspection.agreement[box.name].only_there += 1
                reason = f"Only {self._other} has it"
                inspection.findings.append(_finding(_SCORE_OF_ONLY_THERE, reason, "add", box))
        return inspection

    def _respelled(self, box: LabelledBox) -> LabelledBox:
        return box._replace(name=self._spellings.get(box.name, box.name))

    def _note_pair(
        self,
        inspection: Inspection,
        index: int,
        box: LabelledBox,
        twin: LabelledBox,
        overlap: float,
    ) -> None:
        agreement = inspection.agreement[box.name]
        if twin.name != box.name:
            agreement.taken_for[twin.name] += 1
            reason = f"{self._other} calls it {twin.name}"
            fixed = box._replace(name=twin.name)
            finding = _finding(_SCORE_OF_OTHER_CLASS, reason, "relabel", fixed, index)
            inspection.findings.append(finding)
        elif overlap < AGREED_OVERLAP:
            agreement.shifted += 1
            reason = f"The box in {self._other} overlaps it by only {overlap:.0%}"
            inspection.findings.append(_finding(1 - overlap, reason, "move", twin, index))
        else:
            agreement.agreed += 1

    def _note_only_here(self, inspection: Inspection, index: int, box: LabelledBox) -> None:
        inspection.agreement[box.name].only_here += 1

        # The other vendor may not have been asked for this class at all.
        if box.name in self._their_classes:
            reason = f"{self._other} lacks it"
            inspection.findings.append(_finding(_SCORE_OF_ONLY_HERE, reason, "remove", box, index))


def _finding(
    score: float, reason: str, fix: Fix, fixed: LabelledBox, index: int | None = None
) -> Finding:
    return Finding("disagreement", score, reason, fix, fixed.name, fixed.box, index)

"""What a vendor changed, and how well they agree with the labels that were kept from them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, field

import fiftyone as fo
import numpy as np
from bson import ObjectId

from agenticvision.engine.reports import counted
from agenticvision.storage.selections import select_ids
from agenticvision.vision.boxes import Box, clip, overlaps, shares_inside
from agenticvision.vision.detection.findings import LabelledBox
from agenticvision.vision.detection.pairing import AGREED_OVERLAP, pair_up

_SLACK_IN_PIXELS = 1.01  # Formats round, and count pixels from 0 or from 1.
_IN_REGION_FROM = 0.5
_CLASSES_SHOWN = 20


@dataclass
class PrelabelChanges:
    """What a vendor did with pre-labels. One box can be both renamed and moved.

    Example:
        print(agv.PrelabelChanges(kept=40, added=3))
    """

    kept: int = 0
    added: int = 0
    deleted: int = 0
    renamed: int = 0
    moved: int = 0

    def __add__(self, other: "PrelabelChanges") -> "PrelabelChanges":
        return PrelabelChanges(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        return ", ".join(f"{count:,} {change}" for change, count in vars(self).items())


@dataclass
class ClassAgreement:
    """How a vendor's boxes compare with the known ones of one class.

    Attributes:
        agreed: Known boxes that they have in this class, with an overlap of a half or more.
        missed: Known boxes that they lack.
        misplaced: Known boxes that they have in this class, with less overlap.
        called: The other classes that they gave to known boxes.
        extra: Their boxes of this class that are on no known object.
        drawn: All their boxes of this class.

    Example:
        print(agv.ClassAgreement(agreed=9, missed=1, drawn=9).recall)
    """

    agreed: int = 0
    missed: int = 0
    misplaced: int = 0
    called: Counter[str] = field(default_factory=Counter)
    extra: int = 0
    drawn: int = 0

    @property
    def known(self) -> int:
        """How many known boxes the class has."""
        return self.agreed + self.missed + self.misplaced + self.called.total()

    @property
    def precision(self) -> float | None:
        """The share of their boxes that agree, if they drew any."""
        return self.agreed / self.drawn if self.drawn else None

    @property
    def recall(self) -> float | None:
        """The share of the known boxes that agree, if there are any."""
        return self.agreed / self.known if self.known else None

    def __str__(self) -> str:
        if not self.known:
            return f"{self.drawn} drawn, where none is known"

        faults = {"missed": self.missed, "misplaced": self.misplaced, "extra": self.extra}
        faults |= {f"called {name}": count for name, count in self.called.most_common(3)}
        parts = [f"{count} {fault}" for fault, count in faults.items() if count]
        return ", ".join([f"{self.agreed} of {self.known} agreed", *parts])


@dataclass
class VendorReport:
    """What came back of the packages of `send_for_labelling`, in one call of `ingest`.

    Attributes:
        done: How many images the vendor has done, with the checks.
        checks: How many of those had known labels.
        absent: How many of the packages' images this delivery shows no work on.
        outdated: How many came with labels that a later answer had already replaced.
        changes_by_class: What they did with the pre-labels, by the class that we had sent.
        agreement_by_class: How their boxes on the checks compare with the known ones.

    Example:
        vendor = agv.ingest("photos", "harbour").vendor
        if vendor:
            print(vendor.changes, vendor.agreement, len(vendor.unconfirmed))
    """

    dataset: fo.Dataset = field(repr=False)
    done: int = 0
    checks: int = 0
    absent: int = 0
    outdated: int = 0
    changes_by_class: dict[str, PrelabelChanges] = field(default_factory=dict)
    agreement_by_class: dict[str, ClassAgreement] = field(default_factory=dict)
    unconfirmed_ids: list[str] = field(default_factory=list, repr=False)

    @property
    def changes(self) -> PrelabelChanges:
        """What they did with all the pre-labels."""
        return sum(self.changes_by_class.values(), PrelabelChanges())

    @property
    def agreement(self) -> float | None:
        """The F1 score of their boxes on the checks. It is None without checks."""
        counts = self.agreement_by_class.values()
        boxes = sum(each.known + each.drawn for each in counts)
        if not boxes:
            return 1.0 if self.checks else None
        return 2 * sum(each.agreed for each in counts) / boxes

    @property
    def unconfirmed(self) -> fo.DatasetView:
        """The images that came back as they were sent, with no sign that anybody saw them."""
        return select_ids(self.dataset, list(map(ObjectId, self.unconfirmed_ids))).view()

    def add_changes(self, changes: dict[str, PrelabelChanges]) -> None:
        for name, counts in changes.items():
            self.changes_by_class[name] = (
                self.changes_by_class.get(name, PrelabelChanges()) + counts
            )

    def add_check(self, truth: Sequence[LabelledBox], drawn: Sequence[LabelledBox]) -> None:
        """Scores one image. A box inside a known crowd counts neither for them nor against."""
        self.checks += 1
        known = [box for box in truth if not box.is_crowd]
        regions = [box.box for box in truth if box.is_crowd]
        pairs = pair_up(known, drawn)

        for index, box in enumerate(known):
            counts = self._agreement_on(box.name)
            twin = drawn[pairs[index]] if index in pairs else None
            if twin is None:
                counts.missed += 1
            elif twin.name != box.name:
                counts.called[twin.name] += 1
            elif overlaps([box.box], [twin.box]).item() < AGREED_OVERLAP:
                counts.misplaced += 1
            else:
                counts.agreed += 1

        for index, box in enumerate(drawn):
            is_extra = index not in pairs.values()
            if not is_extra or shares_inside([box.box], regions).max(initial=0) < _IN_REGION_FROM:
                self._agreement_on(box.name).drawn += 1
                self._agreement_on(box.name).extra += is_extra

    def summary(self) -> list[str]:
        done = counted(self.done, "image") + (", checks included" if self.checks else "")
        lines = [f"The vendor has done {done}. Boxes: {self.changes}."]
        if self.checks:
            lines.append(
                f"On {counted(self.checks, 'image')} whose labels were known, they agree by "
                f"{self.agreement:.0%} (F1). The known labels stay as they are."
            )
            lines += _by_class(self.agreement_by_class.items())
        if self.unconfirmed_ids:
            lines.append(
                f"Took nothing for {counted(len(self.unconfirmed_ids), 'image')} that came back "
                "unchanged and may have been skipped. The report's vendor.unconfirmed shows them."
            )
        if self.outdated:
            lines.append(
                f"Took nothing for {counted(self.outdated, 'image')} whose labels a later answer "
                "had replaced. replace_labels=True goes back to these."
            )
        if self.absent:
            lines.append(f"This delivery shows no work on {counted(self.absent, 'sent image')}.")
        return lines

    def _agreement_on(self, name: str) -> ClassAgreement:
        return self.agreement_by_class.setdefault(name, ClassAgreement())


def changes_between(
    sent: Sequence[LabelledBox], returned: Sequence[LabelledBox], size: tuple[int, int]
) -> dict[str, PrelabelChanges]:
    """Counts by class what became of one image's pre-labels."""
    changes: dict[str, PrelabelChanges] = defaultdict(PrelabelChanges)
    pairs = pair_up(sent, returned)
    for index, box in enumerate(sent):
        counts = changes[box.name]
        if index not in pairs:
            counts.deleted += 1
            continue

        twin = returned[pairs[index]]
        is_renamed = twin.name != box.name
        is_moved = not is_same_place(box.box, twin.box, size)
        counts.renamed += is_renamed
        counts.moved += is_moved
        counts.kept += not (is_renamed or is_moved)

    for index in set(range(len(returned))).difference(pairs.values()):
        changes[returned[index].name].added += 1
    return dict(changes)


def is_same_place(first: Box, second: Box, size: tuple[int, int]) -> bool:
    """Whether two boxes on an image of this size differ by no more than formats round."""
    differences = np.subtract(clip(first), clip(second)) * (*size, *size)
    return bool(np.abs(differences).max() <= _SLACK_IN_PIXELS)


def _by_class(agreements: Iterable[tuple[str, ClassAgreement]]) -> list[str]:
    """The classes with the most disagreements come first."""
    ranked = sorted(agreements, key=lambda pair: 2 * pair[1].agreed - pair[1].known - pair[1].drawn)
    return [f"{name}: {counts}." for name, counts in ranked[:_CLASSES_SHOWN]]

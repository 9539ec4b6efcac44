"""Keeps one sample of each group of copies."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Annotated

from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.curation.cleaning.carrying import add_labels, label_fields
from agenticvision.curation.cleaning.leaks import find_leaks
from agenticvision.curation.cleaning.marks import (
    MARK_FIELDS,
    Mark,
    groups_by_original,
    marks_of,
    read_marks,
)
from agenticvision.curation.cleaning.removal import Removal, remove
from agenticvision.curation.cleaning.surplus import DEFAULT_FIELD, Surplus, SurplusSearch
from agenticvision.engine.edit import Edit, edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import counted
from agenticvision.engine.step import step
from agenticvision.storage.database import Document
from agenticvision.storage.fields import LEAK_FIELD
from agenticvision.storage.labels import labels_in
from agenticvision.storage.samples import SampleUpdate, read_samples
from agenticvision.storage.views import sample_ids


@dataclass
class DuplicatesRemoval(Removal):
    """What `remove_duplicates` removed. `skipped` lists the copies that had to stay.

    Attributes:
        carried_labels: How many labels of removed copies were added to the samples that stay.
    """

    carried_labels: int = 0

    def summary(self) -> list[str]:
        lines = super().summary()
        if self.carried_labels:
            labels = counted(self.carried_labels, "label")
            lines.append(f"{labels} that only a removed copy had went to the sample that stays.")
        return lines


@step("Remove duplicates", effects=Effect.CHANGES_DATA)
def remove_duplicates(
    samples: SampleCollection,
    leaks_only: Annotated[bool, Field(description="Only the copies that span the splits")] = False,
    field: Annotated[str, Field(description="The field whose labels count")] = DEFAULT_FIELD,
) -> DuplicatesRemoval:
    """Keeps one of each group of copies: that with the most labels, or else the original.

    It runs `find_duplicates` first where needed. A sample goes only if the one that stays is
    readable now, and still shows the same picture. No label is lost: one that only the copy has is
    moved into place on the sample that stays, and if the two disagree, both stay. Augmented copies
    stay, unless they leak. No file is deleted.

    Args:
        samples: The images that may be removed. The copy that stays may lie outside them.

    Returns:
        The files of the removed samples, and the version that brings them back.

    Raises:
        NotFoundError: If `field` is given, and is no field of labels.

    Example:
        report = agv.remove_duplicates(dataset, leaks_only=True)
        print(report.removed)
    """
    edit = edit_of(samples)
    search = SurplusSearch(samples, leaks_only, field)

    # It chooses again once the version is saved, so that a label drawn meanwhile counts.
    surplus = search.choose()
    if surplus.paths:
        del surplus
        edit.begin()
        surplus = search.choose()

    carried_labels = _carry_labels(edit, surplus, field)
    removal = remove(edit, surplus.paths, surplus.skipped)
    _mend_marks(edit, search.groups)
    if removal.removed:
        _mend_leaks(edit)
    return DuplicatesRemoval(**vars(removal), carried_labels=carried_labels)


def _carry_labels(edit: Edit, surplus: Surplus, field: str) -> int:
    """Returns how many there were. Copies whose labels could not be written are spared."""
    result = edit.update(
        surplus.carried,
        label_fields(edit.dataset, field),
        lambda sample: add_labels(sample, surplus.carried[sample["_id"]]),
    )
    surplus.skipped += result.skipped

    failed_ids = surplus.carried.keys() - set(result.changed)
    for copy_id, kept_id in surplus.kept_for.items():
        if kept_id in failed_ids:
            del surplus.paths[copy_id]

    values = (value for key in result.changed for value in surplus.carried[key].values())
    return sum(len(labels_in(value)) for value in values)


def _mend_marks(edit: Edit, groups: list[list[ObjectId]]) -> None:
    """Marks what is left of each group that has lost a member, now or in a run that was killed."""
    numbers = {sample_id: number for number, group in enumerate(groups) for sample_id in group}
    remaining: dict[int, dict[ObjectId, Document]] = defaultdict(dict)
    for sample in read_samples(edit.dataset, numbers, MARK_FIELDS):
        remaining[numbers[sample["_id"]]][sample["_id"]] = sample

    updates = []
    for number, samples in remaining.items():
        if len(samples) == len(groups[number]):
            continue
        original = next(sample_id for sample_id in groups[number] if sample_id in samples)
        for sample_id, sample in samples.items():
            mark = Mark.of(sample)
            if not (mark.is_by_hand and mark.original in samples):
                marks = marks_of(None if sample_id == original else original)
                updates.append(SampleUpdate.of(sample, marks))
    edit.write(updates)


def _mend_leaks(edit: Edit) -> None:
    marked_ids = sample_ids(edit.dataset.match({LEAK_FIELD: True}))
    if not marked_ids:
        return

    groups = groups_by_original(read_marks(edit.dataset))
    copies = [list(map(str, [original, *others])) for original, others in groups.items()]
    leaking = find_leaks(edit.dataset, copies).ids
    mended_ids = [sample_id for sample_id in marked_ids if str(sample_id) not in leaking]
    edit.update(mended_ids, [LEAK_FIELD], lambda sample: sample.update({LEAK_FIELD: False}))

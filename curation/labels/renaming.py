"""Writes new class names onto labels, and onto the outlines and keypoints that go with them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import NamedTuple

from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from scipy.special import softmax

from agenticvision.curation.labels.concepts import concepts_named
from agenticvision.curation.labels.crops import embed_boxes
from agenticvision.curation.labels.survey import LabelRef, labels_shown
from agenticvision.engine.edit import edit_of
from agenticvision.engine.reports import Report
from agenticvision.storage.database import Document
from agenticvision.storage.labels import BOX_ID, REVIEW, LabelFields, labels_in, tags_of
from agenticvision.storage.samples import in_chunks
from agenticvision.vision.zero_shot import ZeroShotClassifier

_SURE_CHANCE = 0.75

Successors = Mapping[str, dict[str, str | None]]
"""By each old name, the definitions of its new classes. None removes it, and several split it."""


class _Renaming(NamedTuple):
    """What is to become of one label. A `new` of None removes it."""

    old: str
    new: str | None
    is_doubtful: bool = False


_SampleRenamings = dict[str, _Renaming]  # By the label's id.


@dataclass
class RenamingTally:
    """How many labels each class gained or lost, and how many were tagged for review."""

    gains: Counter[str] = field(default_factory=Counter)
    doubtful: int = 0

    def add(self, renaming: _Renaming) -> None:
        self.gains[renaming.old] -= 1
        if renaming.new is not None:
            self.gains[renaming.new] += 1
        self.doubtful += renaming.is_doubtful


def rename_labels(
    shown: SampleCollection, field: str, successors: Successors, report: Report
) -> RenamingTally:
    """Renames labels in the report's dataset, each once even if the call is stopped and repeated.

    Args:
        shown: Shows the labels to rename. It may be a view of an earlier version.
        field: The field that holds them.
        successors: What becomes of each class.
        report: Gets the counts of samples.
    """
    edit = edit_of(report.dataset)
    names = LabelFields(field)
    fields = [field, names.polygons, names.keypoints]
    split_boxes = _sort_split_boxes(shown, field, successors, report)

    tally = RenamingTally()
    for chunk in in_chunks(_planned(shown, field, successors, split_boxes)):
        plan = dict(chunk)
        report.count(edit.update(plan, fields, partial(_rename, names, plan), once=True))
        for renamings in plan.values():
            for renaming in renamings.values():
                tally.add(renaming)
    return tally


def _sort_split_boxes(
    shown: SampleCollection, field: str, successors: Successors, report: Report
) -> dict[ObjectId, _Renaming]:
    """Has SigLIP choose among the new classes, for each box of a class that is split."""
    splits = {old: new for old, new in successors.items() if len(new) > 1}
    if not splits:
        return {}
    boxes = [box for box in labels_shown(shown, field) if box.name in splits]
    vectors, skipped = embed_boxes(report.dataset, field, boxes)
    report.skipped += skipped

    renamings = {}
    for old, definitions in splits.items():
        classifier = ZeroShotClassifier(concepts_named(definitions))
        for box in boxes:
            if box.name == old and box.id in vectors:
                chances = softmax(classifier.logits(vectors[box.id][None])[0])
                new = list(definitions)[chances.argmax()]
                renamings[box.id] = _Renaming(old, new, bool(chances.max() < _SURE_CHANCE))
    return renamings


def _planned(
    shown: SampleCollection,
    field: str,
    successors: Successors,
    split_boxes: Mapping[ObjectId, _Renaming],
) -> Iterator[tuple[ObjectId, _SampleRenamings]]:
    """Yields the id of each sample that is to change, with its labels' renamings."""
    for sample_id, labels in groupby(labels_shown(shown, field), lambda label: label.sample_id):
        renamings = {}
        for label in labels:
            renaming = split_boxes.get(label.id) or _plain_renaming(label, successors)
            if renaming and (renaming.new != renaming.old or renaming.is_doubtful):
                renamings[str(label.id)] = renaming
        if renamings:
            yield sample_id, renamings


def _plain_renaming(label: LabelRef, successors: Successors) -> _Renaming | None:
    new_names = successors.get(label.name)
    if new_names is None or len(new_names) > 1:
        return None
    return _Renaming(label.name, next(iter(new_names), None))


def _rename(
    names: LabelFields, plan: Mapping[ObjectId, _SampleRenamings], sample: Document
) -> None:
    """A label that somebody has given another class meanwhile keeps that."""
    present = {
        str(label["_id"]): label.get("label") for label in labels_in(sample.get(names.boxes))
    }
    renamings = {
        label_id: renaming
        for label_id, renaming in plan[sample["_id"]].items()
        if present.get(label_id) == renaming.old
    }
    for field_name in (names.boxes, names.polygons, names.keypoints):
        if sample.get(field_name):
            sample[field_name] = _renamed(sample[field_name], renamings)


def _renamed(value: Document, renamings: _SampleRenamings) -> Document | None:
    labels = labels_in(value)
    for label in list(labels):
        renaming = renamings.get(str(label["_id"])) or renamings.get(label.get(BOX_ID, ""))
        if renaming is None:
            continue
        if renaming.new is None:
            labels.remove(label)
            continue

        label["label"] = renaming.new
        if renaming.is_doubtful and REVIEW not in tags_of(label):
            label["tags"] = [*tags_of(label), REVIEW]

    is_single_label = "_id" in value
    return None if is_single_label and not labels else value

"""Writes new class names onto labels, their outlines, masks of classes, and those that wait."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import NamedTuple

from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from scipy.special import softmax

from agenticvision.curation.ingest.corrections import READS, end_agreed_conflicts
from agenticvision.curation.ingest.waiting_labels import LabelGroup
from agenticvision.curation.labels.concepts import concepts_named
from agenticvision.curation.labels.crops import embed_boxes
from agenticvision.curation.labels.survey import labels_shown
from agenticvision.engine.edit import Edit, edit_of
from agenticvision.engine.reports import Report, WriteResult
from agenticvision.storage.conflicts import in_conflict
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.labels import BOX_ID, REVIEW, LabelFields, labels_in, tags_of
from agenticvision.storage.samples import in_chunks
from agenticvision.storage.views import sample_ids, shows_whole_samples, whole_samples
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
    """What a renaming has done.

    Attributes:
        gains: How many labels each class gained or lost in the field.
        changes: How many went from each old name to each new one, waiting labels included.
        doubtful: How many were tagged for review.
        settled: How many conflicts ended, because their sides came to agree.
    """

    gains: Counter[str] = field(default_factory=Counter)
    changes: Counter[tuple[str, str | None]] = field(default_factory=Counter)
    doubtful: int = 0
    settled: int = 0

    def add_waiting(self, renamings: Iterable[_Renaming]) -> None:
        self.changes.update((renaming.old, renaming.new) for renaming in renamings)

    def add(self, renaming: _Renaming) -> None:
        self.changes[renaming.old, renaming.new] += 1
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
    waiting = LabelFields(names.conflicts)
    fields = [*_shape_fields(names), *_shape_fields(waiting), names.semantic, waiting.semantic]
    split_boxes = _sort_split_boxes(shown, field, successors, report)
    conflict_ids = _conflicts_among(shown, field) if successors else set()

    # A view that picks labels has picked none of those that wait, and no mask of a class.
    waiting_successors = successors if shows_whole_samples(shown) else {}
    tally = RenamingTally()

    def rename(plan: Mapping[ObjectId, _SampleRenamings]) -> WriteResult:
        change = partial(_rename, names, plan, waiting_successors)
        return edit.update(plan, fields, change, once=True, on_done=tally.add_waiting)

    untouched_ids = conflict_ids | _with_class_masks(shown, names, waiting_successors)
    for chunk in in_chunks(_planned(shown, field, successors, split_boxes)):
        plan = dict(chunk)
        report.count(rename(plan))
        untouched_ids.difference_update(plan)
        for renamings in plan.values():
            for renaming in renamings.values():
                tally.add(renaming)

    if conflict_ids or untouched_ids:
        renamed = rename({sample_id: {} for sample_id in sorted(untouched_ids)})
        agreed = _end_agreed(edit, field, conflict_ids, tally)
        report.processed += len(untouched_ids.intersection([*renamed.changed, *agreed.changed]))
        report.skipped += renamed.skipped + agreed.skipped
    return tally


def _shape_fields(names: LabelFields) -> tuple[str, ...]:
    return names.boxes, names.polygons, names.keypoints


def _with_class_masks(
    shown: SampleCollection, names: LabelFields, successors: Successors
) -> set[ObjectId]:
    """Returns the samples that have a mask of any of these classes."""
    if not (successors and shown.has_field(names.semantic)):
        return set()
    condition = {f"{names.semantic}.detections.label": {"$in": list(successors)}}
    return set(sample_ids(shown.match(condition)))


def _conflicts_among(shown: SampleCollection, field: str) -> set[ObjectId]:
    """The view may hide the waiting labels, so they are looked for in its dataset."""
    ids = set(sample_ids(in_conflict(dataset_of(shown), field)))
    return ids.intersection(sample_ids(whole_samples(shown))) if ids else ids


def _end_agreed(
    edit: Edit, field: str, ids: Collection[ObjectId], tally: RenamingTally
) -> WriteResult:
    group = LabelGroup(field, edit.dataset.get_field_schema())
    endings: list[bool] = []
    end = partial(end_agreed_conflicts, group)
    result = edit.update(sorted(ids), group.fields, end, reads=READS, on_done=endings.append)
    tally.settled = sum(endings)
    return result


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
            renaming = split_boxes.get(label.id) or _plain_renaming(label.name, successors)
            if renaming and (renaming.new != renaming.old or renaming.is_doubtful):
                renamings[str(label.id)] = renaming
        if renamings:
            yield sample_id, renamings


def _plain_renaming(name: str, successors: Successors) -> _Renaming | None:
    new_names = successors.get(name)
    if new_names is None or len(new_names) > 1:
        return None
    return _Renaming(name, next(iter(new_names), None))


def _rename(
    names: LabelFields,
    plan: Mapping[ObjectId, _SampleRenamings],
    waiting_successors: Successors,
    sample: Document,
) -> list[_Renaming]:
    """Returns what became of the waiting labels, and of the masks of classes.

    A label that somebody has given another class meanwhile keeps that.
    """
    present = {
        str(label["_id"]): label.get("label") for label in labels_in(sample.get(names.boxes))
    }
    renamings = {
        label_id: renaming
        for label_id, renaming in plan[sample["_id"]].items()
        if present.get(label_id) == renaming.old
    }
    _write(sample, names, renamings)

    waiting_names = LabelFields(names.conflicts)
    waiting = _by_name(sample.get(names.conflicts), waiting_successors)
    _write(sample, waiting_names, waiting)

    others = list(waiting.values())
    for field_name in (names.semantic, waiting_names.semantic):
        if masks := _by_name(sample.get(field_name), waiting_successors):
            sample[field_name] = _renamed(sample[field_name], masks)
            others += masks.values()
    return others


def _by_name(value: Document | None, successors: Successors) -> _SampleRenamings:
    renamings = {}
    for label in labels_in(value):
        renaming = _plain_renaming(label.get("label") or "", successors)
        if renaming and renaming.new != renaming.old:
            renamings[str(label["_id"])] = renaming
    return renamings


def _write(sample: Document, names: LabelFields, renamings: _SampleRenamings) -> None:
    for field_name in _shape_fields(names):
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

"""Takes reviewed predictions, or suggested fixes, into the user's own labels."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.labels.merging import LabelMerger, MergeTally, Outcome
from agenticvision.curation.labels.review import taken_into
from agenticvision.curation.ontology import class_lists
from agenticvision.engine.edit import Edit, edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.step import step
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.evaluations import evaluation_marks
from agenticvision.storage.fields import AUTO_LABELS_FIELD, Role, role_of
from agenticvision.storage.label_states import LabelState, LabelStates
from agenticvision.storage.labels import (
    ACCEPTED,
    REJECTED,
    REVIEW,
    LabelFields,
    boxes_in,
    labels_in,
    tags_of,
)
from agenticvision.storage.roles import store_roles
from agenticvision.storage.samples import in_chunks
from agenticvision.storage.schema import embedded, require_field
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import by_image, label_path, read_view


@dataclass
class AcceptanceReport(Report):
    """What `accept_labels` did, in counts of labels.

    Attributes:
        added: Labels that were added to the field.
        changed: Labels whose class or box was changed.
        removed: Labels that a fix removed.
        known: Predictions that were left out, since the field has that object already.
        outdated: Fixes that were dropped, since their box had been edited since.
        waiting: Uncertain ones, which nobody has tagged as accepted.
        partly_labelled: The images on which something still waits, and that are therefore no
            training data yet.
        version: The version that holds the result. None if nothing changed.

    Example:
        agv.auto_label(dataset)
        report = agv.accept_labels(dataset)
        print(report.added, "added;", report.waiting, "still wait for review")
    """

    added: int = 0
    changed: int = 0
    removed: int = 0
    known: int = 0
    outdated: int = 0
    waiting: int = 0
    partly_labelled: int = 0
    version: int | None = None

    def summary(self) -> list[str]:
        added = counted(self.added, "label")
        lines = [
            f"{self.dataset.name}: {added} added, {self.changed} changed, {self.removed} removed."
        ]
        if self.known:
            lines.append(f"{self.known} were labelled already.")
        if self.outdated:
            lines.append(f"{self.outdated} fixes no longer fitted their boxes.")
        if self.waiting:
            lines.append(f"{self.waiting} uncertain ones wait to be tagged as {ACCEPTED}.")
        if self.partly_labelled:
            lines.append(
                f"Still partly labelled, and so no training data: "
                f"{counted(self.partly_labelled, 'image')}. Accept or reject the rest."
            )
        if self.version:
            lines.append(f"This is version {self.version}, after {self.saved_version}.")
        return lines


@step("Accept labels or fixes", effects=Effect.CHANGES_DATA)
def accept_labels(
    samples: SampleCollection,
    source: Annotated[
        str, Field(description="A field of predictions, or of issues such as ground_truth_issues")
    ] = AUTO_LABELS_FIELD,
    field: Annotated[str, Field(description="The field with your own labels")] = "ground_truth",
    uncertain: Annotated[
        bool, Field(description="Also take those that are still tagged for review")
    ] = False,
) -> AcceptanceReport:
    """Takes the predictions or fixes that the view shows into your own labels, as a new version.

    It leaves those tagged as rejected, and uncertain ones that are not tagged as accepted. An
    object that you have labelled already is not added again, nor is one that was taken before.
    What a model made is tagged `model-labelled`. An image that had no labels is partly labelled
    until each of its predictions is taken or rejected.

    Returns:
        How many labels were added, changed, removed and left.

    Raises:
        NotFoundError: If `source` is no field of boxes or classes.
        InvalidInputError: If `source` holds another field's fixes, or another kind of label.

    Example:
        agv.auto_label(dataset)
        print(agv.accept_labels(dataset))
    """
    dataset = dataset_of(samples)
    edit = edit_of(samples)
    merger = _merger_for(dataset, source, field)
    _declare_own_fields(edit, merger)
    edit.record(source=source, field=field)

    report = AcceptanceReport(dataset)
    tally = MergeTally()
    fields = [field, merger.own.polygons, merger.own.keypoints, source]
    ids: list[ObjectId] = []
    are_states_noted = False
    for chunk in in_chunks(read_view(by_image(samples), [source, f"{field}._cls"])):
        ids += [sample["_id"] for sample in chunk]
        chosen = _choose(chunk, merger, uncertain, report)
        if chosen and not are_states_noted:
            _note_states(edit, source, field)
            are_states_noted = True

        take = partial(_take_chosen, merger, chosen, uncertain)
        reads = [merger.source.polygons]
        report.count(edit.update(chosen, fields, take, reads=reads, on_done=tally.add))

    if report.processed:
        if dataset.classes.get(field):
            class_lists.merge(dataset, field, dict.fromkeys(sorted(tally.classes)))
        report.version = edit.commit(f"Accepted {source} into {field}")

    report.added = tally.outcomes[Outcome.ADDED]
    report.changed = tally.outcomes[Outcome.CHANGED]
    report.removed = tally.outcomes[Outcome.REMOVED]
    report.known = tally.outcomes[Outcome.KNOWN]
    report.outdated = tally.outcomes[Outcome.OUTDATED]

    states = LabelStates(dataset, field).counts(select_ids(dataset, ids))
    report.partly_labelled = states[LabelState.PARTLY_LABELLED]
    return report


def _merger_for(dataset: fo.Dataset, source: str, field: str) -> LabelMerger:
    require_field(dataset, source, fo.Detections, fo.Classification)
    own = LabelFields(field)
    holds_fixes = role_of(dataset.get_field(source)) is Role.FIXES
    if source == field or (holds_fixes and source != own.issues):
        raise InvalidInputError(f"{source} holds nothing that is meant for the field {field}.")

    names = dataset.distinct(label_path(dataset, source))
    return LabelMerger(
        source=LabelFields(source),
        own=own,
        spellings=class_lists.respellings(dataset, field, names),
        evaluation_attributes=evaluation_marks(dataset).attributes_in(source),
    )


def _declare_own_fields(edit: Edit, merger: LabelMerger) -> None:
    kind = edit.dataset.get_field(merger.source.boxes).document_type
    fields = {merger.own.boxes: embedded(kind, "Accepted labels")}
    if edit.dataset.has_field(merger.source.polygons):
        fields[merger.own.polygons] = embedded(fo.Polylines, "Accepted outlines")
    edit.declare(fields, Role.LABELS)


def _choose(
    samples: list[Document], merger: LabelMerger, uncertain: bool, report: AcceptanceReport
) -> dict[ObjectId, set[ObjectId]]:
    """Returns the labels to take, for each image that will change."""
    chosen = {}
    for sample in samples:
        offered = _offered(sample, merger)
        ready_ids = {label["_id"] for label in offered if _is_ready(label, uncertain)}
        report.waiting += len(offered) - len(ready_ids)
        if ready_ids or _is_found_empty(sample, merger):
            chosen[sample["_id"]] = ready_ids
    return chosen


def _note_states(edit: Edit, source: str, field: str) -> None:
    """Once labels are added, they no longer tell which images people had labelled before."""
    dataset = edit.dataset
    edit.begin()
    if role_of(dataset.get_field(source)) is None:
        confidences = label_path(dataset, source, "confidence")
        if source == AUTO_LABELS_FIELD or dataset.count(confidences):
            store_roles(dataset, {source: Role.PREDICTIONS})
    edit.show_label_states(field)


def _is_found_empty(sample: Document, merger: LabelMerger) -> bool:
    """Whether an image has no labels, and a reviewer has rejected every box that a model drew."""
    boxes = boxes_in(sample.get(merger.source.boxes))
    are_all_rejected = all(REJECTED in tags_of(box) and not box.get("fix") for box in boxes)
    return bool(boxes) and are_all_rejected and sample.get(merger.own.boxes) is None


def _offered(sample: Document, merger: LabelMerger) -> list[Document]:
    """Returns the source's labels that were neither rejected nor taken before."""
    closing_tags = {REJECTED, taken_into(merger.own.boxes)}
    return [
        label
        for label in labels_in(sample.get(merger.source.boxes))
        if label.get("label") is not None and closing_tags.isdisjoint(tags_of(label))
    ]


def _is_ready(label: Document, uncertain: bool) -> bool:
    tags = tags_of(label)
    return uncertain or ACCEPTED in tags or REVIEW not in tags


def _take_chosen(
    merger: LabelMerger, chosen: dict[ObjectId, set[ObjectId]], uncertain: bool, sample: Document
) -> MergeTally:
    """Judges the labels again, since somebody may have rejected one after it was chosen."""
    if _is_found_empty(sample, merger):
        sample[merger.own.boxes] = dict(fo.Detections().to_dict())

    labels = [
        label
        for label in _offered(sample, merger)
        if label["_id"] in chosen[sample["_id"]] and _is_ready(label, uncertain)
    ]
    return merger.take(sample, labels)

"""Takes reviewed predictions, or suggested fixes, into the user's own labels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import InvalidInputError, unknown_name
from agenticvision.curation.labels.frame_acceptance import FrameAcceptance
from agenticvision.curation.labels.merging import LabelMerger, MergeTally, Outcome
from agenticvision.curation.labels.track_identities import ready_tracks
from agenticvision.curation.ontology import class_lists
from agenticvision.engine.edit import Edit, edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.step import step
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.evaluations import evaluation_marks
from agenticvision.storage.fields import AUTO_LABELS_FIELD, Role, role_of
from agenticvision.storage.label_states import LabelState, LabelStates
from agenticvision.storage.labels import (
    ACCEPTED,
    REVIEW,
    LabelFields,
    tags_of,
)
from agenticvision.storage.roles import store_roles
from agenticvision.storage.samples import in_chunks
from agenticvision.storage.schema import check_fields, check_frame_fields, embedded, require_field
from agenticvision.storage.selections import select_ids
from agenticvision.storage.tracks import box_fields, holds_videos, sequence_of
from agenticvision.storage.views import by_image, label_path, read_view

_IsReady = Callable[[Document], bool]


@dataclass
class AcceptanceReport(Report):
    """What `accept_labels` did, in counts of labels.

    Attributes:
        added: Labels that were added to the field.
        changed: Labels whose class or box was changed.
        removed: Labels that a fix removed.
        known: Predictions that were left out, since the field has that object already.
        outdated: Fixes that were dropped, since their box had been edited since.
        waiting: Those that were left, since nobody has tagged them as accepted.
        partly_labelled: The images or frames on which something still waits, and that are
            therefore no training data yet.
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
            lines.append(f"{self.waiting} wait to be tagged as {ACCEPTED}.")
        if self.partly_labelled:
            noun = "frame" if holds_videos(self.dataset) else "image"
            lines.append(
                f"Still partly labelled, and so no training data: "
                f"{counted(self.partly_labelled, noun)}. Accept or reject the rest."
            )
        if self.version:
            lines.append(f"This is version {self.version}, after {self.saved_version}.")
        return lines


@step("Accept labels or fixes", effects=Effect.CHANGES_DATA, footage=Footage.VIDEOS | Footage.CLIPS)
def accept_labels(
    samples: SampleCollection,
    source: Annotated[
        str, Field(description="A field of predictions, or of issues such as ground_truth_issues")
    ] = AUTO_LABELS_FIELD,
    field: Annotated[str, Field(description="The field with your own labels")] = "ground_truth",
    uncertain: Annotated[
        bool, Field(description="Also take those that are still tagged for review")
    ] = False,
    confident: Annotated[
        bool, Field(description="Take the confident ones too, and not only the accepted")
    ] = True,
) -> AcceptanceReport:
    """Takes the predictions or fixes that the view shows into your own labels, as a new version.

    It leaves those tagged as rejected, and uncertain ones that are not tagged as accepted. An
    object that you have labelled already is not added again, nor is one that was taken before.
    What a model made is tagged `model-labelled`. An image that had no labels is partly labelled
    until each of its predictions is taken or rejected. So is a frame of a video.

    A track is taken with its corrections carried, and stays one track. It keeps its number if that
    is free. One that you have labelled already only adds the frames that yours lacks.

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
    source, field = (name.removeprefix("frames.") for name in (source, field))
    merger = _merger_for(samples, source, field)
    edit.record(source=source, field=field)

    report = AcceptanceReport(dataset)
    accept = _accept_on_frames if holds_videos(dataset) else _accept_on_images
    tally = accept(samples, merger, partial(_is_ready, uncertain, confident), report)

    if report.processed:
        if dataset.classes.get(field):
            class_lists.merge(dataset, field, dict.fromkeys(sorted(tally.classes)))
        report.version = edit.commit(f"Accepted {source} into {field}")

    report.added = tally.outcomes[Outcome.ADDED]
    report.changed = tally.outcomes[Outcome.CHANGED]
    report.removed = tally.outcomes[Outcome.REMOVED]
    report.known = tally.outcomes[Outcome.KNOWN]
    report.outdated = tally.outcomes[Outcome.OUTDATED]
    return report


def _accept_on_images(
    samples: SampleCollection, merger: LabelMerger, is_ready: _IsReady, report: AcceptanceReport
) -> MergeTally:
    edit = edit_of(samples)
    source, field = merger.source.boxes, merger.own.boxes
    _declare_own_fields(edit, merger)

    tally = MergeTally()
    fields = [field, merger.own.polygons, merger.own.keypoints, source]
    ids: list[ObjectId] = []
    are_states_noted = False
    for chunk in in_chunks(read_view(by_image(samples), [source, f"{field}._cls"])):
        ids += [sample["_id"] for sample in chunk]
        chosen = _choose(chunk, merger, is_ready, report)
        if chosen and not are_states_noted:
            _note_states(edit, source, field)
            are_states_noted = True

        take = partial(_take_chosen, merger, chosen, is_ready)
        reads = [merger.source.polygons, "video_filepath"]
        report.count(edit.update(chosen, fields, take, reads=reads, on_done=tally.add))

    states = LabelStates(edit.dataset, field).counts(select_ids(edit.dataset, ids))
    report.partly_labelled = states[LabelState.PARTLY_LABELLED]
    return tally


def _accept_on_frames(
    samples: SampleCollection, merger: LabelMerger, is_ready: _IsReady, report: AcceptanceReport
) -> MergeTally:
    acceptance = FrameAcceptance(edit_of(samples), merger, is_ready)
    changes = acceptance.run(samples)

    report.processed = sum(changes)
    report.unchanged = len(changes) - report.processed
    report.waiting = acceptance.waiting
    report.partly_labelled = acceptance.partly_labelled
    return acceptance.tally


def _merger_for(samples: SampleCollection, source: str, field: str) -> LabelMerger:
    dataset = dataset_of(samples)
    path = source
    if holds_videos(dataset):
        path = f"frames.{source}"
        if source not in box_fields(dataset):
            raise unknown_name("field of boxes on frames", source, box_fields(dataset))
        check_frame_fields(dataset, {field: embedded(fo.Detections, "")})
    else:
        kind = require_field(dataset, source, fo.Detections, fo.Classification)
        check_fields(dataset, {field: embedded(kind, "")})

    own = LabelFields(field)
    holds_fixes = role_of(dataset.get_field(path)) is Role.FIXES
    if source == field or (holds_fixes and source != own.issues):
        raise InvalidInputError(f"{source} holds nothing that is meant for the field {field}.")

    names = dataset.distinct(label_path(dataset, path))
    return LabelMerger(
        source=LabelFields(source),
        own=own,
        spellings=class_lists.respellings(dataset, field, names),
        evaluation_attributes=evaluation_marks(dataset).attributes_in(path),
        identities={} if holds_fixes else ready_tracks(edit_of(samples), samples, source, field),
    )


def _declare_own_fields(edit: Edit, merger: LabelMerger) -> None:
    kind = edit.dataset.get_field(merger.source.boxes).document_type
    fields = {merger.own.boxes: embedded(kind, "Accepted labels")}
    if edit.dataset.has_field(merger.source.polygons):
        fields[merger.own.polygons] = embedded(fo.Polylines, "Accepted outlines")
    edit.declare(fields, Role.LABELS)


def _choose(
    samples: list[Document], merger: LabelMerger, is_ready: _IsReady, report: AcceptanceReport
) -> dict[ObjectId, set[ObjectId]]:
    """Returns the labels to take, for each image that will change."""
    chosen = {}
    for sample in samples:
        offered = merger.offered(sample)
        ready_ids = {label["_id"] for label in offered if is_ready(label)}
        report.waiting += len(offered) - len(ready_ids)
        if ready_ids or merger.is_found_empty(sample):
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


def _is_ready(uncertain: bool, confident: bool, label: Document) -> bool:
    tags = tags_of(label)
    return ACCEPTED in tags or (uncertain if REVIEW in tags else confident)


def _take_chosen(
    merger: LabelMerger, chosen: dict[ObjectId, set[ObjectId]], is_ready: _IsReady, sample: Document
) -> MergeTally:
    """Judges the labels again, since somebody may have rejected one after it was chosen."""
    if merger.is_found_empty(sample):
        sample[merger.own.boxes] = dict(fo.Detections().to_dict())

    labels = [
        label
        for label in merger.offered(sample)
        if label["_id"] in chosen[sample["_id"]] and is_ready(label)
    ]
    return merger.take(sample, labels, sequence_of(sample))

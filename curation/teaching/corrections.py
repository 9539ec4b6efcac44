"""A reviewer's corrections to one image. They are hand edits: they wait for no running step."""

from collections.abc import Callable
from dataclasses import replace

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.errors import ConflictError, InvalidInputError, NotFoundError
from agenticvision.curation.labels.merging import LabelMerger
from agenticvision.curation.labels.review import taken_into
from agenticvision.engine.edit import editing
from agenticvision.engine.reports import counted
from agenticvision.storage.database import Document
from agenticvision.storage.evaluations import evaluation_marks
from agenticvision.storage.fields import AUTO_LABELS_FIELD
from agenticvision.storage.label_states import LabelState, LabelStates
from agenticvision.storage.labels import (
    ACCEPTED,
    BOX_ID,
    REJECTED,
    REVIEW,
    LabelFields,
    boxes_in,
    labels_in,
    stored_labels,
    tags_of,
)
from agenticvision.storage.sample_state import STATE_FIELD, SampleState


def proposals_in(sample: Document, field: str) -> list[Document]:
    """Returns the pre-labels that have not gone into `field`, with the rejected ones."""
    boxes = boxes_in(sample.get(AUTO_LABELS_FIELD))
    return [box for box in boxes if box.get("label") and taken_into(field) not in tags_of(box)]


def is_doubtful(box: Document) -> bool:
    tags = tags_of(box)
    return REVIEW in tags and ACCEPTED not in tags and REJECTED not in tags


class Corrections:
    """Changes one image's pre-labels, and its labels in `field`.

    The first change marks the image as partly labelled, until `finish`. Otherwise one whose wrong
    boxes are gone, and whose missing ones are still to be drawn, would be trained on.
    """

    def __init__(self, dataset: fo.Dataset, field: str, sample_id: ObjectId) -> None:
        self._dataset = dataset
        self._own = LabelFields(field)
        self._id = sample_id
        self._states = LabelStates(dataset, field)

    def judge(self, label_id: str, is_right: bool) -> None:
        """Accepts or rejects one box."""
        self._apply(lambda sample: self._judge(sample, self._box(sample, label_id), is_right))

    def accept_all(self) -> None:
        """Accepts every pre-label that is not rejected."""

        def accept(sample: Document) -> None:
            for box in self._standing(sample):
                self._judge(sample, box, is_right=True)

        self._apply(accept)

    def rename(self, label_id: str, name: str) -> None:
        """Gives a box, with its outline and keypoints, another class. That accepts it."""

        def rename(sample: Document) -> None:
            box = self._box(sample, label_id)
            self._judge(sample, box, is_right=True)
            for label in (box, *self._shapes_of(sample, label_id)):
                label["label"] = name

        self._apply(rename)

    def take_for_editing(self) -> None:
        """Moves all boxes that are not rejected into the field, for FiftyOne's editor to show."""
        self._apply(self._take)

    def finish(self) -> None:
        """Takes the boxes into the field, and marks the image as labelled.

        Raises:
            InvalidInputError: If a doubtful box has no verdict.
        """

        def finish(sample: Document) -> None:
            doubtful = sum(map(is_doubtful, self._standing(sample)))
            if doubtful and self._states.of(sample) is not LabelState.LABELLED:
                raise InvalidInputError(
                    f"Accept or reject {counted(doubtful, 'doubtful box')} first."
                )
            self._take(sample)

        self._apply(finish, LabelState.LABELLED)

    def _apply(self, change: Callable[[Document], None], mark: LabelState | None = None) -> None:
        """Without a `mark`, a labelled image stays so, and any other becomes partly labelled."""

        def apply(sample: Document) -> bool:
            was_labelled = self._states.of(sample) is LabelState.LABELLED
            change(sample)
            usual = LabelState.LABELLED if was_labelled else LabelState.PARTLY_LABELLED
            self._mark(sample, mark or usual)
            return True

        source = LabelFields(AUTO_LABELS_FIELD)
        own = self._own
        names = (own.boxes, own.polygons, own.keypoints, source.boxes, source.polygons)
        fields = [*filter(self._dataset.has_field, names), STATE_FIELD]

        was_found: list[bool] = []
        with editing(self._dataset, "Correct an image", shared=True) as edit:
            reads = self._states.reads
            result = edit.update([self._id], fields, apply, reads=reads, on_done=was_found.append)

        if result.skipped:
            raise ConflictError(f"The correction was not saved: {result.skipped[0].reason}.")
        if not was_found:
            raise NotFoundError("This image is no longer there.")

    def _mark(self, sample: Document, mark: LabelState) -> None:
        visible = self._states.fields.visible
        state = SampleState.of(sample)
        state.labels[self._own.boxes] = replace(
            self._states.record_of(sample),
            mark=mark.value,
            marked_size=self._states.size_of(sample),
            shown=(sample.get(visible) or None) if visible else None,
        )
        sample[STATE_FIELD] = (sample.get(STATE_FIELD) or {}) | state.to_document()

    def _take(self, sample: Document) -> None:
        own = self._own
        for box in boxes_in(sample.get(own.boxes)):
            if REJECTED in tags_of(box):
                self._remove(sample, box)

        attributes = evaluation_marks(self._dataset).attributes_in(AUTO_LABELS_FIELD)
        merger = LabelMerger(LabelFields(AUTO_LABELS_FIELD), own, {}, attributes)
        if self._states.of(sample) is not LabelState.LABELLED:
            merger.take(sample, self._standing(sample))
        sample[own.boxes] = sample.get(own.boxes) or stored_labels(fo.Detections, [])

    def _remove(self, sample: Document, box: Document) -> None:
        labels_in(sample[self._own.boxes]).remove(box)
        for name in (self._own.polygons, self._own.keypoints):
            shapes = labels_in(sample.get(name))
            shapes[:] = [shape for shape in shapes if shape.get(BOX_ID) != str(box["_id"])]

    def _judge(self, sample: Document, box: Document, is_right: bool) -> None:
        tags = [tag for tag in tags_of(box) if tag not in (ACCEPTED, REJECTED)]
        if not is_right:
            tags.append(REJECTED)
        elif box not in boxes_in(sample.get(self._own.boxes)):
            tags.append(ACCEPTED)
        box["tags"] = tags

    def _standing(self, sample: Document) -> list[Document]:
        proposals = proposals_in(sample, self._own.boxes)
        return [box for box in proposals if REJECTED not in tags_of(box)]

    def _box(self, sample: Document, label_id: str) -> Document:
        for box in (*boxes_in(sample.get(self._own.boxes)), *proposals_in(sample, self._own.boxes)):
            if str(box["_id"]) == label_id:
                return box
        raise NotFoundError("This box is no longer there.")

    def _shapes_of(self, sample: Document, label_id: str) -> list[Document]:
        fields = (self._own.polygons, self._own.keypoints, LabelFields(AUTO_LABELS_FIELD).polygons)
        shapes = (shape for name in fields for shape in labels_in(sample.get(name)))
        return [shape for shape in shapes if shape.get(BOX_ID) == label_id]

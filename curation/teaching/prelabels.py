"""Writes a round's boxes to `auto_labels`, but never on an image that somebody has worked on."""

from collections.abc import Mapping, Sequence

import fiftyone as fo
from bson import ObjectId

from agenticvision.curation.labels.tasks import as_detection, task_key
from agenticvision.engine.edit import Edit
from agenticvision.engine.reports import WriteResult
from agenticvision.storage.database import Document
from agenticvision.storage.fields import AUTO_LABELS_FIELD, Role
from agenticvision.storage.label_states import LabelState, LabelStates
from agenticvision.storage.labels import (
    REVIEW,
    LabelFields,
    boxes_in,
    labels_in,
    stored_labels,
    tags_of,
)
from agenticvision.storage.sample_state import STATE_FIELD, STATE_SCHEMA, SampleState, fingerprint
from agenticvision.storage.samples import SampleUpdate, read_samples
from agenticvision.storage.schema import embedded
from agenticvision.vision.detection.found import FoundObject

_KEY = task_key(AUTO_LABELS_FIELD)
_STAMP = "teach"
_OUTLINES_FIELD = LabelFields(AUTO_LABELS_FIELD).polygons


class Prelabels:
    """The boxes that wait to become labels of one field.

    Each image's record has a stamp: what made its boxes, and a digest of them. By that, a box that
    was moved, renamed or deleted in any editor is noticed.
    """

    def __init__(self, edit: Edit, field: str) -> None:
        self._edit = edit
        self._field = field

        boxes = embedded(fo.Detections, "Model-labelled objects")
        edit.declare({AUTO_LABELS_FIELD: boxes}, Role.PREDICTIONS)
        edit.declare(STATE_SCHEMA, Role.RECORD)

    def begun(self, ids: Sequence[ObjectId]) -> set[ObjectId]:
        """Returns those of the images that somebody has begun to label, or to correct."""
        states, samples = self._read(ids)
        return {sample["_id"] for sample in samples if _is_begun(states, sample)}

    def made_by(self, source: str, ids: Sequence[ObjectId]) -> dict[ObjectId, list[FoundObject]]:
        """Returns the boxes of those images that have this source's, just as it left them."""
        _, samples = self._read(ids)
        return {
            sample["_id"]: list(map(as_found, boxes_in(sample[AUTO_LABELS_FIELD])))
            for sample in samples
            if _has_stamp(sample, source)
        }

    def write(
        self,
        source: str,
        found: Mapping[ObjectId, Sequence[FoundObject]],
        sure_from: Mapping[str, float],
    ) -> WriteResult:
        """Replaces the boxes of the images that nobody has begun. Doubtful ones get `review`."""
        states, samples = self._read(list(found))
        updates = []
        for sample in samples:
            if not _is_begun(states, sample):
                boxes = [_as_stored(each, sure_from) for each in found[sample["_id"]]]
                updates.append(self._update_of(sample, source, boxes))
        return self._edit.write(updates)

    def _update_of(self, sample: Document, source: str, boxes: list[Document]) -> SampleUpdate:
        earlier = sample.get(AUTO_LABELS_FIELD)
        value = stored_labels(fo.Detections, boxes)
        if earlier is not None and _digest(earlier) == _digest(value):
            value = earlier  # With their ids, which a reviewer's page may hold.
        elif boxes_in(earlier) and not _stamp_of(sample):
            self._edit.keep_version()  # Another model's box may have been moved by hand.

        state = SampleState.of(sample)
        state.done[_KEY] = f"{_STAMP} {source} {_digest(value)}"
        update = SampleUpdate.of(sample, {AUTO_LABELS_FIELD: value, **state.as_update(sample)})
        if update.values:
            update.expected[self._field] = sample.get(self._field)
        return update

    def _read(self, ids: Sequence[ObjectId]) -> tuple[LabelStates, list[Document]]:
        states = LabelStates(self._edit.dataset, self._field)
        fields = list(dict.fromkeys([*states.reads, AUTO_LABELS_FIELD, _OUTLINES_FIELD]))
        return states, list(read_samples(self._edit.dataset, ids, fields))


def as_found(box: Document) -> FoundObject:
    return FoundObject(box["label"], box["confidence"], tuple(box["bounding_box"]))


def _as_stored(found: FoundObject, sure_from: Mapping[str, float]) -> Document:
    is_sure = found.label in sure_from and found.confidence >= sure_from[found.label]
    return dict(as_detection(found).to_dict()) | {"tags": [] if is_sure else [REVIEW]}


def _is_begun(states: LabelStates, sample: Document) -> bool:
    if states.of(sample) is LabelState.LABELLED or labels_in(sample.get(states.fields.labels)):
        return True
    if states.record_of(sample).mark == LabelState.PARTLY_LABELLED:
        return True

    value = sample.get(AUTO_LABELS_FIELD)
    if value is None:
        return False
    if labels_in(sample.get(_OUTLINES_FIELD)):  # They would lose their boxes.
        return True
    if stamp := _stamp_of(sample):
        return stamp[-1] != _digest(value)
    return any(map(_has_a_hand_in_it, labels_in(value)))


def _has_a_hand_in_it(box: Document) -> bool:
    return box.get("confidence") is None or bool(set(tags_of(box)) - {REVIEW})


def _stamp_of(sample: Document) -> list[str]:
    """Returns the source and the digest, or nothing if `auto_label` has written since."""
    stamp = (sample.get(STATE_FIELD) or {}).get("done", {}).get(_KEY, "").split()
    return stamp[1:] if stamp[:1] == [_STAMP] else []


def _has_stamp(sample: Document, source: str) -> bool:
    value = sample.get(AUTO_LABELS_FIELD)
    return value is not None and _stamp_of(sample) == [source, _digest(value)]


def _digest(value: Document | None) -> str:
    boxes = labels_in(value)
    return fingerprint(
        [[box.get(name) for name in ("label", "bounding_box", "confidence")] for box in boxes],
        [tags_of(box) for box in boxes],
    )

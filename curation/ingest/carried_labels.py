"""Carries the labels of videos' frames to the stills that were extracted from them."""

from collections import Counter
from functools import partial
from typing import NamedTuple

import bson
import fiftyone as fo
from bson import ObjectId

from agenticvision.core.files import content_hash
from agenticvision.curation.ingest.intake import Intake
from agenticvision.curation.ontology import class_lists
from agenticvision.engine.reports import counted
from agenticvision.storage.database import Document
from agenticvision.storage.fields import AUTO_LABELS_FIELD, Role, role_of
from agenticvision.storage.frame_states import FrameStates
from agenticvision.storage.frames import read_frames
from agenticvision.storage.label_states import LabelState
from agenticvision.storage.labels import boxes_in, labels_in
from agenticvision.storage.media import ORIGIN_PATH
from agenticvision.storage.sample_state import STATE_FIELD
from agenticvision.storage.samples import value_at
from agenticvision.storage.schema import NAMED_LABELS, check_fields
from agenticvision.storage.views import label_path, read_view

_DIGEST_KEY = "carried_labels"


class _SourceFrame(NamedTuple):
    video_id: ObjectId
    number: int
    is_new: bool


class _Outcome(NamedTuple):
    """`was_edited` if the still has other labels than its frame, and keeps them."""

    boxes: int = 0
    was_edited: bool = False


class CarriedLabels:
    """Notes the frames that are extracted, and then labels their samples.

    Labels are carried as they are stored, whatever a view hides: a frame that lost some of its
    boxes would still count as labelled. A still's state then follows from them as any image's does,
    so a model's tracks wait for review, and a frame without labels is not taken for an empty one.
    """

    def __init__(self, source: fo.Dataset, intake: Intake) -> None:
        self._source = source
        self._intake = intake
        self._fields = {
            name: field
            for name, field in source.get_frame_field_schema(embedded_doc_type=fo.Label).items()
            if _role_for(name, field).is_inherited
        }
        self._states = {
            name: FrameStates(source, name)
            for name, field in self._fields.items()
            if field.document_type is fo.Detections and self._role(name) is Role.LABELS
        }
        self._by_origin: dict[str, _SourceFrame] = {}
        self._spellings: dict[str, dict[str, str]] = {}
        check_fields(intake.dataset, self._fields)

    def labelled_numbers(self, video_id: ObjectId) -> list[int]:
        """Returns the frames of a video that have labels which are no model's guesses."""
        own = [name for name in self._fields if self._role(name) is Role.LABELS]
        if not own:
            return []
        frames = read_frames(self._source, video_id, [f"{name}._cls" for name in own])
        return [frame["frame_number"] for frame in frames if any(map(frame.get, own))]

    def note(self, origin: str, video_id: ObjectId, number: int, is_new: bool) -> None:
        if self._fields:
            self._by_origin.setdefault(origin, _SourceFrame(video_id, number, is_new))

    def give_labels(self) -> None:
        """A run that was killed before this is made good by the next."""
        if not self._by_origin:
            return
        frames = {
            still["_id"]: self._by_origin[origin]
            for still in read_view(self._intake.dataset, [ORIGIN_PATH])
            if (origin := value_at(still, ORIGIN_PATH)) in self._by_origin
        }
        for still_id, frame in frames.items():
            if frame.is_new:
                self._intake.note_added(still_id)
        self._declare_fields()

        outcomes = Counter[_Outcome]()
        result = self._intake.edit.update(
            frames,
            [*self._fields, STATE_FIELD],
            partial(self._label, frames),
            on_done=lambda outcome: outcomes.update([outcome]),
        )

        report = self._intake.report
        report.skipped += result.skipped
        report.unchanged -= sum(not frames[still_id].is_new for still_id in result.changed)
        report.boxes += sum(outcome.boxes * count for outcome, count in outcomes.items())
        self._intake.count_changed(result.changed)
        if edited := outcomes[_Outcome(was_edited=True)]:
            report.notes.append(
                f"Kept the labels of {counted(edited, 'frame')} that had been labelled or edited "
                "here, and differ from the video's."
            )

    def _role(self, name: str) -> Role:
        return _role_for(name, self._fields[name])

    def _declare_fields(self) -> None:
        for name, field in self._fields.items():
            self._intake.edit.declare({name: field.copy()}, self._role(name))
            if self._role(name) is Role.LABELS and field.document_type in NAMED_LABELS:
                used = self._source.distinct(label_path(self._source, f"frames.{name}"))
                names = dict.fromkeys(class_lists.in_order(self._source, name, used))
                self._spellings[name] = class_lists.merge(self._intake.dataset, name, names)

    def _label(self, frames: dict[ObjectId, _SourceFrame], still: Document) -> _Outcome:
        """Labels that were carried earlier are replaced, unless somebody has edited them since."""
        video_id, number, _ = frames[still["_id"]]
        frame = next(read_frames(self._source, video_id, self._fields, number, number), {})
        for name, spellings in self._spellings.items():
            for label in labels_in(frame.get(name)):
                if label.get("label") in spellings:
                    label["label"] = spellings[label["label"]]

        done = still[STATE_FIELD]["done"]
        carried = done.get(_DIGEST_KEY, self._digest({}))
        if self._digest(frame) == carried:
            return _Outcome()
        if self._digest(still) != carried:
            return _Outcome(was_edited=True)

        still.update({name: frame.get(name) for name in self._fields})
        done[_DIGEST_KEY] = self._digest(frame)
        self._note_origins(frame, still)
        return _Outcome(boxes=sum(len(boxes_in(frame.get(name))) for name in self._fields))

    def _note_origins(self, frame: Document, still: Document) -> None:
        """Otherwise the boxes of a frame that is half reviewed could pass for people's labels."""
        records = still[STATE_FIELD].setdefault("labels", {})
        for name, states in self._states.items():
            origin = "people" if states.of(frame) is LabelState.LABELLED else "model"
            records[name] = records.get(name, {}) | {"origin": origin}

    def _digest(self, document: Document) -> str:
        labels = {name: document[name] for name in sorted(self._fields) if document.get(name)}
        return content_hash(bson.encode(labels))[:16]


def _role_for(name: str, field: fo.Field) -> Role:
    """A field of frames that was made without us has no role."""
    return role_of(field) or (Role.PREDICTIONS if name == AUTO_LABELS_FIELD else Role.LABELS)

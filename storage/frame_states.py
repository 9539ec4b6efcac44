"""Whether a frame of a video is unlabelled, partly labelled or labelled, in one field.

The rules are those of `label_states.py`. A frame has no record, so its labels alone decide.
"""

import fiftyone as fo

from agenticvision.storage.database import Document
from agenticvision.storage.fields import AUTO_LABELS_FIELD, Role, role_of
from agenticvision.storage.label_state_fields import DEFAULT_FIELD, LabelState
from agenticvision.storage.labels import (
    ACCEPTED,
    MODEL_LABELLED,
    REJECTED,
    TAKEN_PREFIX,
    labels_in,
    tags_of,
)


class FrameStates:
    """The states of frames in a field of boxes, which need not exist yet.

    Attributes:
        predictions: The fields whose boxes could be accepted into it.
        reads: The fields that `of` needs.
        tag_paths: Just those parts of them that it needs.
    """

    def __init__(self, dataset: fo.Dataset, field: str) -> None:
        fields = dataset.get_frame_field_schema(embedded_doc_type=fo.Detections)
        predicted = [name for name in fields if holds_predictions(name, fields[name])]

        self._field = field
        self.predictions = [] if field in predicted else predicted
        self.reads = [field, *self.predictions]
        self.tag_paths = [f"{name}.detections.tags" for name in self.reads]

    def of(self, frame: Document) -> LabelState:
        """Returns the state of a stored frame."""
        predictions = [box for name in self.predictions for box in labels_in(frame.get(name))]
        waiting = [box for box in predictions if _is_waiting(box)]
        if frame.get(self._field) is None:
            return self._state_without_value(predictions, waiting)

        # A model's doubts leave people's labels alone. What a reviewer has confirmed does not.
        own = labels_in(frame[self._field])
        is_in_review = (
            any(ACCEPTED in tags_of(box) for box in waiting)
            or any(MODEL_LABELLED in tags_of(box) for box in own)
            or (not own and len(waiting) < len(predictions))
        )
        return LabelState.PARTLY_LABELLED if waiting and is_in_review else LabelState.LABELLED

    def is_found_empty(self, frame: Document) -> bool:
        """Whether a model has been over a frame, and has seen nothing."""
        values = [frame[name] for name in self.predictions if frame.get(name) is not None]
        return bool(values) and not any(map(labels_in, values))

    def _state_without_value(
        self, predictions: list[Document], waiting: list[Document]
    ) -> LabelState:
        if waiting:
            return LabelState.PARTLY_LABELLED
        are_all_rejected = bool(predictions) and not any(map(_is_taken, predictions))
        is_empty = are_all_rejected and self._field == DEFAULT_FIELD
        return LabelState.LABELLED if is_empty else LabelState.UNLABELLED


def holds_predictions(name: str, field: fo.Field) -> bool:
    """Whether a field of boxes is a model's, for people to review."""
    role = role_of(field)
    return role is Role.PREDICTIONS or (role is None and name == AUTO_LABELS_FIELD)


def _is_waiting(box: Document) -> bool:
    return REJECTED not in tags_of(box) and not _is_taken(box)


def _is_taken(box: Document) -> bool:
    return any(tag.startswith(TAKEN_PREFIX) for tag in tags_of(box))

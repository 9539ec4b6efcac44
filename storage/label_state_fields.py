"""The three states of an image's labels, and the fields of a dataset that decide them."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import fiftyone as fo

from agenticvision.storage.fields import Role, role_of
from agenticvision.storage.labels import LabelFields
from agenticvision.storage.sample_state import STATE_FIELD
from agenticvision.storage.schema import NAMED_LABELS
from agenticvision.storage.views import label_path

DEFAULT_FIELD = "ground_truth"

NO_VALUE = -1
"""The size of a field that is None. An empty list of labels has the size 0."""

_OWN_ROLES = (Role.LABELS, None)
_PREDICTED_TYPES = (fo.Detections, fo.Classification)


class LabelState(StrEnum):
    """How far an image is labelled, in one field."""

    LABELLED = "labelled"
    """Its labels are complete. That includes an image that was checked, and is empty."""
    PARTLY_LABELLED = "partly_labelled"
    """Predictions, fixes, another delivery's labels or shapes that were not read are waiting."""
    UNLABELLED = "unlabelled"
    """Nobody has said what it shows."""

    @property
    def words(self) -> str:
        return self.value.replace("_", " ")


SPELLINGS = {
    spelling: state
    for state in LabelState
    for name in (state.value, state.words)
    for spelling in (name, name.replace("labelled", "labeled"))
}
"""What users may type into `<field>_state`, in any case."""


@dataclass(frozen=True)
class StateFields:
    """Those of a dataset's fields on which the state of one field depends.

    Attributes:
        labels: The field that the state is of. For polygons and keypoints, that of their boxes.
        values: The fields of which one has a value if the image has been labelled.
        predictions: The fields whose labels could be accepted into it.
        fixes: The field of its suggested fixes, if there is one.
        conflicts: The field of other deliveries' labels, if there is one.
        visible: The field that shows the state, if there is one.
        rejection_empties: Whether an image is empty once all of its predictions are rejected.
        roots: The path of each field's list of labels, or of its single one.
    """

    labels: str
    values: tuple[str, ...]
    predictions: tuple[str, ...]
    fixes: tuple[str, ...]
    conflicts: tuple[str, ...]
    visible: str | None
    rejection_empties: bool
    roots: Mapping[str, str]

    @classmethod
    def of(cls, dataset: fo.Dataset, field: str) -> "StateFields":
        schema = dataset.get_field_schema(embedded_doc_type=NAMED_LABELS)
        related = LabelFields(_boxes_of(field, schema))
        own = schema.get(related.boxes)

        predictions = []
        if own is None or role_of(own) in _OWN_ROLES:
            types = _PREDICTED_TYPES if own is None else (own.document_type,)
            predictions = [
                name
                for name, other in schema.items()
                if role_of(other) is Role.PREDICTIONS and other.document_type in types
            ]

        # A rejected class leaves the right one open. Predictions name no field that they are
        # meant for, so any other than the default has to be named to `accept_labels`.
        are_boxes = all(schema[name].document_type is fo.Detections for name in predictions)
        has_visible = isinstance(dataset.get_field(related.state), fo.StringField)
        return cls(
            labels=related.boxes,
            values=_present(schema, related.boxes, field),
            predictions=tuple(predictions),
            fixes=_present(schema, related.issues),
            conflicts=_present(dataset.get_field_schema(), related.conflicts),
            visible=related.state if has_visible else None,
            rejection_empties=are_boxes and related.boxes == DEFAULT_FIELD,
            roots={name: label_path(dataset, name).removesuffix(".label") for name in schema},
        )

    @property
    def names(self) -> list[str]:
        visible = [self.visible] if self.visible else []
        return [*self.values, *self.predictions, *self.fixes, *self.conflicts, *visible]

    @property
    def record_path(self) -> str:
        return f"{STATE_FIELD}.labels.{self.labels}"

    @property
    def delivery_path(self) -> str:
        """Where `ingest` keeps the fingerprint of what was delivered."""
        return f"{STATE_FIELD}.done.delivery:{self.labels}"


def own_label_fields(dataset: fo.Dataset) -> list[str]:
    """Returns the fields of delivered, accepted or the user's own labels that have a state."""
    schema = dataset.get_field_schema(embedded_doc_type=NAMED_LABELS)
    return [
        name
        for name, field in schema.items()
        if role_of(field) in _OWN_ROLES and _boxes_of(name, schema) == name
    ]


def _boxes_of(field: str, schema: Mapping[str, fo.Field]) -> str:
    """Returns the field that this one is a companion of, or else this one."""
    boxes = field.rpartition("_")[0]
    return boxes if boxes in schema and field in LabelFields(boxes).all else field


def _present(schema: Mapping[str, fo.Field], *names: str) -> tuple[str, ...]:
    return tuple(name for name in dict.fromkeys(names) if name in schema)

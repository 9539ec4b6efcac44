"""The fields that a pattern or a manifest names: which names are free, and what they hold."""

from collections.abc import Mapping

import fiftyone as fo

from agenticvision.core.errors import ConflictError, InvalidInputError
from agenticvision.curation.ingest.capture.record import FieldValue
from agenticvision.curation.ingest.holdings import FRAMES, PAGES
from agenticvision.storage import fields
from agenticvision.storage.expressions import TIME_FIELD
from agenticvision.storage.fields import Role, role_of
from agenticvision.storage.sample_state import STATE_FIELD
from agenticvision.storage.schema import check_name

FieldTypes = Mapping[str, type[FieldValue]]

_FIELD_CLASSES = {
    str: fo.StringField,
    int: fo.IntField,
    float: fo.FloatField,
    bool: fo.BooleanField,
}
_OURS = {
    *(name for constant, name in vars(fields).items() if constant.endswith("_FIELD")),
    *(*FRAMES, *PAGES, TIME_FIELD, STATE_FIELD, "ground_truth"),
    *("created_at", "last_modified_at", "frame_number", "sample_id", "support"),  # FiftyOne's.
} - {fields.SCENE_FIELD, "camera"}


def is_taken(name: str) -> bool:
    """Whether FiftyOne or one of our steps uses this name for something else."""
    try:
        check_name(name)
    except InvalidInputError:
        return True
    return name in _OURS


def types_in(dataset: fo.Dataset | None, wanted: FieldTypes, label_field: str) -> FieldTypes:
    """Returns the type of each field's values. A field that the dataset has keeps its own.

    Raises:
        ConflictError: If a field holds labels, a step's results, or other than plain values.
    """
    types = dict(wanted)
    for name in wanted:
        held = None if dataset is None else dataset.get_field(name)
        plain_types = [kind for kind, cls in _FIELD_CLASSES.items() if type(held) is cls]
        is_free = held is None or (plain_types and role_of(held) in (None, Role.SOURCE))
        if name == label_field or not is_free:
            raise ConflictError(
                f"The field {name} is for something else; give it another name in the pattern or "
                "the manifest."
            )
        if plain_types:
            types[name] = plain_types[0]
    return types


def schema_of(types: FieldTypes) -> dict[str, fo.Field]:
    description = "From the file's path, or from a manifest"
    return {name: _FIELD_CLASSES[kind](description=description) for name, kind in types.items()}


def converted(name: str, value: FieldValue, kind: type[FieldValue]) -> FieldValue:
    """Raises a `ConflictError` if a field of this type cannot hold the value."""
    if type(value) is kind or kind is str:
        return kind(value)
    try:
        number = float(value)
        if kind is float or kind(number) == number:
            return kind(number)
    except (ValueError, OverflowError):
        pass
    raise ConflictError(
        f"The field {name} holds {kind.__name__} values, and {value!r} is none; give it another "
        "name in the pattern or the manifest."
    )

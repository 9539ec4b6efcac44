"""Writes the field `<field>_state`, by which the App's sidebar shows and filters the states.

The same write notes what users have entered there, and whether people or a model came first.
"""

from collections.abc import Collection
from datetime import datetime

import fiftyone as fo

from agenticvision.core.formats import FORMAT
from agenticvision.storage.aggregations import value_of
from agenticvision.storage.database import Document, sample_collection
from agenticvision.storage.fields import Role, role_of
from agenticvision.storage.label_state_fields import (
    DEFAULT_FIELD,
    NO_VALUE,
    SPELLINGS,
    LabelState,
    StateFields,
    own_label_fields,
)
from agenticvision.storage.label_state_queries import Expression, StateExpressions
from agenticvision.storage.labels import LabelFields
from agenticvision.storage.sample_state import STATE_FIELD
from agenticvision.storage.samples import refresh_held_samples, update_where
from agenticvision.storage.views import has_samples

_DESCRIPTION = "labelled, partly_labelled or unlabelled; change it to set the state"
_STATE_DEFAULTS = {
    f"{STATE_FIELD}.format": {"$ifNull": [f"${STATE_FIELD}.format", FORMAT]},
    f"{STATE_FIELD}.done": {"$ifNull": [f"${STATE_FIELD}.done", {"$literal": {}}]},
}


def fields_to_show(
    dataset: fo.Dataset, written: Collection[str], has_changed_data: bool
) -> list[str]:
    """Returns the fields of labels whose states are due, after a step has written these fields."""
    if dataset.media_type != "image":
        return []

    due = []
    for name in dict.fromkeys([*own_label_fields(dataset), DEFAULT_FIELD]):
        fields = StateFields.of(dataset, name)
        is_shown = _has_role(dataset, LabelFields(name).state, Role.RECORD)
        # Any other field of the user's own may well hold a model's output, or something else.
        is_wanted = is_shown or name == DEFAULT_FIELD or _has_role(dataset, name, Role.LABELS)
        is_affected = any(each in written for each in fields.names)
        if (is_wanted and is_affected) or (is_shown and has_changed_data):
            due.append(name)
    return due


def visible_schema(dataset: fo.Dataset, field: str) -> dict[str, fo.Field]:
    """Returns the field that shows the state, unless the user keeps something else by that name."""
    name = LabelFields(field).state
    existing = dataset.get_field(name)
    if existing is None or _holds_states(dataset, existing):
        return {name: fo.StringField(description=_DESCRIPTION)}
    return {}


def refresh_states(dataset: fo.Dataset, field: str, is_visible: bool) -> None:
    """Writes only the samples that are out of date. Steps call `Edit.show_label_states` instead."""
    values = _fresh_values(StateFields.of(dataset, field), is_visible)
    update_where(dataset, _differs_from(values), values | _STATE_DEFAULTS)


def follow_hand_edits(dataset: fo.Dataset, since: datetime) -> None:
    """Updates the shown states of the samples that were edited since then.

    Their dates stay, since the App refuses to save a sample whose date it has not seen.
    """
    edited = {"last_modified_at": {"$gte": since}}
    samples = sample_collection(dataset)
    if not samples.find_one(edited, ["_id"]):
        return

    for field in fields_to_show(dataset, written=(), has_changed_data=True):
        values = _fresh_values(StateFields.of(dataset, field), is_visible=True)
        is_stale = {"$expr": _differs_from(values)}
        samples.update_many(edited | is_stale, [{"$set": values | _STATE_DEFAULTS}])
    refresh_held_samples(dataset)


def is_up_to_date(dataset: fo.Dataset, field: str) -> bool:
    """Whether the states are shown, and `refresh_states` would write nothing."""
    fields = StateFields.of(dataset, field)
    is_visible = bool(visible_schema(dataset, field))
    if is_visible and not fields.visible:
        return False
    is_stale = _differs_from(_fresh_values(fields, is_visible))
    return not has_samples(dataset.match({"$expr": is_stale}))


def _fresh_values(fields: StateFields, is_visible: bool) -> Document:
    """Returns an expression for each path that is written."""
    expressions = StateExpressions(fields)
    record = _record(expressions)
    values = {f"{fields.record_path}.{name}": value for name, value in record.items()}
    if is_visible and fields.visible:
        values |= _shown_values(expressions, fields.visible, f"{fields.record_path}.shown")
    return values


def _differs_from(values: Document) -> Expression:
    return {"$or": [{"$ne": [value_of(path), value]} for path, value in values.items()]}


def _has_role(dataset: fo.Dataset, name: str, role: Role) -> bool:
    field = dataset.get_field(name)
    return field is not None and role_of(field) is role


def _holds_states(dataset: fo.Dataset, field: fo.Field) -> bool:
    if not isinstance(field, fo.StringField) or field.read_only:
        return False
    if role_of(field) is Role.RECORD:
        return True
    return all(value.lower() in SPELLINGS for value in dataset.distinct(field.name))


def _record(expressions: StateExpressions) -> Document:
    """Returns the attributes of the `LabelRecord` as they hold now."""
    # A copy of a sample can have kept the visible field and lost our record. Nobody entered that.
    is_echo = [
        {"$not": [{"$or": [expressions.stored("shown"), expressions.stored("mark")]}]},
        {"$eq": [expressions.visible_state, expressions.unmarked_state]},
    ]
    mark = {"$cond": [{"$and": [expressions.is_entered, *is_echo]}, None, expressions.mark]}
    size = {"$cond": [expressions.is_entered, expressions.size, expressions.stored("marked_size")]}

    is_open = [{"$eq": [expressions.size, NO_VALUE]}, {"$eq": [mark, LabelState.UNLABELLED.value]}]
    open_origin = {"$cond": [expressions.has_predictions, "model", None]}
    return {
        "origin": {"$cond": [{"$or": is_open}, open_origin, expressions.origin]},
        "mark": mark,
        "marked_size": {"$cond": [mark, size, None]},
    }


def _shown_values(expressions: StateExpressions, visible: str, shown: str) -> Document:
    """A text that names no state is left for the user to see and correct."""
    is_untouched = {"$in": [expressions.visible, [None, "", value_of(shown)]]}
    is_ours = {"$or": [is_untouched, expressions.visible_state]}

    def state_or_kept(path: str) -> Expression:
        return {"$cond": [is_ours, expressions.state, value_of(path)]}

    return {visible: state_or_kept(visible), shown: state_or_kept(shown)}

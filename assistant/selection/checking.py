"""Matches a scope against the values that a dataset really has."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

import fiftyone as fo

from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.queries import (
    as_list,
    called_condition,
    name_condition,
    split_condition,
)
from agenticvision.core.errors import InvalidInputError, NotFoundError, unknown_name
from agenticvision.storage.aggregations import NO_SPLIT
from agenticvision.storage.expressions import TIME_FIELD
from agenticvision.storage.fields import CAMERA_FAULT_FIELD, SCORE_FIELD
from agenticvision.storage.labels import ACCEPTED, REJECTED, REVIEW
from agenticvision.storage.times import require_dated
from agenticvision.storage.views import has_samples, label_path
from agenticvision.vision.cameras.faults import Fault

if TYPE_CHECKING:
    from agenticvision.assistant.selection.scope import Scope

_MEASURES_IN_PIXELS = {"side", "width", "height", "area"}


def check(whole: "Scope", dataset: fo.Dataset) -> None:
    """Raises the error for the first name or measure that the dataset lacks."""
    for scope in whole.walk():
        _check_source(scope, dataset)
        _check_fields(scope, dataset)
        for boxes in scope.having:
            # Before any labels have come, it is simply true that no image has a box.
            if not boxes.is_everything or dataset.has_field(boxes.field):
                _check_boxes(boxes, dataset)
    if whole.boxes:
        _check_boxes(whole.boxes, dataset)


def distinct(dataset: fo.Dataset, field: str) -> list[str]:
    """Returns the values of a field that the dataset need not have."""
    return list(dataset.distinct(field)) if dataset.has_field(field) else []


def classes_of(dataset: fo.Dataset, field: str) -> list[str]:
    """Returns the classes that a field uses or declares."""
    if not dataset.has_field(field):
        return []
    return sorted({*dataset.distinct(label_path(dataset, field)), *dataset.classes.get(field, ())})


def _check_source(scope: "Scope", dataset: fo.Dataset) -> None:
    named = [("tag", "tags", scope.tags)]
    named += [(field, field, as_list(getattr(scope, field))) for field in ("batch", "camera")]
    for noun, field, values in named:
        if values:
            _require(noun, values, distinct(dataset, field))

    for split in scope.splits:
        if split != NO_SPLIT and not has_samples(dataset.match(split_condition(split))):
            raise NotFoundError(f"No image is in the {split} split.")
    for word in scope.called:
        if not has_samples(dataset.match(called_condition(word, dataset))):
            raise NotFoundError(f"No camera, batch or tag is called “{word}”.")
    for pattern in scope.names:
        if not has_samples(dataset.match(name_condition(pattern))):
            raise NotFoundError(f"No file is named {pattern!r}.")


def _check_fields(scope: "Scope", dataset: fo.Dataset) -> None:
    if scope.taken or scope.hours or scope.weekdays or scope.order_by == TIME_FIELD:
        require_dated(dataset)

    for field in filter(None, [*scope.numbers, *scope.values, scope.order_by]):
        if field != SCORE_FIELD and not dataset.has_field(field):  # A plan scores what it must.
            raise unknown_name("field", field, dataset.get_field_schema())
    for field, values in scope.values.items():
        texts = [value for value in values if isinstance(value, str)]
        possible = list(Fault) if field == CAMERA_FAULT_FIELD else []
        _require(field, texts, [*possible, *distinct(dataset, field)])


def _check_boxes(whole: Boxes, dataset: fo.Dataset) -> None:
    label_fields = dataset.get_field_schema(embedded_doc_type=fo.Label)
    if whole.field not in label_fields:
        raise unknown_name("field of labels", whole.field, label_fields)

    parts = list(whole.walk())
    if classes := [name for part in parts for name in part.classes]:
        _require("class", classes, classes_of(dataset, whole.field))
    if tags := [tag for part in parts for tag in part.tags]:
        used = dataset.distinct(label_path(dataset, whole.field, "tags"))
        _require("tag of boxes", tags, {*used, ACCEPTED, REJECTED, REVIEW})

    measures = {name for part in parts for name in part.measures}
    confidences = label_path(dataset, whole.field, "confidence")
    if "confidence" in measures and not dataset.count(confidences):
        raise NotFoundError(f"No label in {whole.field} has a confidence.")
    unmeasured = dataset.exists(whole.field).match({"metadata.width": None})
    if measures & _MEASURES_IN_PIXELS and has_samples(unmeasured):
        raise InvalidInputError(
            "Some images' sizes are not known, and so neither are their boxes'; "
            "run FiftyOne's compute_metadata first."
        )


def _require(noun: str, values: Iterable[str], known: Collection[str]) -> None:
    for value in values:
        if value not in known:
            raise unknown_name(noun, value, map(str, known))

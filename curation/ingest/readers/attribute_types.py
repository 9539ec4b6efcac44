"""Gives each attribute one type, since FiftyOne refuses a value of another than it met first."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import fiftyone as fo

from agenticvision.curation.ingest.readers.shapes import Annotation, Shape
from agenticvision.storage.labels import LabelFields
from agenticvision.storage.views import label_path

_TYPES_OF_FIELDS = {
    fo.BooleanField: bool,
    fo.IntField: int,
    fo.FloatField: float,
    fo.StringField: str,
}
_LARGEST_INTEGER = 2**63 - 1
_TEXT_SUFFIX = "_text"
_FIXED_BY_FIFTYONE = ("confidence", "index")
_UNSET = "__undefined__"  # CVAT's value for a choice that nobody has made.


class _Numbers:
    """Stands for the type of a list of numbers."""


class _Texts:
    """Stands for the type of a list of strings."""


class AttributeTypes:
    """The types of the attributes that a delivery brings to a dataset's fields of labels."""

    def __init__(
        self, dataset: fo.Dataset, fields: LabelFields, annotations: Iterable[Annotation]
    ) -> None:
        self._fields = fields
        found: dict[tuple[str, str], set[type]] = defaultdict(set)
        for annotation in annotations:
            for shape in annotation.shapes:
                field = self._field_of(shape)
                for name, value in _stated(shape):
                    if name not in _FIXED_BY_FIFTYONE:
                        found[field, name].add(_type_of(value))

        self._types = {
            (field, name): _declared_type(dataset, field, name) or _common_type(types)
            for (field, name), types in found.items()
        }

    def fitted(self, shape: Shape) -> dict[str, Any]:
        """Returns a shape's attributes. One that its field cannot hold goes to `<name>_text`."""
        field = self._field_of(shape)
        fitted = {}
        for name, value in _stated(shape):
            wanted = self._types.get((field, name))
            converted = value if wanted is None else _converted(value, wanted)
            if converted is None:
                fitted[name + _TEXT_SUFFIX] = _as_text(value)
            else:
                fitted[name] = converted
        return fitted

    def _field_of(self, shape: Shape) -> str:
        if shape.box:
            return self._fields.semantic if shape.is_semantic else self._fields.boxes
        if shape.outlines:
            return self._fields.polygons
        return self._fields.keypoints if shape.points else self._fields.classes


def _stated(shape: Shape) -> list[tuple[str, Any]]:
    return [(name, value) for name, value in shape.attributes.items() if value not in (_UNSET, [])]


def _type_of(value: Any) -> type:
    """What is nested, or is a list of mixed values, can only be kept as text."""
    if isinstance(value, bool):
        return bool
    if isinstance(value, int):
        return int if abs(value) <= _LARGEST_INTEGER else str
    if isinstance(value, float):
        return float
    if isinstance(value, list | tuple):
        if all(type(item) in (int, float) and abs(item) <= _LARGEST_INTEGER for item in value):
            return _Numbers
        if all(isinstance(item, str) for item in value):
            return _Texts
    return str


def _common_type(types: set[type]) -> type:
    if len(types) == 1:
        return next(iter(types))
    if types <= {bool, int}:
        return int
    return float if types <= {int, float} else str


def _declared_type(dataset: fo.Dataset, field: str, name: str) -> type | None:
    declared = dataset.has_field(field) and dataset.get_field(label_path(dataset, field, name))
    if isinstance(declared, fo.ListField):
        return _Texts if isinstance(declared.field, fo.StringField) else _Numbers
    return next((kind for cls, kind in _TYPES_OF_FIELDS.items() if isinstance(declared, cls)), None)


def _converted(value: Any, wanted: type) -> Any:
    """Returns None if the type cannot hold the value."""
    given = _type_of(value)
    if wanted is str:
        return _as_text(value)
    if wanted is _Numbers and given is _Numbers:
        return list(map(float, value))
    if wanted is _Texts and given is _Texts:
        return list(value)
    if not {given, wanted} <= {bool, int, float}:
        return None

    is_exact = wanted is float or given is wanted or (value % 1 == 0 and wanted(value) == value)
    return wanted(value) if is_exact else None


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)

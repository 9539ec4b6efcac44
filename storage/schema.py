"""Checks and declares the fields that steps write."""

import re
from collections.abc import Mapping
from typing import Literal

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import ConflictError, InvalidInputError, unknown_name
from agenticvision.storage import database
from agenticvision.storage.fields import role_of
from agenticvision.storage.sidebar import arrange_sidebar
from agenticvision.storage.views import GET_FRAMES
from agenticvision.vision.images import LoadedImage

Media = Literal["original", "restored"]

NAMED_LABELS = (fo.Detections, fo.Classification, fo.Classifications, fo.Polylines, fo.Keypoints)

_FIELD_NAME = re.compile(r"[^\W_][\w -]*")
_RESERVED_NAMES = ("id", "filepath", "tags", "metadata", "frames")


def embedded(document: type, description: str, **fields: fo.Field) -> fo.Field:
    """Returns a field that holds a label or another document, with these further attributes."""
    for name, field in fields.items():
        field.name = name
        field.db_field = name
    return fo.EmbeddedDocumentField(document, description=description, fields=list(fields.values()))


def metadata_of(image: LoadedImage) -> fo.ImageMetadata:
    """FiftyOne's own gets the width and height of some rotated files the wrong way round."""
    return fo.ImageMetadata(
        size_bytes=image.size_bytes,
        mime_type=image.mime_type,
        width=image.width,
        height=image.height,
        num_channels=3,
    )


def require_field(samples: SampleCollection, name: str, *kinds: type) -> type:
    """Returns which of these kinds of label the field holds, and refuses any other field."""
    fitting = samples.get_field_schema(embedded_doc_type=kinds)
    if name not in fitting and samples.has_frame_field(name.removeprefix("frames.")):
        raise InvalidInputError(f"This cannot work on {name} inside videos. {GET_FRAMES}")
    if name not in fitting:
        wanted = "boxes" if kinds == (fo.Detections,) else "labels"
        raise unknown_name(f"field of {wanted}", name, fitting)
    return fitting[name].document_type


def check_name(name: str) -> None:
    """Refuses a name that FiftyOne cannot give to a field."""
    is_reserved = name in _RESERVED_NAMES or hasattr(fo.Sample, name)
    if is_reserved or not _FIELD_NAME.fullmatch(name):
        raise InvalidInputError(
            f"{name!r} cannot name a field; use letters, digits and underscores, "
            "and no name that FiftyOne reserves."
        )


def check_fields(dataset: fo.Dataset, fields: Mapping[str, fo.Field]) -> None:
    """Refuses names that FiftyOne cannot store, and fields that hold something else."""
    _check_against(dataset.get_field_schema(), fields)


def check_frame_fields(dataset: fo.Dataset, fields: Mapping[str, fo.Field]) -> None:
    """Like `check_fields`, for the frames of videos."""
    _check_against(dataset.get_frame_field_schema(), fields)


def _check_against(schema: Mapping[str, fo.Field], fields: Mapping[str, fo.Field]) -> None:
    for name, field in fields.items():
        check_name(name)
        if name not in schema:
            continue

        existing = schema[name]
        if _type_name(existing) != _type_name(field):
            raise ConflictError(
                f"The field {name} holds {_type_name(existing)}, not {_type_name(field)}; "
                "rename it first."
            )
        if existing.read_only:
            raise ConflictError(f"The field {name} is read-only.")


def declare_fields(dataset: fo.Dataset, fields: Mapping[str, fo.Field]) -> None:
    """Creates those of the fields that the dataset lacks. Steps call `Edit.declare` instead."""
    schema = dataset.get_field_schema()
    missing = {name: field for name, field in fields.items() if name not in schema}
    if not missing:
        return

    database.add_fields(dataset, missing)
    if any(map(role_of, missing.values())):
        arrange_sidebar(dataset)


def _type_name(field: fo.Field) -> str:
    return str(getattr(field, "document_type", type(field)).__name__)

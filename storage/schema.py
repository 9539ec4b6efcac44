"""Declares the fields that steps write, and sets the App up to show them."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import AgenticVisionError, unknown_name
from agenticvision.storage import database
from agenticvision.storage.fields import (
    PREVIEW_FIELD,
    RESTORED_FIELD,
    RESTORED_OR_PREVIEW_FIELD,
    Role,
    role_of,
    with_role,
)
from agenticvision.vision.images import LoadedImage

Media = Literal["original", "restored"]

SPLITS = ("train", "val", "test")
HELD_OUT = ("val", "test")
UNSPLIT = "all"
"""Stands for a split in an export, for the samples that have none."""

NAMED_LABELS = (
    fo.Detections, fo.Classification, fo.Classifications, fo.Polylines, fo.Keypoints
)  # fmt: skip

_SIDEBAR_GROUPS = {
    "severity_": "severities",
    "quality_": "quality",
    "restored_": "restored",
    "eval_": "evaluations",
}


def embedded(document: type, description: str, **fields: fo.Field) -> fo.Field:
    for name, field in fields.items():
        field.name = field.db_field = name
    return fo.EmbeddedDocumentField(document, description=description, fields=list(fields.values()))


def check_name(name: str) -> None:
    reserved = hasattr(fo.Sample, name) or name in ("id", "filepath", "tags", "metadata", "frames")
    if reserved or not re.fullmatch(r"[^\W_][\w -]*", name):
        raise AgenticVisionError(
            f"{name!r} cannot name a field; use letters, digits and underscores, "
            "and no name that FiftyOne reserves."
        )


def require_field(samples: SampleCollection, name: str, *kinds: type) -> type:
    """Which of these kinds of label the field holds."""
    fitting = samples.get_field_schema(embedded_doc_type=kinds)
    if name not in fitting:
        raise unknown_name(
            f"field of {'boxes' if kinds == (fo.Detections,) else 'labels'}", name, fitting
        )
    return fitting[name].document_type


def split_of(tags: Iterable[str]) -> str:
    """A sample that is tagged for training and for testing counts as held out."""
    return next((split for split in reversed(SPLITS) if split in tags), UNSPLIT)


def check_fields(dataset: fo.Dataset, fields: Mapping[str, fo.Field]) -> None:
    """Refuses names that FiftyOne cannot store, and fields that hold something else."""
    schema = dataset.get_field_schema()
    for name, field in fields.items():
        check_name(name)
        if (existing := schema.get(name)) is None:
            continue
        if _type_name(existing) != _type_name(field):
            raise AgenticVisionError(
                f"The field {name} holds {_type_name(existing)}, not {_type_name(field)}; "
                "rename it first."
            )
        if existing.read_only:
            raise AgenticVisionError(f"The field {name} is read-only.")


def declare_fields(dataset: fo.Dataset, fields: Mapping[str, fo.Field]) -> None:
    schema = dataset.get_field_schema()
    if missing := {name: field for name, field in fields.items() if name not in schema}:
        database.add_fields(dataset, missing)
        # Only a finding is named by us. The user chooses the names of labels and predictions.
        findings = [name for name, field in missing.items() if role_of(field) is Role.FINDING]
        _sort_into_sidebar(dataset, findings)


def _sort_into_sidebar(dataset: fo.Dataset, names: Iterable[str]) -> None:
    """Left alone, the App would list some forty of our fields among the user's own."""
    homes = {
        n: group for n in names for start, group in _SIDEBAR_GROUPS.items() if n.startswith(start)
    }
    if not homes:
        return
    groups = dataset.app_config.sidebar_groups or fo.DatasetAppConfig.default_sidebar_groups(
        dataset
    )
    by_name = {group.name: group for group in groups}
    for group in groups:
        group.paths = [path for path in group.paths if path not in homes]
    for name, home in homes.items():
        by_name.setdefault(home, fo.SidebarGroupDocument(name=home, paths=[])).paths.append(name)
    dataset.app_config.sidebar_groups = list(by_name.values())
    dataset.save()


def _type_name(field: fo.Field) -> str:
    return str(getattr(field, "document_type", type(field)).__name__)


def metadata_of(image: LoadedImage) -> fo.ImageMetadata:
    """FiftyOne's own gets the width and height of some rotated files the wrong way round."""
    return fo.ImageMetadata(
        size_bytes=image.size_bytes,
        mime_type=image.mime_type,
        width=image.width,
        height=image.height,
        num_channels=3,
    )


def offer_media(dataset: fo.Dataset) -> None:
    """Lets the App show previews, and switch between original and restored pixels."""
    offered = [name for name in (PREVIEW_FIELD, RESTORED_FIELD) if dataset.has_sample_field(name)]
    config = dataset.app_config
    listed = list(config.media_fields)
    if len(offered) == 2:
        # The App falls back to the original file, which is the one that it could not show.
        offered[1], description = RESTORED_OR_PREVIEW_FIELD, "The restored file, or the preview"
        field = with_role(fo.StringField(description=description), Role.FINDING)
        declare_fields(dataset, {offered[1]: field})
        best = {"$ifNull": [f"${RESTORED_FIELD}", f"${PREVIEW_FIELD}", None]}
        database.sample_collection(dataset).update_many({}, [{"$set": {offered[1]: best}}])
        dataset.reload()
        config = dataset.app_config
    if new := [name for name in offered if name not in listed]:
        config.media_fields = listed + new
        config.media_fallback = True
        if PREVIEW_FIELD in new:
            config.grid_media_field = config.modal_media_field = PREVIEW_FIELD
        dataset.save()

"""The names that a request can use for the parts of a dataset."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import PurePath

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.selection.boxes import LABELS_FIELD
from agenticvision.assistant.selection.checking import classes_of, distinct
from agenticvision.storage.aggregations import group_counts, run_concurrently
from agenticvision.storage.database import dataset_of
from agenticvision.storage.expressions import TIME_FIELD, time_as
from agenticvision.storage.fields import AUTO_LABELS_FIELD
from agenticvision.storage.schema import NAMED_LABELS
from agenticvision.storage.track_fields import frame_classes
from agenticvision.storage.views import has_samples, is_whole

_FILES_LOOKED_AT = 200


@dataclass(frozen=True, eq=False)
class Inventory:
    """The values that a dataset really has.

    Attributes:
        name: The dataset's name.
        is_whole: Whether the request is for all of it, and not for a view.
        classes: The classes of its labels.
        predicted_classes: Those of its predictions.
        frame_classes: Those of the boxes on its videos' frames.
        tags: The tags of its samples, which include the splits.
        label_fields: The fields that hold labels.
        number_fields: The fields that hold a number.
        text_fields: The fields that hold a text.
        file_prefixes: The letters with which the names of its first files begin, in lower case.
        days: The first and the last day on which an image was taken, if any says so.
        is_all_dated: Whether every image says so.
    """

    name: str = ""
    is_whole: bool = True
    classes: list[str] = field(default_factory=list)
    predicted_classes: list[str] = field(default_factory=list)
    cameras: list[str] = field(default_factory=list)
    batches: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    label_fields: list[str] = field(default_factory=list)
    number_fields: list[str] = field(default_factory=list)
    text_fields: list[str] = field(default_factory=list)
    file_prefixes: list[str] = field(default_factory=list)
    days: tuple[datetime, datetime] | None = None
    is_all_dated: bool = False
    holds_videos: bool = False
    frame_classes: list[str] = field(default_factory=list)

    @staticmethod
    def of(samples: SampleCollection) -> "Inventory":
        """Takes stock of the whole dataset, also if it is given a view."""
        dataset = dataset_of(samples)
        label_fields = list(dataset.get_field_schema(embedded_doc_type=NAMED_LABELS))

        def classes_in(name: str) -> list[str]:
            return classes_of(dataset, name) if name in label_fields else []

        def texts_in(name: str) -> list[str]:
            return [value for value in distinct(dataset, name) if isinstance(value, str)]

        classes, predicted, cameras, batches, tags, days = run_concurrently(
            *(partial(classes_in, name) for name in (LABELS_FIELD, AUTO_LABELS_FIELD)),
            *(partial(texts_in, name) for name in ("camera", "batch", "tags")),
            partial(_days_of, dataset),
        )
        return Inventory(
            name=dataset.name,
            is_whole=is_whole(samples),
            classes=classes,
            predicted_classes=predicted,
            cameras=cameras,
            batches=batches,
            tags=tags,
            label_fields=label_fields,
            number_fields=list(dataset.get_field_schema(ftype=(fo.IntField, fo.FloatField))),
            text_fields=list(dataset.get_field_schema(ftype=fo.StringField)),
            file_prefixes=_file_prefixes(dataset),
            days=days,
            holds_videos=dataset.media_type == "video",
            is_all_dated=_is_all_dated(dataset),
            frame_classes=frame_classes(dataset),
        )

    @staticmethod
    def of_cameras_and_times(dataset: fo.Dataset) -> "Inventory":
        """Takes stock of those alone, which is quicker."""
        cameras = [value for value in distinct(dataset, "camera") if isinstance(value, str)]
        days = _days_of(dataset)
        return Inventory(cameras=cameras, days=days, is_all_dated=_is_all_dated(dataset))


def _is_all_dated(dataset: fo.Dataset) -> bool:
    return dataset.has_field(TIME_FIELD) and not has_samples(dataset.exists(TIME_FIELD, False))


def _days_of(dataset: fo.Dataset) -> tuple[datetime, datetime] | None:
    if not isinstance(dataset.get_field(TIME_FIELD), fo.DateTimeField):
        return None
    day = time_as("%Y-%m-%d")
    rows = group_counts(dataset, {}, {"first": {"$min": day}, "last": {"$max": day}})
    if not (rows and rows[0]["first"]):
        return None
    return datetime.fromisoformat(rows[0]["first"]), datetime.fromisoformat(rows[0]["last"])


def _file_prefixes(dataset: fo.Dataset) -> list[str]:
    paths = dataset.limit(_FILES_LOOKED_AT).values("filepath")
    return sorted({re.split(r"[\W\d_]", PurePath(path).stem.lower())[0] for path in paths} - {""})

"""Finds the fields that hold the tracks of a user's labels, or of a model's predictions."""

from fiftyone.core.collections import SampleCollection

from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import AUTO_LABELS_FIELD, Role, role_of
from agenticvision.storage.frames import frames_of
from agenticvision.storage.label_state_fields import DEFAULT_FIELD
from agenticvision.storage.shapes import TRACK
from agenticvision.storage.tracks import box_fields, holds_videos
from agenticvision.storage.views import has_samples

_ROLES = (Role.PREDICTIONS, Role.LABELS, None)


def track_fields(samples: SampleCollection) -> list[str]:
    """Returns them without `frames.`, the usual two first. One on frames may have no track."""
    dataset = dataset_of(samples)
    prefix = "frames." if holds_videos(dataset) else ""
    names = [
        name
        for name in box_fields(dataset)
        if role_of(dataset.get_field(prefix + name)) in _ROLES
        and (prefix or has_tracked_stills(dataset, name))
    ]
    usual = [name for name in (AUTO_LABELS_FIELD, DEFAULT_FIELD) if name in names]
    return list(dict.fromkeys([*usual, *names]))


def frame_classes(samples: SampleCollection) -> list[str]:
    """Returns the classes of the tracks in all of a dataset's videos. Images have none."""
    if not holds_videos(samples):
        return []
    frames = frames_of(dataset_of(samples))
    paths = (f"{name}.detections.label" for name in track_fields(samples))
    return sorted({name for path in paths for name in frames.distinct(path) if name})


def has_tracked_stills(images: SampleCollection, field: str) -> bool:
    """Whether any box of a field belongs to a track."""
    by_number = {f"{field}.detections.{TRACK}": {"$type": "number"}}
    by_instance = {f"{field}.detections.instance": {"$type": "object"}}
    return has_samples(images.match({"$or": [by_number, by_instance]}))

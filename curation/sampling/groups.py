"""Gathers the images that must be in one split."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import fiftyone as fo

from agenticvision.curation.cleaning.kinship import Kinship
from agenticvision.curation.scenes.grouping import group_scenes
from agenticvision.curation.scenes.layout import is_large
from agenticvision.curation.scenes.partition import Partition
from agenticvision.storage.database import Document
from agenticvision.storage.samples import read_samples

GROUPINGS = ("scene", "video", "camera_day", "duplicates", "track")

KEY_FIELDS = ("video_filepath", "pdf_filepath", "camera", "captured_at")
"""What `keys_of` reads, besides the fields that are grouped by."""


def default_groups(kinship: Kinship, settled: Mapping[int, str]) -> Partition:
    """Joins what the layout keeps whole, and the copies that can be joined without harm.

    Args:
        kinship: The images.
        settled: The rows whose split is decided already. A group is named by that split.
    """
    groups = Partition(len(kinship.footage.frames), settled)
    wholes = [*kinship.layout.wholes, *kinship.layout.runs, *kinship.tracks]

    # If a scene lies in two splits outside the view, its other frames must still not be parted.
    groups.join_each([row for row in rows if row not in settled] for rows in wholes)
    groups.join_each(wholes)
    groups.join_each(kinship.layout.stretches)  # Up to each cut, where the names change.

    # A black frame in each of fifty clips must not make them one group. It goes to the gap.
    for first, *others in [*kinship.transformed, *kinship.copies]:
        for row in others:
            sizes = groups.size_of(first), groups.size_of(row)
            if min(sizes) <= 1 + len(others) or not is_large(sum(sizes), kinship.footage):
                groups.join(first, row)
    return groups


def groups_by(
    dataset: fo.Dataset, kinship: Kinship, by: Sequence[str], settled: Mapping[int, str]
) -> Partition:
    """Joins the images that share any of these groupings or fields, and never cuts a group."""
    footage = kinship.footage
    groups = Partition(len(footage.frames), settled)
    groups.join_each(kinship.transformed)
    if "duplicates" in by:
        groups.join_each(kinship.copies)
    if "track" in by:
        groups.join_each(kinship.tracks)
    if "scene" in by and not _is_other_kind_of_scene(dataset):
        groups.join_each(group_scenes(footage))

    row_of = {frame.id: row for row, frame in enumerate(footage.frames)}
    rows_by_key = defaultdict(list)
    for sample in read_samples(dataset, row_of, {*KEY_FIELDS, *by}):
        for key in keys_of(sample, by):
            rows_by_key[key].append(row_of[sample["_id"]])
    groups.join_each(rows_by_key.values())
    return groups


def _is_other_kind_of_scene(dataset: fo.Dataset) -> bool:
    """BDD's `scene` is a label, such as "highway". It is then a field like any other."""
    return isinstance(dataset.get_field("scene"), fo.EmbeddedDocumentField)


def keys_of(sample: Document, by: Sequence[str]) -> Iterable[str]:
    """Returns texts of which two samples share one if they are in a group."""
    values = ((name, _value_of(sample, name)) for name in by)
    return (f"{name}={value!r}" for name, value in values if value is not None)


def _value_of(sample: Document, grouping: str) -> object:
    if grouping == "video":
        return sample.get("video_filepath") or sample.get("pdf_filepath")

    if grouping == "camera_day":
        captured_at = sample.get("captured_at")
        return (sample.get("camera"), captured_at.date()) if captured_at else None

    value = sample.get(grouping)
    return value.get("label", value) if isinstance(value, dict) else value

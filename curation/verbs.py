"""The plain verbs: they do to exactly the samples or labels of a view what their names say."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from dataclasses import field as dataclass_field
from functools import partial
from itertools import groupby
from typing import Annotated

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field, StringConstraints

from agenticvision.curation.cleaning.removal import Removal, remove
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.step import step
from agenticvision.storage.database import Document
from agenticvision.storage.labels import BOX_ID, LabelFields, labels_in, stored_labels, tags_of
from agenticvision.storage.samples import in_chunks, read_samples
from agenticvision.storage.schema import NAMED_LABELS, require_field
from agenticvision.storage.splits import SPLITS, split_tags, splits_among
from agenticvision.storage.views import (
    patches_field,
    read_view,
    sample_ids,
    whole_samples,
)

_DEFAULT_FIELD = "ground_truth"

Tags = Annotated[
    list[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]],
    Field(min_length=1, description="One tag, or several"),
]


@dataclass
class LabelRemoval(Report):
    """What `remove_labels` removed. `processed` counts the samples that lost a label.

    Attributes:
        removed: How many labels each class lost.

    Example:
        print(agv.remove_labels(dataset.limit(1)).removed)
    """

    removed: dict[str, int] = dataclass_field(default_factory=dict)

    def summary(self) -> list[str]:
        if not self.removed:
            return [f"{self.dataset.name}: nothing was removed."]
        labels = counted(sum(self.removed.values()), "label")
        return [
            f"{self.dataset.name}: removed {labels} from {counted(self.processed, 'sample')}.",
            f"Checking out version {self.saved_version} brings them back.",
        ]


@step("Remove samples", effects=Effect.CHANGES_DATA, footage=Footage.VIDEOS)
def remove_samples(samples: SampleCollection) -> Removal:
    """Removes the samples of a view from their dataset. No file is deleted.

    They stay out when their folder is ingested again.

    Args:
        samples: The samples to remove. Patches stand for the images that they are cut from.

    Returns:
        The files of the removed samples, and the version that brings them back.

    Raises:
        InvalidInputError: If the view holds clips or frames of videos.

    Example:
        print(agv.remove_samples(dataset.limit(1)))
    """
    edit = edit_of(samples)
    found = read_samples(edit.dataset, _owner_ids(samples), ["filepath"])
    return remove(edit, {sample["_id"]: sample["filepath"] for sample in found}, [])


@step("Remove labels", effects=Effect.CHANGES_DATA, footage=Footage.VIDEOS)
def remove_labels(
    samples: SampleCollection,
    field: Annotated[
        str | None,
        Field(description="The field with the labels; that of the patches, or ground_truth"),
    ] = None,
) -> LabelRemoval:
    """Removes exactly the labels that a view shows in one field, and keeps their samples.

    A box takes its outline and its keypoints with it. An image that loses its last box counts as
    checked, and empty.

    Args:
        samples: A view that filters labels, or one of patches. Any other shows all the labels of
            its samples.

    Returns:
        How many labels each class lost, and the version that brings them back.

    Raises:
        NotFoundError: If the view has no such field of labels.
        InvalidInputError: If it holds clips or frames of videos.

    Example:
        unsure = fo.ViewField("confidence") < 0.3
        print(agv.remove_labels(dataset.filter_labels("ground_truth", unsure)))
    """
    field = field or patches_field(samples) or _DEFAULT_FIELD
    require_field(samples, field, *NAMED_LABELS, fo.Detection, fo.Polyline, fo.Keypoint)

    edit = edit_of(samples)
    edit.record(field=field)
    schema = edit.dataset.get_field_schema(embedded_doc_type=fo.Label)
    related = LabelFields(field)
    names = [name for name in (field, related.polygons, related.keypoints) if name in schema]
    kinds = {name: schema[name].document_type for name in names}

    report = LabelRemoval(edit.dataset)
    removed = Counter[str]()

    def count_removed(classes: list[str]) -> None:
        removed.update(classes)

    for chunk in in_chunks(_shown_labels(samples, field)):
        doomed: dict[ObjectId, set[str]] = {}
        for sample_id, label_ids in chunk:
            doomed.setdefault(sample_id, set()).update(label_ids)
        drop = partial(_drop_labels, kinds, doomed)
        report.count(edit.update(doomed, names, drop, on_done=count_removed))
    report.removed = dict(removed.most_common())
    return report


@step("Tag samples", effects=Effect.CHANGES_DATA, footage=Footage.VIDEOS)
def tag(
    samples: SampleCollection,
    tags: Tags,
    move: Annotated[
        bool, Field(description="If a tag is a split, take the samples out of the other splits")
    ] = False,
    replacing: Annotated[
        list[str] | None, Field(description="Tags to take off in the same change")
    ] = None,
) -> Report:
    """Gives tags to the samples of a view.

    Args:
        samples: The samples to tag. Patches stand for the images that they are cut from.

    Returns:
        A report, in which `processed` counts the samples whose tags changed.

    Raises:
        InvalidInputError: If a tag is empty, or the view holds clips or frames of videos.

    Example:
        print(agv.tag(dataset.limit(2), ["night"]))
    """
    wanted = dict.fromkeys(tags)
    displaced = displaced_tags(tags, move, replacing)

    def change(had: list[str]) -> list[str]:
        kept = [old for old in had if old not in displaced]
        return kept + [new for new in wanted if new not in kept]

    return _retag(samples, tags, change)


def displaced_tags(tags: list[str], move: bool, replacing: list[str] | None) -> list[str]:
    """Returns the tags that `tag` takes off with these arguments."""
    displaced = list(replacing or ())
    if move and (new_splits := splits_among(tags)):
        displaced += split_tags(*(split for split in SPLITS if split not in new_splits))
    return [old for old in displaced if old not in tags]


@step("Untag samples", effects=Effect.CHANGES_DATA, footage=Footage.VIDEOS)
def untag(samples: SampleCollection, tags: Tags) -> Report:
    """Takes tags off the samples of a view.

    Args:
        samples: The samples to untag. Patches stand for the images that they are cut from.

    Returns:
        A report, in which `processed` counts the samples that had one of the tags.

    Raises:
        InvalidInputError: If a tag is empty, or the view holds clips or frames of videos.

    Example:
        print(agv.untag(dataset, ["night"]))
    """
    return _retag(samples, tags, lambda had: [old for old in had if old not in tags])


def _retag(
    samples: SampleCollection, tags: Sequence[str], change: Callable[[list[str]], list[str]]
) -> Report:
    def retag(sample: Document) -> None:
        changed = change(tags_of(sample))
        if changed != tags_of(sample):
            sample["tags"] = changed

    edit = edit_of(samples)
    edit.record(tags=list(tags))
    report = Report(edit.dataset)
    report.count(edit.update(_owner_ids(samples), ["tags"], retag))
    return report


def _owner_ids(samples: SampleCollection) -> list[ObjectId]:
    return list(dict.fromkeys(sample_ids(whole_samples(samples))))


def _shown_labels(samples: SampleCollection, field: str) -> Iterator[tuple[ObjectId, set[str]]]:
    """Yields the ids of the labels that the view shows, by their sample's id."""

    def owner_of(row: Document) -> ObjectId:
        return ObjectId(row.get("_sample_id") or row["_id"])

    for sample_id, rows in groupby(read_view(samples, [field, "_sample_id"]), owner_of):
        label_ids = {str(label["_id"]) for row in rows for label in labels_in(row.get(field))}
        if label_ids:
            yield sample_id, label_ids


def _drop_labels(
    kinds: dict[str, type], doomed: dict[ObjectId, set[str]], sample: Document
) -> list[str]:
    """Returns the classes of the labels that go from the first field."""
    label_ids = doomed[sample["_id"]]
    main_labels = labels_in(sample.get(next(iter(kinds))))
    names = [label.get("label") or "" for label in main_labels if str(label["_id"]) in label_ids]

    for name, kind in kinds.items():
        labels = labels_in(sample.get(name))
        kept = [
            label
            for label in labels
            if label_ids.isdisjoint([str(label["_id"]), label.get(BOX_ID)])
        ]
        if len(kept) < len(labels):
            value = stored_labels(kind, kept)
            sample[name] = value and sample[name] | value
    return names

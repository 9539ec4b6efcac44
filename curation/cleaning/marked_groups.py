"""A first look at the marked groups, which reads no file and so is quick enough for a form."""

from typing import NamedTuple

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.cleaning.surplus import label_count, spans_splits
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import DUPLICATE_FIELD, LEAK_FIELD, PREVIEW_FIELD
from agenticvision.storage.samples import read_samples
from agenticvision.storage.views import count_samples, sample_ids

_MOST_MARKS_READ = 200
_MOST_COPIES_READ = 50


class MarkedGroup(NamedTuple):
    """The samples of a group as they are stored, with their paths, tags and labels."""

    kept: Document
    copies: list[Document]


class FirstGroups(NamedTuple):
    """A few groups, and how many samples of the view are marked as copies."""

    groups: list[MarkedGroup]
    marked_count: int


def first_groups(images: SampleCollection, count: int, leaks_only: bool, field: str) -> FirstGroups:
    """Returns the first groups that have a copy in the view, as `remove_duplicates` sees them."""
    dataset = dataset_of(images)
    marked = images.exists(DUPLICATE_FIELD)
    if leaks_only:
        marked = marked.match({LEAK_FIELD: True})

    first_ids = sample_ids(marked.limit(_MOST_MARKS_READ))
    marks = (
        sample[DUPLICATE_FIELD] for sample in read_samples(dataset, first_ids, [DUPLICATE_FIELD])
    )
    original_ids = [ObjectId(mark) for mark in dict.fromkeys(marks) if ObjectId.is_valid(mark)]

    names = ["filepath", "tags", PREVIEW_FIELD, field]
    groups: list[MarkedGroup] = []
    for original in read_samples(dataset, original_ids, names):
        if len(groups) == count:
            break
        copies = marked.match({DUPLICATE_FIELD: str(original["_id"])}).limit(_MOST_COPIES_READ)
        members = [original, *read_samples(dataset, sample_ids(copies), names)]
        if spans_splits(members) or not leaks_only:
            kept = max(members, key=lambda sample: label_count(sample, field))
            groups.append(MarkedGroup(kept, [sample for sample in members if sample is not kept]))
    return FirstGroups(groups, count_samples(marked))

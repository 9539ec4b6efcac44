"""Finds the pictures that two deliveries have both labelled, wherever the second's labels lie."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import PurePath
from typing import NamedTuple

import fiftyone as fo
import numpy as np
from bson import ObjectId

from agenticvision.curation.cleaning.copies import copies_among
from agenticvision.curation.labels.issues import as_labelled
from agenticvision.storage.conflicts import conflicts_in
from agenticvision.storage.database import Document
from agenticvision.storage.fields import BATCH_FIELD, DUPLICATE_FIELD, PARENT_FIELD, Role, role_of
from agenticvision.storage.labels import LabelFields, labels_in
from agenticvision.storage.samples import in_chunks, read_samples
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import has_samples, read_view
from agenticvision.vision.boxes import overlaps

_TWIN_OVERLAP = 0.8
_MOST_BOXES_SEARCHED_FOR_TWINS = 500
_MOST_IMAGES_READ = 500
_MOST_LABELLINGS = 4  # Nobody has one picture labelled more often.

_ROBOFLOW_SUFFIX = re.compile(r"(_[a-z]{3,4})?\.rf\.[\da-f]+$")


class TwoLabellings(NamedTuple):
    """Two sets of boxes on one picture.

    Attributes:
        are_two_deliveries: False if they lie in one list, where one object may have two names.
    """

    first: Sequence[Document]
    second: Sequence[Document]
    are_two_deliveries: bool = True


def labelled_twice(dataset: fo.Dataset, field: str) -> Iterator[TwoLabellings]:
    """Yields each pair of labellings of one picture, of which at least one is in `field`."""
    if not _is_by_people(dataset, field):
        return

    for conflict in conflicts_in(dataset, field):
        for delivered in conflict.delivered.values():
            yield TwoLabellings(conflict.present, delivered)

    for other in other_vendors_fields(dataset, field):
        for sample in read_view(dataset.exists(field).exists(other), [field, other]):
            yield TwoLabellings(labels_in(sample[field]), labels_in(sample[other]))

    for sample in read_view(dataset.exists(field).match({BATCH_FIELD: None}), [field]):
        if twins := twins_among(labels_in(sample[field])):
            first, second = zip(*twins, strict=True)
            yield TwoLabellings(first, second, are_two_deliveries=False)

    yield from _on_copies(dataset, field)


def other_vendors_fields(dataset: fo.Dataset, field: str) -> list[str]:
    """Returns the other fields with boxes that people drew."""
    fields = dataset.get_field_schema(embedded_doc_type=fo.Detections)
    not_others = {field, *(LabelFields(name).semantic for name in fields)}
    return [name for name in fields if name not in not_others and _is_by_people(dataset, name)]


def twins_among(labels: Sequence[Document]) -> list[tuple[Document, Document]]:
    """Returns the pairs of boxes that are on one object, and give it two names."""
    if len(labels) > _MOST_BOXES_SEARCHED_FOR_TWINS:
        return []
    places = [as_labelled(label).box for label in labels]
    pairs = np.argwhere(np.triu(overlaps(places, places), 1) >= _TWIN_OVERLAP).tolist()
    twins = [(labels[first], labels[second]) for first, second in pairs]
    return [(first, second) for first, second in twins if first.get("label") != second.get("label")]


def _is_by_people(dataset: fo.Dataset, field: str) -> bool:
    """A field of the user's own holds a model's boxes if they have a confidence."""
    if role := role_of(dataset.get_field(field)):
        return role is Role.LABELS
    return not has_samples(dataset.match({f"{field}.detections.confidence": {"$lt": 1}}))


def _on_copies(dataset: fo.Dataset, field: str) -> Iterator[TwoLabellings]:
    for groups in in_chunks(_groups_of_copies(dataset, field)):
        ids = sorted({sample_id for group in groups for sample_id in group})
        stored = read_samples(dataset, ids, [field, BATCH_FIELD])
        samples = {sample["_id"]: sample for sample in stored}

        for group in groups:
            present = [samples[sample_id] for sample_id in group if sample_id in samples]
            for first, second in combinations(present, 2):
                batch = first.get(BATCH_FIELD)
                if batch is None or batch != second.get(BATCH_FIELD):
                    yield TwoLabellings(labels_in(first.get(field)), labels_in(second.get(field)))


def _groups_of_copies(dataset: fo.Dataset, field: str) -> list[list[ObjectId]]:
    """Takes the groups that `find_duplicates` has marked, and looks for more among a few images."""
    labelled = dataset.match({f"{field}.detections.0": {"$exists": True}, PARENT_FIELD: None})
    batches = labelled.count_values(BATCH_FIELD) if dataset.has_field(BATCH_FIELD) else {None: 0}
    if len(batches) < 2 and None not in batches:
        return []

    marked = defaultdict(list)
    ids_by_stem = defaultdict(list)
    for sample in read_view(labelled, ["filepath", DUPLICATE_FIELD]):
        ids_by_stem[_stem_of(sample["filepath"])].append(sample["_id"])
        if ObjectId.is_valid(sample.get(DUPLICATE_FIELD)):
            marked[ObjectId(sample[DUPLICATE_FIELD])].append(sample["_id"])
    groups = [[original, *copies] for original, copies in marked.items()]

    grouped = {sample_id for group in groups for sample_id in group}
    to_read = [key for key in _worth_reading(list(ids_by_stem.values())) if key not in grouped]
    if len(to_read) > 1:
        found = copies_among(select_ids(dataset, to_read)).groups
        groups += [list(map(ObjectId, group)) for group in found]
    return [group for group in groups if len(group) <= _MOST_LABELLINGS]


def _worth_reading(namesakes: list[list[ObjectId]]) -> list[ObjectId]:
    """Returns all of a few images, and of many those whose files have the same name."""
    if sum(map(len, namesakes)) > _MOST_IMAGES_READ:
        namesakes = [ids for ids in namesakes if 1 < len(ids) <= _MOST_LABELLINGS]
    return [sample_id for ids in namesakes for sample_id in ids][:_MOST_IMAGES_READ]


def _stem_of(filepath: str) -> str:
    return _ROBOFLOW_SUFFIX.sub("", PurePath(filepath).stem)

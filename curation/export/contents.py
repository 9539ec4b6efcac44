"""Decides which samples and labels an export holds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import fiftyone as fo
from bson import ObjectId
from fiftyone import ViewField as F
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError, unknown_name
from agenticvision.curation.augmentation.following import (
    Staleness,
    stale_copies,
    summary_of,
    with_fresh_labels,
)
from agenticvision.curation.export.request import ExportRequest
from agenticvision.curation.ontology import class_lists
from agenticvision.curation.training_rule import training_images
from agenticvision.engine.reports import counted
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.label_states import LabelStates
from agenticvision.storage.schema import NAMED_LABELS, require_field
from agenticvision.storage.selections import select_ids
from agenticvision.storage.splits import GAP_TAG, SPLITS, outside_splits
from agenticvision.storage.targets import is_ignored_class
from agenticvision.storage.views import by_image, has_samples, label_path, read_view, sample_ids

_IMAGES_ONLY_NOTE = "The dataset has no labels, so only its images were written."


@dataclass
class Contents:
    """The samples of an export.

    Attributes:
        view: The samples, showing only the labels to write.
        is_training_set: Whether the rules for training data chose them.
        left_out: How many images those rules kept out, by the reason.
        notes: What was left out or assumed, in sentences.
        unfinished: The samples in `view` that are not labelled.
        relabelled: The augmented copies in `view` whose stored labels are out of date.
    """

    view: SampleCollection
    request: ExportRequest
    is_training_set: bool = False
    left_out: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    unfinished: set[ObjectId] = field(default_factory=set)
    relabelled: dict[ObjectId, Staleness] = field(default_factory=dict)

    def read(self, fields: Iterable[str]) -> Iterator[Document]:
        """Yields the stored samples, with the labels that they should have."""
        samples = read_view(self.view, fields)
        dataset = dataset_of(self.view)
        return with_fresh_labels(dataset, samples, self.request.field, self.relabelled)

    def is_labelled(self, sample: Document) -> bool:
        """Whether the sample's labels are known, even if it has none."""
        if sample.get(self.request.field) is not None:
            return True
        return self.is_training_set and sample["_id"] not in self.unfinished

    def leave_out(self, ids: set[ObjectId], reason: str) -> None:
        if ids:
            kept = [sample_id for sample_id in sample_ids(self.view) if sample_id not in ids]
            self.view = select_ids(self.view, kept)
            self.left_out[reason] = len(ids)


def everything(samples: SampleCollection, request: ExportRequest) -> Contents:
    """For the formats that carry a dataset or its files elsewhere, and train nothing."""
    return Contents(_of_classes(samples, request), request)


def training_set(samples: SampleCollection, request: ExportRequest) -> Contents:
    """Keeps the images that are training data, and of patches only their own boxes."""
    training = training_images(by_image(samples), request.field, request.include)
    training.require_any()
    view = _of_classes(training.view, request)
    if not training.has_labels:
        return Contents(view, request, notes=[_IMAGES_ONLY_NOTE, *training.notes])

    contents = Contents(view, request, True, dict(training.left_out), training.notes)
    if training.included:
        contents.unfinished = set(LabelStates(dataset_of(view), request.field).unfinished())
    _leave_out_gaps(contents)
    _leave_out_stale_copies(contents)

    if not has_samples(contents.view):
        raise InvalidInputError(" ".join(["No image is left to export.", *contents.notes]))
    return contents


def _of_classes(samples: SampleCollection, request: ExportRequest) -> SampleCollection:
    """An image without these objects is true background, but one of another class is not."""
    if request.classes is None:
        return samples

    dataset = dataset_of(samples)
    kind = require_field(dataset, request.field, *NAMED_LABELS)
    present = dataset.distinct(label_path(dataset, request.field))
    known = class_lists.in_order(dataset, request.field, present)
    for name in request.classes:
        if name not in known:
            raise unknown_name("class", name, known)

    # A place to ignore hides objects of any class.
    is_wanted = F("label").is_in([*request.classes, *filter(is_ignored_class, present)])
    return samples.filter_labels(request.field, is_wanted, only_matches=kind is fo.Classification)


def _leave_out_gaps(contents: Contents) -> None:
    gaps = set(sample_ids(outside_splits(contents.view.match_tags(GAP_TAG), *SPLITS)))
    contents.leave_out(gaps, GAP_TAG)
    if gaps:
        contents.notes.append(
            f"Left out {counted(len(gaps), 'frame')} tagged {GAP_TAG}, to keep the splits apart."
        )


def _leave_out_stale_copies(contents: Contents) -> None:
    stale = stale_copies(contents.view, contents.request.field, contents.request.include)
    contents.relabelled = {key: state for key, state in stale.items() if state.is_usable}
    contents.leave_out(stale.keys() - contents.relabelled.keys(), "stale_copies")
    contents.notes += summary_of(stale)

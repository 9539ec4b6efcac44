"""Fixes the data that a model is trained on."""

from collections.abc import Set
from dataclasses import dataclass

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.augmentation.originals import ancestry
from agenticvision.curation.detectors.examples import seen_before_notes
from agenticvision.curation.sampling.split import split
from agenticvision.curation.training_rule import Include, training_images
from agenticvision.engine.edit import editing
from agenticvision.engine.run_log import require_whole_state
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.labels import tags_of
from agenticvision.storage.schema import require_field
from agenticvision.storage.splits import SPLITS, in_splits, split_of
from agenticvision.storage.targets import targets_in
from agenticvision.storage.views import has_samples, read_view, sample_ids


@dataclass(frozen=True)
class TrainingData:
    """The samples to export.

    Attributes:
        ids: Those of all splits, in order.
        seen_hashes: The training images' hashes, with those of the images that they were made of.
        left_out: How many images are no training data, by their state.
        notes: The same, in sentences.
    """

    ids: list[ObjectId]
    seen_hashes: set[str]
    left_out: dict[str, int]
    notes: list[str]


def pin_present_state(images: SampleCollection, field: str, include: Include) -> int:
    """Splits the images if none has a split, and returns a version that holds the result.

    Only this part of training holds the dataset's lock.
    """
    with editing(images) as edit:
        require_whole_state(edit.dataset)
        require_field(images, field, fo.Detections)
        training = training_images(images, field, include)
        training.require_any()
        if not has_samples(in_splits(training.view, *SPLITS)):
            split(images, field=field, include=include)

        _require_boxes(training.view, field)
        return edit.pin_version()


def read_training_data(
    images: SampleCollection, field: str, include: Include, seen_before: Set[str]
) -> TrainingData:
    """Lists the labelled, readable images that have a split.

    A held-out one whose hash is in `seen_before` is left out.
    """
    require_field(images, field, fo.Detections)
    training = training_images(images, field, include)
    training.require_any()
    _require_boxes(training.view, field)

    ids = []
    seen_hashes: set[str] = set()
    held_out_hashes: set[str] = set()
    copies = {}
    spoilt_ids = set()
    for sample, hashes in ancestry(in_splits(training.view, *SPLITS)):
        if split_of(tags_of(sample)) != "train":
            held_out_hashes |= hashes
            if hashes.isdisjoint(seen_before):
                ids.append(sample["_id"])
            else:
                spoilt_ids.add(sample["_id"])
        elif sample.get(PARENT_FIELD):
            copies[sample["_id"]] = hashes
        else:
            ids.append(sample["_id"])
            seen_hashes |= hashes

    # A copy of an image that has since been moved to val or test would give that image away.
    for sample_id, hashes in copies.items():
        if hashes.isdisjoint(held_out_hashes):
            ids.append(sample_id)
            seen_hashes |= hashes

    if spoilt_ids.issuperset(sample_ids(in_splits(training.view, "val"))):
        raise InvalidInputError(
            "The earlier model was trained on every image of val; move others there."
        )
    notes = training.notes + seen_before_notes(len(spoilt_ids))
    return TrainingData(sorted(ids), seen_hashes, training.left_out, notes)


def _require_boxes(images: SampleCollection, field: str) -> None:
    for name in ("train", "val"):
        samples = read_view(in_splits(images, name), [field])
        if not any(targets_in(sample.get(field)) for sample in samples):
            raise InvalidInputError(
                f"The {name} split has no boxes in {field}; label more images, or run split."
            )

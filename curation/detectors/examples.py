"""Reads what our own detectors learn from, and what they are scored on."""

import random
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.augmentation.originals import is_held_out, roots_of
from agenticvision.curation.detectors.keeping_aside import clear_of, keep_aside
from agenticvision.curation.training_rule import Include, TrainingImages, training_images
from agenticvision.engine.reports import Skipped, counted
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.faults import faulty_ids
from agenticvision.storage.fields import PARENT_FIELD, RECIPE_FIELD, RESTORED_FIELD
from agenticvision.storage.labels import REJECTED, boxes_in, tags_of
from agenticvision.storage.schema import Media, require_field
from agenticvision.storage.selections import select_ids
from agenticvision.storage.splits import GAP_TAG, HELD_OUT, UNSPLIT, in_splits, split_of
from agenticvision.storage.targets import has_size, is_region, targets_in
from agenticvision.storage.views import read_view, sample_ids
from agenticvision.vision.boxes import clip
from agenticvision.vision.learning.examples import Example, Truth, classes_in


@dataclass
class Examples:
    """The images of one training.

    Attributes:
        unlabelled: Images that may be trained on, but whose objects are not all known.
        seen_hashes: Those of `train` and `unlabelled`, and of the images that they were made of.
        left_out: How many images are not labelled, by their state.
    """

    train: list[Example]
    val: list[Example]
    test: list[Example]
    unlabelled: list[Example]
    seen_hashes: set[str]
    left_out: dict[str, int]
    skipped: list[Skipped]
    notes: list[str] = field(default_factory=list)

    @property
    def classes(self) -> list[str]:
        return classes_in(example.known_truth for example in self.train + self.val)

    def __len__(self) -> int:
        return len(self.train) + len(self.val) + len(self.test) + len(self.unlabelled)


@dataclass(frozen=True)
class _Image:
    """A readable sample. `place` is a split, the gap, or `UNSPLIT`."""

    example: Example
    hashes: frozenset[str]
    place: str
    is_copy: bool

    @property
    def labels(self) -> Sequence[str]:
        return self.example.known_truth.labels


def labelled_images(images: SampleCollection, field: str, include: Include) -> TrainingImages:
    """Applies the training rule, under which an unlabelled image is here never background."""
    require_field(images, field, fo.Detections)
    labelled = training_images(images, field, set(include or ()) - {"unlabelled"})

    samples = read_view(labelled.view, [field, "tags"])
    if not any(targets_in(sample.get(field)) for sample in samples if not is_held_out(sample)):
        raise InvalidInputError(
            f"No labelled image outside val and test has a box in {field}; label some, or accept "
            "a model's labels with accept_labels."
        )
    return labelled


def read_examples(
    images: SampleCollection,
    field: str,
    include: Include = None,
    media: Media = "original",
    seed: int = 0,
    most_unlabelled: int = 0,
    seen_before: Set[str] = frozenset(),
) -> Examples:
    """Sorts images by their splits. If there is no val, it keeps some labelled ones aside as that.

    An image without a split is trained on, unless it would give a held-out one away. One whose
    hash is in `seen_before` is never scored on.

    Raises:
        InvalidInputError: If there is no box to train on.
    """
    dataset = dataset_of(images)
    labelled = labelled_images(images, field, include)
    truths = {s["_id"]: truth_in(s.get(field)) for s in read_view(labelled.view, [field])}
    unlabelled_ids = _some_unlabelled(images, truths.keys(), most_unlabelled, seed)

    read, skipped = _read(dataset, [*truths, *unlabelled_ids], truths, media)
    seen_ids = {key for key, image in read.items() if not image.hashes.isdisjoint(seen_before)}
    spoilt_ids = {key for key in seen_ids if read[key].place in HELD_OUT}
    read = {key: image for key, image in read.items() if key not in spoilt_ids}

    places, notes = _places(dataset, read, seen_ids, seed)
    notes += seen_before_notes(len(spoilt_ids))

    held_out = [image for key, image in read.items() if places.get(key) in HELD_OUT]
    held_out_hashes = {digest for image in held_out for digest in image.hashes}
    trained_on = [
        image
        for key, image in read.items()
        if places.get(key) == "train" and image.hashes.isdisjoint(held_out_hashes)
    ]

    def labelled_in(split: str) -> list[Example]:
        return [image.example for key, image in read.items() if places.get(key) == split]

    examples = Examples(
        train=[image.example for image in trained_on if image.example.truth],
        val=labelled_in("val"),
        test=labelled_in("test"),
        unlabelled=[image.example for image in trained_on if not image.example.truth],
        seen_hashes={digest for image in trained_on for digest in image.hashes},
        left_out=labelled.left_out,
        skipped=skipped,
        notes=notes,
    )
    if not any(example.known_truth.labels for example in examples.train):
        raise InvalidInputError(
            f"Every image with a box in {field} is unreadable, held out, or too like one that is "
            "held out; label others, or run split."
        )

    if too_alike := len(read.keys() & truths.keys()) - len(examples) + len(examples.unlabelled):
        notes.append(f"Left out {counted(too_alike, 'labelled image')} too like held-out ones.")
    return examples


def seen_before_notes(count: int) -> list[str]:
    """Says how many held-out images the network to start from has been trained on."""
    images = counted(count, "held-out image")
    return [f"Left out {images} that the earlier model was trained on."] if count else []


def truth_in(value: Document | None) -> Truth:
    """Returns the objects and the ignored regions of a stored field of boxes."""
    targets = targets_in(value)
    regions = [
        box
        for box in boxes_in(value)
        if is_region(box) and has_size(box) and REJECTED not in tags_of(box)
    ]
    return Truth(
        labels=[box["label"] for box in targets],
        boxes=[clip(box["bounding_box"]) for box in targets],
        regions=[clip(box["bounding_box"]) for box in regions],
    )


def _some_unlabelled(
    images: SampleCollection, labelled_ids: Iterable[ObjectId], most: int, seed: int
) -> list[ObjectId]:
    if not most:
        return []

    samples = read_view(images, ["tags", PARENT_FIELD])
    ids = {s["_id"] for s in samples if not is_held_out(s) and not s.get(PARENT_FIELD)}
    candidates = sorted(ids.difference(labelled_ids, faulty_ids(dataset_of(images))))
    return random.Random(seed).sample(candidates, min(most, len(candidates)))


def _read(
    dataset: fo.Dataset, ids: Sequence[ObjectId], truths: dict[ObjectId, Truth], media: Media
) -> tuple[dict[ObjectId, _Image], list[Skipped]]:
    ids = sorted(ids)
    run = run_tasks(select_ids(dataset, ids), [], "Reading images", ids)
    fields = ["tags", PARENT_FIELD, RECIPE_FIELD, RESTORED_FIELD]

    read = {}
    for sample, file in finished_samples(run, ids, fields):
        truth = truths.get(sample["_id"])
        example = Example(sample["filepath"], file.hash, truth)
        if media == "restored" and (restored := sample.get(RESTORED_FIELD)):
            example = Example(restored, Path(restored).stem, truth)  # It is named by its hash.

        tags = tags_of(sample)
        read[sample["_id"]] = _Image(
            example,
            hashes=frozenset({file.hash, *roots_of(sample)}),
            place=GAP_TAG if GAP_TAG in tags else split_of(tags),
            is_copy=bool(sample.get(PARENT_FIELD)),
        )
    return read, run.skipped


def _places(
    dataset: fo.Dataset, read: dict[ObjectId, _Image], seen_ids: Set[ObjectId], seed: int
) -> tuple[dict[ObjectId, str], list[str]]:
    """Returns the split of each image that is to be used, and notes on how val came about."""
    originals = {key: image for key, image in read.items() if not image.is_copy}
    places = {key: image.place for key, image in read.items() if image.place != UNSPLIT}

    def clear(ids: Sequence[ObjectId]) -> dict[ObjectId, str]:
        """Held-out images outside the view count too, since `evaluate` will use them."""
        placed = {key: places[key] for key in originals if key in places}
        for split in HELD_OUT:
            held_out = in_splits(dataset, split).match({PARENT_FIELD: None})
            placed |= dict.fromkeys(sample_ids(held_out), split)
        return dict.fromkeys(clear_of(dataset, ids, placed), "train")

    labelled = [key for key, image in originals.items() if image.example.truth]
    places |= clear([key for key in labelled if key not in places])

    notes = []
    unlabelled = [key for key in originals if not read[key].example.truth]
    if not any(read[key].labels for key, place in places.items() if place == "val"):
        classes = {key: read[key].labels for key in labelled if places.get(key) == "train"}
        divided = keep_aside(dataset, classes, seen_ids, seed)
        places |= dict.fromkeys(classes, GAP_TAG) | divided

        if aside := list(divided.values()).count("val"):
            notes.append(f"Kept {counted(aside, 'labelled image')} aside as val.")
            places = {key: places[key] for key in places.keys() - set(unlabelled)}
        else:
            notes.append("The labelled images are too few or too much alike to keep any aside.")
    places |= clear([key for key in unlabelled if key not in places])

    # A copy goes with its sources: it is trained on only if none of them is held back.
    held_back = {
        digest for key in labelled if places.get(key) != "train" for digest in read[key].hashes
    }
    for key, image in read.items():
        if image.is_copy and image.place in ("train", UNSPLIT):
            places[key] = "train" if image.hashes.isdisjoint(held_back) else GAP_TAG
    return places, notes

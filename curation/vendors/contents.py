"""Decides which images go into a package, which are blind checks, and which classes it has."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.ontology import class_lists
from agenticvision.curation.ontology.ontology import Ontology
from agenticvision.curation.vendors.examples import Examples
from agenticvision.curation.vendors.prelabels import Prelabeller
from agenticvision.engine.reports import counted
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.label_states import LabelState, LabelStates
from agenticvision.storage.sample_state import HASH_PATH
from agenticvision.storage.samples import read_samples, value_at
from agenticvision.storage.targets import is_ignored_class, targets_in
from agenticvision.storage.views import label_path, read_view, sample_ids


@dataclass(frozen=True)
class Contents:
    """What a package is to hold.

    Attributes:
        unfinished: The images to label.
        checks: The images whose labels are known.
        spared: The known images that stay behind, since the guide shows their objects.
    """

    unfinished: list[ObjectId]
    checks: list[ObjectId]
    spared: set[ObjectId]
    classes: list[str]
    examples: Examples


def choose_contents(
    images: SampleCollection,
    field: str,
    prelabeller: Prelabeller,
    classes: Sequence[str] | None,
    further_checks: int,
    seed: int,
) -> Contents:
    """Raises `InvalidInputError` if there is no class, or too few images for `further_checks`."""
    dataset = dataset_of(images)
    labelled = LabelStates(dataset, field).view(dataset, LabelState.LABELLED)
    labelled_ids = set(sample_ids(labelled))
    ids = sample_ids(images)
    unfinished = [key for key in ids if key not in labelled_ids]
    checks = [key for key in ids if key in labelled_ids]

    others = sorted(set(sample_ids(labelled.match({PARENT_FIELD: None}))).difference(ids))
    drawn = _draw_checks(dataset, others, further_checks, prelabeller, seed)

    reads = ["filepath", "metadata", PARENT_FIELD, HASH_PATH, *prelabeller.reads]
    names = _classes(dataset, field, classes, prelabeller, unfinished, checks + drawn)
    examples = Examples(names, seed)

    # A copy of a check would show its labels as well as the check itself.
    known = list(read_samples(dataset, checks + drawn, reads))
    secret_ids = {sample["_id"] for sample in known}
    secret_files = {mark for sample in known for mark in _file_marks(sample)}
    secret_files |= {sample[PARENT_FIELD] for sample in known if sample.get(PARENT_FIELD)}

    def is_public(sample: Document) -> bool:
        is_related = sample.get(PARENT_FIELD) or not secret_files.isdisjoint(_file_marks(sample))
        return not is_related and sample["_id"] not in secret_ids

    for sample in filter(is_public, read_view(labelled, reads)):
        examples.consider(sample, targets_in(sample.get(field)))
    spared = examples.spare(_without_kin(known[: len(checks)], known), field)
    for sample in filter(is_public, read_samples(dataset, unfinished, reads)):
        boxes = [*targets_in(sample.get(field)), *prelabeller.predictions(sample)]
        examples.consider(sample, boxes, is_predicted=True)

    checks = [key for key in checks + drawn if key not in spared]
    return Contents(unfinished, checks, spared, names, examples)


def _file_marks(sample: Document) -> set[str]:
    """Returns what a copy of the sample shares with it, or names it by."""
    return {sample["filepath"], str(sample["_id"]), value_at(sample, HASH_PATH)} - {None}


def _without_kin(candidates: list[Document], known: list[Document]) -> list[Document]:
    """Returns those of which no other known image is a copy."""
    marks = Counter(mark for sample in known for mark in _file_marks(sample))
    marks.update(sample[PARENT_FIELD] for sample in known if sample.get(PARENT_FIELD))
    return [
        sample
        for sample in candidates
        if not sample.get(PARENT_FIELD) and all(marks[mark] == 1 for mark in _file_marks(sample))
    ]


def _draw_checks(
    dataset: fo.Dataset, ids: list[ObjectId], count: int, prelabeller: Prelabeller, seed: int
) -> list[ObjectId]:
    """Images that have pre-labels go first, since they look like all the others."""
    if count > len(ids):
        raise InvalidInputError(
            f"checks is {count}, but the rest of the dataset has only "
            f"{counted(len(ids), 'labelled image')}."
        )
    if not count:
        return []

    shuffled = random.Random(seed).sample(ids, len(ids))
    samples = read_samples(dataset, shuffled, prelabeller.reads)
    with_prelabels = (sample["_id"] for sample in samples if prelabeller.blind(sample))
    return list(dict.fromkeys([*islice(with_prelabels, count), *shuffled]))[:count]


def _classes(
    dataset: fo.Dataset,
    field: str,
    named: Sequence[str] | None,
    prelabeller: Prelabeller,
    unfinished: list[ObjectId],
    checks: list[ObjectId],
) -> list[str]:
    """The tools refuse a box whose class they lack, so those of the pre-labels are always there."""
    sent: set[str] = set()
    for ids, prelabels_of in ((unfinished, prelabeller.unfinished), (checks, prelabeller.blind)):
        for sample in read_samples(dataset, ids, prelabeller.reads):
            sent.update(box.name for box in prelabels_of(sample))

    names = list(dict.fromkeys([*(named or _usual_classes(dataset, field)), *sorted(sent)]))
    if not names:
        raise InvalidInputError(
            "There is no class to label; name the classes, or define them with define_class."
        )
    return names


def _usual_classes(dataset: fo.Dataset, field: str) -> list[str]:
    """Returns the field's classes, and those of the ontology that are no mere parents."""
    present = dataset.distinct(label_path(dataset, field)) if dataset.has_field(field) else []
    names = class_lists.in_order(dataset, field, present)
    names = [name for name in names if name.strip() and not is_ignored_class(name)]

    ontology = Ontology.load()
    passed_over = {known.parent for known in ontology.classes}
    passed_over |= {known.name for known in ontology.find_all(names).values()}
    return names + [known.name for known in ontology.classes if known.name not in passed_over]

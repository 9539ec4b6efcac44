"""Works out the split of each sample, from a small record of each."""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from bson import ObjectId
from scipy.sparse import csr_array

from agenticvision.curation.augmentation.originals import roots_of
from agenticvision.curation.sampling.stratify import assign_splits
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PARENT_FIELD, RECIPE_FIELD
from agenticvision.storage.labels import names_in, tags_of
from agenticvision.storage.sample_state import HASH_PATH
from agenticvision.storage.samples import value_at
from agenticvision.storage.splits import HELD_OUT, SPLITS, split_of

MEMBER_FIELDS = ("tags", PARENT_FIELD, RECIPE_FIELD, HASH_PATH)
"""What `Member.of` reads, besides the labels."""


@dataclass(frozen=True, slots=True, eq=False)
class Member:
    """What a split needs to know of one sample of the dataset.

    Attributes:
        splits: The splits that it is tagged for now.
        classes: The class of each of its labels.
        roots: The hashes of the images that it was made of, or else its own.
        is_augmented: Whether it is an augmented copy.
        is_chosen: Whether it is among the samples to split.
    """

    id: ObjectId
    splits: frozenset[str]
    classes: tuple[str, ...]
    roots: tuple[str, ...]
    is_augmented: bool
    is_chosen: bool

    @classmethod
    def of(cls, sample: Document, field: str, is_chosen: bool) -> "Member":
        is_augmented = bool(sample.get(PARENT_FIELD))
        roots = roots_of(sample)
        own_hash = value_at(sample, HASH_PATH)
        if own_hash and not (roots or is_augmented):
            roots = [own_hash]

        classes = tuple(map(sys.intern, names_in(sample.get(field))))
        return cls(sample["_id"], splits_in(sample), classes, tuple(roots), is_augmented, is_chosen)


Assignment = dict[Member, str | None]
"""The split that each sample is to have. An augmented copy may have none."""


def splits_in(sample: Document) -> frozenset[str]:
    """Returns the splits that a sample is tagged for."""
    return _shared(frozenset(SPLITS).intersection(tags_of(sample)))


def assign_groups(
    groups: Sequence[Sequence[Member]], shares: Mapping[str, float], seed: int
) -> Assignment:
    """Gives the chosen members of each group one split. One that it has outside the view stays."""
    assignment: Assignment = {}
    free_groups = []
    for group in groups:
        outside = {name for member in group if not member.is_chosen for name in member.splits}
        fixed = next((name for name in SPLITS if name in outside), None)
        if fixed:
            assignment |= {member: fixed for member in group if member.is_chosen}
        else:
            free_groups.append(group)

    if free_groups:
        names = list(shares)
        wanted = np.array(list(shares.values()))
        indexes = assign_splits(_counts_of(free_groups), wanted, np.random.default_rng(seed))
        for group, index in zip(free_groups, indexes, strict=True):
            assignment |= {member: names[index] for member in group if member.is_chosen}
    return assignment


def assign_copies(members: Sequence[Member], originals: Assignment) -> Assignment:
    """Assigns the augmented copies that are chosen, or were made of `originals`.

    A copy goes to train, unless any image that it was made of is held out.
    """
    copies = [member for member in members if member.is_augmented]
    if not copies:
        return {}

    assigned_roots = {root for member in originals for root in member.roots}
    held_out_roots = {
        root
        for member in members
        if not member.is_augmented and originals.get(member, split_of(member.splits)) in HELD_OUT
        for root in member.roots
    }
    return {
        copy: "train" if held_out_roots.isdisjoint(copy.roots) else None
        for copy in copies
        if copy.is_chosen or not assigned_roots.isdisjoint(copy.roots)
    }


def _counts_of(groups: Sequence[Sequence[Member]]) -> csr_array:
    """Returns a row for each group: the number of its images, then of its boxes in each class."""
    names = sorted({name for group in groups for name in _classes_in(group)})
    column_of = {name: column for column, name in enumerate(names, start=1)}

    counts = []
    columns = []
    row_ends = [0]
    for group in groups:
        boxes = Counter(column_of[name] for name in _classes_in(group))
        for column, count in [(0, len(group)), *sorted(boxes.items())]:
            columns.append(column)
            counts.append(count)
        row_ends.append(len(counts))
    return csr_array((counts, columns, row_ends), shape=(len(groups), len(names) + 1))


def _classes_in(group: Sequence[Member]) -> Iterable[str]:
    return (name for member in group for name in member.classes)


@cache
def _shared(splits: frozenset[str]) -> frozenset[str]:
    """There are only eight such sets, so a million samples need not each hold one."""
    return splits

"""Works out the split of each sample, from a small record of each."""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from bson import ObjectId
from scipy.sparse import csr_array

from agenticvision.curation.cleaning.kinship import (
    LINEAGE_FIELDS,
    RESERVED_PATH,
    lineage_of,
    reserved_tag,
)
from agenticvision.curation.sampling.calls import PLACED_PATH, Call, Placing
from agenticvision.curation.sampling.stratify import UNASSIGNED, assign_splits
from agenticvision.storage.database import Document
from agenticvision.storage.fields import DEGRADATIONS_FIELD, PARENT_FIELD
from agenticvision.storage.labels import names_in, tags_of
from agenticvision.storage.samples import value_at
from agenticvision.storage.splits import GAP_TAG, HELD_OUT, split_of, without_splits
from agenticvision.storage.targets import target_names

MEMBER_FIELDS = ("tags", "batch", DEGRADATIONS_FIELD, PLACED_PATH, RESERVED_PATH, *LINEAGE_FIELDS)
"""What `Member.of` reads, besides the labels."""


@dataclass(frozen=True, slots=True, eq=False)
class Member:
    """What a split needs to know of one sample of the dataset.

    Attributes:
        tags: Its tags of splits and of the gap, as they are spelled now.
        placed: Where an earlier run of this very call put it, unless it was moved since.
        reserved: The tag that was kept for it when it was left out.
        classes: The class of each of its targets.
        conditions: The degradations that it is tagged with, or None if it has not been rated.
        lineage: What it shares with its augmented copies, or with its sources.
        is_augmented: Whether it is an augmented copy.
        is_chosen: Whether it is among the samples to split.
    """

    id: ObjectId
    tags: frozenset[str]
    placed: Placing | None
    reserved: str | None
    classes: tuple[str, ...]
    conditions: tuple[str, ...] | None
    batch: str
    lineage: tuple[str, ...]
    is_augmented: bool
    is_chosen: bool

    @classmethod
    def of(cls, sample: Document, call: Call, is_chosen: bool) -> "Member":
        rating = sample.get(DEGRADATIONS_FIELD)
        is_rated = isinstance(rating, dict)
        return cls(
            id=sample["_id"],
            tags=split_tags_of(sample),
            placed=placing_of(sample, call),
            reserved=reserved_tag(sample),
            classes=tuple(map(sys.intern, target_names(sample.get(call.field)))),
            conditions=tuple(map(sys.intern, names_in(rating))) if is_rated else None,
            batch=sys.intern(str(sample.get("batch") or "")),
            lineage=lineage_of(sample),
            is_augmented=bool(sample.get(PARENT_FIELD)),
            is_chosen=is_chosen,
        )

    @property
    def split(self) -> str | None:
        """The split that it has now."""
        return split_of(self.tags) if self.tags - {GAP_TAG} else None

    @property
    def home(self) -> str | None:
        """The split that it has now, or is to come back to."""
        return self.split or (self.reserved if self.reserved != GAP_TAG else None)


class Group(NamedTuple):
    """Chosen samples that go to one split. That is `split`, if it is decided already."""

    members: list[Member]
    split: str | None


Assignment = dict[Member, str | None]
"""The tag that each sample is to have: a split's, the gap's, or none."""


def split_tags_of(sample: Document) -> frozenset[str]:
    """Returns those of a sample's tags that `split` replaces."""
    return _shared(frozenset(tags_of(sample)).difference(other_tags_of(sample)))


def placing_of(sample: Document, call: Call) -> Placing | None:
    """Returns where this call put a sample, if it is still there or that place waits for it."""
    placing = call.placings.get(value_at(sample, PLACED_PATH))
    if placing and (split_tags_of(sample) == {placing.tag} or reserved_tag(sample) == placing.tag):
        return placing
    return None


def are_all_rated(members: Iterable[Member]) -> bool:
    """Conditions that only some of the images were rated for say nothing of a split."""
    return all(member.conditions is not None or member.is_augmented for member in members)


def other_tags_of(sample: Document) -> list[str]:
    return [tag for tag in without_splits(tags_of(sample)) if tag != GAP_TAG]


def assign_groups(groups: Sequence[Group], shares: Mapping[str, float], seed: int) -> Assignment:
    """Gives each group one split, so that the splits come near their shares."""
    assignment: Assignment = {member: split for members, split in groups for member in members}

    names = list(shares)
    counting = [group for group in groups if group.split is None or group.split in shares]
    if counting:
        decided = [names.index(group.split) if group.split else UNASSIGNED for group in counting]
        wanted = np.array(list(shares.values()))
        indexes = assign_splits(_counts_of(counting), wanted, np.random.default_rng(seed), decided)
        for group, index in zip(counting, indexes, strict=True):
            assignment.update(dict.fromkeys(group.members, names[index]))
    return assignment


def assign_copies(members: Sequence[Member], assigned: Assignment) -> Assignment:
    """Assigns the augmented copies that are chosen, or were made of the originals in `assigned`.

    A copy goes to train, unless any image that it was made of is kept out of train.
    """
    copies = [member for member in members if member.is_augmented and member not in assigned]
    if not copies:
        return {}

    def is_kept_out(member: Member) -> bool:
        if member in assigned:
            return assigned[member] != "train"
        return member.home in HELD_OUT or member.tags == {GAP_TAG} or member.reserved == GAP_TAG

    originals = [member for member in members if not member.is_augmented]
    assigned_keys = {key for member in originals if member in assigned for key in member.lineage}
    barred_keys = {key for member in filter(is_kept_out, originals) for key in member.lineage}
    return {
        copy: "train" if barred_keys.isdisjoint(copy.lineage) else None
        for copy in copies
        if copy.is_chosen or not assigned_keys.isdisjoint(copy.lineage)
    }


def _counts_of(groups: Sequence[Group]) -> csr_array:
    """Returns a row for each group: its size, then its count of each class, condition and batch."""
    is_rated = are_all_rated(member for group in groups for member in group.members)
    strata = sorted({stratum for group in groups for stratum in _strata_in(group, is_rated)})
    column_of = {stratum: column for column, stratum in enumerate(strata, start=1)}

    counts = []
    columns = []
    row_ends = [0]
    for group in groups:
        held = Counter(column_of[stratum] for stratum in _strata_in(group, is_rated))
        for column, count in [(0, len(group.members)), *sorted(held.items())]:
            columns.append(column)
            counts.append(count)
        row_ends.append(len(counts))
    return csr_array((counts, columns, row_ends), shape=(len(groups), len(strata) + 1))


def _strata_in(group: Group, is_rated: bool) -> Iterable[tuple[str, str]]:
    for member in group.members:
        yield from (("class", name) for name in member.classes)
        if is_rated:
            yield from (("condition", name) for name in member.conditions or ())
        if member.batch:
            yield "batch", member.batch


@cache
def _shared(tags: frozenset[str]) -> frozenset[str]:
    """There are few such sets, so a million samples need not each hold one."""
    return tags

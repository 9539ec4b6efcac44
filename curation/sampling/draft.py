"""Works out what a call of `split` would do. It changes no field but `agv_state`."""

from dataclasses import dataclass

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.cleaning.kinship import (
    RESERVED_PATH,
    Kinship,
    has_been_split,
    read_kinship,
)
from agenticvision.curation.sampling.assignment import (
    MEMBER_FIELDS,
    Assignment,
    Member,
    assign_copies,
    placing_of,
    split_tags_of,
)
from agenticvision.curation.sampling.calls import PLACED_PATH, Call
from agenticvision.curation.sampling.plan import Plan, Planner
from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.views import read_view, sample_ids


@dataclass(frozen=True)
class Draft:
    """What a call would do.

    Attributes:
        kinship: That of the images. Whole videos have none.
        plan: The places of the originals, also of those that are left out but keep theirs.
        tags: What each sample is to be tagged with, augmented copies too.
        withheld: How many augmented copies get no split, since a source is not in train.
    """

    kinship: Kinship | None
    plan: Plan
    tags: Assignment
    withheld: int

    @property
    def reserved(self) -> Assignment:
        """The places that wait for images which are left out."""
        places = self.plan.assignment
        return {member: tag for member, tag in places.items() if self.tags[member] is None}

    def place_of(self, member: Member) -> str | None:
        """Returns the tag that a sample gets now, or when it is labelled again."""
        return self.plan.assignment.get(member) or self.tags[member]


class Drafter:
    """Drafts calls for some images, of which those in `training` are to get a split."""

    def __init__(self, images: SampleCollection, training: SampleCollection) -> None:
        self._dataset = dataset_of(images)
        self._first_tags = {s["_id"]: split_tags_of(s) for s in read_view(images, ["tags"])}
        self._left_out_ids = self._first_tags.keys() - set(sample_ids(training))
        self._related: tuple[list[ObjectId], Kinship] | None = None

    def draft(self, call: Call) -> Draft:
        """An image that was labelled when this call placed it is planned for even while left out.

        So it comes back to its split, and its absence moves no other. A sample that somebody gives
        another split meanwhile counts as outside the view, so that its group follows it.
        """
        kinship = self._kinship(call)
        members = [
            Member.of(sample, call, self._first_tags.get(sample["_id"]) == split_tags_of(sample))
            for sample in read_view(self._dataset, [call.field, *MEMBER_FIELDS])
        ]
        plan = Planner(self._dataset, kinship, call.by, call.shares, call.seed).plan(members)

        left_out: Assignment = {
            member: None
            for member in members
            if member.is_chosen and member.id in self._left_out_ids
        }
        absent = {str(member.id) for member in left_out}
        left_out |= {m: None for m in members if m.is_augmented and m.lineage[0] in absent}

        copies = assign_copies(members, left_out | plan.assignment)
        withheld = sum(tag is None for tag in copies.values())
        return Draft(kinship, plan, plan.assignment | copies | left_out, withheld)

    def _kinship(self, call: Call) -> Kinship:
        ids = []
        has_original = False
        for sample in read_view(self._dataset, ["tags", PARENT_FIELD, PLACED_PATH, RESERVED_PATH]):
            if sample.get(PARENT_FIELD):
                continue

            is_chosen = sample["_id"] in self._first_tags
            has_original |= is_chosen
            if sample["_id"] in self._left_out_ids:
                placing = placing_of(sample, call)
                is_related = placing is not None and placing.was_labelled
            else:
                is_related = is_chosen or has_been_split(sample)
            if is_related:
                ids.append(sample["_id"])

        if not has_original:
            raise InvalidInputError("These are all augmented copies; split their originals too.")
        if self._related is None or self._related[0] != ids:
            self._related = ids, read_kinship(self._dataset, ids)
        return self._related[1]

"""Divides a dataset into train, val and test, without leaks."""

from collections.abc import Mapping
from typing import Annotated

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import Cause, InvalidInputError, unknown_name
from agenticvision.curation.cleaning.kinship import Kinship, has_been_split, read_kinship
from agenticvision.curation.cleaning.leaks import leaks_by
from agenticvision.curation.sampling.assignment import (
    MEMBER_FIELDS,
    PLACED_PATH,
    Assignment,
    Member,
    assign_copies,
    other_tags_of,
    placed_mark,
    split_tags_of,
)
from agenticvision.curation.sampling.groups import GROUPINGS
from agenticvision.curation.sampling.plan import Planner
from agenticvision.curation.sampling.split_report import SplitReport, count_assignment
from agenticvision.curation.scenes.layout import USUAL_SHARES
from agenticvision.curation.training_rule import Include, training_images
from agenticvision.engine.edit import EDITED_REASON, edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.parameters import Seed
from agenticvision.engine.reports import Skipped
from agenticvision.engine.step import step
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import LEAK_FIELD, PARENT_FIELD, Role, role_of
from agenticvision.storage.sample_state import STATE_FIELD, fingerprint
from agenticvision.storage.samples import SampleUpdate, read_samples
from agenticvision.storage.schema import NAMED_LABELS, require_field
from agenticvision.storage.splits import SPLITS, splits_among
from agenticvision.storage.views import image_view, read_view, require_samples, sample_ids

_NO_GROUPING = "nothing"


@step("Split into train, val and test", effects=Effect.CHANGES_DATA)
def split(
    samples: SampleCollection,
    by: Annotated[
        list[str] | None,
        Field(
            description="What stays on one side, however large; or a field, for each of its values",
            examples=[*GROUPINGS, _NO_GROUPING],
        ),
    ] = None,
    shares: Annotated[
        dict[str, Annotated[float, Field(ge=0, allow_inf_nan=False)]] | None,
        Field(description="Such as train=0.8 val=0.2; 0.7, 0.15 and 0.15 by default"),
    ] = None,
    seed: Seed = 0,
    field: Annotated[str, Field(description="The field whose classes count")] = "ground_truth",
    include: Include = None,
) -> SplitReport:
    """Tags labelled images as train, val or test, with each class in proportion and no leak.

    By default each scene, each camera's day and each picture's copies stay on one side. With too
    few scenes for that, the large ones are split by days, clips or stretches of time, and the
    frames next to a cut get no split. A group that has a split outside the view keeps it. An
    augmented copy goes to train if all of its sources do, and otherwise has no split. Earlier
    splits are replaced, under a version, but the same call made again places only new images.

    Returns:
        What each split has and lacks, what was left out, and any leak that remains.

    Raises:
        NotFoundError: If a grouping, a field or a split is unknown.
        InvalidInputError: If no image is labelled although others in the dataset are, if there
            are only augmented copies, or if no share is above 0.

    Example:
        print(agv.split(dataset, shares={"train": 0.8, "val": 0.2}))
    """
    dataset = dataset_of(samples)
    images = image_view(samples)
    shares = _normalised(shares or USUAL_SHARES)
    _check_names(dataset, by or [], field)
    require_samples(images)

    training = training_images(images, field, include)
    training.require_any()
    call = fingerprint(by, shares, seed, field)
    members, kinship, assignment = _read(images, training.view, field, call)

    plan = Planner(dataset, kinship, by, shares, seed).plan(members)
    report = SplitReport(dataset, shares=shares, left_out=training.left_out)
    report.groups = plan.group_count
    report.divided = plan.divided

    assignment |= plan.assignment
    copies = assign_copies(members, assignment)
    report.withheld = sum(tag is None for tag in copies.values())
    assignment |= copies

    edit_of(samples).record(by=by, shares=shares, seed=seed, field=field, include=include)
    _write_tags(assignment, report)
    _note_places(dataset, plan.assignment, call)
    count_assignment(assignment, report)

    leaks = leaks_by(kinship, dataset)
    _renew_leak_marks(dataset, leaks.ids)
    report.leaks = [leak.ids for leak in leaks.groups]
    report.notes = [*training.notes, *leaks.summary()]
    return report


def _normalised(shares: Mapping[str, float]) -> dict[str, float]:
    by_split = dict.fromkeys(SPLITS, 0.0)
    for name, share in shares.items():
        named_splits = splits_among([name])
        if not named_splits:
            raise unknown_name("split", name, SPLITS)
        by_split[min(named_splits)] += share

    total = sum(by_split.values())
    if not total:
        raise InvalidInputError("At least one split needs a share above 0.")
    return {name: share / total for name, share in by_split.items() if share}


def _check_names(dataset: fo.Dataset, by: list[str], field: str) -> None:
    known_names = [*GROUPINGS, _NO_GROUPING, *dataset.get_field_schema()]
    for name in by:
        if name not in known_names:
            raise unknown_name("grouping or field", name, known_names)

    if field != "ground_truth":  # A dataset without labels can be split too.
        require_field(dataset, field, *NAMED_LABELS)


def _read(
    images: SampleCollection, training: SampleCollection, field: str, call: str
) -> tuple[list[Member], Kinship, Assignment]:
    """Returns all of the dataset's samples, how they are related, and those that are left out.

    A sample that somebody gives another split meanwhile counts as outside the view, so that its
    group follows it.
    """
    dataset = dataset_of(images)
    first_tags = {sample["_id"]: split_tags_of(sample) for sample in read_view(images, ["tags"])}
    left_out_ids = first_tags.keys() - set(sample_ids(training))

    related_ids = [
        sample["_id"]
        for sample in read_view(dataset, ["tags", PARENT_FIELD])
        if (sample["_id"] in first_tags or has_been_split(sample)) and not sample.get(PARENT_FIELD)
    ]
    if first_tags.keys().isdisjoint(related_ids):
        raise InvalidInputError("These are all augmented copies; split their originals too.")
    kinship = read_kinship(dataset, [i for i in related_ids if i not in left_out_ids])

    members = [
        Member.of(sample, field, call, first_tags.get(sample["_id"]) == split_tags_of(sample))
        for sample in read_view(dataset, [field, *MEMBER_FIELDS])
    ]
    left_out = (member for member in members if member.is_chosen and member.id in left_out_ids)
    return members, kinship, dict.fromkeys(left_out)


def _write_tags(assignment: Assignment, report: SplitReport) -> None:
    moving = {
        member.id: member
        for member, tag in assignment.items()
        if member.tags != ({tag} if tag else set())
    }
    report.unchanged = len(assignment) - len(moving)

    def retag(sample: Document) -> Skipped | None:
        member = moving[sample["_id"]]
        if split_tags_of(sample) != member.tags:
            return Skipped(sample["filepath"], EDITED_REASON, Cause.EDITED, member.id)

        tag = assignment[member]
        sample["tags"] = [tag, *other_tags_of(sample)] if tag else other_tags_of(sample)
        return None

    def note_refusal(skipped: Skipped | None) -> None:
        if skipped:
            report.skipped.append(skipped)

    written = edit_of(report.dataset).update(moving, ["tags"], retag, on_done=note_refusal)
    report.processed = len(written.changed)
    report.skipped += written.skipped

    moved = (moving[sample_id] for sample_id in written.changed)
    report.replaced = sum(member.split not in (None, assignment[member]) for member in moved)


def _note_places(dataset: fo.Dataset, assignment: Assignment, call: str) -> None:
    """Lets the next run of this call know its own tags from those that came otherwise."""
    marks = {
        member.id: placed_mark(call, tag)
        for member, tag in assignment.items()
        if tag and tag != member.placed
    }
    edit_of(dataset).write(
        SampleUpdate.of(sample, {PLACED_PATH: marks[sample["_id"]]})
        for sample in read_samples(dataset, marks, [STATE_FIELD])
        if sample.get(STATE_FIELD)
    )


def _renew_leak_marks(dataset: fo.Dataset, leaking_ids: set[str]) -> None:
    """The marks that `find_duplicates` wrote were about the earlier split."""
    field = dataset.get_field(LEAK_FIELD)
    if isinstance(field, fo.BooleanField) and role_of(field) is Role.FINDING:
        edit_of(dataset).write(
            SampleUpdate.of(sample, {LEAK_FIELD: str(sample["_id"]) in leaking_ids})
            for sample in read_view(dataset.exists(LEAK_FIELD), [LEAK_FIELD])
        )

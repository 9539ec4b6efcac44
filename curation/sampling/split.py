"""Divides a dataset into train, val and test, without leaks."""

from collections.abc import Mapping
from typing import Annotated

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import Cause, unknown_name
from agenticvision.curation.cleaning.kinship import RESERVED_PATH
from agenticvision.curation.cleaning.leaks import leaks_by
from agenticvision.curation.sampling.assignment import other_tags_of, split_tags_of
from agenticvision.curation.sampling.calls import PLACED_PATH, Call, Placing, normalised
from agenticvision.curation.sampling.draft import Draft, Drafter
from agenticvision.curation.sampling.groups import GROUPINGS
from agenticvision.curation.sampling.split_report import SplitReport, count_draft
from agenticvision.curation.sampling.videos import leaking_videos, plan_videos
from agenticvision.curation.scenes.layout import USUAL_SHARES
from agenticvision.curation.training_rule import Include, training_images
from agenticvision.engine.edit import EDITED_REASON, edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.parameters import Seed
from agenticvision.engine.reports import Skipped, counted
from agenticvision.engine.step import step
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import LEAK_FIELD, Role, role_of
from agenticvision.storage.label_states import LabelStates
from agenticvision.storage.sample_state import STATE_FIELD
from agenticvision.storage.samples import SampleUpdate, read_samples
from agenticvision.storage.schema import NAMED_LABELS, require_field
from agenticvision.storage.tracks import box_fields, holds_videos
from agenticvision.storage.views import image_view, read_view, require_samples

_NO_GROUPING = "nothing"


@step("Split into train, val and test", effects=Effect.CHANGES_DATA, footage=Footage.VIDEOS)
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
    One whose labels are unfinished for a while then comes back to the split that it had.

    A track stays on one side too. Videos are tagged whole, whatever the state of their frames.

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
    are_videos = holds_videos(samples)
    samples = samples if are_videos else image_view(samples)
    call = Call(by, normalised(shares or USUAL_SHARES), seed, field.removeprefix("frames."))
    _check_names(dataset, by or [], call.field)
    require_samples(samples)

    report = SplitReport(dataset, shares=call.shares)
    if are_videos:
        plan = plan_videos(samples, call)
        draft = Draft(None, plan, plan.assignment, withheld=0)
    else:
        training = training_images(samples, field, include)
        training.require_any()
        draft = Drafter(samples, training.view).draft(call)
        report.left_out = training.left_out
        report.notes = training.notes
    count_draft(draft, report)

    edit_of(samples).record(by=by, shares=call.shares, seed=seed, field=call.field, include=include)
    _reserve_places(dataset, draft)
    _write_tags(draft, report)
    _note_places(dataset, draft, call)

    if draft.kinship:
        leaks = leaks_by(draft.kinship, dataset)
        _renew_leak_marks(dataset, leaks.ids)
        report.leaks = [leak.ids for leak in leaks.groups]
        report.notes += leaks.summary()
    else:
        report.leaks = leaking_videos(dataset)
        report.notes.append(f"{counted(len(report.leaks), 'leak')} between splits.")
    return report


def _check_names(dataset: fo.Dataset, by: list[str], field: str) -> None:
    known_names = [*GROUPINGS, _NO_GROUPING, *dataset.get_field_schema()]
    for name in by:
        if name not in known_names:
            raise unknown_name("grouping or field", name, known_names)

    if field == "ground_truth":  # A dataset without labels can be split too.
        return
    if not (holds_videos(dataset) and field in box_fields(dataset)):
        require_field(dataset, field, *NAMED_LABELS)


def _reserve_places(dataset: fo.Dataset, draft: Draft) -> None:
    """Comes before the tags are taken off, so that no place is lost if the run is stopped."""
    leaving = (member for member in draft.reserved if not member.reserved)
    _note(dataset, RESERVED_PATH, {m.id: m.placed.tag for m in leaving if m.placed})


def _write_tags(draft: Draft, report: SplitReport) -> None:
    assignment = draft.tags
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
    report.replaced = sum(m.home not in (None, draft.place_of(m)) for m in moved)


def _note_places(dataset: fo.Dataset, draft: Draft, call: Call) -> None:
    """Lets the next run of this call know its own tags from those that came otherwise."""
    unfinished = LabelStates(dataset, call.field).unfinished()

    marks = {}
    for member, tag in draft.plan.assignment.items():
        was_labelled = member.placed is not None and member.placed.was_labelled
        if tag:
            placing = Placing(tag, was_labelled or member.id not in unfinished)
            if placing != member.placed:
                marks[member.id] = call.marks[placing]
    _note(dataset, PLACED_PATH, marks)

    reserved = draft.reserved
    changed = (member for member in draft.tags if member.reserved != reserved.get(member))
    _note(dataset, RESERVED_PATH, {member.id: reserved.get(member) or "" for member in changed})


def _note(dataset: fo.Dataset, path: str, values: Mapping[ObjectId, str]) -> None:
    edit_of(dataset).write(
        SampleUpdate.of(sample, {path: values[sample["_id"]]})
        for sample in read_samples(dataset, values, [STATE_FIELD])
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

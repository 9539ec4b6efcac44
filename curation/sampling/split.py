"""Divides a dataset into train, val and test, without leaks."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import Cause, InvalidInputError, unknown_name
from agenticvision.curation.cleaning.find_duplicates import find_duplicates
from agenticvision.curation.sampling.assignment import (
    MEMBER_FIELDS,
    Assignment,
    Member,
    assign_copies,
    assign_groups,
    splits_in,
)
from agenticvision.curation.sampling.groups import GROUPINGS, Grouper
from agenticvision.engine.edit import EDITED_REASON, edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.parameters import Seed
from agenticvision.engine.reports import Report, Skipped, counted, some_of
from agenticvision.engine.runner import run_tasks
from agenticvision.engine.step import step
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.labels import tags_of
from agenticvision.storage.schema import NAMED_LABELS, require_field
from agenticvision.storage.splits import SPLITS
from agenticvision.storage.views import image_view, read_view, require_samples

_DEFAULT_SHARES = {"train": 0.7, "val": 0.15, "test": 0.15}
_NO_GROUPING = "nothing"


@dataclass
class SplitReport(Report):
    """What `split` did.

    Attributes:
        splits: How many samples each split has.
        classes: Each class's count of labels in each split.
        groups: How many groups the samples fell into.
        withheld: How many augmented copies got no split, being made of val or test images.

    Example:
        report = agv.split(dataset)
        print(report.splits, "from", report.groups, "groups")
    """

    splits: dict[str, int] = field(default_factory=dict)
    classes: dict[str, dict[str, int]] = field(default_factory=dict)
    groups: int = 0
    withheld: int = 0

    def summary(self) -> list[str]:
        sizes = ", ".join(f"{count} in {name}" for name, count in self.splits.items())
        lines = super().summary()
        lines[0] = f"{self.dataset.name}: {sizes}, from {counted(self.groups, 'group')}."

        rare_classes = [name for name, counts in self.classes.items() if not all(counts.values())]
        if not all(self.splits.values()):
            lines.append("There are too few groups to fill every split; see `by`.")
        elif rare_classes:
            lines.append(f"Not in every split: {some_of(rare_classes)}.")
        if self.withheld:
            lines.append(f"{self.withheld} augmented copies of val or test images have no split.")
        return lines


@step("Split into train, val and test", effects=Effect.CHANGES_DATA | Effect.ADDS_RESULTS)
def split(
    samples: SampleCollection,
    by: Annotated[
        list[str] | None,
        Field(
            description="What stays on one side: the first three by default, or a field's values",
            examples=[*GROUPINGS, _NO_GROUPING],
        ),
    ] = None,
    shares: Annotated[
        dict[str, Annotated[float, Field(ge=0, allow_inf_nan=False)]] | None,
        Field(description="Such as train=0.8 val=0.2; 0.7, 0.15 and 0.15 by default"),
    ] = None,
    seed: Seed = 0,
    field: Annotated[str, Field(description="The field whose classes count")] = "ground_truth",
) -> SplitReport:
    """Tags samples as train, val or test, with each class in proportion.

    Each video, each camera's day and each group of duplicates stays on one side. A group that has
    a split outside the view keeps it. An augmented copy goes to train if all of its sources do,
    and otherwise has no split. Earlier splits are replaced, under a version.

    Returns:
        How many samples, and how many labels of each class, each split has.

    Raises:
        NotFoundError: If a grouping, a field or a split is unknown.
        InvalidInputError: If there are no samples but augmented copies, or no share is above 0.

    Example:
        print(agv.split(dataset, shares={"train": 0.8, "val": 0.2}))
    """
    dataset = dataset_of(samples)
    images = image_view(samples)
    shares = _normalised(shares or _DEFAULT_SHARES)
    by = list(GROUPINGS) if by is None else by
    _check_names(dataset, by, field)
    require_samples(images)

    chosen = {sample["_id"]: splits_in(sample) for sample in read_view(images, ["tags"])}
    members, groups = _read_groups(dataset, chosen, by, field)
    if not groups:
        raise InvalidInputError("These are all augmented copies; split their originals too.")
    assignment = assign_groups(groups, shares, seed)
    assignment |= assign_copies(members, assignment)

    report = SplitReport(dataset, groups=len(groups))
    edit_of(samples).record(by=by, shares=shares, seed=seed, field=field)
    _write_tags(assignment, report)
    _count_splits(assignment, list(shares), report)
    return report


def _normalised(shares: Mapping[str, float]) -> dict[str, float]:
    for name in shares:
        if name not in SPLITS:
            raise unknown_name("split", name, SPLITS)

    total = sum(shares.values())
    if not total:
        raise InvalidInputError("At least one split needs a share above 0.")
    return {name: shares[name] / total for name in SPLITS if shares.get(name)}


def _check_names(dataset: fo.Dataset, by: list[str], field: str) -> None:
    known_names = [*GROUPINGS, _NO_GROUPING, *dataset.get_field_schema()]
    for name in by:
        if name not in known_names:
            raise unknown_name("grouping or field", name, known_names)

    if field != "ground_truth":  # A dataset without labels can be split too.
        require_field(dataset, field, *NAMED_LABELS)


def _read_groups(
    dataset: fo.Dataset, chosen: Mapping[ObjectId, frozenset[str]], by: list[str], field: str
) -> tuple[list[Member], list[list[Member]]]:
    """Returns every sample of the dataset, and the groups of originals that reach into the view.

    `chosen` has the splits that the view's samples had at first. One that somebody has given
    another since counts as outside the view, so that its group follows it.
    """
    grouper = Grouper(by, find_duplicates(dataset).groups if "duplicates" in by else [])
    if dataset.has_field(PARENT_FIELD):  # Copies know their originals by their hashes.
        run_tasks(dataset, [], "Reading images")

    members = []
    for sample in read_view(dataset, [field, *MEMBER_FIELDS, *grouper.reads]):
        member = Member.of(sample, field, chosen.get(sample["_id"]) == splits_in(sample))
        members.append(member)
        if not member.is_augmented:
            grouper.add(sample)

    groups = defaultdict(list)
    originals = (member for member in members if not member.is_augmented)
    for member, number in zip(originals, grouper.group_numbers(), strict=True):
        groups[number].append(member)
    in_view = [group for group in groups.values() if any(member.is_chosen for member in group)]
    return members, in_view


def _write_tags(assignment: Assignment, report: SplitReport) -> None:
    moving = {
        member.id: member
        for member, name in assignment.items()
        if member.splits != ({name} if name else set())
    }
    report.unchanged = len(assignment) - len(moving)

    def retag(sample: Document) -> Skipped | None:
        member = moving[sample["_id"]]
        if splits_in(sample) != member.splits:
            return Skipped(sample["filepath"], EDITED_REASON, Cause.EDITED, member.id)

        name = assignment[member]
        other_tags = [tag for tag in tags_of(sample) if tag not in SPLITS]
        sample["tags"] = [name, *other_tags] if name else other_tags
        return None

    def note_refusal(skipped: Skipped | None) -> None:
        if skipped:
            report.skipped.append(skipped)

    written = edit_of(report.dataset).update(moving, ["tags"], retag, on_done=note_refusal)
    report.processed = len(written.changed)
    report.skipped += written.skipped


def _count_splits(assignment: Assignment, names: list[str], report: SplitReport) -> None:
    sizes = Counter(assignment.values())
    report.splits = {name: sizes[name] for name in names}
    report.withheld = sizes[None]

    labels: dict[str, Counter[str | None]] = defaultdict(Counter)
    for member, name in assignment.items():
        for class_name in member.classes:
            labels[class_name][name] += 1
    for class_name in sorted(labels):
        report.classes[class_name] = {name: labels[class_name][name] for name in names}

"""Divides a dataset into train, val and test, without leaks."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import AgenticVisionError, unknown_name
from agenticvision.curation.augmentation.originals import roots_of
from agenticvision.curation.cleaning.find_duplicates import find_duplicates
from agenticvision.curation.sampling.groups import FIELDS, GROUPINGS, groups_of
from agenticvision.curation.sampling.stratify import assign_splits
from agenticvision.engine.effects import Effect
from agenticvision.engine.old_run_log import record_run
from agenticvision.engine.parameters import Seed
from agenticvision.engine.reports import Report, counted, some_of
from agenticvision.engine.runner import run_tasks
from agenticvision.engine.step import step
from agenticvision.storage import database, schema
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.history import History
from agenticvision.storage.labels import names_in
from agenticvision.storage.sample_state import STATE_FIELD, SampleState
from agenticvision.storage.samples import read_samples, write_samples
from agenticvision.storage.schema import HELD_OUT, SPLITS, split_of
from agenticvision.storage.views import image_view, require_samples

_SHARES = {"train": 0.7, "val": 0.15, "test": 0.15}
Homes = dict[ObjectId, str | None]


@dataclass
class SplitReport(Report):
    """
    Attributes:
        splits: How many samples each has.
        classes: Each class's count in each split.
        groups: How many groups the samples fell into.
        withheld: How many augmented copies got no split, being made of val or test images.
    """

    splits: dict[str, int] = field(default_factory=dict)
    classes: dict[str, dict[str, int]] = field(default_factory=dict)
    groups: int = 0
    withheld: int = 0

    def summary(self) -> list[str]:
        sizes = ", ".join(f"{count} in {name}" for name, count in self.splits.items())
        lines = [
            f"{self.dataset.name}: {sizes}, from {counted(self.groups, 'group')}.",
            *super().summary()[1:],
        ]
        if not all(self.splits.values()):
            lines.append("There are too few groups to fill every split; see `by`.")
        elif rare := [name for name, found in self.classes.items() if not all(found.values())]:
            lines.append(f"Not in every split: {some_of(rare)}.")
        if self.withheld:
            lines.append(f"{self.withheld} augmented copies of val or test images have no split.")
        return lines


@step("Split into train, val and test", effects=Effect.CHANGES_DATA)
def split(
    samples: SampleCollection,
    by: Annotated[
        list[str] | None,
        Field(
            description="What stays on one side: the first three by default, or a field's values",
            examples=[*GROUPINGS, "nothing"],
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

    Each video, each camera's day and each group of duplicates stays on one side.
    """
    dataset, images = database.dataset_of(samples), image_view(samples)
    wanted, by = _checked_shares(shares or _SHARES), list(GROUPINGS) if by is None else by
    known = [*GROUPINGS, "nothing", *dataset.get_field_schema()]
    for name in {*by} - {*known}:
        raise unknown_name("grouping or field", name, known)
    if field != "ground_truth":
        schema.require_field(dataset, field, *schema.NAMED_LABELS)
    require_samples(images)
    ids, report = set(images.values("_id")), SplitReport(dataset)
    # The whole dataset, since a group may reach past the view.
    copies = find_duplicates(dataset).groups if "duplicates" in by else []
    if dataset.has_field(PARENT_FIELD):  # Copies know their originals by their hashes.
        run_tasks(dataset, [], "Reading images")
    names = ["tags", PARENT_FIELD, STATE_FIELD, field, *FIELDS, *by]
    rows: list[Document] = [
        row | {field: names_in(row.get(field)), "chosen": row["_id"] in ids}
        for row in read_samples(dataset, dataset.values("_id"), names)
    ]
    groups = groups_of([row for row in rows if not row.get(PARENT_FIELD)], by, copies)
    if not (groups := [group for group in groups if any(row["chosen"] for row in group)]):
        raise AgenticVisionError("These are all augmented copies; split their originals too.")
    homes = _homes(groups, field, wanted, seed)
    homes |= _homes_of_copies(rows, homes)
    rows = [row for row in rows if row["_id"] in homes]
    with record_run("split", {"by": by, "shares": wanted, "seed": seed, "field": field}, report):
        _retag(rows, homes, report)
    sizes = Counter(homes.values())
    found = Counter((name, homes[row["_id"]]) for row in rows for name in row[field])
    report.splits = {name: sizes[name] for name in wanted}
    report.classes = {
        name: {s: found[name, s] for s in wanted} for name, _ in sorted(found, key=str)
    }
    report.groups, report.withheld = len(groups), sizes[None]
    return report


def _checked_shares(shares: dict[str, float]) -> dict[str, float]:
    for name in shares.keys() - {*SPLITS}:
        raise unknown_name("split", name, SPLITS)
    if not (total := sum(shares.values())):
        raise AgenticVisionError("At least one split needs a share above 0.")
    return {name: shares[name] / total for name in SPLITS if shares.get(name)}


def _homes(groups: list[list[Document]], field: str, shares: dict[str, float], seed: int) -> Homes:
    """A group that has a split outside the view keeps it."""
    pinned = dict(enumerate(map(_split_outside, groups)))
    free = [index for index, home in pinned.items() if home is None]
    tallies = [Counter(name for row in groups[index] for name in row[field]) for index in free]
    classes = sorted({name for tally in tallies for name in tally})
    counts = np.array([[0.0, *(tally[name] for name in classes)] for tally in tallies], ndmin=2)
    if free:
        counts[:, 0] = [len(groups[index]) for index in free]
        dealt = assign_splits(counts, np.array(list(shares.values())), np.random.default_rng(seed))
        pinned |= {index: list(shares)[home] for index, home in zip(free, dealt, strict=True)}
    return {
        row["_id"]: pinned[i] for i, group in enumerate(groups) for row in group if row["chosen"]
    }


def _split_outside(group: list[Document]) -> str | None:
    tags = {tag for row in group if not row["chosen"] for tag in row["tags"]}
    return next((name for name in SPLITS if name in tags), None)


def _homes_of_copies(rows: list[Document], homes: Homes) -> Homes:
    """For the augmented copies of the images in `homes`, in the view or not."""
    held_out, moved = set[str](), set[str]()
    for row in (row for row in rows if not row.get(PARENT_FIELD)):
        file = SampleState.of(row).file
        roots = roots_of(row) or ([file.hash] if file else [])
        moved.update(roots if row["_id"] in homes else ())
        held_out.update(roots if homes.get(row["_id"], split_of(row["tags"])) in HELD_OUT else ())
    return {
        row["_id"]: "train" if held_out.isdisjoint(roots_of(row)) else None
        for row in rows
        if row.get(PARENT_FIELD) and (row["chosen"] or not moved.isdisjoint(roots_of(row)))
    }


def _retag(rows: list[Document], homes: Homes, report: SplitReport) -> None:
    updates, overwrites = {}, False
    for row in rows:
        home = homes[row["_id"]]
        tags = [home] * bool(home) + [tag for tag in row["tags"] if tag not in SPLITS]
        if {*tags} != {*row["tags"]}:
            updates[row["_id"]] = {"tags": tags}
            overwrites |= bool({*SPLITS} & {*row["tags"]})
    if overwrites:
        report.saved_version = History(report.dataset).ensure_saved("split", permanent=True).number
    write_samples(report.dataset, updates)
    report.processed, report.unchanged = len(updates), len(rows) - len(updates)

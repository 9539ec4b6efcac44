"""Finds copies of a picture, and whatever leaks from one split into another."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.cleaning.copies import Grouping, group_copies
from agenticvision.curation.cleaning.leaks import find_leaks
from agenticvision.curation.cleaning.marks import (
    MARK_FIELDS,
    RECORD_KEY,
    RECORD_PATH,
    Mark,
    marks_of,
    read_marks,
)
from agenticvision.curation.quality.rating import Rating
from agenticvision.curation.quality.score_quality import scoring_tasks
from agenticvision.curation.quality.sketches import SketchTask
from agenticvision.curation.scenes.looks import LookTask
from agenticvision.engine.edit import Edit, edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.runner import run_tasks
from agenticvision.engine.step import step
from agenticvision.storage.database import Document
from agenticvision.storage.fields import DUPLICATE_FIELD, LEAK_FIELD, Role
from agenticvision.storage.samples import SampleUpdate, clear_state, read_samples, value_at
from agenticvision.storage.selections import select_ids
from agenticvision.storage.splits import HELD_OUT, in_splits
from agenticvision.storage.views import has_samples, image_view, sample_ids

_FIELDS = {
    DUPLICATE_FIELD: fo.StringField(description="The id of the original of this picture"),
    LEAK_FIELD: fo.BooleanField(description="A copy or a neighbouring frame is in another split"),
}
_MOST_SAMPLES_SHOWN = 2000


@dataclass
class DuplicatesReport(Report):
    """What `find_duplicates` found. `processed` counts the samples whose marks changed.

    Attributes:
        groups: The sample ids of each set of copies, with the original first.
        leaks: The sample ids of each set of copies or neighbouring frames that spans the splits.
        notes: What kinds of leak there are, and what the splits are allowed to share.
    """

    groups: list[list[str]] = field(default_factory=list)
    leaks: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        duplicates = counted(sum(len(group) - 1 for group in self.groups), "duplicate")
        groups = counted(len(self.groups), "group")
        return self.led_by(f"{duplicates} in {groups}.", *self.notes)

    def to_show(self) -> fo.DatasetView | None:
        """Each original, followed by its copies."""
        ids = [sample_id for group in self.groups for sample_id in group]
        if not 0 < len(ids) <= _MOST_SAMPLES_SHOWN:
            return None
        return self.dataset.select(ids, ordered=True)


@step("Find duplicates", effects=Effect.ADDS_RESULTS)
def find_duplicates(samples: SampleCollection) -> DuplicatesReport:
    """Finds flipped, cropped, recoloured, letterboxed, resized and recompressed copies.

    It writes `duplicate_of` on all but the original of each group, and `is_leak` on the copies and
    neighbouring frames that span the splits. Nothing is deleted. Two moments of one camera are not
    copies, and neither are the images that `augment` made. A value of `duplicate_of` that you have
    set or cleared by hand stays. No two files are ever compared twice.

    Args:
        samples: The images to compare with each other. Marks that are due to other samples stay.

    Returns:
        The groups of copies, and the leaks.

    Raises:
        StepFailedError: If a file changes or becomes unreadable while it is being compared.

    Example:
        report = agv.find_duplicates(dataset)
        print(len(report.groups), len(report.leaks))
    """
    edit = edit_of(samples)
    images = image_view(samples)
    if not edit.dataset.has_sample_field(DUPLICATE_FIELD):
        clear_state(edit.dataset, RECORD_KEY)  # Deleting the field is no correction of each mark.
    edit.declare(_FIELDS, Role.FINDING)

    ids = sample_ids(images)  # Fixed now, since the work may change what the view holds.
    tasks = [SketchTask(), *scoring_tasks(Rating.of(edit.dataset))]
    if has_samples(in_splits(images, *HELD_OUT)):
        tasks.append(LookTask())  # The search for leaks needs it, and it shares the decoding here.
    run = run_tasks(images, tasks, "Reading images", ids)
    grouping = group_copies(run, ids, read_marks(edit.dataset))

    report = DuplicatesReport(edit.dataset, skipped=run.skipped, groups=grouping.groups())
    leaks = find_leaks(select_ids(edit.dataset, ids), report.groups)
    report.leaks = [leak.ids for leak in leaks.groups]
    report.notes = leaks.summary()

    report.count(edit.write(_mark_updates(edit, grouping, set(map(ObjectId, leaks.ids)))))
    return report


def _mark_updates(edit: Edit, grouping: Grouping, leaking: set[ObjectId]) -> Iterator[SampleUpdate]:
    originals = {copy: original for original, copies in grouping.copies.items() for copy in copies}

    # The other half of an earlier leak may lie outside the view, or be unreadable today.
    marked_leaks = set(sample_ids(edit.dataset.match({LEAK_FIELD: True})))
    if not marked_leaks <= grouping.seen:
        leaking |= marked_leaks

    for sample in read_samples(edit.dataset, sorted(grouping.seen), MARK_FIELDS):
        values: Document = {LEAK_FIELD: sample["_id"] in leaking}
        if Mark.of(sample).is_by_hand:
            values[RECORD_PATH] = value_at(sample, RECORD_PATH) or ""
        else:
            values |= marks_of(originals.get(sample["_id"]))
        yield SampleUpdate.of(sample, values)

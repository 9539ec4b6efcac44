"""Tells which samples are copies of one picture, and changes no field but `agv_state`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.cleaning.comparisons import Comparisons, ImageFile
from agenticvision.curation.cleaning.marks import Mark, groups_by_original, read_marks
from agenticvision.curation.quality.sketches import SketchTask
from agenticvision.engine.reports import Report, Skipped
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.views import image_view, sample_ids


class Copies(NamedTuple):
    """The copies among some samples.

    Attributes:
        groups: The sample ids of each picture that is there more than once, the original first.
        skipped: The samples whose files could not be read.
    """

    groups: list[list[str]]
    skipped: list[Skipped]


class Grouping(NamedTuple):
    """The result of a search, joined with the marks of other samples and people's corrections.

    Attributes:
        seen: The samples that were looked at.
        copies: Each original's copies, in the whole dataset.
    """

    seen: set[ObjectId]
    copies: dict[ObjectId, list[ObjectId]]

    def groups(self) -> list[list[str]]:
        """Returns the groups as far as they lie among the samples that were looked at."""
        groups = (
            [str(member) for member in (original, *sorted(copies)) if member in self.seen]
            for original, copies in sorted(self.copies.items())
        )
        return [group for group in groups if len(group) > 1]


def copies_among(samples: SampleCollection) -> Copies:
    """Returns the groups of copies among the images of a dataset or view.

    Augmented copies are in none, and corrections of `duplicate_of` that were made by hand hold.
    """
    images = image_view(samples)
    ids = sample_ids(images)
    run = run_tasks(images, [SketchTask()], "Reading images", ids)
    return Copies(group_copies(run, ids, read_marks(run.dataset)).groups(), run.skipped)


def group_copies(run: Report, ids: Sequence[ObjectId], marks: Mapping[ObjectId, Mark]) -> Grouping:
    """Searches the samples that a run of `SketchTask` has finished."""
    seen = set()
    entries = []
    for sample, file in finished_samples(run, ids, [PARENT_FIELD]):
        seen.add(sample["_id"])
        mark = marks.get(sample["_id"], Mark(None, is_by_hand=False))
        is_set_apart = mark.is_by_hand and mark.original is None
        if not is_set_apart and not sample.get(PARENT_FIELD):
            rank = (mark.original is not None, file.modified_at, sample["_id"])
            entries.append((rank, ImageFile(file.hash, sample["filepath"], file.pixels)))

    # Where the pixels do not tell the original, it is the one from before, or the oldest file.
    files = {sample_id: file for (_, _, sample_id), file in sorted(entries)}
    del entries

    kept_marks = {
        sample_id: mark
        for sample_id, mark in marks.items()
        if mark.is_by_hand or sample_id not in seen or _names_unseen(mark, seen)
    }
    new_marks: dict[ObjectId, Mark] = {}
    for group in _search(files, marks):
        # Samples outside the view are not changed, so a group that reaches there keeps its head.
        reaching = (key for key in group if key in marks and _names_unseen(marks[key], seen))
        original = next(reaching, group[0])
        new_marks |= {key: Mark(original, is_by_hand=False) for key in group if key != original}
    return Grouping(seen, groups_by_original(new_marks | kept_marks))


def _names_unseen(mark: Mark, seen: set[ObjectId]) -> bool:
    return mark.original is not None and mark.original not in seen


def _search(
    files: Mapping[ObjectId, ImageFile], marks: Mapping[ObjectId, Mark]
) -> Iterator[list[ObjectId]]:
    """Yields each group of two or more, with its original first."""
    distinct: dict[str, ImageFile] = {}
    for file in files.values():
        distinct.setdefault(file.hash, file)
    known_pairs = [
        (files[sample_id].hash, files[mark.original].hash)
        for sample_id, mark in marks.items()
        if sample_id in files and mark.original and mark.original in files
    ]
    originals = Comparisons().originals_of(list(distinct.values()), known_pairs)

    groups = defaultdict(list)
    for sample_id, file in files.items():
        groups[originals.get(file.hash, file.hash)].append(sample_id)
    for group in groups.values():
        if len(group) > 1:
            yield sorted(group, key=lambda sample_id: files[sample_id].hash in originals)

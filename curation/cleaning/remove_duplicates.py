"""Keeps one sample of each group of copies."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, NamedTuple

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import SampleError
from agenticvision.curation.cleaning.find_duplicates import (
    find_duplicates,
    spans_splits,
    splits_of,
)
from agenticvision.curation.cleaning.removal import Removal, remove
from agenticvision.engine.edit import Edit, edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Skipped
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.engine.step import step
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import DUPLICATE_FIELD, LEAK_FIELD, PARENT_FIELD, Role
from agenticvision.storage.labels import labels_in
from agenticvision.storage.roles import fields_with_role
from agenticvision.storage.samples import read_samples
from agenticvision.storage.schema import NAMED_LABELS, require_field
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import has_samples, image_view, read_view, sample_ids
from agenticvision.vision.images import load_image
from agenticvision.vision.pixels import Pixels
from agenticvision.vision.signatures import same_picture

_DEFAULT_FIELD = "ground_truth"
_DIFFERENT_REASON = "it is marked as a duplicate, but the pictures differ now; run find_duplicates"

_Group = list[ObjectId]
"""The copies of one picture. That which the others were marked as duplicates of comes first."""


class Surplus(NamedTuple):
    """What `remove_duplicates` would do.

    Attributes:
        samples: A view of the samples that it would remove.
        skipped: The marked samples that would stay, since they could not be shown to be copies.
    """

    samples: SampleCollection
    skipped: list[Skipped]


class _File(NamedTuple):
    sample_id: ObjectId
    path: str
    hash: str


class _Copy(NamedTuple):
    id: ObjectId
    path: str
    splits: tuple[str, ...]
    is_augmented: bool
    label_count: int


@step("Remove duplicates", effects=Effect.CHANGES_DATA)
def remove_duplicates(
    samples: SampleCollection,
    leaks_only: Annotated[bool, Field(description="Only the copies that span the splits")] = False,
    field: Annotated[str, Field(description="The field whose labels count")] = _DEFAULT_FIELD,
) -> Removal:
    """Keeps one of each group of copies: that with the most labels, or else the best picture.

    It runs `find_duplicates` first where needed, and then compares the marked files again. So a
    sample goes only if the one that stays is readable now, and still shows the same picture.
    Augmented copies stay, unless they leak. No file is deleted.

    Args:
        samples: The images that may be removed. The copy that stays may lie outside them.

    Returns:
        The files of the removed samples, and the version that brings them back.

    Raises:
        NotFoundError: If `field` is given, and is no field of labels.

    Example:
        report = agv.remove_duplicates(dataset, leaks_only=True)
        print(report.removed)
    """
    edit = edit_of(samples)
    search = _SurplusSearch(samples, leaks_only, field)
    surplus = search.choose()

    # It chooses again once the version is saved, so that a label drawn meanwhile counts.
    if surplus:
        edit.begin()
        surplus = search.choose()

    report = remove(edit, surplus, search.skipped)
    _mend_marks(edit, search.marked_groups)
    return report


def surplus_copies(
    samples: SampleCollection, leaks_only: bool = False, field: str = _DEFAULT_FIELD
) -> Surplus:
    """Returns what `remove_duplicates` would remove, and removes nothing."""
    search = _SurplusSearch(samples, leaks_only, field)
    return Surplus(select_ids(dataset_of(samples), list(search.choose())), search.skipped)


class _SurplusSearch:
    """Checks the marked groups against the files, which may have changed since they were marked.

    Attributes:
        marked_groups: The groups that have a member in the view, as the marks give them.
        skipped: Their members that are unreadable, or no copy any more.
    """

    def __init__(self, samples: SampleCollection, leaks_only: bool, field: str) -> None:
        self._dataset = dataset_of(samples)
        self._leaks_only = leaks_only
        self._field = field
        if field != _DEFAULT_FIELD:
            require_field(self._dataset, field, *NAMED_LABELS)

        images = image_view(samples)
        self._removable_ids = set(sample_ids(images))
        if _has_unchecked(images):
            find_duplicates(images)

        self.skipped: list[Skipped] = []
        self.marked_groups = [
            group
            for group in _marked_groups(self._dataset)
            if not self._removable_ids.isdisjoint(group)
        ]
        self._confirmed_groups = self._confirm_groups()

    def choose(self) -> dict[ObjectId, str]:
        """Returns the files of the samples to remove, by id, as their labels and tags are now."""
        surplus: dict[ObjectId, str] = {}
        for copies in self._read_copies():
            if not spans_splits(copy.splits for copy in copies):
                if self._leaks_only:
                    continue
                copies = [copy for copy in copies if not copy.is_augmented]

            # The sort is stable, so among equals the best picture stays first.
            copies.sort(key=lambda copy: (copy.is_augmented, -copy.label_count))
            surplus |= {copy.id: copy.path for copy in copies[1:] if copy.id in self._removable_ids}
        return surplus

    def _read_copies(self) -> Iterator[list[_Copy]]:
        paths = {key: path for group in self._confirmed_groups for key, path in group.items()}
        names = ["filepath", "tags", PARENT_FIELD, self._field]
        copies = {
            sample["_id"]: _Copy(
                id=sample["_id"],
                path=sample["filepath"],
                splits=splits_of(sample),
                is_augmented=bool(sample.get(PARENT_FIELD)),
                label_count=len(labels_in(sample.get(self._field))),
            )
            for sample in read_samples(self._dataset, paths, names)
            if sample["filepath"] == paths[sample["_id"]]
        }
        for group in self._confirmed_groups:
            yield [copies[sample_id] for sample_id in group if sample_id in copies]

    def _confirm_groups(self) -> list[dict[ObjectId, str]]:
        """Returns the files that are still copies of each other, by their sample's id."""
        ids = list(dict.fromkeys(key for group in self.marked_groups for key in group))
        if not ids:
            return []

        run = run_tasks(self._dataset, [], "Reading images", ids)
        self.skipped += run.skipped
        files = {
            sample["_id"]: _File(sample["_id"], sample["filepath"], file.hash)
            for sample, file in finished_samples(run, ids)
        }

        confirmed = []
        with progress_bar("Comparing copies", len(self.marked_groups), "group") as advance:
            for group in self.marked_groups:
                readable = [files[sample_id] for sample_id in group if sample_id in files]
                confirmed.append({file.sample_id: file.path for file in self._copies_in(readable)})
                advance()
        return confirmed

    def _copies_in(self, files: list[_File]) -> list[_File]:
        """Returns the first file, and those of the others that show the same picture."""

        @lru_cache(maxsize=2)
        def pixels_of(path: str) -> Pixels:
            return load_image(path).pixels

        def is_copy(best: _File, file: _File) -> bool:
            if file.hash == best.hash:
                return True
            return same_picture(pixels_of(best.path), pixels_of(file.path))

        copies = files[:1]
        for file in files[1:]:
            try:
                if not is_copy(files[0], file):
                    raise SampleError(_DIFFERENT_REASON)
                copies.append(file)
            except SampleError as error:
                self.skipped.append(Skipped.of(file.path, error, file.sample_id))
        return copies


def _has_unchecked(images: SampleCollection) -> bool:
    """A view that shows only marked samples is not searched: their copies may lie outside it."""
    if LEAK_FIELD not in fields_with_role(dataset_of(images), Role.FINDING):
        return True
    return has_samples(images.exists(LEAK_FIELD, False))


def _marked_groups(dataset: fo.Dataset) -> list[_Group]:
    """No sample is in two groups, so that two never each go in favour of the other."""
    if not dataset.has_sample_field(DUPLICATE_FIELD):
        return []

    best_copies = {
        sample["_id"]: ObjectId(sample[DUPLICATE_FIELD])
        for sample in read_view(dataset.exists(DUPLICATE_FIELD), [DUPLICATE_FIELD])
        if ObjectId.is_valid(sample[DUPLICATE_FIELD])
    }
    duplicates = defaultdict(list)
    for sample_id in best_copies:
        duplicates[_end_of_chain(sample_id, best_copies)].append(sample_id)
    return [list(dict.fromkeys([best, *others])) for best, others in duplicates.items()]


def _end_of_chain(sample_id: ObjectId, best_copies: dict[ObjectId, ObjectId]) -> ObjectId:
    """Searches of different views can mark a copy of a copy, or even two samples in a circle."""
    chain = []
    while sample_id in best_copies and sample_id not in chain:
        chain.append(sample_id)
        sample_id = best_copies[sample_id]
    if sample_id in chain:
        return min(chain[chain.index(sample_id) :])
    return sample_id


def _mend_marks(edit: Edit, groups: list[_Group]) -> None:
    """Marks what is left of each group that has lost a member, now or in a run that was killed."""
    ids = (sample_id for group in groups for sample_id in group)
    splits = {
        sample["_id"]: splits_of(sample) for sample in read_samples(edit.dataset, ids, ["tags"])
    }

    marks: dict[ObjectId, Document] = {}
    for group in groups:
        remaining = [sample_id for sample_id in group if sample_id in splits]
        if len(remaining) == len(group):
            continue
        is_leak = spans_splits(splits[sample_id] for sample_id in remaining)
        for sample_id in remaining:
            duplicate_of = None if sample_id == remaining[0] else str(remaining[0])
            marks[sample_id] = {DUPLICATE_FIELD: duplicate_of, LEAK_FIELD: is_leak}

    fields = [DUPLICATE_FIELD, LEAK_FIELD]
    edit.update(marks, fields, lambda sample: sample.update(marks[sample["_id"]]))

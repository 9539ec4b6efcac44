"""Decides which samples of the marked groups go, which stay, and which labels must move."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import SampleError
from agenticvision.curation.cleaning.carrying import add_labels, label_fields, missing_labels
from agenticvision.curation.cleaning.comparisons import Comparisons, ImageFile
from agenticvision.curation.cleaning.find_duplicates import find_duplicates
from agenticvision.curation.cleaning.marks import RECORD_PATH, groups_by_original, read_marks
from agenticvision.curation.quality.sketches import SketchTask
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Skipped
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import DUPLICATE_FIELD, PARENT_FIELD
from agenticvision.storage.labels import labels_in
from agenticvision.storage.samples import in_chunks, read_samples
from agenticvision.storage.schema import NAMED_LABELS, require_field
from agenticvision.storage.splits import splits_in
from agenticvision.storage.views import has_samples, image_view, read_view, sample_ids
from agenticvision.vision.duplicates.placement import Placement

DEFAULT_FIELD = "ground_truth"

_DIFFERENT_REASON = "it is marked as a duplicate, but the pictures differ now; run find_duplicates"
_OUTSIDE_REASON = "it has labels that the copy that stays lacks, and that lies outside the view"
_GROUPS_AT_ONCE = 100


@dataclass
class Surplus:
    """What `remove_duplicates` would do.

    Attributes:
        kept_for: The sample that stays, by the id of each that goes.
        paths: The file of each sample that goes, by its id.
        carried: The labels to add to samples that stay, by their id and then by field.
        skipped: The marked samples that stay, since they are no copies or labels would be lost.
    """

    kept_for: dict[ObjectId, ObjectId] = field(default_factory=dict)
    paths: dict[ObjectId, str] = field(default_factory=dict)
    carried: dict[ObjectId, Document] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)


class _Member(NamedTuple):
    """A readable sample of a group.

    Attributes:
        placement: Where it lies in the group's first member. None if only a person vouches for it.
    """

    id: ObjectId
    path: str
    placement: Placement | None


def has_unchecked(images: SampleCollection) -> bool:
    """Whether `find_duplicates` has yet to see some of these images."""
    if not dataset_of(images).has_sample_field(DUPLICATE_FIELD):
        return True
    return has_samples(images.match({RECORD_PATH: None}))


def spans_splits(samples: Sequence[Document]) -> bool:
    return len(samples) > 1 and len(frozenset().union(*map(splits_in, samples))) > 1


def label_count(sample: Document, name: str) -> int:
    """An image that was checked and is empty counts for more than an unlabelled one."""
    return -1 if sample.get(name) is None else len(labels_in(sample[name]))


class SurplusSearch:
    """Checks the marked groups against the files, which may have changed since they were marked.

    Attributes:
        groups: The marked groups that have a member in the view, each with its original first.
    """

    def __init__(self, samples: SampleCollection, leaks_only: bool, field: str) -> None:
        self._dataset = dataset_of(samples)
        self._leaks_only = leaks_only
        self._field = field
        if field != DEFAULT_FIELD:
            require_field(self._dataset, field, *NAMED_LABELS)

        # A view that shows only marked samples is not searched: their copies may lie outside it.
        images = image_view(samples)
        self._removable_ids = set(sample_ids(images))
        if has_unchecked(images):
            find_duplicates(images)

        marks = read_marks(self._dataset, keep_dangling=True)
        self._vouched_ids = {sample_id for sample_id, mark in marks.items() if mark.is_by_hand}
        groups = ([original, *copies] for original, copies in groups_by_original(marks).items())
        self.groups = [group for group in groups if not self._removable_ids.isdisjoint(group)]

        self._skipped: list[Skipped] = []
        self._confirmed_groups = list(self._confirm_groups())

    def choose(self) -> Surplus:
        """Decides by the samples' labels and tags as they are now."""
        surplus = Surplus(skipped=list(self._skipped))
        fields = label_fields(self._dataset, self._field)
        for groups in in_chunks(self._confirmed_groups, _GROUPS_AT_ONCE):
            self._choose_in(groups, fields, surplus)
        self._choose_augmented(surplus)
        return surplus

    def _confirm_groups(self) -> Iterator[list[_Member]]:
        ids = [sample_id for group in self.groups for sample_id in group]
        if not ids:
            return
        run = run_tasks(self._dataset, [SketchTask()], "Reading images", ids)
        self._skipped += run.skipped
        files = {
            sample["_id"]: ImageFile(file.hash, sample["filepath"], file.pixels)
            for sample, file in finished_samples(run, ids, [PARENT_FIELD])
            if not sample.get(PARENT_FIELD)
        }

        comparisons = Comparisons()
        with progress_bar("Comparing copies", len(self.groups), "group") as advance:
            for group in self.groups:
                readable = {key: files.pop(key) for key in group if key in files}
                if len(readable) > 1:
                    yield list(self._confirm(readable, comparisons))
                advance()

    def _confirm(
        self, files: dict[ObjectId, ImageFile], comparisons: Comparisons
    ) -> Iterator[_Member]:
        """Yields the first of the files, and those that still show the same picture."""
        first = next(iter(files.values()))
        for chunk in in_chunks(files.items()):
            relations = comparisons.relations([(first, file) for _, file in chunk])
            for (sample_id, file), relation in zip(chunk, relations, strict=True):
                if relation or sample_id in self._vouched_ids:
                    yield _Member(sample_id, file.path, relation and relation.placement)
                else:
                    self._skipped.append(Skipped(file.path, _DIFFERENT_REASON, sample_id=sample_id))

    def _choose_in(self, groups: list[list[_Member]], fields: list[str], surplus: Surplus) -> None:
        keepers = self._keepers_of(groups)
        pairs = {
            member.id: (keeper, member)
            for group, keeper in zip(groups, keepers, strict=True)
            for member in group
            if keeper and member is not keeper and member.id in self._removable_ids
        }
        kept_ids = {keeper.id for keeper, _ in pairs.values()}
        kept = {sample["_id"]: sample for sample in read_samples(self._dataset, kept_ids, fields)}

        for copy in read_samples(self._dataset, pairs, ["filepath", *fields]):
            keeper, member = pairs[copy["_id"]]
            if keeper.id not in kept or copy["filepath"] != member.path:
                continue
            try:
                missing = missing_labels(kept[keeper.id], copy, fields, _placement(keeper, member))
                if missing and keeper.id not in self._removable_ids:
                    raise SampleError(_OUTSIDE_REASON)
            except SampleError as error:
                surplus.skipped.append(Skipped.of(member.path, error, member.id))
                continue

            if missing:
                add_labels(kept[keeper.id], missing)
                add_labels(surplus.carried.setdefault(keeper.id, {}), missing)
            surplus.kept_for[member.id] = keeper.id
            surplus.paths[member.id] = member.path

    def _keepers_of(self, groups: list[list[_Member]]) -> list[_Member | None]:
        """Returns the member that stays for each group, or None if the group is left alone."""
        places = {
            member.id: (number, rank)
            for number, group in enumerate(groups)
            for rank, member in enumerate(group)
        }
        best: dict[int, tuple[int, int]] = {}
        splits: list[frozenset[str]] = [frozenset()] * len(groups)
        for sample in read_samples(self._dataset, places, ["filepath", "tags", self._field]):
            number, rank = places[sample["_id"]]
            if sample["filepath"] == groups[number][rank].path:
                merit = (label_count(sample, self._field), -rank)
                best[number] = max(best.get(number, merit), merit)
                splits[number] |= splits_in(sample)

        return [
            group[-best[number][1]]
            if number in best and (len(splits[number]) > 1 or not self._leaks_only)
            else None
            for number, group in enumerate(groups)
        ]

    def _choose_augmented(self, surplus: Surplus) -> None:
        """An augmented copy goes only if the picture that it was made of is in another split."""
        if not self._dataset.has_sample_field(PARENT_FIELD):
            return

        copies = read_view(self._dataset.exists(PARENT_FIELD), ["filepath", "tags", PARENT_FIELD])
        for chunk in in_chunks(copies):
            parents = {
                copy["_id"]: ObjectId(copy[PARENT_FIELD])
                for copy in chunk
                if copy["_id"] in self._removable_ids and ObjectId.is_valid(copy[PARENT_FIELD])
            }
            source_ids = {
                key: surplus.kept_for.get(parent, parent) for key, parent in parents.items()
            }
            found = read_samples(self._dataset, set(source_ids.values()), ["tags"])
            sources = {source["_id"]: source for source in found}

            for copy in chunk:
                source = sources.get(source_ids.get(copy["_id"]))
                if source and spans_splits([source, copy]):
                    surplus.kept_for[copy["_id"]] = source["_id"]
                    surplus.paths[copy["_id"]] = copy["filepath"]


def _placement(keeper: _Member, member: _Member) -> Placement | None:
    if keeper.placement is None or member.placement is None:
        return None
    return keeper.placement.inverse().after(member.placement)

"""The one test of whether val and test are kept apart from train, and from each other."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.cleaning.kinship import (
    LINEAGE_FIELDS,
    RESERVED_PATH,
    Kinship,
    has_been_split,
    lineage_of,
    read_kinship,
)
from agenticvision.curation.scenes.grouping import name_of, scenes_in_words
from agenticvision.curation.scenes.layout import Cut, days_of
from agenticvision.curation.scenes.neighbours import Neighbours, timelines_of
from agenticvision.curation.scenes.partition import Partition
from agenticvision.engine.reports import counted
from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.samples import read_samples
from agenticvision.storage.splits import SPLITS, in_splits, splits_in
from agenticvision.storage.views import image_view, read_view

_Splits = dict[str, frozenset[str]]
"""The splits of each sample that has any, by its id."""


class LeakKind(StrEnum):
    """What the images of a leak are."""

    COPIES = "copies"
    TRACK = "frames of one track"
    NEIGHBOURS = "neighbouring frames"
    SCENE = "frames of one clip, scene or camera's day"
    AUGMENTED = "augmented copies and their sources"


@dataclass(frozen=True)
class Leak:
    """Images that belong in one split, and lie in several."""

    kind: LeakKind
    ids: list[str]


@dataclass
class Leaks:
    """What `find_leaks` found.

    Attributes:
        shared_scenes: The scenes that lie in several splits with no leak, since they are cut by
            time. The held-out splits then do not tell how a detector does on a new camera.
        unordered_scenes: The divided scenes whose neighbours could be told only from the pixels.
        unread: How many images could be judged only by their names and fields.
    """

    groups: list[Leak] = field(default_factory=list)
    shared_scenes: list[str] = field(default_factory=list)
    unordered_scenes: list[str] = field(default_factory=list)
    unread: int = 0

    @property
    def ids(self) -> set[str]:
        """The samples that are part of any leak."""
        return {sample_id for leak in self.groups for sample_id in leak.ids}

    def summary(self) -> list[str]:
        kinds = Counter(leak.kind for leak in self.groups)
        by_kind = "; ".join(f"{count:,} of {kind}" for kind, count in kinds.items())
        details = f", in {counted(len(self.ids), 'image')}: {by_kind}" if kinds else ""
        lines = [f"{counted(len(self.groups), 'leak')} between splits{details}."]

        if self.shared_scenes:
            lines.append(
                f"The splits share {scenes_in_words(self.shared_scenes)} at different times, so "
                "they do not measure how a detector does on a new camera."
            )
        if self.unordered_scenes:
            lines.append(
                f"No name or field gives the order of {scenes_in_words(self.unordered_scenes)}, "
                "so neighbouring frames may have been missed."
            )
        if self.unread:
            lines.append(f"{counted(self.unread, 'unreadable image')} could not be compared.")
        return lines


def find_leaks(samples: SampleCollection, copies: Sequence[Sequence[str]] | None = None) -> Leaks:
    """Finds what is too alike to lie in two splits. It changes no field but `agv_state`.

    Scenes are laid out over all of the dataset's splits, as `split` does, whatever the view holds.

    Args:
        samples: The images among which to report leaks.
        copies: The ids of each set of copies among them, if they are known already.
    """
    splits = _read_splits(samples)
    if not _span(splits.values()):
        return Leaks()

    dataset = dataset_of(samples)
    tagged = filter(has_been_split, read_view(dataset, ["tags", PARENT_FIELD, RESERVED_PATH]))
    ids = [sample["_id"] for sample in tagged if not sample.get(PARENT_FIELD)]
    return leaks_by(read_kinship(dataset, ids, copies), samples)


def leaks_by(kinship: Kinship, samples: SampleCollection) -> Leaks:
    """Like `find_leaks`, for a caller that has related the images already."""
    splits = _read_splits(samples)
    if not _span(splits.values()):
        return Leaks()

    leaks = _Search(kinship, splits).run()
    leaks.groups += _augmented_leaks(samples, splits)
    leaks.unread = sum(problem.sample_id in splits for problem in kinship.footage.skipped)
    return leaks


class _Search:
    """Holds the samples' splits against their kinship."""

    def __init__(self, kinship: Kinship, splits: _Splits) -> None:
        self._kinship = kinship
        self._footage = kinship.footage
        self._ids = [str(frame.id) for frame in kinship.footage.frames]
        self._splits = [splits.get(sample_id, frozenset()) for sample_id in self._ids]
        self._leaks = Leaks()
        self._leaking_rows: set[int] = set()

    def run(self) -> Leaks:
        layout = self._kinship.layout
        self._report(LeakKind.COPIES, [*self._kinship.copies, *self._kinship.transformed])
        self._report(LeakKind.TRACK, self._kinship.tracks)

        # A camera's different days are no leak, although `split` keeps them together if it can.
        scenes = [rows for rows in layout.wholes if self._spans(rows)]
        timelines = list(layout.neighbours.timelines)
        for rows in scenes:
            days = days_of(self._footage, rows)
            self._report(LeakKind.SCENE, days)
            if len(days) > 1:
                timelines += timelines_of(self._footage, rows)

        neighbours = Neighbours(timelines, layout.neighbours.look_alikes)
        self._report(LeakKind.NEIGHBOURS, self._parted(neighbours))

        for rows in [*scenes, *(division.rows for division in layout.divisions)]:
            if self._spans(rows) and self._leaking_rows.isdisjoint(rows):
                self._leaks.shared_scenes.append(name_of([self._footage.frames[r] for r in rows]))

        for division in layout.divisions:
            if division.cut is Cut.LOOKS and self._spans(division.rows):
                self._leaks.unordered_scenes.append(division.name)
        return self._leaks

    def _parted(self, neighbours: Neighbours) -> list[list[int]]:
        """Returns the runs of neighbours that go back and forth between splits."""
        pairs = neighbours.pairs_among(np.array([bool(names) for names in self._splits]))
        parted = [pair for pair in pairs.tolist() if self._spans(pair)]

        runs = Partition(len(self._ids))
        runs.join_each(parted)
        return runs.sets(sorted({row for pair in parted for row in pair}))

    def _spans(self, rows: list[int]) -> bool:
        return _span(self._splits[row] for row in rows)

    def _report(self, kind: LeakKind, groups: list[list[int]]) -> None:
        """Passes over a group that is reported already: copies are one scene too."""
        for group in filter(self._spans, groups):
            rows = [row for row in group if self._splits[row]]
            if not self._leaking_rows.issuperset(rows):
                self._leaks.groups.append(Leak(kind, [self._ids[row] for row in rows]))
                self._leaking_rows.update(rows)


def _read_splits(samples: SampleCollection) -> _Splits:
    tagged = read_view(in_splits(image_view(samples), *SPLITS), ["tags"])
    return {str(sample["_id"]): splits_in(sample) for sample in tagged}


def _span(splits_of_images: Iterable[frozenset[str]]) -> bool:
    """Whether these images lie in more than one split. A lone image never leaks."""
    splits = [names for names in splits_of_images if names]
    return len(splits) > 1 and len(frozenset().union(*splits)) > 1


def _augmented_leaks(samples: SampleCollection, splits: _Splits) -> Iterator[Leak]:
    dataset = dataset_of(samples)
    if not dataset.has_sample_field(PARENT_FIELD):
        return

    families = defaultdict(list)
    augmented_ids = set()
    for sample in read_samples(dataset, map(ObjectId, splits), LINEAGE_FIELDS):
        for key in lineage_of(sample):
            families[key].append(str(sample["_id"]))
        if sample.get(PARENT_FIELD):
            augmented_ids.add(str(sample["_id"]))

    reported: set[str] = set()
    for ids in sorted(families.values(), key=len, reverse=True):
        is_new = not augmented_ids.isdisjoint(ids) and not reported.issuperset(ids)
        if is_new and _span(splits[sample_id] for sample_id in ids):
            reported.update(ids)
            yield Leak(LeakKind.AUGMENTED, ids)

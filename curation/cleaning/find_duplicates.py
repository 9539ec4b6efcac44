"""Finds copies of a picture, and those that leak from one split into another."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from math import log2
from typing import NamedTuple

import fiftyone as fo
import numpy as np
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import SampleError, StepFailedError
from agenticvision.curation.quality.measurements import SIGNATURE_FIELD, stored_signature
from agenticvision.curation.quality.rating import Rating
from agenticvision.curation.quality.score_quality import scoring_tasks
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.engine.step import step
from agenticvision.storage.database import Document
from agenticvision.storage.fields import DUPLICATE_FIELD, LEAK_FIELD, SCORE_FIELD, Role
from agenticvision.storage.sample_state import FileRecord
from agenticvision.storage.samples import SampleUpdate
from agenticvision.storage.splits import SPLITS
from agenticvision.storage.views import image_view, read_view, sample_ids
from agenticvision.vision.duplicates import find_copies
from agenticvision.vision.images import load_image
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.signatures import foreground_signatures, same_picture

_FIELDS = {
    DUPLICATE_FIELD: fo.StringField(description="The id of the best copy of this picture"),
    LEAK_FIELD: fo.BooleanField(description="A copy of this picture is in another split"),
}

# Copies score much alike. So more pixels count most, and lighter compression a little.
_MERIT_OF_TWICE_THE_PIXELS = 20
_MERIT_OF_TWICE_THE_BYTES = 4

_LARGE_IMAGE_PIXELS = 30_000_000
_CACHED_IMAGES = 8
_CACHED_LARGE_IMAGES = 2


@dataclass
class DuplicatesReport(Report):
    """What `find_duplicates` found. `processed` counts the samples whose marks changed.

    Attributes:
        groups: The sample ids of each set of copies, with the best one first.
        leaks: The groups that lie in more than one split.
    """

    groups: list[list[str]] = field(default_factory=list)
    leaks: list[list[str]] = field(default_factory=list)

    def summary(self) -> list[str]:
        duplicates = counted(sum(len(group) - 1 for group in self.groups), "duplicate")
        groups = counted(len(self.groups), "group")
        leaks = counted(len(self.leaks), "leak")
        return [*super().summary(), f"{duplicates} in {groups}; {leaks} between splits."]


class _Picture(NamedTuple):
    id: ObjectId
    path: str
    file: FileRecord
    signature: Floats
    splits: tuple[str, ...]
    merit: float


class _Marks(NamedTuple):
    duplicate_of: str | None = None
    is_leak: bool | None = None

    def as_document(self) -> Document:
        return {DUPLICATE_FIELD: self.duplicate_of, LEAK_FIELD: self.is_leak}


@step("Find duplicates", effects=Effect.ADDS_RESULTS)
def find_duplicates(samples: SampleCollection) -> DuplicatesReport:
    """Finds exact, resized and recompressed copies, and near-identical video frames.

    It writes `duplicate_of` on all but the best of each group, and `is_leak` on the groups that
    span the splits. Nothing is deleted. Two images are copies only if no small region of them
    differs, so a frame with a distant swimmer is not a copy of the empty sea.

    Args:
        samples: The images to compare with each other. Marks that are due to other samples stay.

    Returns:
        The groups of copies, and which of them leak.

    Raises:
        StepFailedError: If a file becomes unreadable while it is being compared.

    Example:
        report = agv.find_duplicates(dataset)
        print(len(report.groups), len(report.leaks))
    """
    edit = edit_of(samples)
    images = image_view(samples)
    edit.declare(_FIELDS, Role.FINDING)

    # Both are fixed now. The work may change what the view holds, and people may change marks.
    ids = sample_ids(images)
    old_marks = _read_marks(edit.dataset)

    scored = run_tasks(images, scoring_tasks(Rating.of(edit.dataset)), "Reading images", ids)
    groups = _group_copies(_read_pictures(scored, ids))

    report = DuplicatesReport(edit.dataset, skipped=scored.skipped)
    report.groups = [_ids_of(group) for group in groups if len(group) > 1]
    report.leaks = [_ids_of(group) for group in groups if _leaks(group)]
    report.count(edit.write(_mark_updates(groups, old_marks)))
    return report


def splits_of(sample: Document) -> tuple[str, ...]:
    """Returns every split that a stored sample is tagged for."""
    return tuple(split for split in SPLITS if split in (sample.get("tags") or ()))


def spans_splits(splits_of_copies: Iterable[tuple[str, ...]]) -> bool:
    """Whether the copies of a picture lie in more than one split. A lone image never leaks."""
    copies = list(splits_of_copies)
    return len(copies) > 1 and len({split for splits in copies for split in splits}) > 1


def _read_marks(dataset: fo.Dataset) -> dict[str, _Marks]:
    """Returns the marks of every sample in the dataset, by its id."""
    return {
        str(sample["_id"]): _Marks(sample.get(DUPLICATE_FIELD), sample.get(LEAK_FIELD))
        for sample in read_view(dataset, _FIELDS)
    }


def _read_pictures(scored: Report, ids: list[ObjectId]) -> list[_Picture]:
    """Returns the readable images, the best first."""
    pictures = [
        _Picture(
            id=stored["_id"],
            path=stored["filepath"],
            file=file,
            signature=stored_signature(stored),
            splits=splits_of(stored),
            merit=_merit(stored[SCORE_FIELD], file),
        )
        for stored, file in finished_samples(scored, ids, ["tags", SCORE_FIELD, SIGNATURE_FIELD])
    ]
    return sorted(pictures, key=lambda picture: (-picture.merit, picture.id))


def _merit(score: float, file: FileRecord) -> float:
    for_pixels = _MERIT_OF_TWICE_THE_PIXELS * log2(file.pixels)
    for_bytes = _MERIT_OF_TWICE_THE_BYTES * log2(file.size_bytes / file.pixels)
    return score + for_pixels + for_bytes


def _group_copies(pictures: list[_Picture]) -> list[list[_Picture]]:
    """Puts every picture into a group, which keeps their order. Most groups have one member."""
    if not pictures:
        return []

    by_hash = defaultdict(list)
    for picture in pictures:
        by_hash[picture.file.hash].append(picture)
    equal_files = list(by_hash.values())
    has_large_images = any(picture.file.pixels >= _LARGE_IMAGE_PIXELS for picture in pictures)

    @lru_cache(maxsize=_CACHED_LARGE_IMAGES if has_large_images else _CACHED_IMAGES)
    def pixels_of(row: int) -> Pixels:
        path = equal_files[row][0].path
        try:
            return load_image(path).pixels
        except SampleError as error:
            raise StepFailedError(f"{path} could not be read a second time: {error}.") from error

    copies = find_copies(
        signatures=np.stack([files[0].signature for files in equal_files]),
        tell_apart=partial(foreground_signatures, pixels_of),
        is_copy=lambda best_row, row: same_picture(pixels_of(best_row), pixels_of(row)),
    )
    groups: dict[int, list[_Picture]] = defaultdict(list)
    with progress_bar("Comparing look-alikes", len(equal_files)) as advance:
        for row, best_row in copies:
            groups[best_row] += equal_files[row]
            advance()
    return list(groups.values())


def _mark_updates(
    groups: list[list[_Picture]], old_marks: dict[str, _Marks]
) -> Iterator[SampleUpdate]:
    """A mark stays if it is due to a sample outside the view, or to one that was not readable."""
    unseen_ids = old_marks.keys() - {str(picture.id) for group in groups for picture in group}
    unseen_leaks = {
        old_marks[sample_id].duplicate_of or sample_id
        for sample_id in unseen_ids
        if old_marks[sample_id].is_leak
    }

    for group in groups:
        best = group[0]
        is_leak = _leaks(group)
        for picture in group:
            old = old_marks.get(str(picture.id), _Marks())
            if picture is best:
                duplicate_of = old.duplicate_of if old.duplicate_of in unseen_ids else None
            else:
                duplicate_of = str(best.id)
            old_group = old.duplicate_of or str(picture.id)

            new = _Marks(duplicate_of, is_leak or old_group in unseen_leaks)
            yield SampleUpdate.of({"_id": picture.id, **old.as_document()}, new.as_document())


def _leaks(group: list[_Picture]) -> bool:
    return spans_splits(picture.splits for picture in group)


def _ids_of(group: list[_Picture]) -> list[str]:
    return [str(picture.id) for picture in group]

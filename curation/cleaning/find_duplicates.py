"""Finds copies of a picture, and those that leak from one split into another."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache, partial
from math import log2
from typing import NamedTuple

import fiftyone as fo
import numpy as np
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import AgenticVisionError, SampleError
from agenticvision.curation.quality.measurements import SIGNATURE_FIELD, stored_signature
from agenticvision.curation.quality.rating import Rating
from agenticvision.curation.quality.score_quality import scoring_tasks
from agenticvision.engine.effects import Effect
from agenticvision.engine.old_run_log import record_run
from agenticvision.engine.progress import progress_bar
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.engine.step import step
from agenticvision.storage import database, schema
from agenticvision.storage.fields import SCORE_FIELD
from agenticvision.storage.history import History
from agenticvision.storage.sample_state import FileRecord
from agenticvision.storage.samples import write_samples
from agenticvision.storage.schema import SPLITS
from agenticvision.storage.views import image_view
from agenticvision.vision.duplicates import find_copies
from agenticvision.vision.images import load_image
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.signatures import foreground_signatures, same_picture

_FIELDS = {
    "duplicate_of": fo.StringField(description="The id of the best copy of this picture"),
    "is_leak": fo.BooleanField(description="A copy of this picture is in another split"),
}


@dataclass
class DuplicatesReport(Report):
    """
    Attributes:
        groups: The sample ids of each set of copies, with the one to keep first.
        leaks: The groups that lie in more than one split.
    """

    groups: list[list[str]] = field(default_factory=list)
    leaks: list[list[str]] = field(default_factory=list)

    def summary(self) -> list[str]:
        copies = sum(len(group) - 1 for group in self.groups)
        found = f"{counted(copies, 'duplicate')} in {counted(len(self.groups), 'group')}"
        return [*super().summary(), f"{found}; {counted(len(self.leaks), 'leak')} between splits."]


class _Picture(NamedTuple):
    id: ObjectId
    path: str
    file: FileRecord
    signature: Floats
    splits: frozenset[str]
    merit: float
    marks: tuple[str | None, bool | None]


@step("Find duplicates", effects=Effect.ADDS_RESULTS)
def find_duplicates(samples: SampleCollection) -> DuplicatesReport:
    """Finds exact, resized and recompressed copies, and near-identical video frames.

    Writes `duplicate_of` on all but the best of each group, and `is_leak` on groups that span
    the splits. Nothing is deleted.
    """
    dataset, samples = database.dataset_of(samples), image_view(samples)
    schema.check_fields(dataset, _FIELDS)
    ids = samples.values("_id")  # Before the fields that the view may filter on have changed.
    scored = run_tasks(samples, scoring_tasks(Rating.of(dataset)), "Reading images")
    report = DuplicatesReport(dataset, skipped=scored.skipped, saved_version=scored.saved_version)
    with record_run("find_duplicates", {}, report):
        groups = _group(_read_pictures(scored, ids))
        _mark(groups, report, elsewhere=set(map(str, dataset.values("_id"))) - set(map(str, ids)))
    return report


def _read_pictures(scored: Report, ids: list[ObjectId]) -> list[_Picture]:
    """Best first."""
    names = ["tags", SCORE_FIELD, SIGNATURE_FIELD, *_FIELDS]
    pictures = [
        _Picture(
            id=stored["_id"],
            path=stored["filepath"],
            file=file,
            signature=stored_signature(stored),
            splits=frozenset(SPLITS).intersection(stored.get("tags") or ()),
            merit=_merit(stored[SCORE_FIELD], file),
            marks=(stored.get("duplicate_of"), stored.get("is_leak")),
        )
        for stored, file in finished_samples(scored, ids, names)
    ]
    return sorted(pictures, key=lambda picture: (-picture.merit, picture.id))


def _merit(score: float, file: FileRecord) -> float:
    """Copies score much alike, so more pixels count most, and lighter compression a little."""
    return score + 20 * log2(file.pixels) + 4 * log2(file.size_bytes / file.pixels)


def _group(pictures: list[_Picture]) -> list[list[_Picture]]:
    by_content = defaultdict(list)
    for picture in pictures:
        by_content[picture.file.hash].append(picture)
    files = list(by_content.values())
    if not files:
        return []

    @lru_cache(maxsize=8 if max(each.file.pixels for each in pictures) < 30_000_000 else 2)
    def pixels_of(row: int) -> Pixels:
        try:
            return load_image(files[row][0].path).pixels
        except SampleError as error:
            raise AgenticVisionError(f"{files[row][0].path} changed meanwhile: {error}.") from error

    copies = find_copies(
        signatures=np.stack([same[0].signature for same in files]),
        tell_apart=partial(foreground_signatures, pixels_of),
        is_copy=lambda keeper, row: same_picture(pixels_of(keeper), pixels_of(row)),
    )
    groups: dict[int, list[_Picture]] = defaultdict(list)
    with progress_bar("Comparing look-alikes", len(files)) as advance:
        for row, keeper in copies:
            groups[keeper] += files[row]
            advance()
    return list(groups.values())


def _mark(groups: list[list[_Picture]], report: DuplicatesReport, elsewhere: set[str]) -> None:
    """Keeps the marks that may be due to samples `elsewhere`, outside the view."""
    updates, overwrites = {}, False
    for group in groups:
        ids = [str(picture.id) for picture in group]
        leaks = len(group) > 1 and len(frozenset().union(*(each.splits for each in group))) > 1
        report.groups += [ids] if len(group) > 1 else []
        report.leaks += [ids] if leaks else []
        for picture in group:
            copied, leaked = picture.marks
            kept = copied if copied in elsewhere else None
            marks = (kept if picture is group[0] else ids[0], leaks or bool(leaked and elsewhere))
            if marks != picture.marks:
                updates[picture.id] = dict(zip(_FIELDS, marks, strict=True))
                overwrites |= picture.marks != (None, None)
    if overwrites and not report.saved_version:
        report.saved_version = History(report.dataset).ensure_saved("find_duplicates").number
    schema.declare_fields(report.dataset, _FIELDS)
    write_samples(report.dataset, updates)
    report.processed = len(updates)
    report.unchanged = sum(map(len, groups)) - len(updates)

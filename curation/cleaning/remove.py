"""Takes duplicates and broken files out of a dataset. The files themselves stay."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Annotated

from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.curation.cleaning.find_duplicates import find_duplicates
from agenticvision.curation.quality.rating import Rating
from agenticvision.curation.quality.score_quality import scoring_tasks
from agenticvision.engine.effects import Effect
from agenticvision.engine.old_run_log import record_run
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.runner import run_tasks
from agenticvision.engine.step import step
from agenticvision.storage import database
from agenticvision.storage.database import Document
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.history import History
from agenticvision.storage.labels import labels_in
from agenticvision.storage.samples import write_samples
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import image_view, read_view


@dataclass
class Removal(Report):
    """`removed` are the samples' files."""

    removed: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        if not self.removed:
            return [f"{self.dataset.name}: there was nothing to remove."]
        return [
            f"{self.dataset.name}: removed {counted(len(self.removed), 'sample')}.",
            f"Checking out version {self.saved_version} brings them back.",
        ]


@step("Remove duplicates", effects=Effect.CHANGES_DATA)
def remove_duplicates(
    samples: SampleCollection,
    leaks_only: Annotated[bool, Field(description="Only the copies that span the splits")] = False,
    field: Annotated[str, Field(description="The field whose labels count")] = "ground_truth",
) -> Removal:
    """Keeps one of each group of copies: that with the most labels, or else the best picture.

    Augmented copies stay, unless they leak.
    """
    doomed, marks = surplus_copies(samples, leaks_only, field)
    report = _remove(doomed, "remove_duplicates")
    write_samples(report.dataset, marks)
    return report


def surplus_copies(
    samples: SampleCollection, leaks_only: bool = False, field: str = "ground_truth"
) -> tuple[SampleCollection, dict[ObjectId, Document]]:
    """The samples to remove, and the new marks of the copies that stay."""
    dataset, images = database.dataset_of(samples), image_view(samples)
    ids = images.values("_id")
    # The other copies may lie outside a view that shows the marked ones.
    if not dataset.has_field("duplicate_of") or images.exists("is_leak", False).limit(1).count():
        find_duplicates(images)
    marked = dataset.exists("duplicate_of")
    members = dataset.select([*marked.values("id"), *marked.distinct("duplicate_of")])
    groups, inside = defaultdict(list), set(ids)
    for each in read_view(members, ["duplicate_of", "is_leak", PARENT_FIELD, field]):
        if each.get("is_leak") or not (leaks_only or each.get(PARENT_FIELD)):
            groups[each.get("duplicate_of") or str(each["_id"])].append(each)

    def merit(sample: Document) -> tuple[bool, int, bool]:
        is_original, is_best = not sample.get(PARENT_FIELD), not sample.get("duplicate_of")
        return is_original, len(labels_in(sample.get(field))), is_best

    doomed, marks = [], {}
    for group in groups.values():
        keeper, *copies = sorted(group, key=merit, reverse=True)
        doomed += [each["_id"] for each in copies if each["_id"] in inside]
        left = [each for each in copies if each["_id"] not in inside]
        if len(left) < len(copies):
            leaks = bool(left and keeper.get("is_leak"))
            marks[keeper["_id"]] = {"duplicate_of": None, "is_leak": leaks}
            marks |= {each["_id"]: {"duplicate_of": str(keeper["_id"])} for each in left}
    return dataset.select(list(map(str, doomed))), marks


@step("Remove broken images", effects=Effect.CHANGES_DATA)
def remove_broken(
    samples: SampleCollection,
    blank: Annotated[bool, Field(description="Also the frames of one flat colour")] = True,
) -> Removal:
    """Removes the samples whose file is missing or cannot be read, and blank frames."""
    return _remove(broken_among(samples, blank), "remove_broken")


def broken_among(samples: SampleCollection, blank: bool = True) -> SampleCollection:
    dataset, images = database.dataset_of(samples), image_view(samples)
    ids = images.values("_id")
    read = run_tasks(images, scoring_tasks(Rating.of(dataset)), "Reading", ids)
    unreadable = {"filepath": {"$in": [path for path, _ in read.skipped]}}
    return select_ids(dataset, ids).match({"$or": [unreadable, *[{"is_blank": True}] * blank]})


def _remove(doomed: SampleCollection, name: str) -> Removal:
    ids, paths = doomed.values(["id", "filepath"])
    report = Removal(database.dataset_of(doomed), processed=len(ids), removed=paths)
    if ids:
        report.saved_version = History(report.dataset).ensure_saved(name, permanent=True).number
        with record_run(name, {}, report):
            report.dataset.delete_samples(ids)
    return report

"""The labels panel's queue of doubtful labels and predictions."""

from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.errors import ConflictError, NotFoundError
from agenticvision.curation.labels.accept_labels import accept_labels
from agenticvision.curation.labels.review import taken_into
from agenticvision.curation.reporting.concerns import sources_of_doubts, undecided
from agenticvision.curation.reporting.label_statistics import Labels
from agenticvision.engine.edit import editing
from agenticvision.panels.request import Request
from agenticvision.storage.aggregations import PICTURE, group_counts, one_if
from agenticvision.storage.database import Document
from agenticvision.storage.fields import Role
from agenticvision.storage.labels import ACCEPTED, REJECTED, labels_in
from agenticvision.storage.roles import fields_with_role
from agenticvision.storage.samples import read_samples
from agenticvision.storage.views import aggregate, boxes_field, by_image

Verdict = Literal["accepted", "rejected"]
Group = Literal["doubtful", "confident"]

_PAGE_SIZE = 24
_ISSUES_SUFFIX = "_issues"


@dataclass(frozen=True)
class Doubt:
    """A prediction, or a suggested fix to the label that `old_label` and `old_box` describe."""

    id: ObjectId
    sample_id: ObjectId
    picture: str
    label: str | None
    box: list[float] | None
    confidence: float | None
    fix: str | None
    reason: str | None
    old_label: str | None
    old_box: list[float] | None


@dataclass(frozen=True)
class Counts:
    """What a field still holds for its target.

    Attributes:
        doubtful: The fixes and uncertain predictions with no verdict. Applying leaves them.
        confident: The other predictions with no verdict. Applying takes them.
        accepted: Those that are accepted, but not yet applied.
        empty_images: The unlabelled images on which every prediction is rejected. Applying marks
            them as checked and empty.
    """

    doubtful: int = 0
    confident: int = 0
    accepted: int = 0
    empty_images: int = 0


@dataclass(frozen=True)
class ReviewQueue:
    """The first page of one `group` of the labels in `source`, which is one of `sources`.

    Attributes:
        target: The field that accepted labels go into.
    """

    sources: list[str] = field(default_factory=list)
    source: str | None = None
    target: str | None = None
    counts: Counts = Counts()
    group: Group = "doubtful"
    items: list[Doubt] = field(default_factory=list)


def queue(request: Request, source: str | None = None, group: Group | None = None) -> ReviewQueue:
    """A group that is empty gives way to the other one."""
    samples = _reviewed_samples(request)
    sources = sources_of_doubts(samples)
    if not sources:
        return ReviewQueue()

    labels = Labels.of(samples, source if source in sources else sources[0])
    counts = _count(samples, labels)
    shows_confident = counts.confident and (group == "confident" or not counts.doubtful)
    group = "confident" if shows_confident else "doubtful"

    items = _first_page(request.dataset, samples, labels, group)
    return ReviewQueue(sources, labels.field, _target_of(labels.field), counts, group, items)


def judge(
    request: Request, source: str, sample_id: str, label_id: str, verdict: Verdict | None
) -> None:
    """Tags one label with a verdict, or takes its verdict back. It does not wait for any step."""

    def set_verdict(sample: Document) -> bool:
        for label in labels_in(sample.get(source)):
            if str(label["_id"]) == label_id:
                others = [tag for tag in label.get("tags") or () if tag not in (ACCEPTED, REJECTED)]
                label["tags"] = [*others, verdict] if verdict else others
                return True
        return False

    was_found: list[bool] = []
    with editing(request.dataset, "Review a label", shared=True) as edit:
        result = edit.update([ObjectId(sample_id)], [source], set_verdict, on_done=was_found.append)

    if result.skipped:
        raise ConflictError(f"The verdict was not saved: {result.skipped[0].reason}.")
    if not any(was_found):
        raise NotFoundError("This label is no longer there.")


def accept(request: Request, source: str) -> str:
    """Applies what is accepted or confident. Every fix needs a verdict, as it changes a label."""
    samples = _reviewed_samples(request)
    if _holds_fixes(samples, source):
        samples = samples.filter_labels(source, fo.ViewField("tags").contains(ACCEPTED))
    work = partial(accept_labels, samples, source, _target_of(source))
    return request.start_job(accept_labels.label, work)


def _reviewed_samples(request: Request) -> SampleCollection:
    """Of a view of patches, only the boxes that it shows are reviewed and applied."""
    view = request.view
    return by_image(view) if boxes_field(view) else request.samples


def _first_page(
    dataset: fo.Dataset, samples: SampleCollection, labels: Labels, group: Group
) -> list[Doubt]:
    """The likeliest of the doubtful labels come first, and the least sure of the confident ones."""
    in_group = _those(labels, _conditions(samples, labels)[group])
    stages: list[Document] = [
        {"$project": {"picture": PICTURE, "label": in_group}},
        {"$unwind": "$label"},
        {"$sort": {"label.confidence": -1 if group == "doubtful" else 1, "label._id": 1}},
        {"$limit": _PAGE_SIZE},
    ]
    rows = list(aggregate(samples, stages))

    target = _target_of(labels.field)
    old_labels = {
        str(label["_id"]): label
        for sample in read_samples(dataset, [row["_id"] for row in rows], [target])
        for label in labels_in(sample.get(target))
    }
    return [_doubt_in(row, old_labels.get(row["label"].get("label_id"), {})) for row in rows]


def _doubt_in(row: Document, old_label: Document) -> Doubt:
    label = row["label"]
    return Doubt(
        id=label["_id"],
        sample_id=row["_id"],
        picture=row["picture"],
        label=label.get("label"),
        box=label.get("bounding_box"),
        confidence=label.get("confidence"),
        fix=label.get("fix"),
        reason=label.get("reason"),
        old_label=old_label.get("label"),
        old_box=old_label.get("bounding_box"),
    )


def _count(samples: SampleCollection, labels: Labels) -> Counts:
    sums: Document = {
        name: {"$sum": {"$size": _those(labels, condition)}}
        for name, condition in _conditions(samples, labels).items()
    }
    if labels.has_boxes and not _holds_fixes(samples, labels.field):
        sums["empty_images"] = one_if(_is_found_empty(labels))

    rows = group_counts(samples, {}, sums)
    return Counts(**{name: rows[0][name] for name in sums}) if rows else Counts()


def _conditions(samples: SampleCollection, labels: Labels) -> dict[str, Document]:
    """Returns the condition on `$$this` for each of the labels' `Counts`."""
    is_offered = {
        "$and": [
            {"$ifNull": ["$$this.label", False]},
            {"$not": _is_tagged(REJECTED)},
            {"$not": _is_tagged(taken_into(_target_of(labels.field)))},
        ]
    }
    is_accepted = _is_tagged(ACCEPTED)
    is_doubtful = undecided(samples, labels.field)
    return {
        "doubtful": {"$and": [is_offered, is_doubtful]},
        "confident": {"$and": [is_offered, {"$not": is_doubtful}, {"$not": is_accepted}]},
        "accepted": {"$and": [is_offered, is_accepted]},
    }


def _is_found_empty(labels: Labels) -> Document:
    rejected_count = {"$size": _those(labels, _is_tagged(REJECTED))}
    return {
        "$and": [
            {"$not": f"${_target_of(labels.field)}"},
            {"$gt": [rejected_count, 0]},
            {"$eq": [rejected_count, {"$size": labels.as_list}]},
        ]
    }


def _is_tagged(tag: str) -> Document:
    return {"$in": [tag, {"$ifNull": ["$$this.tags", []]}]}


def _those(labels: Labels, condition: Document) -> Document:
    return {"$filter": {"input": labels.as_list, "cond": condition}}


def _holds_fixes(samples: SampleCollection, source: str) -> bool:
    return source in fields_with_role(samples, Role.FIXES)


def _target_of(source: str) -> str:
    if source.endswith(_ISSUES_SUFFIX):
        return source.removesuffix(_ISSUES_SUFFIX)
    return "ground_truth"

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
from agenticvision.storage.aggregations import PICTURE, group_counts, run_concurrently
from agenticvision.storage.database import Document
from agenticvision.storage.labels import ACCEPTED, REJECTED, labels_in
from agenticvision.storage.samples import read_samples
from agenticvision.storage.views import aggregate

Verdict = Literal["accepted", "rejected"]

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
class ReviewQueue:
    """The first page of the doubts in `source`, which is one of `sources`.

    Attributes:
        target: The field that accepted labels go into.
        waiting: How many have no verdict yet.
        accepted: How many are accepted, but not yet in `target`.
    """

    sources: list[str] = field(default_factory=list)
    source: str | None = None
    target: str | None = None
    waiting: int = 0
    accepted: int = 0
    items: list[Doubt] = field(default_factory=list)


def queue(request: Request, source: str | None = None) -> ReviewQueue:
    samples = request.samples
    sources = sources_of_doubts(samples)
    if not sources:
        return ReviewQueue()

    labels = Labels.of(samples, source if source in sources else sources[0])
    doubts, (waiting, accepted) = run_concurrently(
        partial(_likeliest_doubts, request.dataset, samples, labels),
        partial(_count_waiting_and_accepted, samples, labels),
    )
    return ReviewQueue(sources, labels.field, _target_of(labels.field), waiting, accepted, doubts)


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
    accepted = request.samples.filter_labels(source, fo.ViewField("tags").contains(ACCEPTED))
    work = partial(accept_labels, accepted, source, _target_of(source))
    return request.start_job(accept_labels.label, work)


def _likeliest_doubts(
    dataset: fo.Dataset, samples: SampleCollection, labels: Labels
) -> list[Doubt]:
    stages: list[Document] = [
        {"$project": {"picture": PICTURE, "label": _waiting_in(samples, labels)}},
        {"$unwind": "$label"},
        {"$sort": {"label.confidence": -1, "label._id": 1}},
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


def _count_waiting_and_accepted(samples: SampleCollection, labels: Labels) -> tuple[int, int]:
    tags = {"$ifNull": ["$$this.tags", []]}
    is_accepted = {"$in": [ACCEPTED, tags]}
    is_taken = {"$in": [taken_into(_target_of(labels.field)), tags]}
    is_ready = {"$and": [is_accepted, {"$not": is_taken}]}
    sums = {
        "waiting": {"$sum": {"$size": _waiting_in(samples, labels)}},
        "accepted": {"$sum": {"$size": {"$filter": {"input": labels.as_list, "cond": is_ready}}}},
    }
    rows = group_counts(samples, {}, sums)
    return (rows[0]["waiting"], rows[0]["accepted"]) if rows else (0, 0)


def _waiting_in(samples: SampleCollection, labels: Labels) -> Document:
    return {"$filter": {"input": labels.as_list, "cond": undecided(samples, labels.field)}}


def _target_of(source: str) -> str:
    if source.endswith(_ISSUES_SUFFIX):
        return source.removesuffix(_ISSUES_SUFFIX)
    return "ground_truth"

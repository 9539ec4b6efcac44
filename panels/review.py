"""The labels panel's queue of doubtful labels and predictions."""

from functools import partial
from typing import Literal

import fiftyone as fo
from bson import ObjectId

from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.labels.accept_labels import accept_labels
from agenticvision.curation.labels.review import ACCEPTED, REJECTED, taken_into
from agenticvision.curation.reporting.concerns import sources_of_doubts, undecided
from agenticvision.curation.reporting.label_statistics import Labels
from agenticvision.engine.jobs import BackgroundJob
from agenticvision.panels.request import Request
from agenticvision.storage.aggregations import PICTURE, group_counts, run_concurrently
from agenticvision.storage.database import Document
from agenticvision.storage.labels import labels_in
from agenticvision.storage.samples import read_samples, tag_label
from agenticvision.storage.views import aggregate

_PAGE = 24


def queue(request: Request, source: str | None = None) -> Document:
    """The likeliest first."""
    if not (sources := sources_of_doubts(samples := request.samples)):
        return {"sources": [], "items": []}
    labels = Labels.of(samples, source if source and source in sources else sources[0])
    target = _target_of(labels.field)
    waiting = {"$filter": {"input": labels.as_list, "cond": undecided(labels.field)}}
    tags = {"$ifNull": ["$$this.tags", []]}
    is_ready = [{"$in": [ACCEPTED, tags]}, {"$not": {"$in": [taken_into(target), tags]}}]
    ready = {"$filter": {"input": labels.as_list, "cond": {"$and": is_ready}}}
    stages: list[Document] = [
        {"$project": {"picture": PICTURE, "one": waiting}},
        {"$unwind": "$one"},
        {"$sort": {"one.confidence": -1, "one._id": 1}},
        {"$limit": _PAGE},
    ]
    sums = {"waiting": {"$sum": {"$size": waiting}}, "accepted": {"$sum": {"$size": ready}}}
    rows, totals = run_concurrently(
        lambda: list(aggregate(samples, stages)), partial(group_counts, samples, {}, sums)
    )
    owners = read_samples(request.dataset, [row["_id"] for row in rows], [target])
    own = {str(box["_id"]): box for each in owners for box in labels_in(each.get(target))}
    answer = {"sources": sources, "source": labels.field, "target": target}
    return answer | (totals or [{}])[0] | {"items": [_item(row, own) for row in rows]}


def _item(row: Document, own: dict[str, Document]) -> Document:
    label = row["one"]
    before = own.get(label.get("label_id"), {})
    return {
        "id": label["_id"],
        "sample": row["_id"],
        "picture": row["picture"],
        "box": label.get("bounding_box"),
        "was": {"label": before.get("label"), "box": before.get("bounding_box")},
        **{key: label.get(key) for key in ("label", "confidence", "issue", "reason", "fix")},
    }


def judge(
    request: Request,
    source: str,
    sample_id: str,
    label_id: str,
    verdict: Literal["accepted", "rejected"] | None,
) -> None:
    """None takes a verdict back."""
    labels, owner = Labels.of(request.dataset, source), ObjectId(sample_id)
    stored = read_samples(request.dataset, [owner], [source])
    for label in (each for sample in stored for each in labels_in(sample.get(source))):
        if str(label["_id"]) == label_id:
            tags = [tag for tag in label.get("tags") or () if tag not in (ACCEPTED, REJECTED)]
            tags += [verdict] if verdict else []
            tag_label(request.dataset, owner, labels.root, label["_id"], tags)
            return
    raise AgenticVisionError("This label is no longer there.")


def accept(request: Request, source: str) -> str:
    chosen = request.samples.filter_labels(source, fo.ViewField("tags").contains(ACCEPTED))
    work = partial(accept_labels, chosen, source, _target_of(source))
    return str(BackgroundJob(accept_labels.label, request.dataset.name, work).id)


def _target_of(source: str) -> str:
    return source.removesuffix("_issues") if source.endswith("_issues") else "ground_truth"

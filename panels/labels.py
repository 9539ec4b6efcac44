"""The labels panel's class names."""

from functools import partial

from fiftyone.core.collections import SampleCollection

from agenticvision.curation.labels.standardize_labels import standardize_labels
from agenticvision.curation.ontology.names import why_not_a_class
from agenticvision.curation.reporting.charts.chart import Pick
from agenticvision.curation.reporting.charts.overview import label_pick
from agenticvision.curation.reporting.label_statistics import Labels, label_fields
from agenticvision.engine.jobs import BackgroundJob
from agenticvision.panels.request import Request
from agenticvision.storage.aggregations import PICTURE, equals, run_concurrently
from agenticvision.storage.database import Document
from agenticvision.storage.views import aggregate

_EXAMPLES, _SAMPLES_SKIMMED, _MOST_SOUGHT = 3, 2000, 300


def class_names(request: Request, field: str | None = None) -> Document:
    if not (fields := label_fields(samples := request.samples)):
        return {"fields": [], "classes": []}
    labels = Labels.of(samples, field if field and field in fields else fields[0])
    counts, examples = run_concurrently(
        partial(labels.by_class_and_split, samples), partial(_examples, samples, labels)
    )
    if rare := [name for name in counts if name not in examples][:_MOST_SOUGHT]:
        theirs = samples.match({f"{labels.root}.label": {"$in": rare}})
        examples = _examples(theirs, labels) | examples
    classes = [
        {
            "name": name,
            "count": sum(by_split.values()),
            "flaw": why_not_a_class(name),
            "examples": examples.get(name, []),
            "pick": _pick(labels, name),
        }
        for name, by_split in counts.items()
    ]
    return {"fields": fields, "field": labels.field, "classes": classes}


def propose(request: Request, field: str) -> list[Document]:
    proposal = standardize_labels(request.samples, field=field)
    return [
        {"old": k, "new": v, "reason": proposal.reasons[k]} for k, v in proposal.mapping.items()
    ]


def apply(request: Request, field: str, mapping: list[tuple[str, str | None]]) -> str:
    work = partial(standardize_labels, request.samples, dict(mapping), field)
    return str(BackgroundJob(standardize_labels.label, request.dataset.name, work).id)


def _pick(labels: Labels, name: str) -> Pick:
    return label_pick(name, labels, equals("$$this.label", name))


def _examples(samples: SampleCollection, labels: Labels) -> dict[str, list[Document]]:
    """The largest boxes of each class among the first samples."""
    sides = [{"$arrayElemAt": ["$one.bounding_box", index]} for index in (2, 3)]
    example = {"id": "$_id", "picture": "$picture", "box": "$one.bounding_box"}
    largest = {"$topN": {"n": _EXAMPLES, "sortBy": {"area": -1}, "output": example}}
    stages: list[Document] = [
        {"$limit": _SAMPLES_SKIMMED},
        {"$project": {"picture": PICTURE, "one": f"${labels.root}"}},
        {"$unwind": "$one"},
        {"$set": {"area": {"$multiply": sides}}},
        {"$group": {"_id": "$one.label", "examples": largest}},
    ]
    rows = aggregate(samples, stages) if samples.media_type == "image" else ()
    return {row["_id"]: row["examples"] for row in rows}

"""The labels panel's class names."""

from dataclasses import dataclass
from functools import partial

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.labels.standardize_labels import NewClasses, standardize_labels
from agenticvision.curation.ontology.names import why_not_a_class
from agenticvision.curation.reporting.charts.chart import Pick
from agenticvision.curation.reporting.charts.overview import label_pick
from agenticvision.curation.reporting.label_statistics import Labels, label_fields
from agenticvision.panels.request import Request
from agenticvision.storage.aggregations import PICTURE, equals, run_concurrently
from agenticvision.storage.database import Document
from agenticvision.storage.views import aggregate

_EXAMPLES_PER_CLASS = 3
_SAMPLES_SKIMMED = 2000
_MOST_RARE_CLASSES = 300
_GAPS_SHOWN = 5


@dataclass(frozen=True)
class Example:
    """A box of some class, in the sample `id`. A whole image's label has none."""

    id: ObjectId
    picture: str
    box: list[float] | None = None


@dataclass(frozen=True)
class ClassRow:
    """One class name. `flaw` says why it cannot be a class, if it cannot."""

    name: str
    count: int
    flaw: str | None
    examples: list[Example]
    pick: Pick


@dataclass(frozen=True)
class ClassNames:
    """The classes of `field`, which is one of `fields`."""

    fields: list[str]
    field: str | None
    classes: list[ClassRow]


@dataclass(frozen=True)
class ProposedChange:
    """A class's new name. It `is_waiting` if only labels that are in conflict have the old one."""

    old: str
    new: str
    reason: str
    is_waiting: bool


@dataclass(frozen=True)
class ProposedChanges:
    """The sure merges, the doubtful ones, and what to know of batches that lack a class."""

    sure: list[ProposedChange]
    doubtful: list[ProposedChange]
    warnings: list[str]


def class_names(request: Request, field: str | None = None) -> ClassNames:
    samples = request.samples
    fields = label_fields(samples)
    if not fields:
        return ClassNames([], None, [])

    labels = Labels.of(samples, field if field in fields else fields[0])
    counts, examples = run_concurrently(
        partial(labels.by_class_and_split, samples), partial(_examples, samples, labels)
    )
    rare_names = [name for name in counts if name not in examples][:_MOST_RARE_CLASSES]
    if rare_names:
        with_rare = samples.match({f"{labels.root}.label": {"$in": rare_names}})
        examples = _examples(with_rare, labels) | examples

    rows = [
        ClassRow(
            name=name,
            count=sum(by_split.values()),
            flaw=why_not_a_class(name),
            examples=examples.get(name, []),
            pick=label_pick(name, labels, equals("$$this.label", name)),
        )
        for name, by_split in counts.items()
    ]
    return ClassNames(fields, labels.field, rows)


def propose(request: Request, field: str) -> ProposedChanges:
    proposal = standardize_labels(request.samples, field=field)

    def changes(merges: dict[str, str]) -> list[ProposedChange]:
        return [
            ProposedChange(old, new, proposal.reasons[old], is_waiting=old not in proposal.counts)
            for old, new in merges.items()
        ]

    warnings = [str(gap) for gap in proposal.gaps[:_GAPS_SHOWN]]
    return ProposedChanges(changes(proposal.mapping), changes(proposal.suggested), warnings)


def apply(request: Request, field: str, mapping: list[tuple[str, str | None]]) -> str:
    """What was typed is a name, even if it holds the colon or the bar of a split."""
    whole_names: dict[str, NewClasses] = {
        old: None if new is None else {new: None} for old, new in mapping
    }
    work = partial(standardize_labels, request.samples, whole_names, field)
    return request.start_job(standardize_labels.label, work)


def _examples(samples: SampleCollection, labels: Labels) -> dict[str, list[Example]]:
    """Returns the largest boxes of each class among the first samples."""
    if samples.media_type != "image":
        return {}

    width = {"$arrayElemAt": ["$label.bounding_box", 2]}
    height = {"$arrayElemAt": ["$label.bounding_box", 3]}
    example = {"id": "$_id", "picture": "$picture", "box": "$label.bounding_box"}
    largest = {"$topN": {"n": _EXAMPLES_PER_CLASS, "sortBy": {"area": -1}, "output": example}}
    stages: list[Document] = [
        {"$limit": _SAMPLES_SKIMMED},
        {"$project": {"picture": PICTURE, "label": f"${labels.root}"}},
        {"$unwind": "$label"},
        {"$set": {"area": {"$multiply": [width, height]}}},
        {"$group": {"_id": "$label.label", "examples": largest}},
    ]
    return {
        row["_id"]: [Example(**found) for found in row["examples"]]
        for row in aggregate(samples, stages)
    }

"""Takes reviewed predictions, or suggested fixes, into the user's own labels."""

from collections import Counter
from dataclasses import dataclass
from typing import Annotated

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.labels.merging import LabelMerger
from agenticvision.curation.labels.review import ACCEPTED, REJECTED, REVIEW, taken_into
from agenticvision.curation.ontology import class_lists
from agenticvision.engine.effects import Effect
from agenticvision.engine.old_run_log import record_run
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.step import step
from agenticvision.storage import database, schema
from agenticvision.storage.fields import AUTO_LABELS_FIELD
from agenticvision.storage.history import History
from agenticvision.storage.labels import LabelFields, labels_in
from agenticvision.storage.samples import in_chunks, read_samples, write_samples
from agenticvision.storage.views import by_image, label_path, read_view


@dataclass
class AcceptanceReport(Report):
    """Counts of labels.

    Attributes:
        known: Left out, since the field has that object already.
        outdated: Fixes that were dropped, since their box had been edited meanwhile.
        waiting: Uncertain ones, which nobody has tagged as accepted.
        version: The one that holds the result.
    """

    added: int = 0
    changed: int = 0
    removed: int = 0
    known: int = 0
    outdated: int = 0
    waiting: int = 0
    version: int | None = None

    def summary(self) -> list[str]:
        added = counted(self.added, "label")
        done = f"{added} added, {self.changed} changed, {self.removed} removed"
        notes = {
            f"{self.known} were labelled already.": self.known,
            f"{self.outdated} fixes no longer fitted their boxes.": self.outdated,
            f"{self.waiting} uncertain ones wait to be tagged as {ACCEPTED}.": self.waiting,
            f"This is version {self.version}, after {self.saved_version}.": self.version,
        }
        return [f"{self.dataset.name}: {done}.", *(line for line, due in notes.items() if due)]


@step("Accept labels or fixes", effects=Effect.CHANGES_DATA)
def accept_labels(
    samples: SampleCollection,
    source: Annotated[
        str, Field(description="A field of predictions, or of issues such as ground_truth_issues")
    ] = AUTO_LABELS_FIELD,
    field: Annotated[str, Field(description="The field with your own labels")] = "ground_truth",
    uncertain: Annotated[
        bool, Field(description="Also take those that are still tagged for review")
    ] = False,
) -> AcceptanceReport:
    """Takes the predictions or fixes that the view shows into your own labels, as a new version.

    It leaves those tagged as rejected, and uncertain ones that are not tagged as accepted.
    """
    dataset = database.dataset_of(samples)
    kind = schema.require_field(dataset, source, fo.Detections, fo.Classification)
    if source == field or (source.endswith("_issues") and source != f"{field}_issues"):
        raise AgenticVisionError(f"{source} holds nothing that is meant for the field {field}.")
    own, theirs = LabelFields(field), LabelFields(source)
    fields = {field: schema.embedded(kind, "Accepted labels")}
    if dataset.has_field(theirs.polygons):
        fields[own.polygons] = schema.embedded(fo.Polylines, "Accepted outlines")
    schema.check_fields(dataset, fields)
    report, outcomes, names = AcceptanceReport(dataset), Counter[str](), set[str]()
    chosen = _chosen(samples, source, field, uncertain, outcomes)
    spellings = class_lists.respellings(
        dataset, field, dataset.distinct(label_path(dataset, source))
    )
    stored = read_samples(dataset, list(chosen), [*own.all, source, theirs.polygons])
    with record_run("accept_labels", {"source": source, "field": field}, report):
        for some in in_chunks(stored):
            updates: dict[ObjectId, database.Document] = {}
            for sample in some:
                (ledger := LabelMerger(sample, source, field, spellings)).take(
                    chosen[sample["_id"]]
                )
                outcomes.update(ledger.outcomes)
                names |= ledger.classes
                updates |= {sample["_id"]: update} if (update := ledger.update) else {}
            if updates and not report.saved_version:
                saved = History(dataset).ensure_saved("accept_labels", permanent=True)
                report.saved_version = saved.number
                schema.declare_fields(dataset, fields)
            write_samples(dataset, updates)
            report.processed += len(updates)
    if report.processed:
        if dataset.classes.get(field):
            class_lists.merge(dataset, field, dict.fromkeys(sorted(names)))
        report.version = History(dataset).commit(f"Accepted {source} into {field}").number
    report.unchanged = len(chosen) - report.processed
    vars(report).update(outcomes)
    return report


def _chosen(
    samples: SampleCollection, source: str, field: str, uncertain: bool, outcomes: Counter[str]
) -> dict[ObjectId, set[ObjectId]]:
    """The labels to take, by sample."""
    chosen: dict[ObjectId, set[ObjectId]] = {}
    for sample in read_view(by_image(samples), [source]):
        for label in labels_in(sample.get(source)):
            tags = label.get("tags") or ()
            if REJECTED in tags or taken_into(field) in tags or label.get("label") is None:
                continue
            if REVIEW in tags and not (uncertain or ACCEPTED in tags):
                outcomes["waiting"] += 1
            else:
                chosen.setdefault(sample["_id"], set()).add(label["_id"])
    return chosen

"""Ranks the labels that are likely wrong, or those on which two vendors disagree."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.labels.auto_label import DetectorName
from agenticvision.curation.labels.comparison import Agreement, Comparison
from agenticvision.curation.labels.concepts import concepts_named, own_classes
from agenticvision.curation.labels.crops import LabelAt, look_at
from agenticvision.curation.labels.issues import Issue, IssueWriter, as_labelled
from agenticvision.curation.labels.tasks import DetectTask
from agenticvision.curation.ontology.names import why_not_a_class
from agenticvision.engine.effects import Effect
from agenticvision.engine.old_run_log import record_run
from agenticvision.engine.reports import Report
from agenticvision.engine.runner import finished_samples, run_tasks
from agenticvision.engine.step import step
from agenticvision.storage import database, schema
from agenticvision.storage.database import Document
from agenticvision.storage.labels import labels_in
from agenticvision.storage.models import detector_name
from agenticvision.storage.samples import read_samples
from agenticvision.storage.views import image_view
from agenticvision.vision.detection.audit import Audit, Finding
from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.detection.loading import load_detector
from agenticvision.vision.zero_shot import Concept, ZeroShotClassifier

_LOWEST_CONFIDENCE = 0.05
_SHOWN = 5


@dataclass
class IssuesReport(Report):
    """`issues` come likeliest first. `agreement` is by class, where two fields were compared."""

    issues: list[Issue] = field(default_factory=list)
    agreement: dict[str, Agreement] = field(default_factory=dict)
    saved_view: str = ""

    def summary(self) -> list[str]:
        if not self.issues:
            return [f"{self.dataset.name}: no issues were found."]
        kinds = Counter(each.kind for each in self.issues).most_common()
        counts = ", ".join(f"{count} {kind.replace('_', ' ')}" for kind, count in kinds)
        lines = [f"{self.dataset.name}: {counts}. They are in the saved view {self.saved_view!r}."]
        for name, tally in sorted(self.agreement.items(), key=lambda pair: -pair[1].disputed)[:20]:
            lines.append(f"{name}: {tally}.")
        if not self.agreement:
            lines += [f"{each.reason}: {each.filepath}" for each in self.issues[:_SHOWN]]
        return lines


@step("Find label issues", effects=Effect.ADDS_RESULTS | Effect.TAKES_TIME)
def find_label_issues(
    samples: SampleCollection,
    field: Annotated[str, Field(description="The field of boxes to check")] = "ground_truth",
    compare: Annotated[
        str | None,
        Field(description="Another vendor's field, to hold it against instead of a model"),
    ] = None,
    model: Annotated[
        DetectorName | None, Field(description="The detector to ask, as auto_label takes it")
    ] = None,
    threshold: Annotated[
        float, Field(ge=0, le=1, description="The lowest score to report; lower finds more")
    ] = 0.3,
) -> IssuesReport:
    """Ranks wrong classes and missing, doubled, loose and degenerate boxes, each with a fix.

    It tags the boxes, and writes the fixes to `<field>_issues` for `accept_labels` to take.
    """
    dataset, images = database.dataset_of(samples), image_view(samples)
    for name in filter(None, (field, compare)):
        schema.require_field(dataset, name, fo.Detections)
        images = images.exists(name)
    if not (ids := images.values("_id")) or compare == field:
        raise AgenticVisionError(
            f"No sample here is labelled in {field}{' and another field' if compare else ''}."
        )
    report, names = IssuesReport(dataset), dataset.distinct(f"{field}.detections.label")
    writer = IssueWriter(field, report)
    if compare:
        theirs = dataset.distinct(f"{compare}.detections.label")
        spellings = own_classes(concepts_named(names), theirs)
        comparison = Comparison(compare, {name: spellings.get(name, name) for name in theirs})
        report.agreement, findings = comparison.by_class, _compared(ids, writer, comparison)
    else:
        concepts = concepts_named([name for name in names if not why_not_a_class(name)])
        findings = _audited(ids, writer, concepts, None if model is None else detector_name(model))
    choices = {"field": field, "compare": compare, "threshold": threshold}
    with record_run("find_label_issues", choices, report):
        for sample, found in findings:
            writer.add(sample, (each for each in found if each.score >= threshold))
        writer.flush()
    report.issues = sorted(writer.issues, key=lambda each: -each.score)
    report.agreement, report.saved_view = dict(report.agreement), writer.save_view()
    return report


def _compared(
    ids: Sequence[ObjectId], writer: IssueWriter, comparison: Comparison
) -> Iterator[tuple[Document, Iterable[Finding]]]:
    field, wanted = writer.field, [*writer.reads, comparison.other]
    for sample in read_samples(writer.report.dataset, ids, wanted):
        both = ([*map(as_labelled, labels_in(sample[name]))] for name in (field, comparison.other))
        yield sample, comparison.findings(*both)


def _audited(
    ids: Sequence[ObjectId], writer: IssueWriter, concepts: list[Concept], model: str | None
) -> Iterator[tuple[Document, Iterable[Finding]]]:
    dataset, field = writer.report.dataset, writer.field
    if model and not (detector := load_detector(model)).takes_prompts:
        known = own_classes(concepts, detector.classes).values()
        concepts = [each for each in concepts if each.name in known]
    if not concepts:
        raise AgenticVisionError(f"{field} has no class that {model or 'a model'} could look for.")
    task = DetectTask(model, concepts, _LOWEST_CONFIDENCE, f"{field}_predictions")
    run = run_tasks(dataset, [task], "Detecting", ids)
    writer.report.skipped, names = run.skipped, [each.name for each in concepts]

    def audits() -> Iterator[tuple[Document, list[Document], Audit]]:
        for sample, file in finished_samples(run, ids, [*writer.reads, task.field]):
            boxes = labels_in(sample[field])
            seen = labels_in(sample[task.field])
            found = [
                FoundObject(
                    f["label"], task.on_detrs_scale(f["confidence"]), tuple(f["bounding_box"])
                )
                for f in seen
            ]
            yield sample, boxes, Audit([*map(as_labelled, boxes)], found, (file.width, file.height))

    doubtful = [
        LabelAt(sample["_id"], boxes[index]["_id"], sample["filepath"], 0)
        for sample, boxes, audit in audits()
        for index in audit.unconfirmed()
        if len(names) > 1 and audit.boxes[index].name in names
    ]
    vectors = look_at(dataset, field, doubtful, "find_label_issues")[0] if doubtful else {}
    classifier = ZeroShotClassifier(concepts) if vectors else None
    for sample, boxes, audit in audits():
        looks = {
            index: dict(zip(names, classifier.logits(vectors[box["_id"]][None])[0], strict=True))
            for index, box in enumerate(boxes)
            if classifier and box["_id"] in vectors
        }
        yield sample, audit.findings(looks)

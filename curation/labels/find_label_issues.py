"""Ranks the labels that are likely wrong, or those on which two vendors disagree."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import InvalidInputError
from agenticvision.curation.labels.auto_label import DetectorName
from agenticvision.curation.labels.comparison import Agreement, Comparison
from agenticvision.curation.labels.concepts import concepts_named, own_classes
from agenticvision.curation.labels.issues import (
    SHOWN_ATTRIBUTES,
    Issue,
    save_issues_view,
    store_findings,
)
from agenticvision.curation.labels.model_check import ModelCheck
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.reports import Report
from agenticvision.engine.runner import finished_samples
from agenticvision.engine.step import step
from agenticvision.storage.database import Document, dataset_of
from agenticvision.storage.fields import Role
from agenticvision.storage.labels import LabelFields
from agenticvision.storage.models import detector_name
from agenticvision.storage.schema import embedded, require_field
from agenticvision.storage.views import image_view, label_path, sample_ids

_ISSUES_SHOWN = 5
_CLASSES_SHOWN = 20


@dataclass
class IssuesReport(Report):
    """What `find_label_issues` found.

    Attributes:
        issues: Those that nobody has rejected, the likeliest first.
        agreement: Counts for each class, if two fields were compared.
        saved_view: The name of the saved view that ranks the suggested fixes.

    Example:
        report = agv.find_label_issues(dataset)
        print(len(report.issues), "issues are in", report.saved_view)
    """

    issues: list[Issue] = field(default_factory=list)
    agreement: dict[str, Agreement] = field(default_factory=dict)
    saved_view: str = ""

    def summary(self) -> list[str]:
        if not self.issues:
            return [f"{self.dataset.name}: no issues were found."]

        kinds = Counter(issue.kind for issue in self.issues).most_common()
        counts = ", ".join(f"{count} {kind.replace('_', ' ')}" for kind, count in kinds)
        lines = [f"{self.dataset.name}: {counts}. They are in the saved view {self.saved_view!r}."]

        if self.agreement:
            names = sorted(self.agreement, key=lambda name: -self.agreement[name].disputed)
            lines += [f"{name}: {self.agreement[name]}." for name in names[:_CLASSES_SHOWN]]
        else:
            lines += [f"{issue.reason}: {issue.filepath}" for issue in self.issues[:_ISSUES_SHOWN]]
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
    """Ranks the labels that are likely wrong, each with a fix.

    It finds wrong classes, boxes on nothing, slivers on the border, and missing, doubled, loose and
    degenerate boxes.

    It tags the boxes, and writes the fixes to `<field>_issues` for `accept_labels` to take. A fix
    that you have rejected is not reported again. Samples whose `field` is None count as unlabelled.

    Returns:
        The issues, the likeliest first, and the name of a saved view that shows them.

    Raises:
        NotFoundError: If `field` or `compare` is no field of boxes.
        InvalidInputError: If no sample is labelled, or the model knows none of the classes.
        WeightsUnavailableError: If a model cannot be had.

    Example:
        print(agv.find_label_issues(dataset))
        agv.accept_labels(dataset, "ground_truth_issues")
    """
    dataset = dataset_of(samples)
    ids = _labelled_ids(image_view(samples), field, compare)

    edit = edit_of(samples)
    issues_field = LabelFields(field).issues
    edit.declare({issues_field: embedded(fo.Detections, "Suggested fixes")}, Role.FIXES)
    edit.record(field=field, compare=compare, threshold=threshold)

    report = IssuesReport(dataset)
    check: Comparison | ModelCheck
    if compare:
        check = _comparison_of(dataset, field, compare)
    else:
        check = ModelCheck(dataset, field, None if model is None else detector_name(model))
        run = check.run_models(ids)
        report.skipped += run.skipped
        ids = [sample["_id"] for sample, _ in finished_samples(run, ids)]

    _store_issues(ids, field, check, threshold, report)
    report.issues.sort(key=lambda issue: -issue.score)

    if dataset.has_field(issues_field):
        edit.declare_attributes(issues_field, dict.fromkeys(SHOWN_ATTRIBUTES, fo.StringField))
        report.saved_view = save_issues_view(dataset, field)
    return report


def _labelled_ids(images: SampleCollection, field: str, compare: str | None) -> list[ObjectId]:
    if compare == field:
        raise InvalidInputError(f"Compare {field} with another field, not with itself.")

    names = [field, compare] if compare else [field]
    for name in names:
        require_field(dataset_of(images), name, fo.Detections)
        images = images.exists(name)

    ids = sample_ids(images)
    if not ids:
        raise InvalidInputError(f"No sample here is labelled in {' and '.join(names)}.")
    return ids


def _comparison_of(dataset: fo.Dataset, field: str, other: str) -> Comparison:
    our_names = dataset.distinct(label_path(dataset, field))
    their_names = dataset.distinct(label_path(dataset, other))
    matched = own_classes(concepts_named(our_names), their_names)
    return Comparison(field, other, {name: matched.get(name, name) for name in their_names})


def _store_issues(
    ids: Sequence[ObjectId],
    field: str,
    check: Comparison | ModelCheck,
    threshold: float,
    report: IssuesReport,
) -> None:
    """Judges each sample as it is when it is written, so that an edit made meanwhile counts."""

    def inspect(sample: Document) -> tuple[list[Issue], dict[str, Agreement]]:
        if sample.get(field) is None:
            return [], {}
        inspection = check.inspect(sample)
        likely = [finding for finding in inspection.findings if finding.score >= threshold]
        return store_findings(sample, field, likely), inspection.agreement

    def add_to_report(outcome: tuple[list[Issue], dict[str, Agreement]]) -> None:
        issues, agreement = outcome
        report.issues += issues
        for name, counts in agreement.items():
            report.agreement.setdefault(name, Agreement()).add(counts)

    edit = edit_of(report.dataset)
    fields = [field, LabelFields(field).issues]
    report.count(edit.update(ids, fields, inspect, reads=check.reads, on_done=add_to_report))

"""Suspect labels as they are stored: a box for each, that shows the fix and can be accepted."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import fiftyone as fo
from bson import ObjectId

from agenticvision.curation.labels.review import ACCEPTED, REJECTED, REVIEW, save_view
from agenticvision.engine.reports import Report
from agenticvision.storage import schema
from agenticvision.storage.database import Document
from agenticvision.storage.history import History
from agenticvision.storage.labels import labels_in
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.samples import write_samples
from agenticvision.vision.boxes import Box, overlaps
from agenticvision.vision.detection.audit import Finding, Fix, IssueKind, LabelledBox

_SURE = 0.8


@dataclass(frozen=True)
class Issue:
    """
    Attributes:
        score: From 0 to 1: how likely it is a real fault.
        label_id: Of the box that is at fault; None for a missing one.
        label: The class after the fix, and `box` the place.
        id: Of the suggestion in the issues' field.
    """

    kind: IssueKind
    score: float
    reason: str
    fix: Fix
    label: str
    box: Box
    sample_id: str
    filepath: str
    label_id: str | None
    id: str


def as_labelled(box: Document) -> LabelledBox:
    place = box.get("bounding_box") or ()
    whole = tuple(place) if len(place) == 4 and None not in place else (0.0, 0.0, 0.0, 0.0)
    return LabelledBox(box.get("label") or "", whole, bool(box.get("iscrowd")))


class IssueWriter:
    """Replaces earlier issues, but for the verdicts that a reviewer has given on them."""

    def __init__(self, field: str, report: Report) -> None:
        self.field, self.name, self.report = field, f"{field}_issues", report
        self.issues: list[Issue] = []
        self._updates: dict[ObjectId, Document] = {}
        self.reads = ["filepath", field, self.name]
        self._schema = {self.name: schema.embedded(fo.Detections, "Suggested fixes")}
        schema.check_fields(report.dataset, self._schema)

    def add(self, sample: Document, findings: Iterable[Finding]) -> None:
        boxes, earlier = labels_in(sample[self.field]), labels_in(sample.get(self.name))
        before = [list(box.get("tags", ())) for box in boxes]
        ours = {(each.get("label_id"), each.get("issue")) for each in earlier}
        for box in boxes:
            box["tags"] = [t for t in box.get("tags", ()) if (str(box["_id"]), t) not in ours]
        suggestions = []
        for finding in findings:
            faulty = None if finding.index is None else boxes[finding.index]
            suggestions.append(stored := _stored(finding, faulty, earlier))
            if REJECTED not in stored["tags"]:
                self.issues.append(_issue(finding, stored, sample))
                if faulty:
                    faulty["tags"].append(finding.kind)
        found = {each["_id"] for each in suggestions}
        suggestions += [e for e in earlier if REJECTED in e["tags"] and e["_id"] not in found]
        update: Document = {}
        if suggestions != earlier or not sample.get(self.name):
            update[self.name] = {"_cls": "Detections", "detections": suggestions}
        if before != [box["tags"] for box in boxes]:
            update[self.field] = sample[self.field]
        self.report.unchanged += not update
        self._updates |= {sample["_id"]: update} if update else {}
        if len(self._updates) >= 500:
            self.flush()

    def flush(self) -> None:
        if self._updates and not self.report.processed:
            saved = History(self.report.dataset).ensure_saved("find_label_issues")
            self.report.saved_version = saved.number
        schema.declare_fields(self.report.dataset, self._schema)
        for name in ("issue", "reason", "fix"):  # So that the App shows them, and filters by them.
            self.report.dataset.add_sample_field(f"{self.name}.detections.{name}", fo.StringField)
        write_samples(self.report.dataset, self._updates)
        self.report.processed += len(self._updates)
        self._updates = {}

    def save_view(self) -> str:
        standing = ~fo.ViewField("tags").contains(REJECTED)
        worst = fo.ViewField(f"{self.name}.detections").map(fo.ViewField("confidence")).max()
        view = self.report.dataset.filter_labels(self.name, standing).sort_by(worst, reverse=True)
        advice = f"The likeliest first. Tag each as {ACCEPTED} or {REJECTED}, then accept them."
        return save_view(f"Issues in {self.field}", view, advice)


def _stored(finding: Finding, box: Document | None, earlier: Sequence[Document]) -> Document:
    is_sure = finding.score >= _SURE and finding.kind != "disagreement"
    tags = [finding.kind] if is_sure else [finding.kind, REVIEW]
    new = {
        "_id": ObjectId(),
        "_cls": "Detection",
        "tags": tags,
        "label": finding.name,
        "bounding_box": [float(value) for value in finding.box],
        "confidence": finding.score,
        "issue": finding.kind,
        "reason": finding.reason,
        "fix": finding.fix,
    }
    if box:
        new |= {"label_id": str(box["_id"]), "was": state_of(box)}
    for old in earlier:
        same = all(old.get(key) == new.get(key) for key in ("issue", "label", "label_id"))
        if same and (box or overlaps([finding.box], [old["bounding_box"]]).item() > 0.8):
            verdicts = [tag for tag in old.get("tags", ()) if tag in (ACCEPTED, REJECTED)]
            return new | {"_id": old["_id"], "tags": [*tags, *verdicts]}
    return new


def state_of(box: Mapping[str, object]) -> str:
    """Changes when somebody edits the box, after which a fix for it no longer holds."""
    return fingerprint(box.get("label"), box.get("bounding_box"))


def _issue(finding: Finding, stored: Document, sample: Document) -> Issue:
    place = str(sample["_id"]), sample["filepath"], stored.get("label_id"), str(stored["_id"])
    return Issue(
        finding.kind, finding.score, finding.reason, finding.fix, finding.name, finding.box, *place
    )

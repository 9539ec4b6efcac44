"""Suspect labels as they are stored: a box for each, that shows the fix and can be accepted."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import fiftyone as fo
from bson import ObjectId

from agenticvision.curation.labels.review import save_view
from agenticvision.storage.database import Document
from agenticvision.storage.labels import ACCEPTED, REJECTED, REVIEW, LabelFields, labels_in, tags_of
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.targets import is_region
from agenticvision.vision.boxes import Box, overlaps
from agenticvision.vision.detection.findings import Finding, Fix, IssueKind, LabelledBox

SHOWN_ATTRIBUTES = ("issue", "reason", "fix")
"""The attributes of a suggested fix that the App shows, and filters by."""
FIX_ATTRIBUTES = (*SHOWN_ATTRIBUTES, "label_id", "was")
"""All that a suggested fix has beyond an ordinary box."""

_SURE_SCORE = 0.8
_SAME_BOX_OVERLAP = 0.8
_NO_BOX = (0.0, 0.0, 0.0, 0.0)


@dataclass(frozen=True, slots=True)
class Issue:
    """A label that is likely wrong or missing, and its fix.

    Attributes:
        kind: "wrong_class", "missing", "spurious", "doubled", "loose", "degenerate", "sliver" or
            "disagreement".
        score: From 0 to 1: how likely it is a real fault.
        reason: Why it seems to be one, in words.
        fix: "relabel", "add", "remove" or "move".
        label: The class after the fix.
        box: The place after the fix: left, top, width and height, as shares of the image.
        sample_id: The sample that it is in.
        filepath: That sample's image.
        label_id: The box that is at fault; None for a missing one.
        id: The suggested fix, in the field `<field>_issues`.

    Example:
        for issue in agv.find_label_issues(dataset).issues[:5]:
            print(issue.kind, issue.reason, issue.filepath)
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


def as_labelled(label: Document) -> LabelledBox:
    """Reads a stored detection. One without a whole box gets an empty one."""
    place = label.get("bounding_box") or ()
    box = tuple(place) if len(place) == 4 and None not in place else _NO_BOX
    return LabelledBox(label.get("label") or "", box, is_region(label))


def state_of(box: Mapping[str, object]) -> str:
    """Returns what changes when somebody edits the box, after which a fix no longer holds."""
    return fingerprint(box.get("label"), box.get("bounding_box"))


def store_findings(sample: Document, field: str, findings: Iterable[Finding]) -> list[Issue]:
    """Replaces a sample's suggested fixes in place, and tags the boxes that are at fault.

    A reviewer's tags pass to the same suggestions. What they rejected or drew stays.

    Returns:
        The issues that nobody has rejected.
    """
    issues_field = LabelFields(field).issues
    boxes = labels_in(sample.get(field))
    earlier = labels_in(sample.get(issues_field))

    suggestions: list[Document] = []
    standing = []
    unmatched = list(earlier)
    for finding in findings:
        faulty_box = None if finding.index is None else boxes[finding.index]
        suggestion = _as_suggestion(finding, faulty_box)
        predecessor = _same_among(suggestion, unmatched)
        if predecessor:
            unmatched.remove(predecessor)
            suggestion = _succeeding(predecessor, suggestion)

        suggestions.append(suggestion)
        if REJECTED not in suggestion["tags"]:
            standing.append(_as_issue(finding, suggestion, sample))

    suggestions += [old for old in unmatched if REJECTED in tags_of(old) or not old.get("fix")]
    stored = sample.get(issues_field) or {"_cls": "Detections"}
    sample[issues_field] = stored | {"detections": suggestions}

    for box in boxes:
        _retag(box, earlier, standing)
    return standing


def save_issues_view(dataset: fo.Dataset, field: str) -> str:
    """Saves the view of the fixes that nobody has rejected, and returns its name."""
    issues_field = LabelFields(field).issues
    is_standing = ~fo.ViewField("tags").contains(REJECTED)
    top_score = fo.ViewField(f"{issues_field}.detections").map(fo.ViewField("confidence")).max()
    view = dataset.filter_labels(issues_field, is_standing).sort_by(top_score, reverse=True)

    advice = f"The likeliest first. Tag each as {ACCEPTED} or {REJECTED}, then accept them."
    return save_view(f"Issues in {field}", view, advice)


def _as_suggestion(finding: Finding, faulty_box: Document | None) -> Document:
    is_sure = finding.score >= _SURE_SCORE and finding.kind != "disagreement"
    suggestion = {
        "_id": ObjectId(),
        "_cls": "Detection",
        "tags": [finding.kind] if is_sure else [finding.kind, REVIEW],
        "label": finding.name,
        "bounding_box": [float(value) for value in finding.box],
        "confidence": finding.score,
        "issue": finding.kind,
        "reason": finding.reason,
        "fix": finding.fix,
    }
    if faulty_box:
        suggestion |= {"label_id": str(faulty_box["_id"]), "was": state_of(faulty_box)}
    return suggestion


def _same_among(suggestion: Document, earlier: Sequence[Document]) -> Document | None:
    for old in earlier:
        if any(old.get(key) != suggestion.get(key) for key in ("issue", "label", "label_id")):
            continue
        if suggestion.get("label_id"):
            return old
        overlap = overlaps([as_labelled(suggestion).box], [as_labelled(old).box]).item()
        if overlap > _SAME_BOX_OVERLAP:
            return old
    return None


def _succeeding(old: Document, new: Document) -> Document:
    """Returns the new suggestion under the old one's id, with what people had added to that."""
    peoples_tags = [tag for tag in tags_of(old) if tag not in (old["issue"], REVIEW)]
    return old | new | {"_id": old["_id"], "tags": [*new["tags"], *peoples_tags]}


def _retag(box: Document, earlier: Sequence[Document], issues: Sequence[Issue]) -> None:
    """Replaces the tags that an earlier run gave the box with the kinds of its issues."""
    box_id = str(box["_id"])
    old_kinds = {old.get("issue") for old in earlier if old.get("label_id") == box_id}
    new_kinds = [issue.kind for issue in issues if issue.label_id == box_id]

    tags = [tag for tag in tags_of(box) if tag in new_kinds or tag not in old_kinds]
    tags += [kind for kind in dict.fromkeys(new_kinds) if kind not in tags]
    if tags != tags_of(box):
        box["tags"] = tags


def _as_issue(finding: Finding, suggestion: Document, sample: Document) -> Issue:
    return Issue(
        kind=finding.kind,
        score=finding.score,
        reason=finding.reason,
        fix=finding.fix,
        label=finding.name,
        box=finding.box,
        sample_id=str(sample["_id"]),
        filepath=sample["filepath"],
        label_id=suggestion.get("label_id"),
        id=str(suggestion["_id"]),
    )

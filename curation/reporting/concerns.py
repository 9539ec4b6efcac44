"""What needs attention in a view, each thing with the step that sees to it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.augmentation.balancing import goal_for
from agenticvision.curation.ontology.names import letters, why_not_a_class
from agenticvision.curation.reporting.label_statistics import Labels
from agenticvision.engine.reports import counted, some_of
from agenticvision.storage.aggregations import NO_SPLIT, equals, group_counts, one_if, value_of
from agenticvision.storage.database import Document
from agenticvision.storage.fields import (
    BLANK_FIELD,
    DEGRADATIONS_FIELD,
    DUPLICATE_FIELD,
    LEAK_FIELD,
    PARENT_FIELD,
    TRACE_FIELD,
    Role,
    restored_field,
    severity_field,
)
from agenticvision.storage.label_states import LabelState, LabelStates
from agenticvision.storage.labels import ACCEPTED, REJECTED, REVIEW
from agenticvision.storage.roles import fields_with_role
from agenticvision.storage.runs import Run
from agenticvision.storage.targets import is_ignored_class
from agenticvision.vision.kinds import KINDS, PRESENT, Kind


@dataclass(frozen=True)
class Concern:
    """Something about a dataset that needs attention, as `describe` lists it.

    Attributes:
        kind: "unfinished", "degraded", "blank", "duplicated", "leaking", "doubtful",
            "partly_labelled", "unlabelled", "names", "imbalanced" or "unchecked".
        count: How many images it concerns. For "names" and "imbalanced" it counts classes, and for
            "unfinished" runs.
        text: What is wrong, in words.
        remedy: What to do, in a word or two.
        action: The step that does it.
        params: That step's arguments.
        condition: A MongoDB expression that holds for the samples concerned, if there are any.
    """

    kind: str
    count: int
    text: str
    remedy: str
    action: str
    params: dict[str, Any] = field(default_factory=dict)
    condition: Document | None = field(default=None, repr=False)


@dataclass(frozen=True)
class _Check:
    """A concern with images before they are counted. `text` follows their number."""

    kind: str
    text: str
    condition: Document
    remedy: str
    action: str
    params: dict[str, Any] = field(default_factory=dict)

    def as_concern(self, count: int, noun: str = "image") -> Concern:
        text = f"{counted(count, noun)} {self.text}"
        return Concern(
            self.kind, count, text, self.remedy, self.action, self.params, self.condition
        )


def concerns_with_runs(unfinished: Sequence[Run]) -> list[Concern]:
    concerns = []
    for step_name, count in Counter(run.step for run in unfinished).items():
        text = f"{counted(count, 'run')} of {step_name} did not finish"
        concerns.append(Concern("unfinished", count, text, "Run again", step_name))
    return concerns


def concerns_with_images(samples: SampleCollection) -> list[Concern]:
    """Counts the images or videos that each check finds, in one pass."""
    if samples.media_type not in ("image", "video"):
        return []

    fitting = _image_checks(samples) if samples.media_type == "image" else [_check_for_rating()]
    checks = {f"check{number}": check for number, check in enumerate(fitting)}
    sums = {name: one_if(check.condition) for name, check in checks.items()}
    rows = group_counts(samples, {}, sums)
    counts = rows[0] if rows else {}
    found = ((check, counts.get(name)) for name, check in checks.items())
    return [check.as_concern(count, samples.media_type) for check, count in found if count]


def concerns_with_states(states: LabelStates, counts: Mapping[LabelState, int]) -> list[Concern]:
    """Lists the images that training would leave out. Without any labels, that is no news."""
    partly_labelled = _Check(
        kind=LabelState.PARTLY_LABELLED.value,
        text="partly labelled, and left out of training",
        condition=states.condition(LabelState.PARTLY_LABELLED),
        remedy="Finish",
        action="accept_labels" if states.fields.predictions else "set_label_state",
        params={"field": states.fields.labels},
    )
    unlabelled = _Check(
        kind=LabelState.UNLABELLED.value,
        text="unlabelled, and left out of training",
        condition=states.condition(LabelState.UNLABELLED),
        remedy="Label",
        action="auto_label",
    )
    checks = [partly_labelled, unlabelled] if states.has_labels() else [partly_labelled]
    found = ((check, counts[LabelState(check.kind)]) for check in checks)
    return [check.as_concern(count) for check, count in found if count]


def concerns_with_classes(field: str, classes: Mapping[str, Mapping[str, int]]) -> list[Concern]:
    """Takes each class's number of labels in each split."""
    spellings = Counter(map(letters, classes))
    odd_names = [name for name in classes if why_not_a_class(name) or spellings[letters(name)] > 1]

    training_counts = Counter(
        {
            name: by_split.get("train", 0) + by_split.get(NO_SPLIT, 0)
            for name, by_split in classes.items()
            if name not in odd_names and not is_ignored_class(name)
        }
    )
    goal = goal_for(+training_counts)  # The plus leaves out the classes with no label.
    rare_names = [name for name in reversed(training_counts) if training_counts[name] < goal]

    concerns = []
    if odd_names:
        count = len(odd_names)
        text = f"{counted(count, 'name')} spelt twice, or not a class: {some_of(odd_names, 2)}"
        params: dict[str, Any] = {"field": field}
        concerns.append(Concern("names", count, text, "Review", "standardize_labels", params))
    if rare_names:
        count = len(rare_names)
        text = f"{counted(count, 'class')} under half the median: {some_of(rare_names, 3)}"
        params = {"balance": True, "field": field}
        concerns.append(Concern("imbalanced", count, text, "Balance", "augment", params))
    return concerns


def sources_of_doubts(samples: SampleCollection) -> list[str]:
    """Returns the fields that people review: those of fixes, then those of predictions."""
    reviewable = samples.get_field_schema(embedded_doc_type=(fo.Detections, fo.Classification))
    fields = [*fields_with_role(samples, Role.FIXES), *fields_with_role(samples, Role.PREDICTIONS)]
    return [name for name in fields if name in reviewable]


def undecided(samples: SampleCollection, source: str) -> Document:
    """Returns the condition that `$$this` is a fix, or a doubtful prediction, with no verdict."""
    tags = {"$ifNull": ["$$this.tags", []]}
    has_no_verdict = [{"$not": {"$in": [verdict, tags]}} for verdict in (ACCEPTED, REJECTED)]
    if source in fields_with_role(samples, Role.FIXES):
        return {"$and": has_no_verdict}
    return {"$and": [{"$in": [REVIEW, tags]}, *has_no_verdict]}


def _image_checks(samples: SampleCollection) -> list[_Check]:
    return [
        _Check(
            kind="degraded",
            text="degraded, and not restored",
            # An augmented copy's rain or darkness is there on purpose.
            condition={"$and": [_is_missing(PARENT_FIELD), _has_untreated_fault()]},
            remedy="Restore",
            action="restore",
        ),
        _Check(
            kind="blank",
            text="of one flat colour",
            condition=_is_true(BLANK_FIELD),
            remedy="Remove",
            action="remove_broken",
        ),
        _Check(
            kind="duplicated",
            text="repeating another",
            condition={"$not": _is_missing(DUPLICATE_FIELD)},
            remedy="Remove",
            action="remove_duplicates",
        ),
        _Check(
            kind="leaking",
            text="with a copy or a neighbouring frame in another split",
            condition=_is_true(LEAK_FIELD),
            remedy="Split",
            action="split",
        ),
        *(_check_for_doubts(samples, source) for source in sources_of_doubts(samples)),
        _check_for_rating(),
        _Check(
            kind="unchecked",
            text="not checked for duplicates",
            condition=_is_missing(LEAK_FIELD),
            remedy="Check",
            action="find_duplicates",
        ),
    ]


def _check_for_rating() -> _Check:
    return _Check(
        kind="unchecked",
        text="not checked for degradations",
        condition=_is_missing(f"{DEGRADATIONS_FIELD}._cls"),
        remedy="Check",
        action="tag_degradations",
    )


def _check_for_doubts(samples: SampleCollection, source: str) -> _Check:
    labels = Labels.of(samples, source)
    return _Check(
        kind="doubtful",
        text=f"with doubtful labels in {source}",
        condition=labels.count_where(undecided(samples, source)),
        remedy="Review",
        action="accept_labels",
        params={"source": source},
    )


def _has_untreated_fault() -> Document:
    """Holds if an image shows a degradation that the agent has not tried, and that is not gone."""
    tagged = {"$ifNull": [f"${DEGRADATIONS_FIELD}.classifications.label", []]}
    left_in_result = {"$ifNull": [f"${TRACE_FIELD}.untreated", []]}
    tried = {"$split": [{"$ifNull": [f"${TRACE_FIELD}.batch", ""]}, "+"]}
    gone = [{"$cond": [_is_gone(kind), kind, None]} for kind in KINDS]

    shown = {"$concatArrays": [tagged, left_in_result]}
    untreated = {"$setDifference": [shown, {"$concatArrays": [tried, gone]}]}
    # The cheap tests come first, since they settle most images.
    return {"$and": [{"$size": shown}, {"$not": _is_true(BLANK_FIELD)}, {"$size": untreated}]}


def _is_gone(kind: Kind) -> Document:
    """A tool for one kind often removes others too."""
    severity = {"$ifNull": [f"${restored_field(severity_field(kind))}", int(PRESENT)]}
    return {"$lt": [severity, int(PRESENT)]}


def _is_missing(path: str) -> Document:
    return equals(value_of(path), None)


def _is_true(path: str) -> Document:
    return equals(f"${path}", True)

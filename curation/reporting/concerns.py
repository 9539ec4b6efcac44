"""What needs attention in a view, each thing with the step that sees to it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.curation.augmentation.balancing import goal_for
from agenticvision.curation.labels.review import ACCEPTED, REJECTED, REVIEW
from agenticvision.curation.ontology.names import letters, why_not_a_class
from agenticvision.curation.reporting.label_statistics import Labels
from agenticvision.engine.reports import counted, some_of
from agenticvision.storage.aggregations import NO_SPLIT, group_counts, one_if, value_of
from agenticvision.storage.database import Document
from agenticvision.storage.fields import DEGRADATIONS_FIELD, TRACE_FIELD


@dataclass(frozen=True)
class Concern:
    """
    Attributes:
        count: Of images; for "imbalanced" and "names", of classes.
        action: The step that fixes it, given `params`; `remedy` says so in words.
        condition: A MongoDB expression that holds for the samples concerned.
    """

    kind: str
    count: int
    text: str
    remedy: str
    action: str
    params: dict[str, Any] = field(default_factory=dict)
    condition: Document | None = field(default=None, repr=False)


def concerns_with_images(samples: SampleCollection) -> list[Concern]:
    candidates = list(_candidates(samples))
    sums = {f"n{i}": one_if(each.condition or {}) for i, each in enumerate(candidates)}
    (counts,) = group_counts(samples, {}, sums) or [dict.fromkeys(sums, 0)]
    return [
        replace(each, count=count, text=f"{counted(count, 'image')} {each.text}")
        for each, name in zip(candidates, sums, strict=True)
        if (count := counts[name])
    ]


def concerns_with_classes(field: str, classes: Mapping[str, Mapping[str, int]]) -> list[Concern]:
    concerns, spellings = [], Counter(map(letters, classes))
    if odd := [name for name in classes if why_not_a_class(name) or spellings[letters(name)] > 1]:
        text = f"{counted(len(odd), 'name')} spelt twice, or not a class: {some_of(odd, 2)}"
        params = {"field": field}
        concerns.append(Concern("names", len(odd), text, "Review", "standardize_labels", params))
    trained_on = Counter(
        {
            name: splits.get("train", 0) + splits.get(NO_SPLIT, 0)
            for name, splits in classes.items()
            if name not in odd
        }
    )
    if rare := [name for name, count in trained_on.items() if count < goal_for(+trained_on)]:
        text = f"{counted(len(rare), 'class')} under half the median: {some_of(rare[::-1], 3)}"
        balance = {"balance": True, "field": field}
        concerns.append(Concern("imbalanced", len(rare), text, "Balance", "augment", balance))
    return concerns


def undecided(source: str) -> Document:
    """Holds for `$$this` if it is a fix, or an uncertain prediction, that awaits a verdict."""
    tags = {"$ifNull": ["$$this.tags", []]}
    verdicts = [{"$not": {"$in": [verdict, tags]}} for verdict in (ACCEPTED, REJECTED)]
    return {
        "$and": verdicts if source.endswith("_issues") else [{"$in": [REVIEW, tags]}, *verdicts]
    }


def sources_of_doubts(samples: SampleCollection) -> list[str]:
    """The fields of fixes, and those that `auto_label` wrote."""
    fields = samples.get_field_schema(embedded_doc_type=(fo.Detections, fo.Classification))
    predicted = (k for k, v in fields.items() if "model-labelled" in (v.description or "").lower())
    return [
        *(name for name in fields if name.endswith("_issues")),
        *(name for name in predicted if not name.endswith("_predictions")),
    ]


def _candidates(samples: SampleCollection) -> Iterator[Concern]:
    """With no count yet, and the end of their text."""

    def concern(kind: str, text: str, remedy: str, action: str, where: Any, **params: Any) -> Any:
        return Concern(kind, 0, text, remedy, action, params, where)

    def lacks(path: str) -> Document:
        return {"$eq": [value_of(path), None]}

    if samples.media_type != "image":
        return
    tags = {"$ifNull": [f"${DEGRADATIONS_FIELD}.classifications", []]}
    untreated = {"$and": [{"$size": tags}, lacks(f"{TRACE_FIELD}.outcome")]}
    yield concern("degraded", "degraded, and not restored", "Restore", "restore", untreated)
    copy, leak = {"$not": lacks("duplicate_of")}, {"$eq": ["$is_leak", True]}
    yield concern("duplicated", "repeating another", "Remove", "remove_duplicates", copy)
    leaking = "with a copy in another split"
    yield concern("leaking", leaking, "Remove", "remove_duplicates", leak, leaks_only=True)
    for name in sources_of_doubts(samples):
        some = {"$filter": {"input": Labels.of(samples, name).as_list, "cond": undecided(name)}}
        text = f"with doubtful labels in {name}"
        yield concern("doubtful", text, "Review", "accept_labels", {"$size": some}, source=name)
    unrated = lacks(f"{DEGRADATIONS_FIELD}._cls")
    yield concern("unchecked", "not checked for degradations", "Check", "tag_degradations", unrated)
    unpaired = lacks("is_leak")
    yield concern("unchecked", "not checked for duplicates", "Check", "find_duplicates", unpaired)

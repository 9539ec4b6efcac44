"""Brings a field's class names into one ontology."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field
from scipy.special import softmax

from agenticvision.core.errors import AgenticVisionError, unknown_name
from agenticvision.curation.labels.concepts import Classes, concepts_named, definitions_in
from agenticvision.curation.labels.crops import (
    LabelAt,
    labels_by_class,
    look_at,
    looks_by_class,
    typical,
)
from agenticvision.curation.labels.mapping_proposal import propose
from agenticvision.curation.labels.renaming import rename
from agenticvision.curation.labels.review import save_review_view, save_view
from agenticvision.curation.ontology import class_lists
from agenticvision.curation.ontology.names import NUMBER, why_not_a_class
from agenticvision.curation.ontology.ontology import Ontology
from agenticvision.engine.effects import Effect
from agenticvision.engine.old_run_log import record_run
from agenticvision.engine.reports import Report, some_of
from agenticvision.engine.step import step
from agenticvision.storage import database, schema
from agenticvision.storage.history import History
from agenticvision.storage.views import label_path
from agenticvision.vision.zero_shot import Concept, ZeroShotClassifier

_LOOKED_AT, _EXAMPLES = 16, 3
_SURE = 0.75


@dataclass
class Standardization(Report):
    """
    Attributes:
        mapping: The proposal, or what was applied.
        reasons: Why each name in a proposal should change.
        counts: Each name's labels, before any change; likewise `after`, once applied.
        examples: The images of a few labels, for each name that is mapped or flagged.
        not_classes: Names that are no class at all, and what each seems to be.
        unused: Classes that are declared, and that no label has.
        saved_view: Shows the examples of a proposal.
        in_doubt: How many boxes of a class that was split are tagged for review.
    """

    applied: bool = False
    mapping: dict[str, Any] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    after: dict[str, int] = field(default_factory=dict)
    examples: dict[str, list[str]] = field(default_factory=dict)
    not_classes: dict[str, str] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)
    in_doubt: int = 0
    saved_view: str | None = None

    def summary(self) -> list[str]:
        if self.applied:
            counts = some_of(f"{name} {count}" for name, count in self.after.items())
            doubt = [f"{self.in_doubt} boxes are tagged for review."] * bool(self.in_doubt)
            return [*super().summary(), f"The classes are now: {counts or 'none'}.", *doubt]
        lines = [
            f"{old} ({self.counts[old]}) → {new} ({self.counts.get(new, 0)}): {self.reasons[old]}. "
            f"See {self.examples[old][0]}"
            for old, new in self.mapping.items()
        ] or ["No two names seem to be one class."]
        for what in dict.fromkeys(self.not_classes.values()):
            names = [name for name, seems in self.not_classes.items() if seems == what]
            total = sum(self.counts[name] for name in names)
            lines.append(f"Not a class but {what}, on {total} labels: {some_of(names, 3)}.")
        if self.unused:
            lines.append(f"Declared and never used: {some_of(self.unused, 3)}.")
        if self.mapping or self.not_classes:
            lines.append(f"Examples are in the saved view {self.saved_view!r}.")
            lines.append("Nothing was changed; see apply, mapping and remove_non_classes.")
        return lines


@step("Standardise class names", effects=Effect.CHANGES_DATA | Effect.CHANGES_PROJECT)
def standardize_labels(
    samples: SampleCollection,
    mapping: Annotated[
        dict[str, str | Classes | None] | None,
        Field(description="Such as boats=boat. old= removes a class, and old=new|other splits it"),
    ] = None,
    field: Annotated[str, Field(description="The field with the labels")] = "ground_truth",
    *,
    apply: Annotated[
        bool, Field(description="Apply the proposal; a mapping overrules parts of it")
    ] = False,
    remove_non_classes: Annotated[
        bool, Field(description="Remove the labels whose name is no class, such as a position")
    ] = False,
    remember: Annotated[
        bool, Field(description="Keep the old names in the ontology, for later imports")
    ] = True,
) -> Standardization:
    """Proposes one name for each class, with counts and examples. Given a mapping, it applies that.

    It goes by case, spelling, plurals and synonyms, and by how the boxes look.
    """
    dataset = database.dataset_of(samples)
    has_boxes = schema.require_field(dataset, field, *schema.NAMED_LABELS) is fo.Detections
    labels, declared = labels_by_class(samples, field), dataset.classes.get(field, [])
    report = Standardization(dataset, counts={name: len(labels[name]) for name in sorted(labels)})
    report.not_classes = {name: why for name in report.counts if (why := why_not_a_class(name))}
    used = {*dataset.distinct(label_path(dataset, field))}
    report.unused = [name for name in declared if name not in used]
    for name in (mapping or {}).keys() - {*used, *declared}:
        raise unknown_name("class", name, {*used, *declared})

    def looks(names: Collection[str]) -> Any:
        boxes = {name: typical(labels[name], _LOOKED_AT) for name in names if name in labels}
        return looks_by_class(samples, field, boxes, "standardize_labels") if has_boxes else {}

    if apply or (mapping is None and not remove_non_classes):
        real = {name: n for name, n in report.counts.items() if name not in report.not_classes}
        for old, (new, why) in propose(real, looks).items():
            report.mapping[old], report.reasons[old] = new, why
    if remove_non_classes:
        flagged = (name for name in (*labels, *report.unused) if why_not_a_class(name))
        report.mapping |= {name: None for name in flagged if why_not_a_class(name) != NUMBER}
    if given := mapping or {}:
        report.mapping = {old: given.get(new, new) for old, new in report.mapping.items()} | given
    example_ids = []
    for name in sorted(
        labels.keys() & {*report.mapping, *report.not_classes, *map(str, report.mapping.values())}
    ):
        shown = typical(labels[name], _EXAMPLES)
        report.examples[name] = [each.filepath for each in shown]
        example_ids += [str(each.id) for each in shown]
    if apply or remove_non_classes or mapping is not None:
        literal = {*used, *declared, *(each.name for each in Ontology.load().classes)}
        targets = {old: _targets(new, literal) for old, new in report.mapping.items()}
        if not has_boxes and any(len(each) > 1 for each in targets.values()):
            raise AgenticVisionError("Only boxes can be split by definition; see auto_label.")
        _apply(samples, field, labels, targets, remember, report)
    elif example_ids:
        examples = dataset.select_labels(ids=example_ids, fields=field)
        report.saved_view = save_view(
            f"Proposal for {field}", examples, "A few labels of each name"
        )
    return report


def _targets(new: str | Classes | None, literal: Collection[str]) -> list[Concept]:
    """None of them removes a class, and several split it."""
    if isinstance(new, str):
        new = {new: None} if new in literal else [part for part in new.split("|") if part.strip()]
    return concepts_named(definitions_in(new or []))


def _apply(
    samples: SampleCollection,
    field: str,
    labels: Mapping[str, list[LabelAt]],
    targets: Mapping[str, list[Concept]],
    remember: bool,
    report: Standardization,
) -> None:
    dataset, after = report.dataset, Counter(report.counts)
    history = History(dataset)
    renamings: dict[ObjectId, dict[str, tuple[str | None, bool]]] = defaultdict(dict)
    for old in targets.keys() & labels.keys():
        for label, new, in_doubt in _verdicts(samples, field, labels[old], targets[old], report):
            if new != old or in_doubt:
                renamings[label.sample_id][str(label.id)] = new, in_doubt
                after.update(Counter({old: -1}))
                after.update([] if new is None else [new])
                report.in_doubt += in_doubt
    successors = {old: [each.name for each in new] for old, new in targets.items()}
    if renamings or successors.keys() & {*report.unused}:
        report.saved_version = history.ensure_saved("standardize_labels", permanent=True).number
    with record_run(
        "standardize_labels", {"field": field, "mapping": [*successors.items()]}, report
    ):
        rename(dataset, field, renamings)
        report.processed, report.applied, report.after = len(renamings), True, dict(+after)
    # A name that is still in use was changed in a part of the data only, or swapped.
    used = {*dataset.distinct(label_path(dataset, field))}
    kept = {old: [old] * (old in used) + new for old, new in successors.items()}
    class_lists.rename(dataset, field, kept)
    if report.in_doubt:
        save_review_view(dataset, field)
    if remember:
        with Ontology.edit() as ontology:
            for old, concepts in targets.items():
                _remember(ontology, old, concepts, old in used)


def _verdicts(
    samples: SampleCollection, field: str, labels: list[LabelAt], new: list[Concept], report: Report
) -> list[tuple[LabelAt, str | None, bool]]:
    if len(new) < 2:
        return [(label, new[0].name if new else None, False) for label in labels]
    vectors, run = look_at(samples, field, labels, "standardize_labels")
    report.skipped += run.skipped
    classifier, seen = ZeroShotClassifier(new), [label for label in labels if label.id in vectors]
    chances = (softmax(classifier.logits(vectors[label.id][None])[0]) for label in seen)
    return [
        (label, new[chance.argmax()].name, bool(chance.max() < _SURE))
        for label, chance in zip(seen, chances, strict=True)
    ]


def _remember(ontology: Ontology, old: str, new: list[Concept], is_used: bool) -> None:
    for concept in new:
        defined = ontology.define(concept.name, concept.definition)
        if len(new) > 1 and not defined.parent:
            with suppress(AgenticVisionError):  # It may be the old class itself, or above it.
                ontology.set_parent(defined, old)
        # A bare number means something else in every delivery.
        elif len(new) == 1 and not is_used and not why_not_a_class(old):
            ontology.add_alias(defined, old)

"""Brings a field's class names into one ontology."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Annotated, Any

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision.core.errors import InvalidInputError, unknown_name
from agenticvision.curation.labels.class_gaps import find_class_gaps
from agenticvision.curation.labels.concepts import Classes, definitions_in
from agenticvision.curation.labels.crops import vectors_by_class
from agenticvision.curation.labels.evidence import Evidence, waiting_names
from agenticvision.curation.labels.labellings import other_vendors_fields
from agenticvision.curation.labels.lost_objects import images_losing_objects
from agenticvision.curation.labels.mapping_proposal import propose
from agenticvision.curation.labels.renaming import Successors, rename_labels
from agenticvision.curation.labels.review import save_review_view, save_view
from agenticvision.curation.labels.set_label_state import set_label_state
from agenticvision.curation.labels.side_by_side import SideBySide
from agenticvision.curation.labels.standardization import Standardization
from agenticvision.curation.labels.survey import (
    ClassSurvey,
    LabelRef,
    survey_classes,
    typical_labels,
)
from agenticvision.curation.ontology import class_lists
from agenticvision.curation.ontology.mappings import note_mapping
from agenticvision.curation.ontology.names import NUMBER, why_not_a_class
from agenticvision.curation.ontology.ontology import ClassRename, Ontology
from agenticvision.curation.ontology.renames import remember_renames
from agenticvision.engine.edit import edit_of
from agenticvision.engine.effects import Effect
from agenticvision.engine.step import step
from agenticvision.storage.database import dataset_of
from agenticvision.storage.history import History
from agenticvision.storage.label_state_fields import own_label_fields
from agenticvision.storage.labels import LabelFields
from agenticvision.storage.schema import NAMED_LABELS, require_field
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import label_path
from agenticvision.vision.pixels import Floats

_BOXES_COMPARED = 16
_EXAMPLES = 3
_MOST_EXAMPLES_IN_VIEW = 3_000

_APPLYING = Effect.CHANGES_DATA | Effect.CHANGES_PROJECT

NewClasses = str | Classes | None
"""What a mapping gives for an old name: a new one, several to split it into, or None."""


def _effects_for(arguments: Mapping[str, Any]) -> Effect:
    """A proposal only reads."""
    if arguments.get("mapping") is not None:
        return _APPLYING
    if arguments.get("apply") or arguments.get("remove_non_classes"):
        return _APPLYING
    return Effect.NONE


@step("Standardise class names", effects=_APPLYING, effects_for=_effects_for)
def standardize_labels(
    samples: SampleCollection,
    mapping: Annotated[
        dict[str, NewClasses] | None,
        Field(description="Such as boats=boat. old= removes a class, and old=new|other splits it"),
    ] = None,
    field: Annotated[str, Field(description="The field with the labels")] = "ground_truth",
    *,
    apply: Annotated[
        bool, Field(description="Apply the sure merges; a mapping overrules parts of them")
    ] = False,
    remove_non_classes: Annotated[
        bool, Field(description="Remove the labels whose name is no class, such as a position")
    ] = False,
    remember: Annotated[
        bool, Field(description="Keep the old names in the ontology, for later imports")
    ] = True,
) -> Standardization:
    """Proposes one name for each class, with counts and examples. Given a mapping, it applies that.

    It goes by spelling, by sure synonyms, and by the boxes that two deliveries drew on the same
    objects. Classes that one delivery has side by side stay apart. Doubtful merges are only
    suggested, and it warns of a batch that has no boxes of a class which others label.

    The boxes' outlines and keypoints, the masks in `<field>_semantic`, the class list, the category
    ids and labels in conflict follow. A name that is wholly replaced becomes an alias in the
    ontology, until a checkout undoes the change. An image on which `remove_non_classes` takes an
    object's only box becomes partly labelled.

    If it is stopped halfway, the same call finishes the work, and renames no label twice.

    Returns:
        The proposal with its reasons, or what was applied, with the counts before and after.

    Raises:
        NotFoundError: If `field` holds no labels, or the mapping names a class that it lacks.
        InvalidInputError: If the mapping splits labels that are not boxes.
        ConflictError: If another call has stopped halfway through the dataset.

    Example:
        proposal = agv.standardize_labels(dataset)
        print(agv.standardize_labels(dataset, proposal.mapping))
    """
    dataset = dataset_of(samples)
    require_field(dataset, field, *NAMED_LABELS)
    if mapping is None and not (apply or remove_non_classes):
        return _make_proposal(samples, field)

    with _before_first_try(samples) as shown:
        surveys = survey_classes(shown, field)
        report = _describe(dataset, surveys, dataset_of(shown), field)
        known_names = _known_names(dataset_of(shown), field)
        mapping = _still_to_apply(mapping or {}, known_names)

        if apply:
            _add_proposal(report, surveys, dataset_of(shown), field)
        if remove_non_classes:
            _add_removals(report)
        report.overrule(mapping)
        _add_examples(report, surveys)

        successors = _successors_in(report.mapping, known_names | _names_elsewhere(dataset, field))
        non_classes = {old for old, new in successors.items() if not new and old not in mapping}
        unfinished_ids = _left_unfinished(shown, field, non_classes)
        _apply(shown, field, successors, remember, report)

    if unfinished_ids:
        set_label_state(select_ids(dataset, unfinished_ids), "partly_labelled", field)
        report.partly_labelled = len(unfinished_ids)
    report.gaps = find_class_gaps(dataset, field)
    return report


def _make_proposal(samples: SampleCollection, field: str) -> Standardization:
    dataset = dataset_of(samples)
    surveys = survey_classes(samples, field)
    report = _describe(dataset, surveys, dataset, field)
    _add_proposal(report, surveys, dataset, field)
    report.gaps = find_class_gaps(dataset, field, report.mapping)

    examples = _add_examples(report, surveys)[:_MOST_EXAMPLES_IN_VIEW]
    if examples:
        view = dataset.select_labels(ids=[str(label.id) for label in examples], fields=field)
        report.saved_view = save_view(f"Proposal for {field}", view, "A few labels of each name")
    return report


def _before_first_try(samples: SampleCollection) -> AbstractContextManager[SampleCollection]:
    """Opens the view as it was before this call first ran, if that run stopped halfway.

    On the half-renamed dataset, the same view and proposal would mean other labels.
    """
    version = edit_of(samples).resumed_version
    if version is None:
        return nullcontext(samples)
    return History(dataset_of(samples)).opened(version, samples)


def _used_names(dataset: fo.Dataset, field: str) -> set[str]:
    return set(dataset.distinct(label_path(dataset, field)))


def _known_names(dataset: fo.Dataset, field: str) -> set[str]:
    waiting = waiting_names(dataset, field).values()
    semantic = LabelFields(field).semantic
    masked = _used_names(dataset, semantic) if dataset.has_field(semantic) else ()
    return _used_names(dataset, field).union(dataset.classes.get(field, ()), masked, *waiting)


def _names_elsewhere(dataset: fo.Dataset, field: str) -> set[str]:
    others = other_vendors_fields(dataset, field)
    return set().union(*(_used_names(dataset, other) for other in others))


def _still_to_apply(
    mapping: Mapping[str, NewClasses], known_names: set[str]
) -> dict[str, NewClasses]:
    """Leaves out what an earlier call has renamed. Any other unknown name is probably misspelt."""
    absent_names = sorted(set(mapping) - known_names)
    earlier_renamings = Ontology.load().renamings(absent_names)
    for name in absent_names:
        if name not in earlier_renamings or earlier_renamings[name] != mapping[name]:
            raise unknown_name("class", name, known_names)
    return {old: new for old, new in mapping.items() if old in known_names}


def _describe(
    dataset: fo.Dataset, surveys: Mapping[str, ClassSurvey], surveyed: fo.Dataset, field: str
) -> Standardization:
    """Starts a report on `dataset`. `surveyed` is that dataset, or a copy of an earlier version."""
    report = Standardization(dataset)
    for name, survey in surveys.items():
        report.counts[name] = survey.count
        if kind := why_not_a_class(name):
            report.not_classes[name] = kind

    used_names = _used_names(surveyed, field)
    report.unused = [name for name in surveyed.classes.get(field, ()) if name not in used_names]
    return report


def _has_boxes(dataset: fo.Dataset, field: str) -> bool:
    return require_field(dataset, field, *NAMED_LABELS) is fo.Detections


def _add_proposal(
    report: Standardization, surveys: Mapping[str, ClassSurvey], surveyed: fo.Dataset, field: str
) -> None:
    def embed(names: Collection[str]) -> dict[str, Floats]:
        boxes = {
            name: typical_labels(surveys[name].candidates, _BOXES_COMPARED)
            for name in names
            if name in surveys
        }
        return vectors_by_class(report.dataset, field, boxes)

    # Names that only wait count as unused, so that those in the field are preferred.
    waiting = waiting_names(surveyed, field).values()
    counts = {name: 0 for names in waiting for name in names} | report.counts
    evidence = Evidence.of(surveyed, field)
    proposal = propose(counts, evidence, embed if _has_boxes(surveyed, field) else None)

    report.mapping = {old: new.name for old, new in proposal.sure.items()}
    report.suggested = {old: new.name for old, new in proposal.doubtful.items()}
    report.reasons = {old: new.reason for old, new in (proposal.sure | proposal.doubtful).items()}
    report.is_by_names_alone = proposal.has_too_many_names


def _add_removals(report: Standardization) -> None:
    """A bare number stays, since its labels are sound but for their name."""
    for name in (*report.counts, *report.unused):
        if why_not_a_class(name) not in (None, NUMBER):
            report.mapping[name] = None


def _add_examples(report: Standardization, surveys: Mapping[str, ClassSurvey]) -> list[LabelRef]:
    """Returns the labels whose images it has listed."""
    new_names = [new for new in report.mapping.values() if isinstance(new, str)]
    suggested = [*report.suggested, *report.suggested.values()]
    mentioned = {*report.mapping, *report.not_classes, *new_names, *suggested}

    examples = []
    for name, survey in surveys.items():
        if name in mentioned:
            labels = typical_labels(survey.candidates, _EXAMPLES)
            report.examples[name] = [label.filepath for label in labels]
            examples += labels
    return examples


def _successors_in(mapping: Mapping[str, NewClasses], known_names: set[str]) -> Successors:
    # A known name is taken whole, even if it holds a bar or a colon.
    whole_names = known_names.union(known.name for known in Ontology.load().classes)

    successors = {}
    for old, new in mapping.items():
        if not isinstance(new, str):
            successors[old] = definitions_in(new or [])
        elif new in whole_names:
            successors[old] = definitions_in({new: None})
        else:
            successors[old] = definitions_in([part for part in new.split("|") if part.strip()])
    return successors


def _left_unfinished(shown: SampleCollection, field: str, names: set[str]) -> list[ObjectId]:
    """Unlike a class that the user removes, a name that is no class may hide a wanted object."""
    if names and field in own_label_fields(dataset_of(shown)):
        return list(images_losing_objects(shown, field, names))
    return []


def _apply(
    shown: SampleCollection,
    field: str,
    successors: Successors,
    remember: bool,
    report: Standardization,
) -> None:
    dataset = report.dataset
    if any(len(new) > 1 for new in successors.values()) and not _has_boxes(dataset, field):
        raise InvalidInputError("Only boxes can be split by definition; see auto_label.")

    edit = edit_of(dataset)
    edit.record(field=field, mapping=[(old, list(new)) for old, new in successors.items()])
    firm_names = _merged_though_apart(dataset_of(shown), field, successors) if remember else set()
    tally = rename_labels(shown, field, successors, report)

    after = Counter(report.counts)
    after.update(tally.gains)
    report.applied = True
    report.after = {name: count for name, count in after.items() if count > 0}
    report.note_changes(tally.changes)
    report.settled = tally.settled
    report.in_doubt = tally.doubtful
    if report.in_doubt:
        save_review_view(dataset, field)

    # A name that is still in use was changed in a part of the data only, or swapped.
    used_names = _used_names(dataset, field)
    names = {old: [old, *new] if old in used_names else [*new] for old, new in successors.items()}
    class_lists.rename(dataset, field, names)
    if edit.saved_version is not None:
        note_mapping(edit, field, successors)
    if remember:
        remember_renames(edit, _as_class_renames(successors, used_names, firm_names))


def _merged_though_apart(dataset: fo.Dataset, field: str, successors: Successors) -> set[str]:
    """Returns the names that are merged with one which a delivery has beside them."""
    merged = defaultdict(set)
    for name in _known_names(dataset, field):
        new_names = list(successors.get(name, [name]))
        if len(new_names) == 1:
            merged[new_names[0]].add(name)

    groups = [names for names in merged.values() if len(names) > 1]
    if not groups:
        return set()
    side_by_side = SideBySide.of(dataset, field, waiting_names(dataset, field).values())
    return set().union(*map(side_by_side.among, groups))


def _as_class_renames(
    successors: Successors, used_names: set[str], firm_names: set[str]
) -> list[ClassRename]:
    renames = []
    for old, new in successors.items():
        # A bare number means something else in every delivery.
        is_alias = len(new) == 1 and old not in used_names and not why_not_a_class(old)
        if new:
            is_firm = is_alias and old in firm_names
            renames.append(ClassRename(old=old, new=new, is_alias=is_alias, is_firm=is_firm))
    return renames

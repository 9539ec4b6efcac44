"""Forecasts the steps that change labels."""

from typing import Any

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.actions import arguments_of
from agenticvision.assistant.conversation.forecast import Forecast, Target, others_stay
from agenticvision.assistant.plans import LABELS_FIELD
from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.queries import sizes_of
from agenticvision.assistant.wording import with_settings
from agenticvision.curation.labels.review import taken_into
from agenticvision.curation.labels.standardization import Standardization
from agenticvision.curation.labels.standardize_labels import standardize_labels
from agenticvision.curation.ontology.names import NUMBER
from agenticvision.engine.reports import counted, some_of
from agenticvision.storage.database import dataset_of
from agenticvision.storage.labels import ACCEPTED, REJECTED, REVIEW
from agenticvision.storage.schema import NAMED_LABELS, require_field
from agenticvision.storage.views import by_image, is_generated, label_path, patches_field

_CLASSES_SAID = 6


def forecast_label_removal(target: Target) -> Forecast:
    field = arguments_of(target.step)["field"] or _field_of(target)
    doomed = _with_labels(target.samples, field, fo.ViewField("_id").exists())
    count = _count_labels(doomed, field)

    staying = _count_labels(dataset_of(doomed), field) - count
    sentence = f"Delete {target.in_words(doomed, Boxes(field=field))}; {others_stay(staying)}"
    return Forecast(sentence, doomed, field, is_idle=not count)


def forecast_acceptance(target: Target) -> Forecast:
    arguments = arguments_of(target.step)
    source = arguments["source"]
    require_field(dataset_of(target.samples), source, *NAMED_LABELS)

    tags = fo.ViewField("tags").if_null([])
    is_open = ~tags.contains([REJECTED, taken_into(arguments["field"])])
    is_sure = tags.contains(ACCEPTED) | ~tags.contains(REVIEW)
    ready = _with_labels(
        target.samples, source, is_open if arguments["uncertain"] else is_open & is_sure
    )

    opening = f"Accept {target.in_words(ready, Boxes(field=source))} into {arguments['field']}"
    sentence = with_settings(opening, target.step, but=["source", "field"])
    left = _count_labels(_with_labels(dataset_of(ready), source, is_open), source)
    if waiting := left - _count_labels(ready, source):
        sentence += f"; {waiting:,} more {'is' if waiting == 1 else 'are'} not taken"
    note = "An object that you have labelled already is not added again."
    return Forecast(sentence, ready, source, note=note)


def forecast_class_changes(target: Target) -> Forecast:
    arguments = arguments_of(target.step)
    field = arguments["field"]
    expected = _changes_to_expect(arguments, target.samples)
    doubts = some_of(f"{old} into {new}" for old, new in expected.suggested.items())
    note = f"Doubtful, and not merged unless you say so: {doubts}." if doubts else ""

    mapping = {old: new for old, new in expected.mapping.items() if new != old}
    if not mapping:
        return Forecast("Change no class name", note=note, is_idle=not note)

    affected = _with_labels(target.samples, field, fo.ViewField("label").is_in(list(mapping)))
    counts = affected.count_values(label_path(affected, field))
    # A name that no label has changes only in the list of classes.
    mapping = {old: new for old, new in mapping.items() if counts.get(old)} or mapping
    changes = [_class_change(old, new, counts.get(old, 0)) for old, new in mapping.items()]
    listed = some_of(changes, _CLASSES_SAID)

    opening = f"{listed[0].upper()}{listed[1:]}, in {target.in_words(affected)}"
    said = ["mapping", "apply", "remove_non_classes"]
    staying = _count_labels(dataset_of(affected), field) - sum(counts.values())
    sentence = with_settings(opening, target.step, but=said)
    sentence += f"; {others_stay(staying)}" if staying else ""

    rows = [[old, str(counts.get(old, 0)), _fate(new)] for old, new in mapping.items()]
    return Forecast(sentence, affected, field, [["Class", "Labels", "Becomes"], *rows], note)


def _field_of(target: Target) -> str:
    where = target.step.where
    if where and where.boxes:
        return where.boxes.field
    return patches_field(target.samples) or LABELS_FIELD


def _with_labels(
    samples: SampleCollection, field: str, condition: fo.ViewExpression
) -> SampleCollection:
    """Returns the images that show such labels, with only those."""
    images = by_image(samples) if is_generated(samples) else samples
    require_field(images, field, *NAMED_LABELS, fo.Detection, fo.Polyline, fo.Keypoint)
    return images.filter_labels(field, condition)


def _count_labels(samples: SampleCollection, field: str) -> int:
    _, count = sizes_of(samples, Boxes(field=field))
    return count or 0


def _changes_to_expect(arguments: dict[str, Any], samples: SampleCollection) -> Standardization:
    """Returns the mapping that would be applied, and the merges that would only be suggested."""
    expected = Standardization(dataset_of(samples))
    if arguments["apply"] or arguments["remove_non_classes"]:
        proposal = standardize_labels(samples, field=arguments["field"])
        if arguments["apply"]:
            expected.mapping = proposal.mapping
            expected.suggested = proposal.suggested
        if arguments["remove_non_classes"]:
            flawed = [name for name, why in proposal.not_classes.items() if why != NUMBER]
            expected.mapping |= dict.fromkeys(flawed)

    expected.overrule(arguments["mapping"] or {})
    return expected


def _class_change(old: str, new: str | list[str] | dict[str, Any] | None, count: int) -> str:
    labels = counted(count, f"{old} label") if count else f"the unused class {old}"
    if not new:
        return f"delete {labels}"
    if isinstance(new, str):
        return f"rename {labels} to {new}"
    return f"split {labels} into {_fate(new)}"


def _fate(new_name: str | list[str] | dict[str, Any] | None) -> str:
    if not new_name:
        return "removed"
    return new_name if isinstance(new_name, str) else " or ".join(new_name)

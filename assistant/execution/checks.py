"""Checks a whole plan before any of it runs."""

from collections.abc import Mapping
from pathlib import Path

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.mcp.client import call_tool, check_call
from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.plans import LABELS_FIELD, Params, PlanStep, Scope
from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.core.access import allowed_path
from agenticvision.core.errors import InvalidInputError, NotFoundError, unknown_name
from agenticvision.engine.footage import Footage, refusal
from agenticvision.engine.parameters import Parameter
from agenticvision.engine.registry import AnyStep
from agenticvision.storage import schema
from agenticvision.storage.database import dataset_of
from agenticvision.storage.history import History
from agenticvision.storage.views import GET_FRAMES, label_path
from agenticvision.vision.augmentation.recipes import Recipe

_KEYS_OF_STILLS = {"duplicate", "states", "unlabelled", "having", "boxes"}
_KEYS_OF_WHOLE_MEDIA = {
    "kinds", "groups", "clean", "stretches", "numbers", "taken", "hours", "weekdays", "first",
    "last", "random",
}  # fmt: skip


def check_steps(
    steps: list[PlanStep], samples: SampleCollection | None, actions: Mapping[str, AnyStep]
) -> None:
    """Checks steps against their parameters, and against the dataset as the plan finds it."""
    for step in steps:
        if step.action not in actions:
            raise unknown_name("step", step.action, actions)
        _check_arguments(actions[step.action], step)
    if samples is None:
        return

    for step in steps:
        _check_footage(actions[step.action], step, samples)
        _check_fit(actions[step.action], step, dataset_of(samples))
        if has_trait(step.action, Trait.SUPPLIES_DATA):
            return  # What follows works on data that is not there yet.


def _check_arguments(action: AnyStep, step: PlanStep) -> None:
    if step.where and action.subject != "samples":
        raise InvalidInputError(f"{step.action} cannot be limited to the {step.where}.")

    arguments = dict(action.check(step.params))
    if step.where and step.where.boxes:
        _check_boxes(step, step.where.boxes, arguments)
    if arguments.get("operations"):
        Recipe(arguments["operations"])  # It refuses unknown operations and values.
    for parameter in action.parameters:
        if parameter.name == "format" and parameter.default:
            _check_format(parameter, arguments["format"])
    if action is call_tool:
        check_call(**arguments)


def _check_boxes(step: PlanStep, boxes: Boxes, arguments: Params) -> None:
    """A step that passed over the choice of boxes would take all that their images hold."""
    if not has_trait(step.action, Trait.TAKES_BOXES):
        raise InvalidInputError(
            f"{step.action} works on whole images, and cannot be limited to {boxes}; "
            "to pick the images that hold them, use `having`."
        )
    fields = [arguments.get(name) for name in ("source", "field") if name in arguments]
    field = (fields[0] if fields else None) or LABELS_FIELD
    if fields and field != boxes.field:
        raise InvalidInputError(
            f"{step.action} works on {field} here, but its scope picks boxes of {boxes.field}."
        )


def _check_format(parameter: Parameter, name: str) -> None:
    """The examples of a format to write are all that there are."""
    if parameter.examples and name.lower() not in parameter.examples:
        raise unknown_name("format", name, parameter.examples)


def _check_footage(action: AnyStep, step: PlanStep, samples: SampleCollection) -> None:
    """Refuses video that the step cannot take, and a scope that means nothing for these media."""
    action.require_fit(samples, dict(action.check(step.params)))

    keys = {key for scope in (step.where or Scope()).walk() for key in scope.keys}
    footage = Footage.of(samples)
    if "stretches" in keys and not footage:
        raise InvalidInputError("Only videos have stretches; for images, go by `kinds`.")
    if "stretches" in keys and Footage.CLIPS not in action.footage:
        raise refusal(action.name, action.footage, Footage.CLIPS, action.for_video)

    has_own_labels = dataset_of(samples).has_field(LABELS_FIELD)
    if footage and keys & ({"duplicate", "states"} if has_own_labels else _KEYS_OF_STILLS):
        raise InvalidInputError(f"Only images are chosen by labels or as duplicates. {GET_FRAMES}")
    if footage is Footage.FRAMES and keys & _KEYS_OF_WHOLE_MEDIA:
        raise InvalidInputError(f"Frames inside videos cannot be chosen like that. {GET_FRAMES}")


def _check_fit(action: AnyStep, step: PlanStep, dataset: fo.Dataset) -> None:
    if step.where:
        step.where.check(dataset)

    arguments = dict(action.check(step.params))
    for parameter in action.parameters:
        value = arguments[parameter.name]
        if value is None:
            continue
        if parameter.is_version:
            history = History(dataset)
            history.version(history.numbered(value))
        if parameter.name == "source" and parameter.type is Path:
            _check_sources(value if isinstance(value, list) else [value])

    if has_trait(step.action, Trait.NEEDS_LABELS):
        _check_labels(step.params, dataset)


def _check_sources(sources: list[Path]) -> None:
    for source in sources:
        if not allowed_path(source).exists():
            raise NotFoundError(f"{source} does not exist.")


def _check_labels(params: Params, dataset: fo.Dataset) -> None:
    field = params.get("field", LABELS_FIELD)
    schema.require_field(dataset, field, *schema.NAMED_LABELS)

    mapping = params.get("mapping")
    if not isinstance(mapping, dict):
        return
    classes = {*dataset.distinct(label_path(dataset, field)), *dataset.classes.get(field, ())}
    for name in mapping:
        if name not in classes:
            raise unknown_name("class", name, classes)

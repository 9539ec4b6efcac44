"""Fills in what a drafted plan leaves out, and checks the result."""

from itertools import pairwise

from fiftyone.core.collections import SampleCollection

from agenticvision.assistant import actions
from agenticvision.assistant.phrasebook import Trait, entry_of, has_trait
from agenticvision.assistant.planning.memory import Preferences
from agenticvision.assistant.planning.search_examples import find_example
from agenticvision.assistant.plans import LABELS_FIELD, Params, Plan, PlanStep, Scope, UnfitError
from agenticvision.assistant.selection.boxes import Boxes
from agenticvision.assistant.selection.video_parts import by_stretches
from agenticvision.assistant.wording import setting_in_words
from agenticvision.assistant.workflows.assumptions import assumed_values
from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.ingest.extract_frames import extract_frames
from agenticvision.curation.labels.auto_label import auto_label
from agenticvision.curation.labels.segment import segment
from agenticvision.curation.ontology.names import same_among
from agenticvision.curation.verbs import tag
from agenticvision.engine.reports import counted
from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import AUTO_LABELS_FIELD
from agenticvision.storage.projects import current_project
from agenticvision.storage.splits import splits_among
from agenticvision.storage.undo_stack import changes_in_force, last_change
from agenticvision.storage.views import is_whole, label_path

_LAST_VERSION = -1
_TOO_PLAIN_TO_NOTE = ("", _LAST_VERSION)


def complete(plan: Plan, samples: SampleCollection | None, last_run: Plan | None = None) -> Plan:
    """Adds the project's preferences and what can be assumed to a plan, and returns it.

    Args:
        plan: The draft, which is changed in place.
        samples: What it is to work on, if that is known.
        last_run: The request before it, which "save that as a workflow" speaks of.

    Raises:
        UnfitError: If it lacks a value that cannot be assumed, or does not fit the samples.
    """
    preferences = Preferences.read(current_project().preferences)
    _segment_new_boxes(plan.steps)
    for place, step in enumerate(plan.steps):
        if has_trait(step.action, Trait.SAVES_PLAN):
            before = Plan(request=plan.request, steps=plan.steps[:place])
            _give_plan(step, before if place else last_run)
        _require_stated_values(step)
        _require_part(step, samples)
        if samples is not None and isinstance(step.params.get("like"), str):
            find_example(step, samples, plan.request)
        if step.where and has_trait(step.action, Trait.TAKES_STRETCHES):
            step.where = by_stretches(step.where)
        if step.action == tag.name:
            _keep_to_one_split(step)
        if has_trait(step.action, Trait.GOES_BACK):
            _go_back(step, samples)
        if samples is not None and has_trait(step.action, Trait.NEEDS_LABELS):
            _match_class_names(step, samples)
        if has_trait(step.action, Trait.RENAMES) and step.where and "mapping" in step.params:
            step.params.setdefault("remember", False)  # It holds for a part, and not for imports.
        if any(earlier.action == extract_frames.name for earlier in plan.steps[:place]):
            _keep_defaults_for_images(step)
        plan.notes += _fill_in(step, preferences.steps.get(step.action, {}), samples)

    try:
        actions.check(plan.steps, samples)
    except AgenticVisionError as error:
        raise UnfitError(str(error)) from error
    return plan


def _segment_new_boxes(steps: list[PlanStep]) -> None:
    """In "label the cars and segment them", the boxes are the model's and not the user's."""
    for earlier, step in pairwise(steps):
        if (earlier.action, step.action) == (auto_label.name, segment.name):
            step.params.setdefault("field", earlier.params.get("field", AUTO_LABELS_FIELD))


def _keep_defaults_for_images(step: PlanStep) -> None:
    """In "extract frames and export them", what is exported is no video."""
    for parameter in actions.action_of(step).parameters:
        if parameter.name in entry_of(step.action).assumes_on_video:
            step.params.setdefault(parameter.name, parameter.default)


def _require_stated_values(step: PlanStep) -> None:
    for name, question in entry_of(step.action).asks.items():
        if name not in step.params:
            raise UnfitError(question)


def _give_plan(step: PlanStep, earlier: Plan | None) -> None:
    if not (earlier and earlier.steps):
        raise UnfitError("Which steps should the workflow have? Ask for them first, then save it.")
    step.params["plan"] = earlier.model_dump(
        mode="json", include={"request", "steps"}, exclude_defaults=True
    )


def _require_part(step: PlanStep, samples: SampleCollection | None) -> None:
    is_unlimited = step.where is None or step.where in (Scope(), Scope(boxes=Boxes()))
    is_of_all = samples is not None and is_whole(samples) and is_unlimited
    if is_of_all and has_trait(step.action, Trait.EMPTIES):
        raise UnfitError(
            f"Which samples or labels do you mean? {step.action} would empty the whole dataset; "
            "name a part of it, or give me a view that holds just those."
        )


def _keep_to_one_split(step: PlanStep) -> None:
    """An image that got a split's tag and kept that of another would leak."""
    tags = step.params.get("tags") or []
    splits = splits_among(map(str, tags if isinstance(tags, list) else [tags]))
    if len(splits) > 1:
        raise UnfitError("Which one split should they be in? An image that is in two leaks.")
    if splits:
        step.params["move"] = True
    else:
        step.params.pop("move", None)


def _go_back(step: PlanStep, samples: SampleCollection | None) -> None:
    """Unless a version is named, it is the one from before the last change that is in force."""
    for parameter in actions.action_of(step).parameters:
        number = step.params.get(parameter.name, _LAST_VERSION)
        if parameter.is_version and isinstance(number, int) and number < _LAST_VERSION:
            version = _version_before(-number, samples)
            step.params[parameter.name] = step.assumed[parameter.name] = version
        elif parameter.is_version and number == _LAST_VERSION:
            change = None if samples is None else last_change(dataset_of(samples))
            version = change.way_back if change else _LAST_VERSION
            step.params[parameter.name] = step.assumed[parameter.name] = version


def _version_before(count: int, samples: SampleCollection | None) -> int:
    """Returns the version from before the last so many changes."""
    changes = [] if samples is None else changes_in_force(dataset_of(samples))
    if len(changes) < count:
        raise UnfitError(
            f"I can undo {counted(len(changes), 'change')}, not {count}. To which version should "
            "I go back?"
        )
    return changes[-count].way_back


def _match_class_names(step: PlanStep, samples: SampleCollection) -> None:
    """People type "speed boats" for the class "Speed Boat"."""
    field = step.params.get("field", LABELS_FIELD)
    mapping = step.params.get("mapping")
    if not (isinstance(mapping, dict) and samples.has_field(field)):
        return

    classes = dataset_of(samples).distinct(label_path(samples, field))
    step.params["mapping"] = {same_among(old, classes) or old: new for old, new in mapping.items()}


def _fill_in(step: PlanStep, preferred: Params, samples: SampleCollection | None) -> list[str]:
    """Gives the step the values that it lacks, and returns a note on each."""
    notes = []
    for name, value in (assumed_values(step, samples) | preferred).items():
        if name in step.params:
            continue
        step.params[name] = value
        if name not in preferred:
            step.assumed[name] = value
        if value not in _TOO_PLAIN_TO_NOTE:
            label = actions.action_of(step).label
            source = "the project prefers" if name in preferred else "I assumed"
            notes.append(f"For “{label}”, {source}: {setting_in_words(step, name)}.")
    return notes

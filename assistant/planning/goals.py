"""The means that the assistant chooses where a request leaves them open."""

from collections.abc import Callable
from typing import Any

from agenticvision.assistant.actions import has_parameter, step_before
from agenticvision.assistant.plans import Params, PlanStep, Situation

_TRIALS = 8


def steps_for(intent: str, params: Params, is_open: bool, situation: Situation) -> list[PlanStep]:
    """Returns the steps for one thing that a request asks for.

    Args:
        intent: The step or goal.
        params: The values that the request gives it.
        is_open: Whether the user has also asked for whatever else helps.
        situation: What the planner knows.
    """
    if intent in GOALS:
        steps = GOALS[intent](situation)
        for step in steps:
            step.params |= {name: params[name] for name in params if has_parameter(step, name)}
        return steps

    asked = PlanStep(action=intent, params=params)
    if intent in EXPANSIONS:
        return EXPANSIONS[intent](asked, is_open, situation)
    earlier = step_before(asked)
    return [earlier, asked] if earlier else [asked]


def without_repeats(steps: list[PlanStep]) -> list[PlanStep]:
    """Drops each step that only says again what the one before it does."""
    kept: list[PlanStep] = []
    for step in steps:
        if not kept or str(step) != str(kept[-1]):
            kept.append(step)
    return kept


def _clean_up(situation: Situation) -> list[PlanStep]:
    steps = [
        _step("check_cameras", "Finds cards, and frozen, blocked or turned cameras."),
        _step("remove_broken", "Broken files and faulty frames teach nothing.", camera_faults=True),
    ]
    if situation.facts and situation.facts.are_videos:
        return [*steps, _step("tag_degradations", "Finds the hazy, dark and blurred stretches.")]

    steps += [
        _step("find_duplicates", "Copies waste labelling, and leak between splits."),
        _step("remove_duplicates", "Keeps the best of each group."),
        *_restore_everything({}, situation),
    ]
    if situation.facts is None or situation.facts.has_boxes:
        steps.append(_standardize_everything())
        steps.append(_step("find_label_issues", "Ranks the boxes to look at again."))
    return steps


def _preprocess(situation: Situation) -> list[PlanStep]:
    if situation.deep:
        return _clean_up(situation)
    scoring = _step("score_quality", "To compare before and after.")
    return [scoring, *_restore_everything({}, situation)]


def _expand_restore(asked: PlanStep, is_open: bool, situation: Situation) -> list[PlanStep]:
    if "kinds" not in asked.params:
        return _restore_everything(asked.params, situation)
    if not is_open:
        return [asked]
    return [asked, *_restore_everything(_without("kinds", asked.params), situation)]


def _expand_tagging(asked: PlanStep, is_open: bool, _: Situation) -> list[PlanStep]:
    if not is_open:
        return [asked]
    return _followed_by(asked, _step(asked.action, "For every other degradation."))


def _expand_standardizing(asked: PlanStep, is_open: bool, _: Situation) -> list[PlanStep]:
    if asked.params and not is_open:
        return [asked]
    return _followed_by(asked, _standardize_everything())


def _expand_labelling(asked: PlanStep, is_open: bool, _: Situation) -> list[PlanStep]:
    if not (is_open and "classes" in asked.params):
        return [asked]
    params = _without("classes", asked.params) | {"field": "other_labels"}
    return [asked, _step(asked.action, "For everything else that the model knows.", **params)]


def _expand_augmenting(asked: PlanStep, is_open: bool, _: Situation) -> list[PlanStep]:
    if not is_open:
        return [asked]
    return _followed_by(asked, _step("augment", "Adds the classes and weather that the set lacks."))


def _expand_training(asked: PlanStep, is_open: bool, _: Situation) -> list[PlanStep]:
    has_no_search = asked.params.get("model") in ("adapted", "small")
    if not is_open or has_no_search:
        return [asked]
    params = {"trials": _TRIALS} | asked.params
    return [_step(asked.action, "A search chooses the other settings.", **params)]


def _restore_everything(params: Params, situation: Situation) -> list[PlanStep]:
    steps = [
        _step("tag_degradations", "To see what is wrong with which images."),
        _step("restore", "Treats what was found, and leaves clean images alone.", **params),
    ]
    if situation.deep and situation.facts and situation.facts.has_boxes:
        steps.append(_step("evaluate", "To see whether restoring helps a detector."))
    return steps


def _standardize_everything() -> PlanStep:
    why = "Gives each class one name."
    return _step("standardize_labels", why, apply=True, remove_non_classes=True)


def _followed_by(asked: PlanStep, chosen: PlanStep) -> list[PlanStep]:
    """A step that was asked for with no values says nothing that the chosen one does not."""
    return [asked, chosen] if asked.params else [chosen]


def _step(action: str, why: str, **params: Any) -> PlanStep:
    return PlanStep(action=action, params=params, why=why)


def _without(name: str, params: Params) -> Params:
    return {key: value for key, value in params.items() if key != name}


GOALS: dict[str, Callable[[Situation], list[PlanStep]]] = {
    "clean_up": _clean_up,
    "preprocess": _preprocess,
}
"""The intents that are no single step, and the steps that reach each."""

EXPANSIONS: dict[str, Callable[[PlanStep, bool, Situation], list[PlanStep]]] = {
    "restore": _expand_restore,
    "tag_degradations": _expand_tagging,
    "standardize_labels": _expand_standardizing,
    "auto_label": _expand_labelling,
    "augment": _expand_augmenting,
    "transform": _expand_augmenting,
    "train": _expand_training,
}
"""The steps for which the assistant has means to add. Any other is planned as it was asked for."""

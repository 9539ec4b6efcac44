"""The means that the agent chooses where a request leaves them open."""

from typing import Any

from agenticvision.assistant.plans import PlanStep, Situation

GOALS = ("clean_up", "preprocess")
_TRIALS = 8


def steps_for(
    intent: str, params: dict[str, Any], is_open: bool, situation: Situation
) -> list[PlanStep]:
    """With `is_open`, the user has also asked for whatever else helps."""
    if intent in GOALS:
        steps = _clean_up(situation) if intent == "clean_up" else _preprocess(situation)
        for step in (each for each in steps if each.action == "restore"):
            step.params |= params
        return steps
    asked = [PlanStep(action=intent, params=params)]
    if intent == "restore":
        limit = {name: value for name, value in params.items() if name != "kinds"}
        rest = _restoring(limit, situation) if is_open or "kinds" not in params else []
        return asked * ("kinds" in params) + rest
    if intent == "remove_duplicates":
        return [_step("find_duplicates", "To see which are copies."), *asked]
    if intent == "collect":
        shown = {name: value for name, value in params.items() if name != "count"}
        return [
            _step("find_datasets", "To show what there is before downloading.", **shown),
            *asked,
        ]
    if intent == "standardize_labels" and (is_open or not params):
        return asked * bool(params) + [_standardising()]
    if intent == "train" and is_open:
        return [
            _step("train", "A search chooses the other settings.", **{"trials": _TRIALS} | params)
        ]
    if intent == "auto_label" and is_open and "classes" in params:
        rest_params = {k: v for k, v in params.items() if k != "classes"} | {
            "field": "other_labels"
        }
        return [*asked, _step(intent, "For everything else that the model knows.", **rest_params)]
    if intent in ("augment", "transform") and is_open:
        return asked * bool(params) + [
            _step("augment", "Adds the classes and weather that the set lacks.")
        ]
    if intent == "tag_degradations" and is_open:
        return asked * bool(params) + [_step(intent, "For every other degradation.")]
    return asked


def without_repeats(steps: list[PlanStep]) -> list[PlanStep]:
    """Drops a step that only says again what the one before it did."""
    pairs = zip(steps, [None, *steps], strict=False)
    return [step for step, last in pairs if not last or str(step) != str(last)]


def _step(action: str, why: str, **params: Any) -> PlanStep:
    return PlanStep(action=action, params=params, why=why)


def _restoring(params: dict[str, Any], situation: Situation) -> list[PlanStep]:
    steps = [
        _step("tag_degradations", "To see what is wrong with which images."),
        _step("restore", "Treats what was found, and leaves clean images alone.", **params),
    ]
    if situation.deep and situation.facts.get("has_boxes"):
        steps.append(_step("evaluate", "To see whether restoring helps a detector."))
    return steps


def _standardising() -> PlanStep:
    why = "Merges the names that are one class, and removes those that are none."
    return _step("standardize_labels", why, apply=True, remove_non_classes=True)


def _clean_up(situation: Situation) -> list[PlanStep]:
    steps = [
        _step("remove_broken", "Unreadable files and blank frames teach nothing."),
        _step("find_duplicates", "Copies waste labelling, and leak between splits."),
        _step("remove_duplicates", "Keeps the best of each group."),
        *_restoring({}, situation),
    ]
    if situation.facts.get("has_boxes", True):
        steps += [_standardising(), _step("find_label_issues", "Ranks the boxes to look at again.")]
    return steps


def _preprocess(situation: Situation) -> list[PlanStep]:
    steps = [_step("score_quality", "To compare before and after."), *_restoring({}, situation)]
    return _clean_up(situation) if situation.deep else steps

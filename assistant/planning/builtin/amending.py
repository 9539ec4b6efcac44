"""Changes a step by what the user types: "only the night ones", "not as COCO"."""

from agenticvision.assistant.planning.builtin import readers
from agenticvision.assistant.planning.builtin.intents import NO_STEP, best_intent
from agenticvision.assistant.planning.builtin.lexicon import (
    BYTES,
    NEGATION,
    any_of,
)
from agenticvision.assistant.planning.builtin.limits import each_part_of
from agenticvision.assistant.planning.builtin.phrases import scope_in
from agenticvision.assistant.planning.builtin.reading import ONLY
from agenticvision.assistant.planning.builtin.spelling import respelt
from agenticvision.assistant.planning.builtin.values import Words
from agenticvision.assistant.plans import PlanStep, Scope
from agenticvision.vision.kinds import KINDS

_SURE = 0.7
_KIN = ({"restore", "tag_degradations"}, {"augment", "transform"}, {"collect", "find_datasets"})


def amend(step: PlanStep, change: str) -> PlanStep | None:
    """The step with the values or limits that `change` gives; None if it asks for another step."""
    intent, chance = best_intent((words := Words(respelt(change))).text)
    is_kin = intent in (step.action, *NO_STEP) or {intent, step.action} in _KIN
    is_negative = words.has(rf"{NEGATION}|{any_of('excepting')}|\bleave\b")
    is_limit = is_negative or words.has(ONLY) or (step.action == "restore" and words.has(BYTES))
    if not is_kin and chance > _SURE and not is_limit:
        return None
    is_more = words.has(r"\b(?:also|too|add|as well)\b")
    where = scope_in(words) if step.action not in ("collect", "find_datasets") else None
    where = Scope(but_not=each_part_of(where)) if where and is_negative else where
    params = readers.read(step.action, words)
    if is_negative:  # "Not as COCO" must not set the format to COCO.
        params = {k: v for k, v in params.items() if k in ("kinds", "classes", "max_bytes")}
    for name in params.keys() & {"kinds", "classes"}:
        earlier = step.params.get(name, KINDS if name == "kinds" else [])
        if is_negative:
            params[name] = [each for each in earlier if each not in params[name]]
        elif is_more:
            params[name] = list(dict.fromkeys([*earlier, *params[name]]))
    if not (params or where) or [] in params.values():
        return None
    return step.model_copy(
        update={"params": step.params | params, "where": Scope.both(step.where, where)}
    )

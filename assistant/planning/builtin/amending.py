"""Changes a step by what the user types, such as "only the night ones" or "not as COCO"."""

from agenticvision.assistant.actions import has_parameter
from agenticvision.assistant.phrasebook import Trait, entry_of, has_trait
from agenticvision.assistant.planning.builtin.intents import NO_STEP, best_guess
from agenticvision.assistant.planning.builtin.lexicon import BYTES, EXCEPTING, NEGATION, ONLY
from agenticvision.assistant.planning.builtin.readers import read_params
from agenticvision.assistant.planning.builtin.scopes import scope_in
from agenticvision.assistant.planning.builtin.spelling import respell
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import Params, PlanStep, Scope
from agenticvision.vision.kinds import KINDS

_SURE = 0.7
_NEGATIVE = rf"{NEGATION}|{EXCEPTING}|\bleave\b"
_ADDITIVE = r"\b(?:also|too|add|as well)\b"

# The lists that a change can add to or take from, and what each holds if a step does not give it.
_LISTS: Params = {"kinds": KINDS, "classes": ()}


def amend(step: PlanStep, change: str) -> PlanStep | None:
    """Returns the step with the values or limits that `change` gives.

    Returns None if the change gives none, or asks for another step.
    """
    words = Words(respell(change))
    if has_trait(step.action, Trait.TAKES_ALL) or _asks_for_another_step(step, words):
        return None
    is_negative = words.has(_NEGATIVE)
    is_additive = words.has(_ADDITIVE)

    where = None if has_trait(step.action, Trait.QUERIES_OUTSIDE) else scope_in(words)
    params = read_params(step.action, words)
    if is_negative:
        where = Scope(but_not=where.parts()) if where else None
        params = _subtracted(step, params)
    elif is_additive:
        params = _added(step, params)

    leaves_nothing_to_do = [] in params.values()
    if leaves_nothing_to_do or not (params or where):
        return None
    return step.model_copy(
        update={"params": step.params | params, "where": Scope.both(step.where, where)}
    )


def _asks_for_another_step(step: PlanStep, words: Words) -> bool:
    is_size_limit = has_parameter(step, "max_bytes") and words.has(BYTES)
    if is_size_limit or words.has(_NEGATIVE) or words.has(ONLY):
        return False

    intent, probability = best_guess(words.text)
    is_akin = intent in entry_of(step.action).akin_to or step.action in entry_of(intent).akin_to
    return probability > _SURE and not is_akin and intent not in (step.action, *NO_STEP)


def _subtracted(step: PlanStep, stated: Params) -> Params:
    """Other values are dropped: "not as COCO" must not set the format to COCO."""
    params: Params = {}
    for name, value in stated.items():
        if name in _LISTS:
            earlier = step.params.get(name) or _LISTS[name]
            params[name] = [item for item in earlier if item not in value]
        elif name == "max_bytes":  # As in "not over 2 MB".
            params[name] = value
    return params


def _added(step: PlanStep, stated: Params) -> Params:
    params = dict(stated)
    for name in stated.keys() & _LISTS.keys():
        earlier = step.params.get(name) or _LISTS[name]
        params[name] = list(dict.fromkeys([*earlier, *stated[name]]))
    return params

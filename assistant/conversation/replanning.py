"""Changes the rest of a plan in the light of what a step has found."""

import math

from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.conversation.findings import count_by_degradations
from agenticvision.assistant.conversation.forecasts import outline_of
from agenticvision.assistant.conversation.turns import Turn, TurnStep
from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.plans import Params, PlanStep, Scope
from agenticvision.curation.augmentation.augment import augment
from agenticvision.curation.collect.query import ParsedQuery
from agenticvision.curation.collect.report import Collection
from agenticvision.engine.reports import counted
from agenticvision.storage.views import count_samples
from agenticvision.vision.kinds import Kind

_MOST_GROUPS = 4
_MOST_COPIES = 20
_WEATHER_OPERATIONS = {"haze": "Haze", "rain": "Rain", "low_light": "Night"}

_Group = dict[tuple[Kind, ...], int]
"""Combinations of degradations that are restored in one step, with their numbers of images."""


def plan_again(turn: Turn, finished: TurnStep, outcome: object, samples: SampleCollection) -> None:
    """Splits or adds steps after one has finished.

    In specified mode the steps stay as they were given, and only an offer is added, which waits
    for its approval.
    """
    is_free = turn.plan is not None and turn.plan.mode != "specified"
    following = turn.task
    has_rated = has_trait(finished.step.action, Trait.RATES_DEGRADATIONS)
    is_free = is_free and not finished.is_preparatory
    if is_free and has_rated and following and _treats_everything(following.step):
        _restore_by_group(turn, following, samples)

    may_offer = is_free or not turn.approved
    if may_offer and isinstance(outcome, Collection) and outcome.found < outcome.wanted:
        _offer_to_generate(turn, finished, outcome)


def _treats_everything(step: PlanStep) -> bool:
    return has_trait(step.action, Trait.TREATS_DEGRADATIONS) and "kinds" not in step.params


def _restore_by_group(turn: Turn, task: TurnStep, samples: SampleCollection) -> None:
    treated = _kinds_treated_in(turn)
    groups = _groups_to_restore(samples, treated)
    if not groups:
        task.close("skipped", f"No image has {'another' if treated else 'a'} degradation.")
        turn.thoughts.append(f"{task.result} There is nothing to restore.")
        return

    turn.replace_task(task, [_task_for_group(turn, task, group) for group in groups])
    how = f"in {counted(len(groups), 'group')}, by their faults"
    turn.thoughts.append(f"I treat the degraded images {how}.")


def _kinds_treated_in(turn: Turn) -> set[Kind]:
    treated: set[Kind] = set()
    for task in turn.tasks:
        if task.status == "done" and has_trait(task.step.action, Trait.TREATS_DEGRADATIONS):
            treated.update(task.step.params.get("kinds") or ())
    return treated


def _groups_to_restore(samples: SampleCollection, treated: set[Kind]) -> list[_Group]:
    """The commonest combinations are a group each, and the rest share the last."""
    by_frequency = count_by_degradations(samples).most_common()
    untreated = [(kinds, count) for kinds, count in by_frequency if set(kinds) - treated]

    groups = [{kinds: count} for kinds, count in untreated[: _MOST_GROUPS - 1]]
    rest = dict(untreated[_MOST_GROUPS - 1 :])
    return [*groups, rest] if rest else groups


def _task_for_group(turn: Turn, task: TurnStep, group: _Group) -> TurnStep:
    part = task.model_copy(deep=True)
    part.step.where = Scope.both(part.step.where, Scope(groups=[list(kinds) for kinds in group]))
    part.sentence = outline_of(part.step, turn.load_context())
    part.step.why = f"A group of {counted(sum(group.values()), 'image')}."
    return part


def _offer_to_generate(turn: Turn, finished: TurnStep, collected: Collection) -> None:
    sample_count = count_samples(collected.dataset)
    if not sample_count:
        return
    missing = collected.wanted - collected.found
    params: Params = {"copies": min(math.ceil(missing / sample_count), _MOST_COPIES)}

    kinds = ParsedQuery.of(finished.step.params["query"]).kinds
    weather = [_WEATHER_OPERATIONS[kind] for kind in kinds if kind in _WEATHER_OPERATIONS]
    if weather:
        params["operations"] = weather

    offer = PlanStep(
        action=augment.name,
        params=params,
        where=Scope(clean=True) if weather else None,
        why=f"An offer: {missing:,} are missing, and copies of your images can stand in for some.",
    )
    turn.tasks.insert(turn.place_of(finished) + 1, TurnStep(step=offer))
    turn.thoughts.append(f"I found only {collected.found:,}. I can generate more, if you approve.")

"""Holds a language model's plan to its request: no name, number, date, denial or verb is lost.

The built-in planner strikes each word out as it reads it. A model's plan shows no such trail, so
here each telling word of the request is looked for among the plan's values.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from pydantic import BaseModel

from agenticvision.assistant.actions import actions
from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.planning.builtin import planner as built_in_planner
from agenticvision.assistant.planning.builtin.clauses import Clause, clauses_of
from agenticvision.assistant.planning.builtin.lexicon import (
    DELETE,
    LITERAL,
    NUMBER,
    RESTRAINT,
    any_of,
)
from agenticvision.assistant.planning.builtin.questions import is_question
from agenticvision.assistant.planning.builtin.refusals import (
    refuse_the_impossible,
    refuse_the_misleading,
)
from agenticvision.assistant.planning.builtin.selecting.scanning import Heeding, tokens_of
from agenticvision.assistant.planning.builtin.selecting.tokens import PICKING, Role, Token
from agenticvision.assistant.planning.builtin.words import Words
from agenticvision.assistant.plans import Plan, PlanStep, Scope, Situation, UnfitError
from agenticvision.curation.ontology.names import forms
from agenticvision.engine.effects import Effect
from agenticvision.storage.splits import splits_among

# A number may reach a step as a share, in bytes, or as a rate.
_SCALES = (1, -1, 0.01, 100, 1e3, 1e6, 1e9, 2**10, 2**20, 2**30)
_REMOVING = rf"{DELETE}|\b(?:keep|retain|gone|go|out|away|clean|tidy|\w*(?:delet|remov|dropp)\w*)\b"


def unaccounted(request: str, plan: Plan, situation: Situation) -> list[str]:
    """Returns the words of a request that its plan has no use for, or goes against.

    Raises:
        UnfitError: If the request asks for something that no step does.
    """
    clauses = clauses_of(request, situation.inventory)
    values = list(_values_in([[step.params, step.where] for step in plan.steps]))
    words = []
    for clause in clauses:
        if not Words(clause.command).starts_with(RESTRAINT):
            refuse_the_misleading(clause.command)
            refuse_the_impossible(clause.command)
        words += _unused_in(f"{clause.topic} {clause.command}", values, plan, situation)

    words += _against_the_verbs(clauses, plan)
    words += _against_the_grammar(request, plan, situation)
    return list(dict.fromkeys(words))


def _unused_in(text: str, values: list[object], plan: Plan, situation: Situation) -> list[str]:
    """Words such as "dark" and "test" are left to the model, since they have other meanings too."""
    has_splits = not any(has_trait(step.action, Trait.READS_SPLITS) for step in plan.steps)
    has_splits &= not any(has_trait(step.action, Trait.SPARES_HELD_OUT) for step in plan.steps)
    heeding = Heeding(kinds=False, splits=has_splits, looks=False)
    is_balancing = any(step.params.get("balance") for step in plan.steps)
    says_all = all(has_trait(step.action, Trait.IGNORES_NUMBERS) for step in plan.steps)

    unused = []
    for token in tokens_of(text, situation.inventory, heeding):
        if token.role is Role.CLASS and (is_balancing or says_all):
            continue
        if not _is_used(token, values):
            unused.append(token.text)
    return unused


def _is_used(token: Token, values: list[object]) -> bool:
    if token.role in PICKING and token.scope.keys.isdisjoint({"unlabelled", "states", "having"}):
        wanted = list(_values_in([token.scope, token.boxes]))
        is_quoted = any(token.text.lower() in str(value).lower() for value in values)
        return is_quoted or all(_is_among(value, values) for value in wanted if value is not True)
    if token.role not in (Role.OTHER, Role.COUNT):
        return True

    if re.fullmatch(LITERAL, token.text):
        return _is_among(token.text.strip("\"'`").rstrip("/"), values)
    if re.fullmatch(rf"{any_of('detectors', 'formats', 'metrics')}", token.text, re.I):
        return _is_among(token.text[:2], values, is_start=True)
    numbers = [float(number) for number in re.findall(NUMBER, token.text)]
    # "1 frame every 2 seconds" and "1 per image" have a 1 that is only a way of speaking.
    return all(number == 1 or _is_among(number, values) for number in numbers)


def _is_among(wanted: object, values: list[object], is_start: bool = False) -> bool:
    if isinstance(wanted, int | float):
        choices = [wanted * scale for scale in _SCALES] + ([1 / wanted] if wanted else [])
        numbers = [
            float(each)
            for value in values
            for each in re.findall(NUMBER + r"|(\d+)", str(value))
            for each in each
            if each
        ]
        return any(
            abs(number - choice) <= 1e-3 * abs(choice) for number in numbers for choice in choices
        )

    name = str(wanted).lower()
    texts = [str(value).lower() for value in values]
    if is_start:
        return any(name in text for text in texts)
    return any(
        name in text or forms(name) & forms(text) or name in splits_among([text]) for text in texts
    )


def _against_the_verbs(clauses: list[Clause], plan: Plan) -> list[str]:
    """A question or a "don't" changes nothing, and nothing is removed without a verb for that."""
    commands = [
        clause
        for clause in clauses
        if not (clause.is_asked or is_question(clause.command))
        and not Words(clause.command).starts_with(RESTRAINT)
    ]
    changing = [step for step in plan.steps if _changes_something(step)]
    if changing and not commands:
        return [clause.command for clause in clauses]

    empties = any(has_trait(step.action, Trait.EMPTIES) for step in plan.steps)
    if empties and not any(Words(clause.text).has(_REMOVING) for clause in commands):
        return [clause.command for clause in commands]
    return []


def _changes_something(step: PlanStep) -> bool:
    changes = Effect.CHANGES_DATA | Effect.CHANGES_PROJECT | Effect.WRITES_FILES
    is_answer = has_trait(step.action, Trait.ANSWERS)
    return (
        not is_answer
        and step.action in actions()
        and bool(actions()[step.action].effects & changes)
    )


def _against_the_grammar(request: str, plan: Plan, situation: Situation) -> list[str]:
    """Where the built-in planner has read every word, the model may not turn a "not" around."""
    with suppress(UnfitError):
        own = built_in_planner.draft(request, situation)
        denied, wanted = _signed_names(own)
        model_denies, model_wants = _signed_names(plan)
        return sorted(
            (denied - wanted) & model_wants - model_denies
            | (wanted - denied) & model_denies - model_wants
        )
    return []


def _signed_names(plan: Plan) -> tuple[set[str], set[str]]:
    """Returns the names that a plan's scopes rule out, and those that they ask for."""
    names: dict[bool, set[str]] = {True: set(), False: set()}

    def note(part: object, is_denied: bool) -> None:
        if isinstance(part, str):
            names[is_denied] |= splits_among([part]) or {part}
        elif isinstance(part, list):
            for item in part:
                note(item, is_denied)
        elif isinstance(part, dict):
            count = part.get("count", {})
            is_denied ^= count.get("at_most") == 0 or count.get("below") == 1
            for key, item in part.items():
                note(item, is_denied ^ (key == "but_not"))

    for step in plan.steps:
        note((step.where or Scope()).model_dump(mode="json", exclude_defaults=True), False)
    return names[True], names[False]


def _values_in(value: object) -> Iterator[object]:
    if isinstance(value, BaseModel):
        yield from _values_in(list(value.model_dump(mode="json", exclude_defaults=True).items()))
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from _values_in(item)
            if item is None or isinstance(item, str | list):  # A mapping's keys are classes.
                yield from [key] if key not in _KEYS_OF_SCOPES else []
    elif isinstance(value, tuple):
        yield from _values_in(value[1])
    elif isinstance(value, list):
        for item in value:
            yield from _values_in(item)
    elif value is not None:
        yield value


_KEYS_OF_SCOPES = {*Scope.model_fields, "since", "before", "classes"}

"""Has a language model plan. It fills in a form of the declared steps, and runs nothing."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

from pydantic import BaseModel, create_model

from agenticvision.assistant.actions import actions
from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.planning.llm_conditions import Condition, scope_of
from agenticvision.assistant.planning.llm_prompt import prompt_for
from agenticvision.assistant.plans import Mode, Plan, PlanStep, Situation, UnfitError
from agenticvision.core.errors import SampleError, UnavailableError
from agenticvision.core.llm import LanguageModel, schema_of
from agenticvision.engine.parameters import Parameter

_TRIES = 2
_DEEP_TRIES = 4
_LONGEST_ADVICE = 400
_ADVICE_TO_REVIEW = "Check it against each part of the request, and give it again, corrected."


# Its name is sent to the model, and a docstring would be too.
class Argument(BaseModel):
    name: str
    value: str


def draft(request: str, situation: Situation, completed: Callable[[Plan], Plan]) -> Plan:
    """Returns the model's plan. The model is told once what does not fit, and may try again.

    Args:
        request: What the user wants.
        situation: What the planner knows. If it is `deep`, the model reviews its first good plan.
        completed: Completes a plan. It raises `UnfitError` if the plan does not fit the samples, or
            leaves out some of the request.
    """
    model = LanguageModel()
    feedback: dict[str, Any] = {}

    unreviewed_plan = None
    advice = ""
    for _ in range(_DEEP_TRIES if situation.deep else _TRIES):
        reply = _ask(model, request, situation, feedback)
        try:
            plan = _plan_in(reply, request)
            plan = completed(plan) if plan.steps else plan
        except UnfitError as error:
            advice = str(error)
        else:
            if unreviewed_plan or not situation.deep:
                return plan
            unreviewed_plan = plan
            advice = _ADVICE_TO_REVIEW
        feedback = {
            "your_last_plan": reply.model_dump(exclude={"reasoning"}),
            "advice": advice[:_LONGEST_ADVICE],
        }

    if unreviewed_plan is None:
        raise UnfitError(advice)
    return unreviewed_plan


def plan_form() -> type[BaseModel]:
    """Returns the form of a reply, which admits only the steps that a plan can hold."""
    action_names: Any = Literal[tuple(actions())]
    step_form = create_model(
        "Step", action=action_names, params=list[Argument], only=list[Condition] | None
    )
    steps: Any = list[step_form]  # type: ignore[valid-type]
    return create_model("Plan", mode=Mode, steps=steps, reasoning=str, question=str | None)


def _ask(model: LanguageModel, request: str, situation: Situation, feedback: dict[str, Any]) -> Any:
    """A model that picks a step of which it knew only the name is told more, and asked again."""
    form = plan_form()
    chosen = [step["action"] for step in feedback.get("your_last_plan", {}).get("steps", [])]

    for _ in range(2):
        prompt = prompt_for(request, situation, schema_of(form), feedback, chosen)
        try:
            reply: Any = model.ask(prompt.message, form, prompt.instructions)
        except SampleError as error:
            raise UnavailableError(f"Planning failed: {error}.") from error

        chosen = [step.action for step in reply.steps]
        if set(chosen) <= set(prompt.described):
            break
    return reply


def _plan_in(reply: Any, request: str) -> Plan:
    if reply.question:  # Steps beside a question would be a guess at its answer.
        return Plan(request=request, question=reply.question)
    return Plan(
        request=request,
        mode=reply.mode,
        steps=[_step_in(step_form) for step_form in reply.steps],
        notes=[reply.reasoning] if reply.reasoning else [],
    )


def _step_in(step_form: Any) -> PlanStep:
    action = actions()[step_form.action]
    parameters = {parameter.name: parameter for parameter in action.parameters}
    params = {
        argument.name: _value_in(argument.value, parameters.get(argument.name))
        for argument in step_form.params
    }
    where = scope_of(step_form.only or [], has_trait(action.name, Trait.TAKES_BOXES))
    return PlanStep(action=action.name, params=params, where=where)


def _value_in(text: str, parameter: Parameter | None) -> Any:
    """Text is not read as JSON, since a version's message may well be "2024", or a class "null"."""
    if parameter and (parameter.many or parameter.type in (int, float, bool)):
        with suppress(ValueError):
            return json.loads(text)
    return text

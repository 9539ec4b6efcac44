"""Turns a request into a plan that has been checked."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import fiftyone as fo
from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.mcp.client import known_tools
from agenticvision.assistant.planning import llm_planner
from agenticvision.assistant.planning.accounting import unaccounted
from agenticvision.assistant.planning.builtin import planner as built_in_planner
from agenticvision.assistant.planning.builtin.amending import amend
from agenticvision.assistant.planning.builtin.request_reader import WHAT_TO_DO
from agenticvision.assistant.planning.completion import complete
from agenticvision.assistant.planning.memory import precedents_for
from agenticvision.assistant.planning.precedents import with_approved_changes
from agenticvision.assistant.plans import (
    BUILT_IN_PLANNER,
    LABELS_FIELD,
    Facts,
    NotUnderstoodError,
    Plan,
    PlanStep,
    Situation,
    UnfitError,
)
from agenticvision.assistant.selection.inventory import Inventory
from agenticvision.assistant.workflows.files import workflow_names
from agenticvision.core.errors import InvalidInputError
from agenticvision.core.settings import settings
from agenticvision.curation.reporting.describe import describe
from agenticvision.storage.database import load_dataset
from agenticvision.storage.projects import use_project_of

_LONGEST_REQUEST = 2000


def plan(request: str, samples: SampleCollection | str | None = None, deep: bool = False) -> Plan:
    """Turns a request in plain words into steps, without running any.

    The built-in planner is used, unless `AGV_LLM_URL` and `AGV_LLM_MODEL` name a language model.
    Either way, the plan is checked against the steps' parameters and against the samples.

    Args:
        request: What is wanted, in 2,000 characters at most.
        samples: The dataset or view that the plan is for, or a dataset's name.
        deep: Whether to spend more on planning. A language model then reviews its own plan, and
            the built-in planner adds checks.

    Returns:
        The plan. If the request is unclear or does not fit the samples, it has no steps and a
        `question`.

    Raises:
        InvalidInputError: If the request is too long.
        UnavailableError: If the language model gives no usable answer.

    Example:
        plan = agv.plan("Dehaze, then export as YOLO to out/harbour", dataset)
        print(plan.mode, [step.action for step in plan.steps])
    """
    if isinstance(samples, str):
        samples = load_dataset(samples)
    with use_project_of(samples):
        return plan_in(Situation(deep=deep), request, samples)


def planner_name() -> str:
    """Returns the name of the language model that plans, or "built-in"."""
    configured = settings()
    if configured.llm_url and configured.llm_model:
        return configured.llm_model
    return BUILT_IN_PLANNER


def plan_in(situation: Situation, request: str, samples: SampleCollection | None) -> Plan:
    """Plans a request, given what the conversation so far has made known."""
    request = request.strip()
    if len(request) > _LONGEST_REQUEST:
        raise InvalidInputError(f"A request may have {_LONGEST_REQUEST} characters at most.")

    situation = _with_project_knowledge(situation, request, samples)
    completed = partial(complete, samples=samples, last_run=situation.last_run)
    try:
        if request and planner_name() != BUILT_IN_PLANNER:
            new_plan = llm_planner.draft(
                request, situation, partial(_accounted, situation, completed)
            )
        else:
            new_plan = _plan_built_in(request, situation, completed)
    except NotUnderstoodError as error:
        new_plan = Plan(question=str(error), unclear=error.words)
    except UnfitError as error:
        new_plan = Plan(question=str(error))

    new_plan.request = request
    new_plan.planner = planner_name()
    if not (new_plan.steps or new_plan.question):
        new_plan.question = WHAT_TO_DO
    return new_plan


def plan_change(
    step: PlanStep, change: str, situation: Situation, samples: SampleCollection
) -> list[PlanStep]:
    """Returns what takes the place of a step for which the user has typed a change.

    Raises:
        UnfitError: If the change is not understood in full.
    """
    if planner_name() != BUILT_IN_PLANNER:
        change = f"Give the last plan again, with this change: {change}"
    elif amended_step := amend(step, change, Inventory.of(samples)):
        return complete(Plan(steps=[amended_step]), samples).steps

    replacement = plan_in(replace(situation, last_steps=[step]), change, samples)
    if not replacement.steps:
        raise UnfitError(replacement.question)
    return replacement.steps


def _accounted(situation: Situation, completed: Callable[[Plan], Plan], draft: Plan) -> Plan:
    """Completes a language model's plan, if it has a use for each telling word of its request."""
    if draft.steps and (words := unaccounted(draft.request, draft, situation)):
        raise NotUnderstoodError(words, "No step or selection of the plan uses that.")
    return completed(draft)


def _plan_built_in(request: str, situation: Situation, completed: Callable[[Plan], Plan]) -> Plan:
    draft = built_in_planner.draft(request, situation)
    recalled = with_approved_changes(draft, situation.precedents, situation.inventory)

    plain = completed(draft)
    if recalled:
        with suppress(UnfitError):  # What was approved for another dataset may not fit this one.
            return completed(recalled)
    return plain


def _with_project_knowledge(
    situation: Situation, request: str, samples: SampleCollection | None
) -> Situation:
    return replace(
        situation,
        facts=None if samples is None else _facts_about(samples),
        inventory=None if samples is None else Inventory.of(samples),
        precedents=precedents_for(request),
        workflows=workflow_names(),
        tools=known_tools(),
    )


def _facts_about(samples: SampleCollection) -> Facts:
    description = describe(samples)
    box_fields = samples.get_field_schema(embedded_doc_type=fo.Detections)
    return Facts(
        samples=description.samples,
        has_boxes=LABELS_FIELD in box_fields and description.labels > 0,
        splits=description.splits,
        are_videos=samples.media_type == "video",
        needs_attention=[concern.text for concern in description.attention],
    )

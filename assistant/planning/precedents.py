"""Applies the changes that the user once typed to a new plan for a similar request."""

from collections.abc import Sequence
from contextlib import suppress

from agenticvision.assistant.planning.builtin.amending import amend
from agenticvision.assistant.plans import Plan, PlanStep, UnfitError
from agenticvision.assistant.selection.inventory import Inventory


def with_approved_changes(
    plan: Plan, precedents: Sequence[Plan], inventory: Inventory | None
) -> Plan | None:
    """Returns a copy of the plan with the changes of the first precedent that has the same steps.

    Returns None if there is no such precedent, or if the request leaves nothing open.
    """
    if plan.mode == "specified":
        return None

    for precedent in precedents:
        if precedent.notes and _actions_in(precedent) == _actions_in(plan):
            return _changed_like(plan, precedent, inventory)
    return None


def _actions_in(plan: Plan) -> list[str]:
    return [step.action for step in plan.steps]


def _changed_like(plan: Plan, precedent: Plan, inventory: Inventory | None) -> Plan:
    changes = precedent.notes
    changed = plan.model_copy(deep=True)
    for step, approved in zip(changed.steps, precedent.steps, strict=True):
        for change in changes:
            _repeat_change(change, approved, step, inventory)

    changed.notes.append(f"As you approved for “{precedent.request}”: {'; '.join(changes)}.")
    changed.recalled = changes
    return changed


def _repeat_change(
    change: str, approved: PlanStep, step: PlanStep, inventory: Inventory | None
) -> None:
    """Takes only what was typed. The earlier request's own values were for that request."""
    typed = None
    with suppress(UnfitError):  # The change was for another step of the plan.
        typed = amend(PlanStep(action=step.action), change, inventory)
    if typed is None:
        return

    params = {name: value for name, value in approved.params.items() if name in typed.params}
    step.params = params | step.params
    if typed.where and not step.where:
        step.where = approved.where

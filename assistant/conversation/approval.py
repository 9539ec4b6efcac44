"""Decides whether a step must wait for the user, and acts on their reply."""

from typing import Literal, TypedDict

from agenticvision.assistant.actions import action_of, arguments_of, effects_of, step_before
from agenticvision.assistant.conversation.findings import findings_of
from agenticvision.assistant.conversation.previews import preview_of
from agenticvision.assistant.conversation.running import start_task
from agenticvision.assistant.conversation.turns import Turn, TurnStep
from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.planning.planner import plan_change
from agenticvision.assistant.plans import PlanStep, Situation
from agenticvision.core.errors import AgenticVisionError
from agenticvision.engine.effects import Effect
from agenticvision.storage.views import has_samples

Decision = Literal["approve", "approve_all", "deny", "change", "stop"]


class Reply(TypedDict):
    """The user's answer to a step that waits. `text` is the change that they typed, if any."""

    verdict: Decision
    text: str


def prepare_task(turn: Turn, task: TurnStep) -> None:
    """Starts a step that needs no approval, or has it. Any other waits, with a preview."""
    task.reason = effects_of(task.step).reason_to_ask
    if not task.reason or task.approved or _is_requested_search(turn, task.step):
        start_task(turn, task)
    elif _settle_step_before(turn, task):
        _await_approval(turn, task)


def apply_reply(turn: Turn, task: TurnStep, reply: Reply, situation: Situation) -> None:
    match reply["verdict"]:
        case "approve":
            task.approved = True
            start_task(turn, task)
        case "approve_all":
            for any_task in turn.tasks:
                any_task.approved = True
            start_task(turn, task)
        case "deny":
            task.close("denied", "You denied it.")
        case "change":
            _change_task(turn, task, reply["text"], situation)
        case "stop":
            turn.skip_open_tasks()


def _is_requested_search(turn: Turn, step: PlanStep) -> bool:
    """By asking for outside data, the user has approved a search for it that changes nothing."""
    is_search = has_trait(step.action, Trait.QUERIES_OUTSIDE)
    return turn.outside and is_search and effects_of(step) is Effect.USES_NETWORK


def _settle_step_before(turn: Turn, task: TurnStep) -> bool:
    """Returns whether the step may be previewed. If not, it is denied or another goes before it.

    A preview does what the step before does: that of a download sends the query out. So where that
    step needs approval, it must have been approved with the same arguments.
    """
    needed = step_before(task.step)
    if needed is None or not effects_of(needed).reason_to_ask:
        return True

    place = turn.place_of(task)
    earlier_tasks = [other for other in turn.tasks[:place] if other.step.action == needed.action]
    last = earlier_tasks[-1] if earlier_tasks else None
    if last and last.status == "denied":
        task.close("denied", f"You denied {needed.action}, which it needs.")
        return False
    if last and arguments_of(last.step) == arguments_of(needed):
        return True

    turn.tasks.insert(place, TurnStep(step=needed))
    return False


def _await_approval(turn: Turn, task: TurnStep) -> None:
    context = turn.load_context()
    context.require_found(task.step)
    samples = context.subject_of(task.step)

    is_empty = task.step.where is not None and not has_samples(samples)
    task.preview = None if is_empty else preview_of(task.step, samples)
    if task.preview:
        task.status = "waiting"
    else:
        lines = ["There is nothing for it to do.", *findings_of(task.step, samples)]
        task.close("skipped", "\n".join(lines))


def _change_task(turn: Turn, task: TurnStep, change: str, situation: Situation) -> None:
    try:
        steps = plan_change(task.step, change, situation, turn.samples.load())
    except AgenticVisionError as error:
        turn.thoughts.append(f"I have not changed the step. {error}")
        return

    is_same_step = [step.action for step in steps] == [task.step.action]
    if is_same_step:
        for later in turn.tasks[turn.place_of(task) + 1 :]:
            _carry_change(task.step, steps[0], later.step)

    origin = task.origin if is_same_step else None
    turn.replace_task(task, [TurnStep(step=step, origin=origin) for step in steps])
    turn.changes.append(change)
    turn.thoughts.append(f"Changed, as you asked: {change}")


def _carry_change(old: PlanStep, new: PlanStep, later: PlanStep) -> None:
    """A size limit holds for every group, and a download goes by the search that was shown."""
    needed = step_before(later)
    if later.action == new.action:
        shared = ["max_bytes"]
    elif needed and needed.action == new.action:
        shared = [parameter.name for parameter in action_of(new).parameters]
    else:
        return

    if all(later.params.get(name) == old.params.get(name) for name in shared):
        later.params |= {name: value for name, value in new.params.items() if name in shared}

"""Changes a plan by what the user types while one of its steps waits, and shows the difference."""

from agenticvision.assistant.actions import action_of, step_before
from agenticvision.assistant.conversation.approval import prepare_task
from agenticvision.assistant.conversation.turns import Turn, TurnStep
from agenticvision.assistant.planning.planner import plan_change
from agenticvision.assistant.plans import Plan, PlanStep, Situation, UnfitError
from agenticvision.assistant.wording import step_in_words
from agenticvision.engine.reports import some_of


def change_task(turn: Turn, task: TurnStep, typed: str, change: str, situation: Situation) -> None:
    """Takes a change only if it makes a difference to what the step will do.

    Args:
        turn: The request that the step is for.
        task: The step that waits.
        typed: What the user typed.
        change: The same, without a "yes but" at its start.
        situation: What the planner knows besides.
    """
    steps = plan_change(task.step, change, situation, turn.samples.load())

    # It is tried on a copy, so that an error or a change to no effect leaves the plan as it was.
    draft = turn.model_copy(deep=True)
    replacements = _replace(draft, draft.tasks[turn.place_of(task)], steps)
    first = replacements[0]
    prepare_task(draft, first)

    if len(replacements) == 1 and _do_the_same(task, first):
        raise UnfitError(f"That would make no difference to it: {task}. What should be otherwise?")

    turn.tasks = draft.tasks
    turn.undo = draft.undo
    turn.changes.append(change)
    turn.answer_to(typed, _difference(task, replacements))


def add_tasks(turn: Turn, typed: str, plan: Plan) -> None:
    """Adds steps at the end of the plan. They need approvals of their own."""
    if plan.question:
        raise UnfitError(plan.question)
    added = [TurnStep(step=step) for step in plan.steps]
    turn.tasks += added
    turn.answer_to(typed, f"Added: {'. '.join(map(str, added))}. The step before still waits.")


def _replace(turn: Turn, task: TurnStep, steps: list[PlanStep]) -> list[TurnStep]:
    is_same_step = [step.action for step in steps] == [task.step.action]
    if is_same_step:
        for later in turn.tasks[turn.place_of(task) + 1 :]:
            _carry_change(task.step, steps[0], later)

    origin = task.origin if is_same_step else None
    replacements = [TurnStep(step=step, origin=origin) for step in steps]
    turn.replace_task(task, replacements)
    return replacements


def _carry_change(old: PlanStep, new: PlanStep, task: TurnStep) -> None:
    """A size limit holds for every group, and a download goes by the search that was shown."""
    later = task.step
    needed = step_before(later)
    if later.action == new.action:
        shared = ["max_bytes"]
    elif needed and needed.action == new.action:
        shared = [parameter.name for parameter in action_of(new).parameters]
    else:
        return

    if all(later.params.get(name) == old.params.get(name) for name in shared):
        later.params |= {name: value for name, value in new.params.items() if name in shared}
        task.sentence = step_in_words(later)


def _do_the_same(old: TurnStep, new: TurnStep) -> bool:
    if old.shown and new.shown:
        return old.shown.digest == new.shown.digest
    return (old.step.params, old.step.where, old.step.action) == (
        new.step.params,
        new.step.where,
        new.step.action,
    )


def _difference(old: TurnStep, replacements: list[TurnStep]) -> str:
    first = replacements[0]
    now = ". ".join(map(str, replacements))
    lines = [f"Before: {old}.", f"Now: {now}."]
    if first.status == "skipped":
        lines.append("That leaves nothing for it to do.")

    # A sentence names only the first few classes of a long merge.
    if old.preview and first.preview and old.preview.rows[:1] == first.preview.rows[:1]:
        names = {row[0] for row in first.preview.rows}
        if dropped := [row[0] for row in old.preview.rows if row[0] not in names]:
            lines.append(f"No longer affected: {some_of(dropped)}.")
    return "\n".join(lines)

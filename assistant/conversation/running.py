"""Plans a turn, runs its steps, and answers at its end."""

import fiftyone as fo

from agenticvision.assistant import actions
from agenticvision.assistant.conversation.findings import findings_of, size_verdict
from agenticvision.assistant.conversation.pictures import PICTURES_SHOWN, pictures_of
from agenticvision.assistant.conversation.replanning import plan_again
from agenticvision.assistant.conversation.turns import Preview, Turn, TurnStep
from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.planning.memory import remember
from agenticvision.assistant.planning.planner import plan_in
from agenticvision.assistant.plans import Mode, Plan, PlanStep, Situation
from agenticvision.engine.edit import save_way_back
from agenticvision.engine.effects import Effect
from agenticvision.engine.rendering import as_text
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.run_log import undone_together
from agenticvision.storage.database import dataset_of
from agenticvision.storage.runs import count_finished_runs
from agenticvision.storage.views import count_samples

_LONGEST_REQUEST_IN_A_MESSAGE = 80
_FOUND_PICTURES_SHOWN = 2 * PICTURES_SHOWN
_MODES_IN_WORDS: dict[Mode, str] = {
    "autonomous": "I choose the means",
    "specified": "I do exactly what you said",
    "hybrid": "I keep what you fixed, and choose the rest",
}


def plan_turn(turn: Turn, situation: Situation) -> None:
    """Makes the turn's plan, or checks the one that it was given, and lists its tasks."""
    samples = turn.samples.load()
    if turn.plan is None:
        turn.plan = plan_in(situation, turn.request, samples)
    else:
        actions.check(turn.plan.steps, samples)

    plan = turn.plan
    if not plan.steps:
        turn.answer = plan.question
        return

    turn.tasks = [
        TurnStep(step=step, origin=place, approved=turn.approved)
        for place, step in enumerate(plan.steps)
    ]
    turn.thoughts += [f"{_MODES_IN_WORDS[plan.mode]} ({plan.mode} mode).", *plan.notes]
    if plan.question:
        turn.thoughts.append(plan.question)


def start_task(turn: Turn, task: TurnStep) -> None:
    """Marks a step as running, and notes all that it takes to resume or undo it.

    The turn is saved between this and `run_task`. What `run_task` notes is lost in a kill.
    """
    effects = actions.effects_of(task.step)
    if turn.undo is None and effects.edits_dataset and _has_approved_change(turn):
        purpose = f"“{turn.request[:_LONGEST_REQUEST_IN_A_MESSAGE]}”"
        turn.undo = save_way_back(turn.samples.load(), purpose)

    # A step that picks samples is run again after a kill, since later steps need its result.
    if Effect.CHANGES_DATA in effects and not has_trait(task.step.action, Trait.FINDS_SAMPLES):
        task.runs_before = _count_runs(turn, task.step)
    task.status = "running"


def run_task(turn: Turn, task: TurnStep) -> None:
    """Runs a step that has been started, and plans again from its outcome."""
    # A second run could do harm, as it would after swapping two classes.
    if task.runs_before is not None and _count_runs(turn, task.step) > task.runs_before:
        task.close("done", "It had finished before the assistant was interrupted.")
        return

    context = turn.load_context()
    samples = context.view_of(task.step)
    found_before = context.found
    with undone_together(turn.undo):
        outcome = context.carry_out(actions.action_of(task.step), task.step)

    if context.found is not None and context.found is not found_before:
        pictures = pictures_of(context.found.limit(_FOUND_PICTURES_SHOWN))
        task.preview = Preview(count=count_samples(context.found), pictures=pictures)
    if isinstance(outcome, fo.DatasetView):
        lines = [f"Found {counted(count_samples(outcome), 'sample')}."]
    else:
        lines = [as_text(outcome), *findings_of(task.step, samples)]

    task.close("done", "\n".join(lines))
    task.passed = not isinstance(outcome, Report) or outcome.passed
    turn.store_context(context)
    plan_again(turn, task, outcome, samples)


def finish_turn(turn: Turn) -> None:
    """Sums up what was done, and remembers a plan that the user approved."""
    if turn.answer is not None or turn.plan is None:
        return
    turn.answer = _answer_for(turn, turn.plan)

    was_approved = any(task.approved and task.reason for task in _finished_tasks(turn))
    if turn.request and was_approved:
        steps = turn.steps(with_denied=True)
        changes = turn.changes or turn.plan.recalled
        remember(turn.plan.model_copy(update={"steps": steps, "notes": changes}))


def _has_approved_change(turn: Turn) -> bool:
    """Whether a change is sure to come. A turn that only checks the data is nothing to undo."""
    approved_steps = [task.step for task in turn.tasks if task.is_open and task.approved]
    all_effects = [actions.effects_of(step) for step in approved_steps]
    return any(effects.edits_dataset and effects.reason_to_ask for effects in all_effects)


def _count_runs(turn: Turn, step: PlanStep) -> int:
    """Counts how often this very call has run to its end."""
    action = actions.action_of(step)
    samples = turn.load_context().view_of(step)
    dataset = dataset_of(samples)

    subject = samples if action.subject == "samples" else dataset
    return count_finished_runs(dataset, action.key_of(subject, step.params))


def _finished_tasks(turn: Turn) -> list[TurnStep]:
    return [task for task in turn.tasks if task.status == "done"]


def _answer_for(turn: Turn, plan: Plan) -> str:
    finished = _finished_tasks(turn)
    left_out = sum(task.was_left_out for task in turn.tasks)
    ran = f"Ran {counted(len(finished), 'step')}"

    sentences = [f"{ran}, and left out {left_out}." if left_out else f"{ran}."]
    if not all(task.passed for task in finished):
        sentences.append("A step or a gate failed.")
    sentences += _size_verdicts(turn)
    if turn.undo:
        sentences.append(f"“Undo that” goes back to version {turn.undo}.")
    if plan.question:
        sentences.append(plan.question)
    return " ".join(sentences)


def _size_verdicts(turn: Turn) -> list[str]:
    """A limit is checked at the end, since it also covers the images that needed no restoring."""
    verdicts = [
        size_verdict(turn.load_context().subject_of(step), int(step.params["max_bytes"]))
        for step in turn.steps(with_denied=False)
        if step.params.get("max_bytes")
    ]
    return list(dict.fromkeys(verdicts))

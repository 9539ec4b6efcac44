"""Plans a turn, and runs its steps."""

from contextlib import suppress

from fiftyone.core.collections import SampleCollection

from agenticvision.assistant import actions
from agenticvision.assistant.conversation import undoing
from agenticvision.assistant.conversation.answering import reason_for, unrecorded_reason
from agenticvision.assistant.conversation.findings import findings_of, result_in_words
from agenticvision.assistant.conversation.forecasts import (
    QUICK_FORECASTS,
    forecast_of,
    outline_of,
    outlines_of,
)
from agenticvision.assistant.conversation.pictures import PICTURES_SHOWN, pictures_of
from agenticvision.assistant.conversation.reading import (
    ReadingContext,
    needs_measuring,
    on_a_copy,
)
from agenticvision.assistant.conversation.replanning import plan_again
from agenticvision.assistant.conversation.replies import Meaning, is_question, understand
from agenticvision.assistant.conversation.turns import Found, Preview, Turn, TurnStep
from agenticvision.assistant.execution.context import PlanContext
from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.planning.planner import plan_in
from agenticvision.assistant.plans import Mode, Plan, PlanStep, Situation
from agenticvision.assistant.selection.video_parts import same_parts
from agenticvision.core.errors import AgenticVisionError
from agenticvision.curation.answers.reasons import explain
from agenticvision.curation.versioning import commit
from agenticvision.engine.downloads import download_url
from agenticvision.engine.effects import Effect
from agenticvision.engine.footage import Footage
from agenticvision.engine.rehearsal import rehearsing
from agenticvision.engine.reports import Report, counted
from agenticvision.engine.run_log import undone_together
from agenticvision.engine.way_back import save_way_back
from agenticvision.storage.database import dataset_of
from agenticvision.storage.runs import Purpose, count_finished_runs
from agenticvision.storage.views import count_samples, is_whole, noun_of, whole_samples

_LONGEST_ANSWER_RECALLED = 500
_FOUND_PICTURES_SHOWN = 2 * PICTURES_SHOWN
_NOTHING_WAITS = "No step is waiting for an answer. What would you like done?"
_MODES_IN_WORDS: dict[Mode, str] = {
    "autonomous": "I choose the means",
    "specified": "I do exactly what you said",
    "hybrid": "I keep what you fixed, and choose the rest",
}


def situation_of(turn: Turn, earlier: list[Turn]) -> Situation:
    """Returns what a planner is told of the conversation so far."""
    situation = Situation(deep=turn.deep, outside=turn.outside)
    for past in earlier:
        situation.history.append((past.request, (past.answer or "")[:_LONGEST_ANSWER_RECALLED]))
        if past.tasks:
            situation.last_steps = past.steps(with_denied=True)
        if past.tasks and not past.is_question:
            situation.last_run = past.as_run()
    return situation


def plan_turn(turn: Turn, earlier: list[Turn]) -> None:
    """Makes the turn's plan, or checks the one that it was given, and lists its tasks."""
    samples = turn.samples.load()
    if turn.plan is not None:
        actions.check(turn.plan.steps, samples)
    elif _is_stray_verdict(turn.request):
        turn.plan = Plan(request=turn.request, question=_NOTHING_WAITS)
    else:
        turn.plan = plan_in(situation_of(turn, earlier), turn.request, samples)

    plan = turn.plan
    if not plan.steps:
        turn.answer = plan.question
        return

    sentences = outlines_of(plan.steps, turn.load_context())
    turn.tasks = [
        TurnStep(step=step, sentence=sentences[place], origin=place, approved=turn.approved)
        for place, step in enumerate(plan.steps)
    ]

    turn.is_question = _only_answers(turn)
    if not turn.is_question:
        turn.thoughts.append(f"{_MODES_IN_WORDS[plan.mode]} ({plan.mode} mode).")
    if not is_whole(samples):
        turn.thoughts.append(_view_in_words(samples))
    turn.thoughts += plan.notes
    if plan.question:
        turn.thoughts.append(plan.question)


def start_task(turn: Turn, task: TurnStep, keeps_sentence: bool = False) -> None:
    """Marks a step as running, and notes all that it takes to resume or undo it.

    The turn is saved between this and `run_task`. What `run_task` notes is lost in a kill.
    """
    step = task.step
    samples = turn.samples.load()
    if not keeps_sentence:
        _renew_sentence(turn, task)

    if turn.undo is None and _writes(turn, step):
        turn.undo = save_way_back(samples, turn.title)
    undone = undoing.changes_undone_by(step, dataset_of(samples))
    task.undoes = [str(record.id) for change in undone for record in change.records]

    # A step that picks samples is run again after a kill, since later steps need its result.
    changes_data = Effect.CHANGES_DATA in actions.effects_of(step)
    if changes_data and not has_trait(step.action, Trait.FINDS_SAMPLES):
        task.runs_before = _count_runs(turn, step)
    task.status = "running"


def run_task(turn: Turn, task: TurnStep, earlier: list[Turn]) -> None:
    """Runs a step that has been started, and plans again from its outcome."""
    context = turn.load_context()
    dataset = dataset_of(context.samples)

    # A second run could do harm, as it would after swapping two classes.
    if task.runs_before is not None and _count_runs(turn, task.step) > task.runs_before:
        task.close("done", "It had finished before the assistant was interrupted.")
    elif task.step.action == explain.name and (reason := unrecorded_reason(task.step, earlier)):
        task.close("done", reason)
    else:
        _carry_out(turn, task, context)

    if task.undoes:
        undoing.take_back(dataset, task.undoes)


def _view_in_words(view: SampleCollection) -> str:
    if Footage.of(view) in (Footage.CLIPS, Footage.FRAMES):
        return f"I go by the {counted(count_samples(view), noun_of(view))} of the current view."

    shown = counted(count_samples(whole_samples(view)), "sample")
    total = count_samples(dataset_of(view))
    return f"I go by the {shown} of the current view, out of {total:,}."


def _is_stray_verdict(request: str) -> bool:
    said = understand(request)
    return said.is_verdict and said.meaning is not Meaning.YES_TO_ALL


def _only_answers(turn: Turn) -> bool:
    """A check that is asked for by a question keeps none of its results."""
    all_effects = [actions.effects_of(task.step) for task in turn.tasks]
    if any(effects.reason_to_ask for effects in all_effects):
        return False
    if any(task.step.action == commit.name for task in turn.tasks):
        return False
    return is_question(turn.request) or not any(effects.edits_dataset for effects in all_effects)


def _writes(turn: Turn, step: PlanStep) -> bool:
    if turn.is_question:
        return False
    effects = actions.effects_of(step)
    rates_first = needs_measuring(step) and effects.reason_to_ask is not None
    return effects.edits_dataset or rates_first or undoing.edits_ontology(step)


def _renew_sentence(turn: Turn, task: TurnStep) -> None:
    """For a step that was not shown. One that cannot be counted says why when it runs."""
    step = task.step
    if needs_measuring(step):
        return
    with suppress(AgenticVisionError):
        if step.action in QUICK_FORECASTS and task.reason:
            task.sentence = forecast_of(step, turn.load_context()).sentence
        else:
            task.sentence = outline_of(step, turn.load_context())


def _carry_out(turn: Turn, task: TurnStep, context: PlanContext) -> None:
    step = task.step
    samples = context.view_of(step)
    found_before = context.found

    if _writes(turn, step) or task.reason:
        purpose = Purpose(turn.id, turn.request, reason_for(task), is_undo=bool(task.undoes))
        with undone_together(turn.undo, purpose), undoing.noting_classes(step, dataset_of(samples)):
            outcome = context.carry_out(actions.action_of(step), step)
        result = result_in_words(step, outcome, samples)
    else:
        outcome, result = _read(step, context)

    if context.found is not None and context.found is not found_before:
        _note_found(task, context.found)
    task.close("done", result)
    task.passed = not isinstance(outcome, Report) or outcome.passed
    task.download = download_url(outcome)
    turn.store_context(context)
    if not turn.is_question:
        plan_again(turn, task, outcome, samples)


def _read(step: PlanStep, context: PlanContext) -> tuple[object, str]:
    """Runs a step so that it leaves the dataset as it is. Returns its outcome, also in words."""
    action = actions.action_of(step)
    if not actions.effects_of(step).edits_dataset:
        reading = ReadingContext(context.samples, context.found)
        with rehearsing():
            outcome = reading.carry_out(action, step)
        context.found = reading.found
        return outcome, result_in_words(step, outcome, context.view_of(step))

    with on_a_copy(context) as copy:
        found_before = copy.found
        outcome = copy.carry_out(action, step)
        if copy.found is not None and copy.found is not found_before:
            context.found = same_parts(copy.found, context.samples)

        if isinstance(outcome, Report):
            outcome.saved_version = None  # It is one of the copy's.
        samples = copy.view_of(step)
        result = "\n".join(findings_of(step, samples)) or result_in_words(step, outcome, samples)
        names = dataset_of(copy.samples).name, dataset_of(context.samples).name
        return None, result.replace(*names)


def _note_found(task: TurnStep, found: SampleCollection) -> None:
    task.found = Found.of(found)
    pictures = pictures_of(found.limit(_FOUND_PICTURES_SHOWN))
    task.preview = Preview(count=task.found.count, pictures=pictures)


def _count_runs(turn: Turn, step: PlanStep) -> int:
    """Counts how often this very call has run to its end."""
    action = actions.action_of(step)
    samples = turn.load_context().view_of(step)
    dataset = dataset_of(samples)

    subject = samples if action.subject == "samples" else dataset
    return count_finished_runs(dataset, action.key_of(subject, step.params))

"""Decides whether a step must wait for the user, and holds it to what they were shown."""

from agenticvision.assistant.actions import arguments_of, effects_of, step_before
from agenticvision.assistant.conversation.forecast import Forecast
from agenticvision.assistant.conversation.forecasts import forecast_of
from agenticvision.assistant.conversation.previews import preview_of
from agenticvision.assistant.conversation.reading import needs_measuring
from agenticvision.assistant.conversation.running import start_task
from agenticvision.assistant.conversation.turns import Found, Shown, Turn, TurnStep
from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.plans import PlanStep, Scope
from agenticvision.assistant.workflows.run import run_workflow
from agenticvision.engine.effects import Effect
from agenticvision.storage.database import change_mark, dataset_of
from agenticvision.storage.views import count_samples

# Up to so many images are rated on a scratch copy for a preview, and again when the step runs.
_MOST_IMAGES_RATED_TWICE = 2000


def prepare_task(turn: Turn, task: TurnStep) -> None:
    """Starts a step that needs no approval, or has it. Any other waits, with a preview."""
    task.reason = effects_of(task.step).reason_to_ask
    if not task.reason or task.approved or _is_requested_search(turn, task.step):
        start_task(turn, task)
    elif _settle_step_before(turn, task) and _settle_rating(turn, task):
        context = turn.load_context()
        context.require_found(task.step)
        _await_approval(turn, task, forecast_of(task.step, context))


def approve_task(turn: Turn, task: TurnStep, text: str, everything: bool) -> None:
    """Starts the step, unless it would no longer do what the user was shown."""
    # A step of release 0.1.0 has noted nothing. A workflow's file may change apart from the data.
    if task.shown and (
        task.shown.state != _state_of(turn) or task.step.action == run_workflow.name
    ):
        forecast = forecast_of(task.step, turn.load_context())
        if forecast.digest() != task.shown.digest:
            _await_approval(turn, task, forecast)
            changed = "It has not run, since there have been edits since I showed it"
            turn.answer_to(text, f"{changed}. Now: {task}.")
            return

    for approved in turn.tasks if everything else [task]:
        approved.approved = True
    start_task(turn, task, keeps_sentence=True)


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
        task.close("denied", "You denied the step that it needs.")
        return False
    if last and arguments_of(last.step) == arguments_of(needed):
        return True

    turn.tasks.insert(place, TurnStep(step=needed))
    return False


def _settle_rating(turn: Turn, task: TurnStep) -> bool:
    """Returns whether the step may be previewed. If not, many images are first rated for good."""
    treats = has_trait(task.step.action, Trait.TREATS_DEGRADATIONS)
    if not (treats or needs_measuring(task.step)):
        return True
    if count_samples(turn.samples.load()) <= _MOST_IMAGES_RATED_TWICE:
        return True

    where = task.step.where or Scope()
    action = "score_quality" if where.needs_scores else "tag_degradations"
    action = "find_duplicates" if where.needs_comparing else action
    place = turn.place_of(task)
    if any(other.step.action == action for other in turn.tasks[:place]):
        return True

    rating = PlanStep(action=action, why="To tell which images the next step gets.")
    turn.tasks.insert(place, TurnStep(step=rating, is_preparatory=True))
    return False


def _await_approval(turn: Turn, task: TurnStep, forecast: Forecast) -> None:
    task.sentence = forecast.sentence
    if forecast.is_idle:
        task.close("skipped", "There is nothing for it to do.")
        return

    task.preview = preview_of(task.step, forecast)
    affected = None if forecast.affected is None else Found.of(forecast.affected)
    task.shown = Shown(state=_state_of(turn), digest=forecast.digest(), affected=affected)
    task.status = "waiting"


def _state_of(turn: Turn) -> str:
    return str(change_mark(dataset_of(turn.samples.load())))

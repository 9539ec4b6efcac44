"""Acts on what the user answers to a step that waits."""

from typing import Any, Literal, TypedDict

from agenticvision.assistant.actions import effects_of
from agenticvision.assistant.conversation import approval, running, undoing
from agenticvision.assistant.conversation.answering import finish_turn, reason_for
from agenticvision.assistant.conversation.changing import add_tasks, change_task
from agenticvision.assistant.conversation.replies import Meaning, Utterance, understand
from agenticvision.assistant.conversation.turns import StoredView, Turn, TurnStep
from agenticvision.assistant.planning.planner import plan_in
from agenticvision.assistant.plans import Plan
from agenticvision.core.errors import as_sentence
from agenticvision.curation.answers.reasons import explain

Decision = Literal["approve", "approve_all", "deny", "stop", "change", "say"]
"""Unlike "change", "say" may also bring a new request."""

_HOW_TO_ANSWER = "Say yes to run it, no to leave it out, or cancel; or type a change."
_REMOVING = ("delete", "remove", "drop")
_MOST_WORDS_OF_A_QUERY = 5  # "Why?" and "what will it do?" ask about the step that waits.


class Reply(TypedDict):
    """The user's answer to a step that waits. `message` is what they typed, as a `Turn`."""

    verdict: Decision
    message: dict[str, Any] | None


_VERDICTS = {
    "approve": Utterance(Meaning.YES, "Approve"),
    "approve_all": Utterance(Meaning.YES_TO_ALL, "Approve all"),
    "deny": Utterance(Meaning.NO, "Deny"),
    "stop": Utterance(Meaning.CANCEL, "Cancel"),
}


def apply_reply(turn: Turn, task: TurnStep, reply: Reply, earlier: list[Turn]) -> None:
    stored = reply.get("message")
    if stored is None:
        _apply_verdict(turn, task, _VERDICTS.get(reply["verdict"], Utterance(Meaning.UNCLEAR, "")))
    else:
        _hear(turn, task, Turn.model_validate(stored), reply["verdict"] == "say", earlier)

    if not turn.is_waiting:
        undoing.end_pause(turn)


def _apply_verdict(turn: Turn, task: TurnStep, said: Utterance) -> None:
    match said.meaning:
        case Meaning.YES | Meaning.YES_TO_ALL:
            approval.approve_task(turn, task, said.text, said.meaning is Meaning.YES_TO_ALL)
        case Meaning.NO:
            task.close("denied", "You denied it.")
        case Meaning.CANCEL:
            turn.skip_open_tasks()
        case _:
            turn.answer_to(said.text, f"The step still waits. {_HOW_TO_ANSWER}")


def _hear(turn: Turn, task: TurnStep, message: Turn, may_be_new: bool, earlier: list[Turn]) -> None:
    typed = message.request
    said = understand(typed, _verbs_for(task))
    if said.is_verdict or said.meaning is Meaning.UNCLEAR:
        _apply_verdict(turn, task, said)
        return

    message.request = said.text
    situation = running.situation_of(message, [*earlier, turn])
    try:
        if said.meaning is Meaning.ADDITION:
            add_tasks(turn, typed, plan_in(situation, said.text, turn.samples.load()))
            return
        if said.meaning is not Meaning.CHANGE:
            message.plan = plan_in(situation, said.text, message.samples.load())

        if said.meaning is Meaning.QUESTION or _only_reads(message.plan):
            _answer_aside(turn, task, typed, message, earlier)
        elif may_be_new and message.plan and message.plan.steps:
            turn.skip_open_tasks()
            turn.given_up_for = message.plan
        else:
            change_task(turn, task, typed, said.text, running.situation_of(turn, earlier))
    except Exception as error:  # Whatever goes wrong here, the plan is not lost.
        turn.answer_to(typed, f"I have not changed the step. {as_sentence(error)}")


def _verbs_for(task: TurnStep) -> set[str]:
    verbs = {str(task).split()[0].lower(), task.step.action.split("_")[0]}
    return verbs.union(_REMOVING) if verbs.intersection(_REMOVING) else verbs


def _only_reads(plan: Plan | None) -> bool:
    if plan is None or not plan.steps:
        return False
    all_effects = [effects_of(step) for step in plan.steps]
    return not any(effects.edits_dataset or effects.reason_to_ask for effects in all_effects)


def _answer_aside(turn: Turn, task: TurnStep, typed: str, aside: Turn, earlier: list[Turn]) -> None:
    """Answers a question, in which "them" are the samples of the step that waits."""
    assert aside.plan is not None
    steps = aside.plan.steps
    affected = task.shown.affected if task.shown else None

    is_about_the_step = all(
        step.action == explain.name and step.params.get("action") in (None, task.step.action)
        for step in steps
    )
    if is_about_the_step and (steps or len(aside.request.split()) <= _MOST_WORDS_OF_A_QUERY):
        turn.answer_to(typed, f"The step that waits: {reason_for(task)}", affected)
    elif not steps:
        turn.answer_to(typed, f"{aside.plan.question} The step still waits: {task}.")
    elif any(effects_of(step).reason_to_ask for step in steps):
        needs = "To answer that, I would have to run a step that needs approval too."
        turn.answer_to(typed, f"{needs} Ask again once you have answered this one.")
    else:
        aside.found = StoredView.of(affected.load()) if affected else turn.found
        _run_aside(aside, [*earlier, turn])
        found = next((done.found for done in reversed(aside.tasks) if done.found), None)
        turn.answer_to(typed, aside.answer or "", found)


def _run_aside(aside: Turn, earlier: list[Turn]) -> None:
    running.plan_turn(aside, earlier)
    aside.is_question = True
    while task := aside.task:
        running.start_task(aside, task)
        running.run_task(aside, task, earlier)
    finish_turn(aside)

"""Says how a request has ended, and why a step was planned."""

from agenticvision.assistant.actions import action_of, effects_of
from agenticvision.assistant.conversation.findings import size_verdict
from agenticvision.assistant.conversation.turns import Turn, TurnStep
from agenticvision.assistant.phrasebook import Trait, has_trait
from agenticvision.assistant.planning.memory import remember
from agenticvision.assistant.plans import Plan, PlanStep
from agenticvision.engine.reports import counted
from agenticvision.storage.database import dataset_of
from agenticvision.storage.undo_stack import changes_in_force

# These steps choose among their samples, by a rule that their summary states.
_CHOOSING = ("remove_broken", "remove_duplicates", "restore", "select", "split", "thin")
# What these steps added or wrote, and what they left out, is not known before they have run.
_REPORTING = ("augment", "collect", "export", "ingest", "report", "train")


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


def with_reports(turn: Turn) -> str | None:
    """Returns a turn's answer for a reader who does not see each step's result beside it."""
    if turn.answer is None or any(task.status == "failed" for task in turn.tasks):
        return turn.answer
    reports = [task.result for task in _finished_tasks(turn) if task.step.action in _REPORTING]
    return "\n".join([*(report for report in reports if report not in turn.answer), turn.answer])


def reason_for(task: TurnStep) -> str:
    """Says what a step does, why it is in the plan, and any rule that it goes by."""
    why = task.step.why or "The request asked for it."
    rule = f" Its rule: {action_of(task.step).summary}" if task.step.action in _CHOOSING else ""
    return f"{task}. {why}{rule}"


def unrecorded_reason(question: PlanStep, earlier: list[Turn]) -> str | None:
    """Answers a "why" about a step that left no run behind, such as an export or a skipped one."""
    asked_about = question.params.get("action")
    for turn in reversed(earlier):
        tasks = [task for task in turn.tasks if asked_about in (None, task.step.action)]
        if not tasks or turn.is_question:
            continue
        if any(task.status == "done" and effects_of(task.step).edits_dataset for task in tasks):
            return None

        lines = [f"You asked: “{turn.request}”."]
        for task in tasks:
            fate = "" if task.status == "done" else f" It did not run. {task.result}".rstrip()
            lines.append(f"{reason_for(task)}{fate}")
        return "\n".join(lines)
    return None


def _finished_tasks(turn: Turn) -> list[TurnStep]:
    return [task for task in turn.tasks if task.status == "done"]


def _answer_for(turn: Turn, plan: Plan) -> str:
    finished = _finished_tasks(turn)
    if turn.is_question and finished:
        return "\n".join(filter(None, [*(task.result for task in finished), plan.question]))

    sentences = [*(task.result for task in finished if _found_nothing(task)), _tally(turn)]
    if not all(task.passed for task in finished):
        sentences.append("A step or a gate failed.")
    sentences += [*_size_verdicts(turn), *_way_back(turn)]
    if plan.question:
        sentences.append(plan.question)
    return " ".join(sentences)


def _found_nothing(task: TurnStep) -> bool:
    is_search = has_trait(task.step.action, Trait.SEARCHES)
    return is_search and task.found is not None and task.found.count == 0


def _tally(turn: Turn) -> str:
    finished = _finished_tasks(turn)
    left_out = sum(task.was_left_out for task in turn.tasks)
    if turn.given_up_for:
        return f"I gave up {counted(left_out, 'step')} for your next request."
    if not finished:
        return "Nothing was run." if left_out else "There was nothing to do."

    ran = f"Ran {counted(len(finished), 'step')}"
    return f"{ran}, and left out {left_out}." if left_out else f"{ran}."


def _way_back(turn: Turn) -> list[str]:
    if turn.undo is None:
        return []
    changes = changes_in_force(dataset_of(turn.samples.load()))
    if any(task.undoes and task.status == "done" for task in turn.tasks):
        further = f"Another “undo” takes back {changes[-1]}." if changes else ""
        return [f"Version {turn.undo} holds what was undone. {further}".strip()]

    purpose = changes[-1].records[-1].purpose if changes else None
    if purpose and purpose.request_id == turn.id:
        return [f"“Undo that” goes back to version {changes[-1].way_back}."]
    return []


def _size_verdicts(turn: Turn) -> list[str]:
    """A limit is checked at the end, since it also covers the images that needed no restoring."""
    verdicts = [
        size_verdict(turn.load_context().view_of(step), int(step.params["max_bytes"]))
        for step in turn.steps(with_denied=False)
        if step.params.get("max_bytes")
    ]
    return list(dict.fromkeys(verdicts))

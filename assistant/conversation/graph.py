"""The assistant's loop. LangGraph saves its state after every node, so it can stop anywhere.

plan → prepare → (ask →) act → prepare → … → finish
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt

from agenticvision.assistant import actions
from agenticvision.assistant.conversation import reflection
from agenticvision.assistant.conversation.previews import SHOWN, pictures_of, preview_of
from agenticvision.assistant.conversation.turns import Preview, StoredView, Turn, TurnStep
from agenticvision.assistant.execution.context import PlanContext, reason_to_ask
from agenticvision.assistant.planning.memory import remember
from agenticvision.assistant.planning.planner import amended, plan_in
from agenticvision.assistant.plans import PlanStep, Situation
from agenticvision.core.errors import AgenticVisionError, as_sentence
from agenticvision.engine.rendering import as_text
from agenticvision.engine.reports import Report, counted
from agenticvision.storage import database
from agenticvision.storage.history import History

_SEARCH = ("query", "sources")


class GraphState(TypedDict, total=False):
    """As plain JSON, so that no checkpoint depends on our classes."""

    earlier: list[dict[str, Any]]
    turn: dict[str, Any]
    reply: dict[str, str] | None


def build() -> StateGraph[GraphState]:
    graph = StateGraph(GraphState)
    # Checkpoints hold these names, so they must never change.
    graph.add_node("plan", _on_the_turn(_plan))
    graph.add_node("prepare", _on_the_turn(_prepare))
    graph.add_node("heed", _on_the_turn(_heed))
    graph.add_node("act", _on_the_turn(_act))
    graph.add_node("finish", _on_the_turn(_finish))
    graph.add_node("ask", _ask)
    graph.add_edge(START, "plan")
    for name in ("plan", "prepare", "heed", "act"):
        graph.add_conditional_edges(name, _next, ["prepare", "ask", "act", "finish"])
    graph.add_edge("ask", "heed")
    graph.add_edge("finish", END)
    return graph


def _next(state: GraphState) -> str:
    task = Turn.model_validate(state["turn"]).task
    return (
        {"planned": "prepare", "waiting": "ask", "running": "act"}[task.status]
        if task
        else "finish"
    )


def _on_the_turn(node: Callable[[Turn, GraphState], None]) -> Callable[..., GraphState]:
    """An error ends the turn, and not the conversation."""

    def run(state: GraphState) -> GraphState:
        turn = Turn.model_validate(state["turn"])
        try:
            node(turn, state)
        except Exception as error:
            turn.answer = as_sentence(error)
            if task := turn.task:
                task.status, task.result = "failed", turn.answer
            _drop_the_rest(turn)
        return {"turn": turn.model_dump(mode="json")}

    return run


def _drop_the_rest(turn: Turn) -> None:
    while task := turn.task:
        task.status, task.result = "skipped", "Not run."


def _situation(turn: Turn, state: GraphState) -> Situation:
    earlier = [Turn.model_validate(each) for each in state.get("earlier", [])]
    last = next((each for each in reversed(earlier) if each.tasks), None)
    return Situation(
        history=[(each.request, (each.answer or "")[:500]) for each in earlier],
        last_steps=last.steps(denied=True) if last else [],
        undo=next((each.undo for each in reversed(earlier) if each.undo), None),
        deep=turn.deep,
        outside=turn.outside,
    )


def _plan(turn: Turn, state: GraphState) -> None:
    samples = turn.samples.load()
    if turn.plan is None:
        turn.plan = plan_in(_situation(turn, state), turn.request, samples)
    else:
        actions.check(turn.plan.steps, samples)
    plan = turn.plan
    turn.tasks = [
        TurnStep(step=step, origin=n, approved=turn.approved) for n, step in enumerate(plan.steps)
    ]
    if not plan.steps:
        turn.answer = plan.question
        return
    how = {
        "autonomous": "I choose the means",
        "specified": "I do exactly what you said",
        "hybrid": "I keep what you fixed, and choose the rest",
    }
    turn.thoughts += [
        f"{how[plan.mode]} ({plan.mode} mode).",
        *plan.notes,
        *filter(None, [plan.question]),
    ]


def _bench(turn: Turn) -> PlanContext:
    return PlanContext(turn.samples.load(), turn.found.load() if turn.found else None)


def _prepare(turn: Turn, _: GraphState) -> None:
    task = turn.task
    assert task
    task.reason = reason_to_ask(task.step)
    if task.approved or not task.reason or (task.step.action == "find_datasets" and turn.outside):
        task.status = "running"
        return
    if task.step.action == "collect" and not _may_search(turn, task):
        return
    (bench := _bench(turn)).require_found(task.step)
    samples = bench.subject_of(task.step)
    is_empty = task.step.where and not len(samples)
    task.preview = None if is_empty else preview_of(task.step, samples)
    if task.preview:
        task.status = "waiting"
    else:
        found = reflection.findings(task.step, samples)
        task.status, task.result = "skipped", "\n".join(["There is nothing for it to do.", *found])


def _may_search(turn: Turn, task: TurnStep) -> bool:
    """The preview of `collect` sends its query out. If that was not approved, it asks first."""
    search = {name: value for name, value in task.step.params.items() if name in _SEARCH}
    place = turn.place_of(task)
    last = next((t for t in turn.tasks[:place][::-1] if t.step.action == "find_datasets"), None)
    if last and last.status == "denied":
        task.status, task.result = "denied", "You denied the search that it needs."
    elif last and {"query": ""} | last.step.params == search:
        return True
    else:
        step = PlanStep(action="find_datasets", params=search, why="To show what there is.")
        turn.tasks.insert(place, TurnStep(step=step))
    return False


def _ask(state: GraphState) -> GraphState:
    return {"reply": interrupt("approval")}


def _heed(turn: Turn, state: GraphState) -> None:
    task, reply = turn.task, state["reply"]
    assert task and reply
    verdict = reply["verdict"]
    if verdict == "stop":
        _drop_the_rest(turn)
    elif verdict == "deny":
        task.status, task.result = "denied", "You denied it."
    elif verdict == "change":
        _change(turn, task, reply["text"], replace(_situation(turn, state), last_steps=[task.step]))
    else:
        task.status = "running"
        for each in turn.tasks if verdict == "approve_all" else [task]:
            each.approved = True


def _change(turn: Turn, task: TurnStep, text: str, situation: Situation) -> None:
    try:
        steps = amended(task.step, text, situation, turn.samples.load())
    except AgenticVisionError as error:
        turn.thoughts.append(f"I have not changed the step. {error}")
        return
    place = turn.place_of(task)
    is_same = [each.action for each in steps] == [task.step.action]
    turn.tasks[place : place + 1] = [
        TurnStep(step=s, origin=task.origin if is_same else None) for s in steps
    ]
    if is_same:
        _carry_on(task.step, steps[0], turn.tasks[place + 1 :])
    turn.changes.append(text)
    turn.thoughts.append(f"Changed, as you asked: {text}")


def _carry_on(old: PlanStep, new: PlanStep, later: list[TurnStep]) -> None:
    """A limit holds for every group, and a download goes by the search that was shown."""
    carried = {"restore": ("restore", ("max_bytes",)), "find_datasets": ("collect", _SEARCH)}
    action, names = carried.get(new.action, ("", ()))
    changed = {k: v for k, v in new.params.items() if k in names and v != old.params.get(k)}
    for each in later:
        if each.step.action == action and all(
            each.step.params.get(name) == old.params.get(name) for name in names
        ):
            each.step.params |= changed


def _act(turn: Turn, _: GraphState) -> None:
    task = turn.task
    assert task
    bench = _bench(turn)
    samples, found_before = bench.subject_of(task.step), bench.found
    if (
        turn.undo is None
        and task.reason
        and actions.actions()[task.step.action].effects.edits_dataset
    ):
        version = History(database.dataset_of(samples)).ensure_saved(
            f"“{turn.request[:80]}”", permanent=True
        )
        turn.undo = version.number
    outcome = bench.carry_out(actions.actions()[task.step.action], task.step, samples)
    lines = [as_text(outcome), *reflection.findings(task.step, samples)]
    if bench.found is not found_before and bench.found is not None:
        task.preview = Preview(
            count=len(bench.found), pictures=pictures_of(bench.found.limit(2 * SHOWN))
        )
        lines = (
            [f"Found {counted(len(bench.found), 'sample')}."]
            if task.step.action == "search"
            else lines
        )
    task.status, task.result = "done", "\n".join(lines)
    task.passed = not isinstance(outcome, Report) or outcome.passed
    turn.samples, turn.found = (
        StoredView.of(bench.samples),
        None if bench.found is None else StoredView.of(bench.found),
    )
    reflection.plan_again(turn, task, outcome, samples)


def _finish(turn: Turn, _: GraphState) -> None:
    if turn.answer is not None or turn.plan is None:
        return
    done = [each for each in turn.tasks if each.status == "done"]
    left = len(
        [each for each in turn.tasks if each.status == "denied" or each.result == "Not run."]
    )
    turn.answer = f"Ran {counted(len(done), 'step')}" + (f", and left out {left}." if left else ".")
    if not all(each.passed for each in done):
        turn.answer += " A gate failed."
    # Here, and not after each group: the limit also covers the images that needed no restoring.
    limited = (s for s in turn.steps(denied=False) if s.action == "restore")
    for verdict in dict.fromkeys(
        reflection.verified_sizes(_bench(turn).subject_of(step), int(step.params["max_bytes"]))
        for step in limited
        if step.params.get("max_bytes")
    ):
        turn.answer += f" {verdict}"
    if turn.undo:
        turn.answer += f" “Undo that” goes back to version {turn.undo}."
    if turn.plan.question:
        turn.answer += f" {turn.plan.question}"
    if turn.request and any(each.approved and each.reason for each in done):
        remember(
            turn.plan.model_copy(
                update={
                    "steps": turn.steps(denied=True),
                    "notes": turn.changes or turn.plan.recalled,
                }
            )
        )

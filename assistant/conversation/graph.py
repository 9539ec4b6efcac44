"""The assistant's loop. LangGraph saves its state after every node, so it can stop anywhere.

plan → prepare → (ask → heed →) act → prepare → … → finish
"""

from collections.abc import Callable
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt

from agenticvision.assistant.conversation import answering, approval, listening, running, undoing
from agenticvision.assistant.conversation.listening import Reply
from agenticvision.assistant.conversation.turns import Turn
from agenticvision.core.errors import as_sentence

_NODE_FOR_STATUS = {"planned": "prepare", "waiting": "ask", "running": "act"}


class GraphState(TypedDict, total=False):
    """A conversation as plain JSON, so that no checkpoint depends on our classes."""

    earlier: list[dict[str, Any]]
    turn: dict[str, Any]
    reply: Reply | None


def build_graph() -> StateGraph[GraphState]:
    graph = StateGraph(GraphState)

    # Checkpoints hold these names, so they must never change.
    graph.add_node("plan", _changing_turn(_plan))
    graph.add_node("prepare", _changing_turn(_prepare))
    graph.add_node("ask", _ask)
    graph.add_node("heed", _changing_turn(_heed))
    graph.add_node("act", _changing_turn(_act))
    graph.add_node("finish", _changing_turn(_finish))

    graph.add_edge(START, "plan")
    for name in ("plan", "prepare", "heed", "act"):
        graph.add_conditional_edges(name, _next_node, ["prepare", "ask", "act", "finish"])
    graph.add_edge("ask", "heed")
    graph.add_edge("finish", END)
    return graph


def _next_node(state: GraphState) -> str:
    task = Turn.model_validate(state["turn"]).task
    return _NODE_FOR_STATUS[task.status] if task else "finish"


def _changing_turn(change: Callable[[Turn, GraphState], None]) -> Callable[..., GraphState]:
    """Makes a node of a function that changes the turn. An error ends only that turn."""

    def node(state: GraphState) -> GraphState:
        turn = Turn.model_validate(state["turn"])
        try:
            change(turn, state)
        except Exception as error:
            turn.answer = as_sentence(error)
            if turn.task:
                turn.task.close("failed", turn.answer)
            turn.skip_open_tasks()
        return {"turn": turn.model_dump(mode="json")}

    return node


def _plan(turn: Turn, state: GraphState) -> None:
    running.plan_turn(turn, _earlier_turns(state))


def _prepare(turn: Turn, _: GraphState) -> None:
    assert turn.task
    approval.prepare_task(turn, turn.task)
    if turn.is_waiting:
        undoing.begin_pause(turn)


def _ask(state: GraphState) -> GraphState:
    return {"reply": interrupt("approval")}


def _heed(turn: Turn, state: GraphState) -> None:
    reply = state["reply"]
    assert turn.task and reply
    listening.apply_reply(turn, turn.task, reply, _earlier_turns(state))


def _act(turn: Turn, state: GraphState) -> None:
    assert turn.task
    running.run_task(turn, turn.task, _earlier_turns(state))


def _finish(turn: Turn, _: GraphState) -> None:
    answering.finish_turn(turn)


def _earlier_turns(state: GraphState) -> list[Turn]:
    return [Turn.model_validate(stored) for stored in state.get("earlier", [])]

"""Plans and conversations that need no planner."""

import agenticvision as agv
from agenticvision.assistant.conversation.turns import StoredView, Turn


def step(action, where=None, /, **params):
    return agv.PlanStep(action=action, params=params, where=where)


def waiting_at(samples, *steps):
    """A conversation with a plan that nobody has approved."""
    talk = agv.Conversation(samples)
    turn = Turn(request="a plan", samples=StoredView.of(samples), plan=agv.Plan(steps=steps))
    talk.begin(turn.request)
    return talk._run({"earlier": [], "turn": turn.model_dump(mode="json"), "reply": None})

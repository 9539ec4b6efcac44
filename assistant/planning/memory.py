"""What the assistant keeps for a project: its preferences, conversations and approved plans."""

import sqlite3
from contextlib import AbstractContextManager
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from agenticvision.assistant.actions import actions
from agenticvision.assistant.planning.sentences import embed
from agenticvision.assistant.plans import Params, Plan
from agenticvision.core.errors import unknown_name
from agenticvision.core.records import Record, transaction_in
from agenticvision.engine.effects import Effect
from agenticvision.engine.step import step
from agenticvision.storage.projects import current_project

_LEAST_SIMILARITY = 0.6
_MOST_PRECEDENTS = 3
_MOST_PLANS_SEARCHED = 500
_VECTOR_TYPE = "<f4"
_TABLES = (
    "CREATE TABLE IF NOT EXISTS conversations (id TEXT UNIQUE, dataset, author, title);"
    "CREATE TABLE IF NOT EXISTS approved (request TEXT UNIQUE, vector, plan);"
)


class Preferences(Record):
    """The values that a project's plans use where a request gives none.

    Attributes:
        steps: For each step's name, its values by parameter.
    """

    steps: dict[str, Params] = {}

    def __str__(self) -> str:
        lines = [
            f"{action}: {name}={value}"
            for action, values in self.steps.items()
            for name, value in values.items()
        ]
        return "\n".join(lines) or "There are no preferences."


@step("Set the assistant's preferences", effects=Effect.CHANGES_PROJECT)
def prefer(
    action: Annotated[
        str | None, Field(description="A step's name; without one, the preferences are only listed")
    ] = None,
    values: Annotated[
        dict[str, Any] | None,
        Field(description="Such as format=yolo; without any, the step's preferences are forgotten"),
    ] = None,
) -> Preferences:
    """Sets the values that the project's plans give a step, where a request gives none.

    New values add to those that the step already has. They apply to plans only, and not to a step
    that is called directly.

    Returns:
        All of the project's preferences.

    Raises:
        NotFoundError: If there is no such step or parameter.
        InvalidInputError: If the step cannot take one of the values.

    Example:
        print(agv.prefer("export", {"format": "yolo"}))
    """
    if action is None:
        return Preferences.read(current_project().preferences)
    if action not in actions():
        raise unknown_name("step", action, actions())
    actions()[action].check(values or {}, partly=True)

    with Preferences.editing(current_project().preferences) as preferences:
        earlier = preferences.steps.get(action, {})
        preferences.steps[action] = earlier | values if values else {}
    return preferences


def open_store() -> AbstractContextManager[sqlite3.Connection]:
    """Opens the project's SQLite file, in which LangGraph keeps its checkpoints too."""
    return transaction_in(current_project().conversations, _TABLES)


def remember(plan: Plan) -> None:
    """Keeps an approved plan. Its `notes` must be the changes that the user typed."""
    vector = embed([plan.request])[0].astype(_VECTOR_TYPE)
    row = plan.request, vector.tobytes(), plan.model_dump_json()
    with open_store() as store:
        store.execute("REPLACE INTO approved VALUES (?, ?, ?)", row)


def precedents_for(request: str) -> list[Plan]:
    """Returns the approved plans for similar requests, the most similar first."""
    with open_store() as store:
        query = "SELECT vector, plan FROM approved ORDER BY rowid DESC LIMIT ?"
        rows = store.execute(query, [_MOST_PLANS_SEARCHED]).fetchall()
    if not rows:
        return []

    vectors = np.stack([np.frombuffer(vector, _VECTOR_TYPE) for vector, _ in rows])
    plans = [plan for _, plan in rows]
    scores = vectors @ embed([request])[0]

    closest = np.argsort(-scores, kind="stable")[:_MOST_PRECEDENTS]
    similar = [index for index in closest if scores[index] > _LEAST_SIMILARITY]
    return [Plan.model_validate_json(plans[index]) for index in similar]

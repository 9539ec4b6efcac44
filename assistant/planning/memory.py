"""What the assistant keeps for a project: its preferences, conversations and approved plans."""

import sqlite3
from contextlib import AbstractContextManager
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from agenticvision.assistant.actions import actions
from agenticvision.assistant.planning.sentences import embed
from agenticvision.assistant.plans import Plan
from agenticvision.core.errors import unknown_name
from agenticvision.core.records import Record, transaction_in
from agenticvision.engine.effects import Effect
from agenticvision.engine.step import step
from agenticvision.storage.projects import current_project

_SIMILAR, _MOST_RECALLED, _MOST_SEARCHED = 0.6, 3, 500
_TABLES = (
    "CREATE TABLE IF NOT EXISTS conversations (id TEXT UNIQUE, dataset, author, title);"
    "CREATE TABLE IF NOT EXISTS approved (request TEXT UNIQUE, vector, plan);"
)


class Preferences(Record):
    """By step, the values that plans use where a request gives none."""

    steps: dict[str, dict[str, Any]] = {}

    def __str__(self) -> str:
        lines = [
            f"{name}: {key}={value}"
            for name, some in self.steps.items()
            for key, value in some.items()
        ]
        return "\n".join(lines) or "There are no preferences."


@step("Set the assistant's preferences", effects=Effect.CHANGES_PROJECT)
def prefer(
    action: Annotated[str | None, Field(description="A step; without one, it only lists")] = None,
    values: Annotated[
        dict[str, Any] | None, Field(description="Such as format=yolo; none forgets the step's")
    ] = None,
) -> Preferences:
    """Sets the values that the project's plans give a step, where a request gives none."""
    with Preferences.editing(current_project().preferences) as preferences:
        if action is not None:
            if action not in actions():
                raise unknown_name("step", action, actions())
            actions()[action].check(values or {}, partly=True)
            preferences.steps[action] = preferences.steps.get(action, {}) | values if values else {}
    return preferences


def store() -> AbstractContextManager[sqlite3.Connection]:
    """LangGraph keeps its checkpoints in the same file."""
    return transaction_in(current_project().conversations, _TABLES)


def remember(plan: Plan) -> None:
    """Its `notes` are the changes that the user typed."""
    row = plan.request, embed([plan.request])[0].astype("<f4").tobytes(), plan.model_dump_json()
    with store() as database:
        database.execute("REPLACE INTO approved VALUES (?, ?, ?)", row)


def precedents_for(request: str) -> list[Plan]:
    """The most similar first."""
    with store() as database:
        query = "SELECT vector, plan FROM approved ORDER BY rowid DESC LIMIT ?"
        rows = database.execute(query, [_MOST_SEARCHED]).fetchall()
    if not rows:
        return []
    scores = np.stack([np.frombuffer(vector, "<f4") for vector, _ in rows]) @ embed([request])[0]
    best = np.argsort(-scores, kind="stable")[:_MOST_RECALLED]
    return [Plan.model_validate_json(rows[index][1]) for index in best if scores[index] > _SIMILAR]

"""The agent's trace as a sample's field, and what the agent learns from stored ones."""

from dataclasses import asdict

import fiftyone as fo

from agenticvision.agent.experience import Move, lessons, situation
from agenticvision.agent.trace import Attempt, Trace
from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.storage.database import Document
from agenticvision.storage.schema import embedded

_WEIGHT_OF_A_VERDICT = 3  # What a person has seen counts for more than what the perceiver has.


def trace_field() -> fo.Field:
    return embedded(
        fo.DynamicEmbeddedDocument,
        "What the restoration agent did, and why",
        outcome=fo.StringField(),
        batch=fo.StringField(),
        steps=fo.ListField(fo.StringField()),
        unresolved=fo.ListField(fo.StringField()),
        tool_calls=fo.IntField(),
        rollbacks=fo.IntField(),
        story=fo.StringField(),
        review=fo.StringField(),
    )


def trace_document(trace: Trace) -> fo.DynamicEmbeddedDocument:
    return fo.DynamicEmbeddedDocument(
        format=FORMAT,
        outcome=trace.outcome,
        batch=situation(trace.agenda) or None,
        steps=list(trace.steps),
        unresolved=list(trace.unresolved),
        tool_calls=len(trace.attempts),
        rollbacks=trace.rollbacks,
        story=str(trace),
        attempts=[asdict(attempt) | {"after": list(attempt.after)} for attempt in trace.attempts],
    )


def lessons_in(stored: Document) -> list[tuple[Move, bool]]:
    require_readable(stored["format"], "A restoration's trace")
    review = stored.get("review")
    steps = () if review == "rejected" else stored["steps"]
    taught = lessons([Attempt(**attempt) for attempt in stored["attempts"]], steps)
    return taught * (_WEIGHT_OF_A_VERDICT if review else 1)

"""The agent's trace as a sample's field, and what the agent learns from stored ones."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal

import fiftyone as fo

from agenticvision.agent.experience import Move, lessons, situation
from agenticvision.agent.trace import Attempt, Outcome, Trace
from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.storage.database import Document
from agenticvision.storage.schema import embedded
from agenticvision.vision.kinds import Kind

Verdict = Literal["accepted", "rejected"]

_WEIGHT_OF_A_VERDICT = 3  # What a person has seen counts for more than what the perceiver has.


def trace_field() -> fo.Field:
    return embedded(
        fo.DynamicEmbeddedDocument,
        "What the restoration agent did, and why",
        outcome=fo.StringField(),
        batch=fo.StringField(),
        steps=fo.ListField(fo.StringField()),
        unresolved=fo.ListField(fo.StringField()),
        untreated=fo.ListField(fo.StringField()),
        tool_calls=fo.IntField(),
        rollbacks=fo.IntField(),
        story=fo.StringField(),
        review=fo.StringField(),
    )


def trace_document(
    trace: Trace, source_hash: str, kinds: Sequence[Kind], untreated: Sequence[Kind]
) -> Document:
    """Returns a trace as it is stored.

    Args:
        trace: What the agent did.
        source_hash: The hash of the file that it worked on.
        kinds: The kinds that it was allowed to treat.
        untreated: The other kinds that the image still shows.
    """
    story = str(trace)
    if untreated:
        story += f"\nNot asked for, and so not treated: {', '.join(untreated)}."

    return {
        "_cls": "DynamicEmbeddedDocument",
        "format": FORMAT,
        "outcome": _outcome(trace, untreated),
        "batch": situation(trace.agenda) or None,
        "kinds": list(kinds),
        "steps": list(trace.steps),
        "unresolved": list(trace.unresolved),
        "untreated": list(untreated),
        "tool_calls": len(trace.attempts),
        "rollbacks": trace.rollbacks,
        "story": story,
        "review": None,
        "attempts": [asdict(attempt) | {"after": [*attempt.after]} for attempt in trace.attempts],
        "source_hash": source_hash,
    }


def _outcome(trace: Trace, untreated: Sequence[Kind]) -> Outcome:
    if not untreated:
        return trace.outcome
    return "partly restored" if trace.steps else "left alone"


@dataclass(frozen=True)
class StoredTrace:
    """Reads a sample's trace. Those of format 1 lack `kinds`, `untreated` and `source_hash`."""

    document: Document

    @property
    def allowed_kinds(self) -> list[Kind] | None:
        """The kinds that the agent was allowed to treat, if that was recorded."""
        return self.document.get("kinds")

    @property
    def agenda(self) -> set[Kind]:
        batch = self.document.get("batch")
        return set(batch.split("+")) if batch else set()

    @property
    def tried_kinds(self) -> set[Kind]:
        """The kinds that were on the agenda, or that came to light on the way."""
        return self.agenda | {attempt["kind"] for attempt in self.document.get("attempts", ())}

    @property
    def covered_kinds(self) -> set[Kind]:
        """The kinds that are known to have been seen to, where the image shows them."""
        return {*(self.allowed_kinds or self.tried_kinds)}

    @property
    def untreated_kinds(self) -> set[Kind]:
        return {*self.document.get("untreated", ())}

    def is_of(self, file_hash: str) -> bool:
        """Whether the file is still that which the agent worked on, as far as is known."""
        return self.document.get("source_hash", file_hash) == file_hash

    def verdict_on(self, file_hash: str) -> Verdict | None:
        """Returns a person's verdict, unless the original file has been replaced since."""
        is_same_file = self.document.get("reviewed_file") == file_hash
        return self.document.get("review") if is_same_file else None

    def after_failed_try(self, failed: Trace, kinds: Sequence[Kind]) -> Document:
        """Returns this trace, for a result that stays because a try with more kinds gave none."""
        new_kinds = sorted(failed.agenda.keys() - self.tried_kinds)
        sentence = "A later try with more kinds gave no result, so this one stays."
        return self.document | {
            "outcome": "partly restored",
            "batch": situation(failed.agenda),
            "kinds": list(kinds),
            "unresolved": [*self.document["unresolved"], *new_kinds],
            "untreated": sorted(self.untreated_kinds.difference(kinds)),
            "story": f"{self.document['story']}\n{sentence}",
        }

    def reviews_to_keep(self, is_same_result: bool) -> Document:
        """Returns what the next trace takes over. Nobody has judged a result that differs."""
        earlier = list(self.document.get("earlier_reviews", ()))
        kept = {}
        if self.document.get("review"):
            review = {name: self.document.get(name) for name in ("review", "reviewed_file")}
            if is_same_result:
                kept = review
            else:
                earlier.append(review | {"steps": self.document["steps"]})
        return kept | {"earlier_reviews": earlier} if earlier else kept


def lessons_in(stored: Document) -> list[tuple[Move, bool]]:
    """Returns each move of a stored trace, and whether it led to a result that was kept."""
    require_readable(stored["format"], "A restoration's trace")
    review = stored.get("review")
    attempts = [Attempt(**attempt) for attempt in stored["attempts"]]
    kept_steps = () if review == "rejected" else stored["steps"]

    weight = _WEIGHT_OF_A_VERDICT if review else 1
    return lessons(attempts, kept_steps) * weight

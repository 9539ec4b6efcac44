"""What the agent did to an image, and why."""

from dataclasses import dataclass, field
from typing import Literal

from agenticvision.vision.kinds import Kind, Severity

Verdict = Literal["accepted", "outdone", "failed", "harmful", "crashed"]
Outcome = Literal["clean", "restored", "partly restored", "left alone"]


@dataclass
class Attempt:
    """One tool call.

    Attributes:
        after: The tools that had been applied to its input, which places it in the search tree.
        situation: The subtasks that were open, as `experience.situation` names them.
        severity: Of `kind` in the result; None if there was none to rate.
        verdict: "outdone" means good enough, but another tool did better.
    """

    after: tuple[str, ...]
    situation: str
    kind: Kind
    tool: str
    severity: Severity | None = None
    verdict: Verdict = "crashed"


@dataclass
class Trace:
    """
    Attributes:
        agenda: The degradations found at the start, with their severities.
        steps: The tools that led to the result, in order.
        unresolved: Degradations that no tool brought low enough.
        story: One sentence for each decision, in the order in which they were made.
    """

    agenda: dict[Kind, Severity]
    attempts: list[Attempt] = field(default_factory=list)
    steps: tuple[str, ...] = ()
    unresolved: tuple[Kind, ...] = ()
    rollbacks: int = 0
    story: list[str] = field(default_factory=list)

    @property
    def outcome(self) -> Outcome:
        if not self.steps:
            return "left alone" if self.agenda else "clean"
        return "partly restored" if self.unresolved else "restored"

    def discard_result(self, reason: str) -> None:
        self.steps, self.unresolved = (), tuple(self.agenda)
        self.story.append(f"Thrown away: {reason}.")

    def __str__(self) -> str:
        return "\n".join(self.story)

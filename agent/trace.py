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
    """The record of one image's restoration.

    Attributes:
        agenda: The degradations found at the start, with their severities.
        attempts: Every tool call, also those that led nowhere.
        steps: The tools that led to the result, in order.
        unresolved: Degradations that no tool brought low enough.
        rollbacks: How often the search gave up a step that it had accepted.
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
        """What became of the image, in a word or two."""
        if not self.steps:
            return "left alone" if self.agenda else "clean"
        return "partly restored" if self.unresolved else "restored"

    def discard_result(self, reason: str) -> None:
        """Records that the original is kept after all."""
        self.steps = ()
        self.unresolved = tuple(self.agenda)
        self.story.append(f"Thrown away: {reason}.")

    def __str__(self) -> str:
        return "\n".join(self.story)

"""Perceive, schedule, execute, reflect, roll back.

The stages follow AgenticIR (Zhu et al., ICLR 2025, arXiv 2410.17809).
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from agenticvision.agent.experience import Experience
from agenticvision.agent.trace import Attempt, Trace
from agenticvision.core.errors import AgenticVisionError, first_line
from agenticvision.vision.kinds import KINDS, PRESENT, Kind, Levels, Severity
from agenticvision.vision.pixels import Pixels
from agenticvision.vision.restorers.tool import Tool

MIN_PROGRESS = 0.25
"""By how many levels a failed tool must have lowered its degradation to be worth keeping."""


@dataclass(frozen=True)
class Policy:
    """
    Attributes:
        treat_from: Degradations this severe go on the agenda.
        accept_at_once: A result this good ends the subtask without trying further tools.
        accept: The worst severity at which a subtask still counts as done.
        max_tool_calls: After this many, no other order is tried; the rest is done in one pass.
    """

    treat_from: Severity = PRESENT
    accept_at_once: Severity = Severity.VERY_LOW
    accept: Severity = Severity.LOW
    max_tool_calls: int = 12


@dataclass(frozen=True)
class Restoration:
    """`pixels` and `levels` are those of the input if `trace.steps` is empty."""

    pixels: Pixels
    levels: Levels
    trace: Trace


@dataclass(frozen=True)
class Agent:
    rate: Callable[[Pixels], Levels]
    tools: Sequence[Tool]
    experience: Experience
    policy: Policy = Policy()

    def restore(
        self, pixels: Pixels, kinds: Collection[Kind] = KINDS, levels: Levels | None = None
    ) -> Restoration:
        """Treats those of `kinds` that the image shows. Pass its `levels` if they are known."""
        levels = levels or self.rate(pixels)
        severities = {kind: Severity.of(levels[kind]) for kind in KINDS if kind in kinds}
        agenda = {
            kind: found for kind, found in severities.items() if found >= self.policy.treat_from
        }
        search = _Search(self, Trace(agenda))
        result = search.run(_State(pixels, levels, todo=frozenset(agenda)))
        return Restoration(result.pixels, result.levels, search.trace)


@dataclass(frozen=True)
class _State:
    """A node of the search: an image, the tools that made it, and the subtasks still to try."""

    pixels: Pixels
    levels: Levels
    todo: frozenset[Kind]
    steps: tuple[str, ...] = ()
    unresolved: tuple[Kind, ...] = ()

    @property
    def badness(self) -> float:
        """Counts every degradation, so that trading one for another is no gain."""
        return sum(self.levels.values())


class _Search:
    def __init__(self, agent: Agent, trace: Trace) -> None:
        self.agent = agent
        self.policy = agent.policy
        self.trace = trace
        self.tell = trace.story.append
        self.fallback: _State | None = None
        self.dead_ends: dict[tuple[tuple[str, ...], Kind], _State] = {}

    def run(self, state: _State) -> _State:
        found = [f"{kind} ({severity.label})" for kind, severity in self.trace.agenda.items()]
        self.tell(f"Found {', '.join(found) or 'nothing to treat'}.")
        if len(state.todo) > 1:
            self.tell(f"Plan: {', then '.join(self.agent.experience.schedule(state.todo))}.")
        while (solved := self.solve(state)) is None:
            assert self.fallback is not None
            state, self.fallback = self.fallback, None
            self.tell(
                f"No order resolved {state.unresolved[-1]}; going on from the best image seen, "
                f"{_describe(state)}."
            )
        self.trace.steps, self.trace.unresolved = solved.steps, solved.unresolved
        if found:
            self.tell(f"Result: {_describe(solved)}.")
        return solved

    def solve(self, state: _State) -> _State | None:
        """Searches the orders of `state.todo` depth first. None if every one of them fails."""
        if not state.todo:
            return state
        for position, kind in enumerate(self.agent.experience.schedule(state.todo)):
            if position and len(self.trace.attempts) >= self.policy.max_tool_calls:
                break
            if position:
                self.tell(f"Rescheduled: {kind} next, on {_describe(state)}.")
            if (treated := self.treat(state, kind)) is None:
                continue
            if solved := self.solve(treated):
                return solved
            self.trace.rollbacks += 1
            self.tell(f"Rolled back to {_describe(state)}.")
        return None

    def treat(self, state: _State, kind: Kind) -> _State | None:
        """Executes one subtask and reflects on it. None if no tool did well enough."""
        done = replace(state, todo=state.todo - {kind})
        if Severity.of(state.levels[kind]) <= self.policy.accept_at_once:
            self.tell(f"{kind} went with an earlier step.")
            return done
        if known := self.dead_ends.get((state.steps, kind)):
            self.keep_as_fallback(replace(known, todo=done.todo, unresolved=done.unresolved), kind)
            return None
        tried: list[tuple[_State, Attempt]] = []
        for tool in self.agent.experience.rank(t for t in self.agent.tools if t.kind == kind):
            if outcome := self.attempt(done, tool):
                tried.append(outcome)
                if Severity.of(outcome[0].levels[kind]) <= self.policy.accept_at_once:
                    tried = [outcome]
                    break
        if passed := [outcome for outcome in tried if outcome[1].verdict != "failed"]:
            result, attempt = min(passed, key=lambda outcome: outcome[0].badness)
            attempt.verdict = "accepted"
            self.tell(f"Accepted {attempt.tool}.")
            return result
        improved = [
            result
            for result, _ in tried
            if result.levels[kind] <= state.levels[kind] - MIN_PROGRESS
        ]
        best = min(improved, key=lambda result: result.badness, default=done)
        self.dead_ends[state.steps, kind] = best
        self.keep_as_fallback(best, kind)
        return None

    def attempt(self, state: _State, tool: Tool) -> tuple[_State, Attempt] | None:
        attempt = Attempt(state.steps, tool.kind, tool.name, None, "crashed")
        self.trace.attempts.append(attempt)
        try:
            pixels = tool(state.pixels)
        except AgenticVisionError:
            raise  # A fault of the set-up, which every image would meet.
        except Exception as error:
            self.tell(f"{tool.name} crashed: {first_line(error)}.")
            return None
        levels = self.agent.rate(pixels)
        attempt.severity = Severity.of(levels[tool.kind])
        attempt.verdict = "outdone" if attempt.severity <= self.policy.accept else "failed"
        self.tell(f"{tool.name} left {tool.kind} {attempt.severity.label}.")
        return replace(
            state, pixels=pixels, levels=levels, steps=(*state.steps, tool.name)
        ), attempt

    def keep_as_fallback(self, state: _State, failed: Kind) -> None:
        """Remembers the dead end that got furthest; among equals, the one with the best image."""
        candidate = replace(state, unresolved=(*state.unresolved, failed))
        self.fallback = min(
            self.fallback or candidate, candidate, key=lambda end: (len(end.todo), end.badness)
        )


def _describe(state: _State) -> str:
    return f"the output of {' + '.join(state.steps)}" if state.steps else "the original"

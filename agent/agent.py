"""Perceive, schedule, execute, reflect, roll back.

The stages follow AgenticIR (Zhu et al., ICLR 2025, arXiv 2410.17809).
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from agenticvision.agent.experience import Experience, situation
from agenticvision.agent.scheduling import Schedule, Scheduler
from agenticvision.agent.trace import Attempt, Trace
from agenticvision.core.errors import AgenticVisionError, first_line
from agenticvision.vision.kinds import KINDS, PRESENT, Kind, Levels, Severity
from agenticvision.vision.pixels import Pixels
from agenticvision.vision.restoration_checks import find_harm
from agenticvision.vision.restorers.tool import RestorationTool

Rate = Callable[[Pixels, int], Levels]
"""Rates an image, given how many times it has been enlarged."""

_MIN_PROGRESS = 0.25  # Levels by which a tool must lower its degradation to be worth keeping.
_LEVELS_PER_DB = 0.5  # Weighs what exploration measured against what the perceiver says.
_CAN_BE_HIDDEN: tuple[Kind, ...] = ("noise", "jpeg", "rain", "motion_blur", "defocus_blur")


@dataclass(frozen=True)
class Policy:
    """What the agent treats, and when it is content.

    Attributes:
        treat_from: Degradations this severe go on the agenda.
        accept_at_once: A result this good ends the subtask without trying further tools.
        accept: The worst severity at which a subtask still counts as done.
        max_tool_calls: After this many, no other order is tried; the rest is done in one pass.
    """

    treat_from: Severity = PRESENT
    accept_at_once: Severity = Severity.VERY_LOW
    accept: Severity = Severity.LOW
    max_tool_calls: int = 8


@dataclass(frozen=True)
class Restoration:
    """The agent's result. `pixels` and `levels` are the input's if `trace.steps` is empty."""

    pixels: Pixels
    levels: Levels
    trace: Trace


@dataclass(frozen=True)
class Agent:
    """Restores an image by searching for the tools, and the order, that remove its faults.

    Attributes:
        scheduler: Orders the subtasks. Without one, experience alone decides.
        find_harm: Says why a tool's result must not replace its input, if there is a reason.
    """

    rate: Rate
    tools: Sequence[RestorationTool]
    experience: Experience
    policy: Policy = Policy()
    scheduler: Scheduler | None = None
    find_harm: Callable[[RestorationTool, Pixels, Pixels], str | None] = find_harm

    def restore(
        self,
        pixels: Pixels,
        kinds: Collection[Kind] = KINDS,
        levels: Levels | None = None,
        thorough: bool = False,
    ) -> Restoration:
        """Treats those of `kinds` that the image shows. Pass its `levels` if they are known.

        `thorough` also tries what use has shown to be futile.
        """
        levels = levels or self.rate(pixels, 1)
        severities = {kind: Severity.of(levels[kind]) for kind in KINDS if kind in kinds}
        agenda = {
            kind: severity
            for kind, severity in severities.items()
            if severity >= self.policy.treat_from
        }

        trace = Trace(agenda)
        original = _State(pixels, levels, todo=frozenset(agenda), scheduled=frozenset(agenda))
        result = _Search(self, trace, kinds, thorough).run(original)
        return Restoration(result.pixels, result.levels, trace)


@dataclass(frozen=True)
class _State:
    """A node of the search: an image, the tools that made it, and the subtasks still to try.

    Attributes:
        scheduled: Every kind that has been on the agenda on the way here.
        unresolved: The kinds that were given up on the way here.
        enlarged: How many times as wide as the original the image is.
        handicap: In levels, how much less its tools promise than the best would have.
    """

    pixels: Pixels
    levels: Levels
    todo: frozenset[Kind]
    scheduled: frozenset[Kind]
    tools: tuple[RestorationTool, ...] = ()
    unresolved: tuple[Kind, ...] = ()
    enlarged: int = 1
    handicap: float = 0.0

    @property
    def steps(self) -> tuple[str, ...]:
        return tuple(tool.name for tool in self.tools)

    @property
    def badness(self) -> float:
        """The sum of all levels, so that trading one degradation for another is no gain."""
        return sum(self.levels.values())

    @property
    def cost(self) -> float:
        """The badness plus the handicap, since mere sharpening can please a perceiver."""
        return self.badness + self.handicap

    def severity(self, kind: Kind) -> Severity:
        return Severity.of(self.levels[kind])

    def __str__(self) -> str:
        if not self.steps:
            return "the original"
        return f"the output of {' + '.join(self.steps)}"


class _Candidate(NamedTuple):
    """A useful result of a tool, and the attempt that records it in the trace."""

    state: _State
    attempt: Attempt


class _Search:
    """The search for one image, which it records in `trace`.

    Attributes:
        fallback: The dead end to go on from, should every order fail.
        dead_ends: The best that came of each failed subtask, by the steps before it and its kind.
            They spare a second run of the same tools on the same image.
    """

    def __init__(self, agent: Agent, trace: Trace, kinds: Collection[Kind], thorough: bool) -> None:
        self.agent = agent
        self.policy = agent.policy
        self.experience = agent.experience
        self.trace = trace
        self.kinds = kinds
        self.thorough = thorough
        self.fallback: _State | None = None
        self.dead_ends: dict[tuple[tuple[str, ...], Kind], _State | None] = {}

    def run(self, original: _State) -> _State:
        """Returns the best image that can be made of `original`, which may be itself."""
        self.note_agenda(original)
        result = self.solve_as_far_as_possible(original)

        self.trace.steps = result.steps
        self.trace.unresolved = tuple(
            kind for kind in result.unresolved if not self.is_good_enough(result, kind)
        )
        if self.trace.agenda:
            self.note(f"Result: {result}.")

        if result.steps and result.badness >= original.badness:
            self.trace.discard_result("it has as many faults as the original")
            return original
        return result

    def note(self, sentence: str) -> None:
        self.trace.story.append(sentence)

    def note_agenda(self, original: _State) -> None:
        faults = [f"{kind} ({severity.label})" for kind, severity in self.trace.agenda.items()]
        self.note(f"Found {', '.join(faults) or 'nothing to treat'}.")

        if len(original.todo) > 1:
            schedule = self.schedule(original.todo, frozenset())
            remark = f" ({schedule.remark})" if schedule.remark else ""
            self.note(f"Plan: {', then '.join(schedule.order)}{remark}.")

    def schedule(self, todo: frozenset[Kind], failed: frozenset[Kind]) -> Schedule:
        if self.agent.scheduler:
            return self.agent.scheduler(todo, failed)
        return Schedule(self.experience.schedule(todo))

    def solve_as_far_as_possible(self, state: _State) -> _State:
        """Solves `state`. Whenever every order fails, it gives one subtask up and goes on."""
        while True:
            solved = self.solve(state)
            if solved is not None:
                return solved

            assert self.fallback is not None
            state = self.fallback
            self.fallback = None
            self.note(
                f"No order resolved {state.unresolved[-1]}; going on from the best image seen, "
                f"{state}."
            )

    def solve(self, state: _State) -> _State | None:
        """Searches the orders of `state.todo` depth first. Returns None if they all fail."""
        if not state.todo:
            return state

        failed: frozenset[Kind] = frozenset()
        while failed != state.todo:
            order = self.schedule(state.todo, failed).order
            kind = next(kind for kind in order if kind not in failed)
            solved = self.solve_starting_with(state, kind, is_first_choice=not failed)
            if solved is not None:
                return solved

            failed |= {kind}
            if len(self.trace.attempts) >= self.policy.max_tool_calls:
                break
        return None

    def solve_starting_with(
        self, state: _State, kind: Kind, is_first_choice: bool
    ) -> _State | None:
        """Treats `kind` and then solves the rest. Rolls back, and returns None, if that fails."""
        tools = self.tools_to_try(state, kind, is_first_choice)
        if not is_first_choice:
            if not tools:
                return None
            self.note(f"Rescheduled: {kind} next, on {state}.")

        treated = self.treat(state, kind, tools)
        if treated is None:
            return None

        solved = self.solve(treated)
        if solved is None:
            self.trace.rollbacks += 1
            self.note(f"Rolled back to {state}.")
        return solved

    def tools_for(self, kind: Kind) -> list[RestorationTool]:
        return [tool for tool in self.agent.tools if tool.kind == kind]

    def tools_to_try(
        self, state: _State, kind: Kind, is_first_choice: bool
    ) -> list[RestorationTool]:
        """Ranks the tools, and drops those that use has shown futile, but never the best move."""
        ranked = self.experience.rank(self.tools_for(kind), state.todo)
        if self.thorough:
            return ranked

        always_tried = ranked[:1] if is_first_choice else []
        others = ranked[len(always_tried) :]
        promising = [tool for tool in others if not self.experience.is_futile(state.todo, tool)]
        return always_tried + promising

    def treat(self, state: _State, kind: Kind, tools: Sequence[RestorationTool]) -> _State | None:
        """Executes one subtask and reflects on it. Returns None if no tool did well enough."""
        subtask = (state.steps, kind)
        if subtask not in self.dead_ends:
            best = self.best_candidate(state, tools)
            if best is not None and self.is_good_enough(best.state, kind):
                return self.accept(best, kind)
            self.dead_ends[subtask] = None if best is None else best.state

        self.offer_as_fallback(self.dead_ends[subtask] or state, state, kind)
        return None

    def accept(self, candidate: _Candidate, kind: Kind) -> _State:
        candidate.attempt.verdict = "accepted"
        self.note(f"Accepted {candidate.attempt.tool}.")

        before = candidate.state
        after = self.with_new_agenda(before, kind)
        for removed in sorted(before.todo - after.todo - {kind}):
            self.note(f"{removed} went with it.")
        for revealed in sorted(after.todo - before.todo):
            self.note(f"It laid bare {revealed}.")
        return after

    def offer_as_fallback(self, best: _State, before: _State, kind: Kind) -> None:
        """Remembers the dead end that got furthest and, among equals, the best image."""
        # A remembered result may be from a time when other subtasks were open.
        dead_end = replace(
            best,
            todo=before.todo,
            scheduled=before.scheduled,
            unresolved=(*before.unresolved, kind),
        )
        dead_end = self.with_new_agenda(dead_end, kind)

        def remaining_work(state: _State) -> tuple[int, float]:
            return len(state.todo), state.cost

        if self.fallback is None or remaining_work(dead_end) < remaining_work(self.fallback):
            self.fallback = dead_end

    def best_candidate(self, state: _State, tools: Sequence[RestorationTool]) -> _Candidate | None:
        """Runs tools until one does very well, and returns the best useful result."""
        candidates = []
        for tool in tools:
            attempt = Attempt(state.steps, situation(state.todo), tool.kind, tool.name)
            self.trace.attempts.append(attempt)

            result = self.execute(state, tool, attempt)
            if result is None:
                continue
            candidates.append(_Candidate(result, attempt))
            if result.severity(tool.kind) <= self.policy.accept_at_once:
                break
        return min(candidates, key=lambda candidate: candidate.state.cost, default=None)

    def execute(self, state: _State, tool: RestorationTool, attempt: Attempt) -> _State | None:
        """Runs a tool and fills `attempt` in. Returns None if its result is of no use."""
        try:
            pixels = tool(state.pixels)
        except AgenticVisionError:
            raise  # A fault of the set-up, which every image would meet.
        except (Exception, SystemExit) as error:
            self.note(f"{tool.name} crashed: {first_line(error)}.")
            return None

        harm = self.agent.find_harm(tool, state.pixels, pixels)
        if harm:
            attempt.verdict = "harmful"
            self.note(f"{tool.name} was rejected: {harm}.")
            return None

        result = self.state_after(state, tool, pixels)
        attempt.severity = result.severity(tool.kind)
        self.note(f"{tool.name} left {tool.kind} {attempt.severity.label}.")
        if self.is_good_enough(result, tool.kind):
            attempt.verdict = "outdone"  # Until it is accepted.
            return result

        attempt.verdict = "failed"
        progress = state.levels[tool.kind] - result.levels[tool.kind]
        return result if progress >= _MIN_PROGRESS else None

    def state_after(self, state: _State, tool: RestorationTool, pixels: Pixels) -> _State:
        enlarged = state.enlarged * tool.scale
        shortfall = self.experience.shortfall(tool, self.tools_for(tool.kind))
        return replace(
            state,
            pixels=pixels,
            levels=self.agent.rate(pixels, enlarged),
            tools=(*state.tools, tool),
            enlarged=enlarged,
            handicap=state.handicap + _LEVELS_PER_DB * shortfall,
        )

    def with_new_agenda(self, state: _State, treated: Kind) -> _State:
        """Takes `treated` off the agenda with all that went with it, and adds what it laid bare."""
        covered = {kind for tool in state.tools for kind in tool.also}

        def is_gone(kind: Kind) -> bool:
            if kind in covered:
                return state.severity(kind) <= min(self.policy.accept, Severity.LOW)
            return state.severity(kind) == Severity.VERY_LOW

        def is_revealed(kind: Kind) -> bool:
            is_new = kind in self.kinds and kind not in state.scheduled and kind not in covered
            return is_new and state.severity(kind) >= self.policy.treat_from

        remaining = frozenset(kind for kind in state.todo - {treated} if not is_gone(kind))
        revealed = frozenset(kind for kind in _CAN_BE_HIDDEN if is_revealed(kind))
        return replace(state, todo=remaining | revealed, scheduled=state.scheduled | revealed)

    def is_good_enough(self, state: _State, kind: Kind) -> bool:
        return state.severity(kind) <= self.policy.accept

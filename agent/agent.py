"""Perceive, schedule, execute, reflect, roll back.

The stages follow AgenticIR (Zhu et al., ICLR 2025, arXiv 2410.17809).
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from agenticvision.agent.experience import Experience, situation
from agenticvision.agent.scheduling import Schedule, Scheduler
from agenticvision.agent.trace import Attempt, Trace
from agenticvision.core.errors import AgenticVisionError, first_line
from agenticvision.vision.kinds import KINDS, PRESENT, Kind, Levels, Severity
from agenticvision.vision.pixels import Pixels
from agenticvision.vision.restoration_checks import find_harm
from agenticvision.vision.restorers.tool import RestorationTool

Rate = Callable[[Pixels, int], Levels]
"""Takes an image, and how many times it has been enlarged."""

_MIN_PROGRESS = 0.25  # Levels by which a tool must lower its degradation to be worth keeping.
_LEVELS_PER_DB = 0.5  # Weighs what exploration measured against what the perceiver says.
_CAN_BE_HIDDEN: tuple[Kind, ...] = ("noise", "jpeg", "rain", "motion_blur", "defocus_blur")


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
    max_tool_calls: int = 8


@dataclass(frozen=True)
class Restoration:
    """`pixels` and `levels` are those of the input if `trace.steps` is empty."""

    pixels: Pixels
    levels: Levels
    trace: Trace


@dataclass(frozen=True)
class Agent:
    """Without a `scheduler`, experience alone decides the order."""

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
            kind: found for kind, found in severities.items() if found >= self.policy.treat_from
        }
        search = _Search(self, Trace(agenda), kinds, thorough)
        result = search.run(_State(pixels, levels, todo=frozenset(agenda), met=frozenset(agenda)))
        return Restoration(result.pixels, result.levels, search.trace)


@dataclass(frozen=True)
class _State:
    """A node of the search: an image, the tools that made it, and the subtasks still to try.

    Attributes:
        met: Every kind that has been on the agenda on the way here.
        handicap: In levels, how much less its tools promise than the best would have.
    """

    pixels: Pixels
    levels: Levels
    todo: frozenset[Kind]
    met: frozenset[Kind]
    tools: tuple[RestorationTool, ...] = ()
    unresolved: tuple[Kind, ...] = ()
    enlarged: int = 1
    handicap: float = 0.0

    @property
    def steps(self) -> tuple[str, ...]:
        return tuple(tool.name for tool in self.tools)

    @property
    def badness(self) -> float:
        """Counts every degradation, so that trading one for another is no gain."""
        return sum(self.levels.values())

    @property
    def cost(self) -> float:
        """A perceiver is easily pleased by sharpening or smearing, so it is not the only judge."""
        return self.badness + self.handicap

    def __str__(self) -> str:
        return f"the output of {' + '.join(self.steps)}" if self.steps else "the original"


class _Search:
    def __init__(self, agent: Agent, trace: Trace, kinds: Collection[Kind], thorough: bool) -> None:
        self.agent, self.policy, self.experience = agent, agent.policy, agent.experience
        self.trace, self.tell = trace, trace.story.append
        self.kinds, self.thorough = kinds, thorough
        self.fallback: _State | None = None
        self.dead_ends: dict[tuple[tuple[str, ...], Kind], _State | None] = {}

    def run(self, original: _State) -> _State:
        found = [f"{kind} ({severity.label})" for kind, severity in self.trace.agenda.items()]
        self.tell(f"Found {', '.join(found) or 'nothing to treat'}.")
        if len(original.todo) > 1:
            order, remark = self.plan(original.todo, frozenset())
            self.tell(f"Plan: {', then '.join(order)}{f' ({remark})' if remark else ''}.")
        state = original
        while (solved := self.solve(state)) is None:
            assert self.fallback is not None
            state, self.fallback = self.fallback, None
            self.tell(
                f"No order resolved {state.unresolved[-1]}; going on from the best image seen, "
                f"{state}."
            )
        self.trace.steps = solved.steps
        self.trace.unresolved = tuple(
            kind for kind in solved.unresolved if not self.is_good_enough(solved, kind)
        )
        if found:
            self.tell(f"Result: {solved}.")
        if solved.steps and solved.badness >= original.badness:
            self.trace.discard_result("it has as many faults as the original")
            return original
        return solved

    def plan(self, todo: frozenset[Kind], failed: frozenset[Kind]) -> Schedule:
        if self.agent.scheduler:
            return self.agent.scheduler(todo, failed)
        return Schedule(self.experience.schedule(todo))

    def solve(self, state: _State) -> _State | None:
        """Searches the orders of `state.todo` depth first. None if every one of them fails."""
        if not state.todo:
            return state
        failed: frozenset[Kind] = frozenset()
        while failed != state.todo:
            if failed and len(self.trace.attempts) >= self.policy.max_tool_calls:
                break
            kind = next(each for each in self.plan(state.todo, failed).order if each not in failed)
            tools = self.tools_for(state, kind, is_first_choice=not failed)
            if failed and tools:
                self.tell(f"Rescheduled: {kind} next, on {state}.")
            if (tools or not failed) and (treated := self.treat(state, kind, tools)):
                if solved := self.solve(treated):
                    return solved
                self.trace.rollbacks += 1
                self.tell(f"Rolled back to {state}.")
            failed |= {kind}
        return None

    def tools_for(self, state: _State, kind: Kind, is_first_choice: bool) -> list[RestorationTool]:
        """The best move is always made. Others are dropped once use has shown them futile."""
        rivals = [tool for tool in self.agent.tools if tool.kind == kind]
        return [
            tool
            for place, tool in enumerate(self.experience.rank(rivals, state.todo))
            if self.thorough
            or (is_first_choice and place == 0)
            or not self.experience.is_futile(state.todo, tool)
        ]

    def treat(self, state: _State, kind: Kind, tools: Sequence[RestorationTool]) -> _State | None:
        """Executes one subtask and reflects on it. None if no tool did well enough."""
        if (state.steps, kind) in self.dead_ends:
            best = self.dead_ends[state.steps, kind]
        else:
            best, attempt = self.best_result(state, tools)
            if best and attempt and self.is_good_enough(best, kind):
                attempt.verdict = "accepted"
                self.tell(f"Accepted {attempt.tool}.")
                return self.with_new_agenda(best, state, kind, aloud=True)
            self.dead_ends[state.steps, kind] = best
        end = self.with_new_agenda(best or state, state, kind, aloud=False)
        end = replace(end, unresolved=(*state.unresolved, kind))
        # The dead end that got furthest is remembered; among equals, the best image.
        self.fallback = min(self.fallback or end, end, key=lambda s: (len(s.todo), s.cost))
        return None

    def best_result(
        self, state: _State, tools: Sequence[RestorationTool]
    ) -> tuple[_State, Attempt] | tuple[None, None]:
        results = []
        for tool in tools:
            attempt = Attempt(state.steps, situation(state.todo), tool.kind, tool.name)
            self.trace.attempts.append(attempt)
            if result := self.execute(state, tool, attempt):
                results.append((result, attempt))
                if Severity.of(result.levels[tool.kind]) <= self.policy.accept_at_once:
                    break
        return min(results, key=lambda pair: pair[0].cost) if results else (None, None)

    def execute(self, state: _State, tool: RestorationTool, attempt: Attempt) -> _State | None:
        """Runs a tool and fills `attempt` in. None if its result is of no use."""
        try:
            pixels = tool(state.pixels)
        except AgenticVisionError:
            raise  # A fault of the set-up, which every image would meet.
        except (Exception, SystemExit) as error:
            self.tell(f"{tool.name} crashed: {first_line(error)}.")
            return None
        if harm := self.agent.find_harm(tool, state.pixels, pixels):
            attempt.verdict = "harmful"
            self.tell(f"{tool.name} was rejected: {harm}.")
            return None
        rivals = [each for each in self.agent.tools if each.kind == tool.kind]
        result = replace(
            state,
            pixels=pixels,
            levels=self.agent.rate(pixels, state.enlarged * tool.scale),
            tools=(*state.tools, tool),
            enlarged=state.enlarged * tool.scale,
            handicap=state.handicap + _LEVELS_PER_DB * self.experience.shortfall(tool, rivals),
        )
        attempt.severity = Severity.of(result.levels[tool.kind])
        self.tell(f"{tool.name} left {tool.kind} {attempt.severity.label}.")
        passed = self.is_good_enough(result, tool.kind)
        attempt.verdict = "outdone" if passed else "failed"
        progress = state.levels[tool.kind] - result.levels[tool.kind]
        return result if passed or progress >= _MIN_PROGRESS else None

    def with_new_agenda(self, result: _State, before: _State, kind: Kind, aloud: bool) -> _State:
        """A step can take other degradations with it, and lay bare some that were hidden."""
        todo = before.todo - {kind}
        covered = {each for tool in result.tools for each in tool.also}
        gone = {
            each
            for each in todo
            if Severity.of(result.levels[each])
            <= min(self.policy.accept if each in covered else Severity.VERY_LOW, Severity.LOW)
        }
        bared = {
            each
            for each in _CAN_BE_HIDDEN
            if each in self.kinds
            and each not in {*before.met, *covered}
            and Severity.of(result.levels[each]) >= self.policy.treat_from
        }
        if aloud:
            self.trace.story += [f"{each} went with it." for each in sorted(gone)]
            self.trace.story += [f"It laid bare {each}." for each in sorted(bared)]
        todo = todo - gone | bared
        return replace(result, todo=todo, met=before.met | bared, unresolved=before.unresolved)

    def is_good_enough(self, state: _State, kind: Kind) -> bool:
        return Severity.of(state.levels[kind]) <= self.policy.accept

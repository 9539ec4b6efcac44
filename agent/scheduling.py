"""Has a language model put an agenda in order, from what experience says."""

from collections.abc import Sequence
from functools import cache
from itertools import permutations
from typing import Any, Literal, NamedTuple, Protocol

from pydantic import create_model

from agenticvision.agent.experience import Experience
from agenticvision.core.errors import Cause, SampleError
from agenticvision.core.llm import LanguageModel
from agenticvision.vision.kinds import Kind

_MAX_REASON_LENGTH = 300


class Schedule(NamedTuple):
    """The order in which to treat degradations, and a remark on it for the trace."""

    order: list[Kind]
    remark: str = ""


class Scheduler(Protocol):
    """Decides the order of an image's open subtasks."""

    def __call__(self, todo: frozenset[Kind], failed: frozenset[Kind]) -> Schedule:
        """Orders `todo`. Every order that starts with one of `failed` has come to nothing."""


class LanguageModelScheduler:
    """Asks a language model for the order, and goes by experience if its answer is no good.

    Images with the same agenda share one schedule, so a run asks only a few questions.
    """

    def __init__(self, model: LanguageModel, experience: Experience) -> None:
        self._model = model
        self._experience = experience
        self._cached_schedule = cache(self._schedule)

    def __call__(self, todo: frozenset[Kind], failed: frozenset[Kind]) -> Schedule:
        return self._cached_schedule(todo, failed)

    def _schedule(self, todo: frozenset[Kind], failed: frozenset[Kind]) -> Schedule:
        usual_order = self._experience.schedule(todo)
        if len(todo - failed) < 2:
            return Schedule(usual_order)

        # Models favour what is listed first, so only an answer that holds both ways counts.
        try:
            forwards = self._ask(sorted(todo), failed)
            backwards = self._ask(sorted(todo, reverse=True), failed)
        except SampleError as error:
            return Schedule(usual_order, f"by experience alone: {error}")

        if forwards.order != backwards.order:
            reason = f"{self._model.name} changed its mind with the listing"
            return Schedule(usual_order, f"by experience alone: {reason}")
        return forwards

    def _ask(self, kinds: Sequence[Kind], failed: frozenset[Kind]) -> Schedule:
        order_type: Any = list[Literal[tuple(kinds)]]  # type: ignore[misc]
        answer_type: Any = create_model("Schedule", reason=str, order=order_type)
        answer = self._model.ask(self._question(kinds, failed), answer_type)

        if sorted(answer.order) != sorted(kinds) or answer.order[0] in failed:
            raise SampleError(f"{self._model.name} gave an order that cannot be used", Cause.FAILED)

        reason = answer.reason[:_MAX_REASON_LENGTH].rstrip(".")
        return Schedule(answer.order, f"by {self._model.name}: {reason}")

    def _question(self, kinds: Sequence[Kind], failed: frozenset[Kind]) -> str:
        lines = [f"An image has these degradations: {', '.join(kinds)}."]

        for first, second in permutations(kinds, 2):
            tally = self._experience.of_order(first, second)
            if tally.tries:
                lines.append(f"In trials, treating {first} before {second} gave {tally}.")

        for kind in kinds:
            wins = self._experience.wins_when_first(kinds, kind)
            if wins:
                lines.append(
                    f"On such images of this project, starting with {kind} worked {wins} times."
                )

        lines += [f"Starting with {kind} has failed on this image." for kind in sorted(failed)]
        lines.append("In which order should they be treated? Give your reason in one sentence.")
        return "\n".join(lines)

"""Has a language model put an agenda in order, from what experience says."""

from collections.abc import Sequence
from functools import cache
from itertools import permutations
from typing import Any, Literal, NamedTuple, Protocol

from pydantic import create_model

from agenticvision.agent.experience import Experience
from agenticvision.core.errors import SampleError
from agenticvision.core.llm import LanguageModel
from agenticvision.vision.kinds import Kind


class Schedule(NamedTuple):
    """`remark` goes into the trace."""

    order: list[Kind]
    remark: str = ""


class Scheduler(Protocol):
    def __call__(self, todo: frozenset[Kind], failed: frozenset[Kind]) -> Schedule:
        """Orders `todo`. Every order that starts with one of `failed` has come to nothing."""


class LanguageModelScheduler:
    """Images with the same agenda share one plan, so a run asks only a few questions."""

    def __init__(self, model: LanguageModel, experience: Experience) -> None:
        self._model, self._experience = model, experience
        self._plan = cache(self._make_plan)

    def __call__(self, todo: frozenset[Kind], failed: frozenset[Kind]) -> Schedule:
        return self._plan(todo, failed)

    def _make_plan(self, todo: frozenset[Kind], failed: frozenset[Kind]) -> Schedule:
        usual, name = self._experience.schedule(todo), self._model.name
        if len(todo - failed) < 2:
            return Schedule(usual)
        try:
            # Models favour what is listed first, so only an answer that holds both ways counts.
            forwards, backwards = (
                self._ask(sorted(todo, reverse=reverse), failed) for reverse in (False, True)
            )
        except SampleError as error:
            return Schedule(usual, f"by experience alone: {error}")
        if forwards.order != backwards.order:
            return Schedule(usual, f"by experience alone: {name} changed its mind with the listing")
        return forwards

    def _ask(self, kinds: Sequence[Kind], failed: frozenset[Kind]) -> Schedule:
        order: Any = list[Literal[tuple(kinds)]]  # type: ignore[misc]
        form: Any = create_model("Schedule", reason=str, order=order)
        answer = self._model.ask(self._question(kinds, failed), form)
        if sorted(answer.order) != sorted(kinds) or answer.order[0] in failed:
            raise SampleError(f"{self._model.name} gave an order that cannot be used")
        return Schedule(answer.order, f"by {self._model.name}: {answer.reason[:300].rstrip('.')}")

    def _question(self, kinds: Sequence[Kind], failed: frozenset[Kind]) -> str:
        lines = [f"An image has these degradations: {', '.join(kinds)}."]
        lines += [
            f"In trials, treating {first} before {second} gave {tally}."
            for first, second in permutations(kinds, 2)
            if (tally := self._experience.of_order(first, second)).tries
        ]
        lines += [
            f"On such images of this project, starting with {kind} worked {wins} times."
            for kind in kinds
            if (wins := self._experience.wins_when_first(kinds, kind))
        ]
        lines += [f"Starting with {kind} has failed on this image." for kind in sorted(failed)]
        lines.append("In which order should they be treated? Give your reason in one sentence.")
        return "\n".join(lines)

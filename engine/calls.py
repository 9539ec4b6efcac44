"""The call of a step that is now running, from which an edit learns whose it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from agenticvision.engine.effects import Effect


@dataclass(frozen=True)
class StepCall:
    """One call of a step.

    Attributes:
        step: The step's name.
        label: Its name for people.
        key: The same for two calls with the same arguments and view.
    """

    step: str
    label: str
    effects: Effect
    key: str = ""


_running: ContextVar[StepCall | None] = ContextVar("call", default=None)


def running_call() -> StepCall | None:
    """Returns the innermost one, where steps call each other."""
    return _running.get()


@contextmanager
def calling(call: StepCall) -> Iterator[None]:
    token = _running.set(call)
    try:
        yield
    finally:
        _running.reset(token)

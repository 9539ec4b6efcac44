"""Loads the steps that a catalogue lists."""

from collections import Counter
from pkgutil import resolve_name
from typing import Any

from agenticvision.engine.step import Step

AnyStep = Step[..., Any]


def load_steps(*entries: str | AnyStep) -> tuple[AnyStep, ...]:
    """Returns the steps in the order given. Each is a step, or its place as "module:name".

    Raises:
        TypeError: If an entry is not declared with `@step`.
        ValueError: If two steps have the same name.
    """
    steps = []
    for entry in entries:
        found = resolve_name(entry) if isinstance(entry, str) else entry
        if not isinstance(found, Step):
            raise TypeError(f"{entry} is not a step; declare it with @step.")
        steps.append(found)

    name_counts = Counter(step.name for step in steps)
    repeated = [name for name, count in name_counts.items() if count > 1]
    if repeated:
        raise ValueError(f"More than one step is called {', '.join(repeated)}.")
    return tuple(steps)

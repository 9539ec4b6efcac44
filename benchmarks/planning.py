"""The share of requests whose plan has the right mode, steps and values.

    python -m benchmarks.planning [REQUESTS]

The requests and their right answers are model-written. Set AGV_LLM_URL and AGV_LLM_MODEL to measure
a language model in place of the built-in planner.
"""

import argparse
import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import agenticvision as agv
from benchmarks.common import show

REQUESTS = Path(__file__).with_name("requests") / "planning_held_out.jsonl"

NEVER_UNASKED = {"checkout", "collect", "export", "ingest", "train"}
NEVER_ADDED_TO_EXACT_REQUESTS = {
    "augment",
    "auto_label",
    "restore",
    "standardize_labels",
    "transform",
}

Value = str | float


@dataclass(frozen=True)
class Request:
    """A request and its right answer. In `mode` and `steps`, a "|" parts equally right choices.

    Attributes:
        steps: They must come in this order, with any others between. Without any, the right answer
            is a question.
        values: What the parameters of those steps must hold. A list gives equally right choices.
        never: Steps that would be wrong.
    """

    request: str
    mode: str
    steps: list[str]
    values: list[Value | list[Value]] = field(default_factory=list)
    never: list[str] = field(default_factory=list)

    @property
    def asked_steps(self) -> set[str]:
        return {name for choices in self.steps for name in choices.split("|")}


def read_requests(path: Path) -> list[Request]:
    return [Request(**json.loads(line)) for line in path.read_text().splitlines()]


def mistake_in(plan: agv.Plan, request: Request) -> str | None:
    """Returns the first thing that is wrong with the plan, or None if it is right."""
    actions = [step.action for step in plan.steps]
    if not request.steps:
        return None if plan.question and not actions else "It should have asked."
    if plan.mode not in request.mode.split("|"):
        return f"The mode is {plan.mode}."
    if not _come_in_order(request.steps, actions):
        return f"The steps are {actions}."

    forbidden = NEVER_UNASKED.union(request.never)
    if request.mode == "specified":
        forbidden |= NEVER_ADDED_TO_EXACT_REQUESTS
    unasked = forbidden.intersection(actions) - request.asked_steps
    if unasked:
        return f"Nobody asked for {sorted(unasked)}."

    # Passing the whole request on, as a query for instance, shows no understanding.
    planned = [value for value in _planned_values(plan, request) if value != request.request]
    for wanted in request.values:
        choices = wanted if isinstance(wanted, list) else [wanted]
        if not any(_matches(value, choice) for value in planned for choice in choices):
            return f"No parameter holds {wanted!r}."
    return None


def _come_in_order(wanted_steps: list[str], actions: list[str]) -> bool:
    pending = list(wanted_steps)
    for action in actions:
        if pending and action in pending[0].split("|"):
            pending.pop(0)
    return not pending


def _planned_values(plan: agv.Plan, request: Request) -> Iterator[object]:
    for step in plan.steps:
        if step.action in request.asked_steps:
            yield from _values_in(step.params)
            yield from step.params.get("mapping") or ()  # Its keys are class names too.


def _values_in(parameter: object) -> Iterator[object]:
    if isinstance(parameter, Mapping):
        yield from _values_in(list(parameter.values()))
    elif isinstance(parameter, list | tuple):
        for item in parameter:
            yield from _values_in(item)
    else:
        yield parameter


def _matches(value: object, wanted: Value) -> bool:
    """Numbers must be equal. A text must begin a word of the value, also one in camel case."""
    if not isinstance(wanted, str):
        return value == wanted and not isinstance(value, bool)

    text = str(value)
    word_starts = [word.start() for word in re.finditer(r"[A-Z]+[a-z]*|[a-z]+|[^A-Za-z]", text)]
    return any(text[start:].lower().startswith(wanted.lower()) for start in word_starts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("requests", type=Path, nargs="?", default=REQUESTS)
    requests = read_requests(parser.parse_args().requests)

    mistakes = {}
    with tempfile.TemporaryDirectory() as home:
        os.environ["AGV_HOME"] = home  # It holds no preferences and no approved plans.
        for request in requests:
            mistake = mistake_in(agv.plan(request.request), request)
            if mistake:
                mistakes[request.request] = mistake

    understood = len(requests) - len(mistakes)
    show({"understood": f"{understood} of {len(requests)}", "mistakes": mistakes})


if __name__ == "__main__":
    main()

"""The steps that a plan can hold."""

from typing import Any

from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.execution.context import check_steps, offered_steps
from agenticvision.assistant.plans import PlanStep
from agenticvision.assistant.workflows.run import run_workflow
from agenticvision.engine.step import Step


def actions() -> dict[str, Step[..., Any]]:
    """Returns the steps that a plan can hold, by name."""
    return offered_steps(run_workflow)


def check(steps: list[PlanStep], samples: SampleCollection | None) -> None:
    check_steps(steps, samples, actions())

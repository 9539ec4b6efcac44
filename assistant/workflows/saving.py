"""The step with which a request saves a workflow."""

from typing import Annotated, Any

import fiftyone as fo
from pydantic import Field

from agenticvision.assistant.plans import Plan
from agenticvision.assistant.workflows.files import save_workflow
from agenticvision.engine.effects import Effect
from agenticvision.engine.step import step


@step("Save as a workflow", effects=Effect.CHANGES_PROJECT, in_app=False)
def save_as_workflow(
    dataset: fo.Dataset,
    name: Annotated[str, Field(pattern=r"^\w[\w -]{0,59}$", description="The workflow's name")],
    plan: Annotated[dict[str, Any], Field(description="Filled in by the assistant")],
) -> str:
    """Saves the steps before it, or those of the last request, as a workflow of the project."""
    save_workflow(Plan.model_validate(plan), name)
    return f"Saved the workflow {name}. Say “run {name}” to run it."

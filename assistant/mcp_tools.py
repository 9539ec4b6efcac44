"""`agv mcp`: the steps and the saved workflows, as tools for other agents."""

import re
from functools import cache, partial
from typing import Any

import fiftyone as fo
from mcp import types
from pydantic import BaseModel, Field, create_model

from agenticvision.assistant.actions import actions
from agenticvision.assistant.mcp.server import Offer, serve_on_stdio, server_of
from agenticvision.assistant.workflows.files import Workflow, workflows
from agenticvision.assistant.workflows.run import run_workflow
from agenticvision.core.errors import InvalidInputError
from agenticvision.engine.effects import Effect
from agenticvision.engine.registry import AnyStep
from agenticvision.storage.views import load_saved_view


class _NoSubject(BaseModel):
    pass


class _DatasetSubject(BaseModel):
    dataset: str = Field(description="The dataset's name")


class _SamplesSubject(_DatasetSubject):
    view: str | None = Field(default=None, description="Work only on this saved view")


class _SourceSubject(BaseModel):
    """For a step whose own `dataset` is the one that it fills."""

    source: str = Field(description="The name of the dataset to read")
    view: str | None = Field(default=None, description="Work only on this saved view")


_SUBJECTS: dict[str | None, type[BaseModel]] = {
    None: _NoSubject,
    "dataset": _DatasetSubject,
    "samples": _SamplesSubject,
}


def serve() -> None:
    """Serves the tools on standard input and output."""
    serve_on_stdio(server_of(list_offers))


def list_offers() -> list[Offer]:
    """Returns a tool that lists the datasets, one for each step, and one for each workflow."""
    listing = types.Tool(
        name="datasets",
        description="Lists the datasets.",
        input_schema=_NoSubject.model_json_schema(),
        annotations=_hints_for(Effect.NONE),
    )
    return [
        Offer(listing, lambda _: fo.list_datasets()),
        *(_offer_step(action) for action in actions().values() if action.in_app),
        *(_offer_workflow(workflow) for workflow in workflows()),
    ]


@cache
def _offer_step(action: AnyStep) -> Offer:
    subject = _SourceSubject if _fills_a_dataset(action) else _SUBJECTS[action.subject]
    arguments = create_model(action.name, __base__=(action.model, subject))
    tool = types.Tool(
        name=action.name,
        title=action.label,
        description=action.summary,
        input_schema=arguments.model_json_schema(),
        annotations=_hints_for(action.effects),
    )
    return Offer(tool, partial(_run, action))


def _offer_workflow(workflow: Workflow) -> Offer:
    tool = types.Tool(
        name="workflow_" + re.sub(r"[^A-Za-z0-9_-]", "_", workflow.name),
        title=run_workflow.label,
        description=f"A saved workflow. {workflow}",
        input_schema=_SamplesSubject.model_json_schema(),
        annotations=_hints_for(run_workflow.effects_of({"workflow": workflow.name})),
    )
    return Offer(tool, partial(_run, run_workflow, workflow=workflow.name))


def _hints_for(effects: Effect) -> types.ToolAnnotations:
    """Over MCP it is the client that asks for approval, and it goes by these."""
    return types.ToolAnnotations(
        read_only_hint=effects is Effect.NONE,
        destructive_hint=bool(effects & (Effect.CHANGES_DATA | Effect.CHANGES_PROJECT)),
        open_world_hint=Effect.USES_NETWORK in effects,
    )


def _fills_a_dataset(action: AnyStep) -> bool:
    return "dataset" in action.model.model_fields


def _run(action: AnyStep, arguments: dict[str, Any], **fixed: Any) -> object:
    if action.subject:
        dataset_name = arguments.pop("source" if _fills_a_dataset(action) else "dataset", None)
        view_name = arguments.pop("view", None)
        if not dataset_name:
            raise InvalidInputError(f"{action.name} needs a dataset's name.")
        subject = load_saved_view(dataset_name, view_name) if view_name else dataset_name
        arguments[action.subject] = subject
    return action(**arguments | fixed)

"""`agv mcp`: the steps and the saved workflows, as tools for other agents."""

import re
from functools import partial
from typing import Any

import fiftyone as fo
from mcp import types

from agenticvision.assistant.actions import actions
from agenticvision.assistant.mcp.server import Offer, serve_tools
from agenticvision.assistant.workflows.files import workflows
from agenticvision.assistant.workflows.run import run_workflow
from agenticvision.core.errors import AgenticVisionError
from agenticvision.engine.parameters import Parameter
from agenticvision.engine.step import Step
from agenticvision.storage.views import load_saved_view

_TYPES: dict[type, str] = {int: "integer", float: "number", bool: "boolean"}


def serve() -> None:
    """Serves on standard input and output."""
    serve_tools(_offers)


def _offers() -> dict[str, Offer]:
    steps = [step for step in actions().values() if step.in_app]
    offers: list[Offer] = [
        (_tool(step.name, step.summary, step, step.parameters), partial(_run, step))
        for step in steps
    ]
    for each in workflows():
        name = "workflow_" + re.sub(r"[^A-Za-z0-9_-]", "_", each.name)
        tool = _tool(name, f"A saved workflow. {each}", run_workflow, [])
        offers.append((tool, partial(_run, run_workflow, workflow=each.name)))
    listing = types.Tool(
        name="datasets", description="Lists the datasets.", input_schema={"type": "object"}
    )
    offers.insert(0, (listing, lambda _: fo.list_datasets()))
    return {tool.name: (tool, run) for tool, run in offers}


def _tool(
    name: str, description: str, step: Step[..., Any], parameters: list[Parameter]
) -> types.Tool:
    properties = {each.name: _schema(each) for each in parameters}
    if step.subject:
        properties["dataset"] = {"type": "string", "description": "The dataset's name"}
    if step.subject == "samples":
        properties["view"] = {"type": "string", "description": "Work only on this saved view"}
    required = ["dataset"] * bool(step.subject) + [
        each.name for each in parameters if each.required
    ]
    schema = {"type": "object", "properties": properties, "required": required}
    return types.Tool(name=name, title=step.label, description=description, input_schema=schema)


def _schema(parameter: Parameter) -> dict[str, Any]:
    one: dict[str, Any] = {"type": _TYPES.get(parameter.type, "string")}
    one |= {"enum": list(parameter.choices)} if parameter.choices else {}
    several = {"type": "object"} if parameter.pairs else {"type": "array", "items": one}
    return (several if parameter.many else one) | {"description": parameter.description}


def _run(step: Step[..., Any], arguments: dict[str, Any], **fixed: Any) -> object:
    if step.subject:
        name, view = arguments.pop("dataset", None), arguments.pop("view", None)
        if not name:
            raise AgenticVisionError(f"{step.name} needs a dataset's name.")
        arguments[step.subject] = load_saved_view(name, view) if view else name
    return step(**arguments | fixed)

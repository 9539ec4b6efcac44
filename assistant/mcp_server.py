"""`agv mcp`: the steps and the saved workflows, as tools for other agents."""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import anyio
import fiftyone as fo
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from agenticvision import __version__
from agenticvision.assistant.actions import actions
from agenticvision.assistant.workflows import run_workflow, workflows
from agenticvision.core.errors import AgenticVisionError, as_sentence, unknown_name
from agenticvision.core.identity import working_via
from agenticvision.engine import progress
from agenticvision.engine.parameters import Parameter
from agenticvision.engine.rendering import as_json, as_text
from agenticvision.engine.step import Step
from agenticvision.storage.mongodb import ensure_mongodb
from agenticvision.storage.views import load_saved_view

_TYPES: dict[type, str] = {int: "integer", float: "number", bool: "boolean"}
_LARGEST_RESULT = 50_000  # Characters. A list of every id would fill the caller's context.

Offer = tuple[types.Tool, Callable[[dict[str, Any]], object]]


def serve() -> None:
    """On standard input and output."""

    async def run() -> None:
        server = Server(
            "agenticvision", version=__version__, on_list_tools=_list, on_call_tool=_call
        )
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    ensure_mongodb()
    anyio.run(run)


async def _list(_context: Any, _params: Any) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[tool for tool, _ in _offers().values()])


async def _call(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
    def tell(share: float, text: str) -> None:
        anyio.from_thread.check_cancelled()
        anyio.from_thread.run(context.session.report_progress, share, 1, text)

    def work() -> types.CallToolResult:
        if params.name not in (offers := _offers()):
            raise unknown_name("tool", params.name, offers)
        with working_via("MCP"), progress.on_progress(tell):
            outcome = offers[params.name][1](dict(params.arguments or {}))
        plain = json.dumps(as_json(outcome), default=str)
        figures = json.loads(plain) if len(plain) < _LARGEST_RESULT else None
        return types.CallToolResult(content=[_text(as_text(outcome))], structured_content=figures)

    try:
        return await anyio.to_thread.run_sync(work)
    except Exception as error:
        return types.CallToolResult(content=[_text(as_sentence(error))], is_error=True)


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=text[:_LARGEST_RESULT])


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

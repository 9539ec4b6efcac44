"""`agv mcp`: the steps and the saved workflows, as tools for other agents."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from agenticvision import __version__
from agenticvision.core.errors import as_sentence, unknown_name
from agenticvision.core.identity import working_via
from agenticvision.engine import progress
from agenticvision.engine.rendering import as_json, as_text
from agenticvision.storage.mongodb import ensure_mongodb

_LARGEST_RESULT = 50_000  # Characters. A list of every id would fill the caller's context.

Offer = tuple[types.Tool, Callable[[dict[str, Any]], object]]


def serve_tools(list_offers: Callable[[], dict[str, Offer]]) -> None:
    """On standard input and output."""

    async def run() -> None:
        server = Server(
            "agenticvision",
            version=__version__,
            on_list_tools=partial(_list, list_offers),
            on_call_tool=partial(_call, list_offers),
        )
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    ensure_mongodb()
    anyio.run(run)


async def _list(
    list_offers: Callable[[], dict[str, Offer]], _context: Any, _params: Any
) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[tool for tool, _ in list_offers().values()])


async def _call(
    list_offers: Callable[[], dict[str, Offer]], context: Any, params: types.CallToolRequestParams
) -> types.CallToolResult:
    def tell(share: float, text: str) -> None:
        anyio.from_thread.check_cancelled()
        anyio.from_thread.run(context.session.report_progress, share, 1, text)

    def work() -> types.CallToolResult:
        if params.name not in (offers := list_offers()):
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

"""Serves functions as MCP tools, with their progress and their errors."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from agenticvision import __version__
from agenticvision.core.errors import as_sentence, unknown_name
from agenticvision.core.identity import working_via
from agenticvision.engine.progress import on_progress
from agenticvision.engine.rendering import as_json, as_text
from agenticvision.storage.mongodb import ensure_mongodb

_LARGEST_RESULT = 50_000  # Characters. A list of every id would fill the caller's context.
_SMALLEST_RISE = 1e-6


@dataclass(frozen=True)
class Offer:
    """A tool as clients see it, and the function that takes its arguments."""

    tool: types.Tool
    run: Callable[[dict[str, Any]], object]


class RisingProgress:
    """MCP demands progress that rises with each message, but ours starts anew in each stage.

    So each stage counts as 1, and the total grows when another one begins.
    """

    def __init__(self) -> None:
        self.done = -_SMALLEST_RISE
        self._stages_done = 0
        self._share = 0.0
        self._text: str | None = None

    @property
    def total(self) -> float:
        return max(self._stages_done + 1, self.done)

    def advance(self, share: float, text: str) -> bool:
        """Takes the share of the stage that is done, and returns whether there is any news."""
        if (share, text) == (self._share, self._text):
            return False

        if share < self._share:
            self._stages_done += 1
        self.done = max(self._stages_done + share, self.done + _SMALLEST_RISE)
        self._share = share
        self._text = text
        return True


ListOffers = Callable[[], list[Offer]]
"""It is called for each request, so that a workflow which was saved meanwhile is offered too."""


def server_of(list_offers: ListOffers) -> Server[Any]:
    return Server(
        "agenticvision",
        version=__version__,
        on_list_tools=partial(_list_tools, list_offers),
        on_call_tool=partial(_call_tool, list_offers),
    )


def serve_on_stdio(server: Server[Any]) -> None:
    """Serves until the client closes standard input."""

    async def serve() -> None:
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    ensure_mongodb()
    anyio.run(serve)


async def _list_tools(
    list_offers: ListOffers, _context: Any, _params: Any
) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[offer.tool for offer in list_offers()])


async def _call_tool(
    list_offers: ListOffers, context: Any, params: types.CallToolRequestParams
) -> types.CallToolResult:
    progress = RisingProgress()

    def report_progress(share: float, text: str) -> None:
        anyio.from_thread.check_cancelled()
        if progress.advance(share, text):
            report = context.session.report_progress
            anyio.from_thread.run(report, progress.done, progress.total, text)

    def run_tool() -> types.CallToolResult:
        offers = {offer.tool.name: offer for offer in list_offers()}
        if params.name not in offers:
            raise unknown_name("tool", params.name, offers)
        with working_via("MCP"), on_progress(report_progress):
            outcome = offers[params.name].run(dict(params.arguments or {}))
        return _as_result(outcome)

    try:
        return await anyio.to_thread.run_sync(run_tool)
    except Exception as error:
        return types.CallToolResult(content=[_as_content(as_sentence(error))], is_error=True)


def _as_result(outcome: object) -> types.CallToolResult:
    encoded = json.dumps(as_json(outcome), default=str)
    structured = json.loads(encoded) if len(encoded) < _LARGEST_RESULT else None
    return types.CallToolResult(
        content=[_as_content(as_text(outcome))], structured_content=structured
    )


def _as_content(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=text[:_LARGEST_RESULT])

"""Connects to an MCP server for one request, and words its failures without its keys."""

import os
import re
import shlex
import tempfile
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from typing import IO, TYPE_CHECKING, Any, TextIO, TypeVar, cast

import anyio
from pydantic import BaseModel

from agenticvision.assistant.plans import McpTool
from agenticvision.core.errors import UnavailableError, first_line

if TYPE_CHECKING:
    from mcp import Client

T = TypeVar("T")

DEFAULT_TIMEOUT = 30

_SHORTEST_KEY = 4  # Hiding a shorter value would garble the text around it.
_LONGEST_LOG_LINE = 200


class McpServer(BaseModel):
    """An MCP server whose tools the project's plans can call.

    Attributes:
        name: Its name in the project.
        target: An http(s) address, or the command that starts it.
        variables: Names in our environment. A command gets these variables, and an address gets
            the first one's value as a bearer token. The values are never stored.
        timeout: The seconds that a call may take.
        tools: The tools that it listed when it was last saved.
    """

    name: str
    target: str
    variables: list[str] = []
    timeout: float = DEFAULT_TIMEOUT
    tools: list[McpTool] = []

    def __str__(self) -> str:
        tools = ", ".join(tool.name for tool in self.tools) or "no tools"
        return f"{self.name} ({self.target}): {tools}"


def send(server: McpServer, request: Callable[["Client"], Awaitable[T]]) -> T:
    """Connects to the server, and returns what `request` gets from it."""
    for name in server.variables:
        if name not in os.environ:
            raise UnavailableError(f"The MCP server {server.name} needs {name} in the environment.")

    with tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            with ThreadPoolExecutor(1) as thread:  # The caller's may have an event loop running.
                return thread.submit(anyio.run, _send, server, request, log).result()
        except Exception as error:
            message = f"The MCP server {server.name} {_describe_failure(server, error, log)}."
            raise UnavailableError(hide_keys(message, server)) from None


def hide_keys(text: str, server: McpServer) -> str:
    """Replaces the value of each of the server's variables by its name."""
    for name in server.variables:
        if len(os.environ[name]) >= _SHORTEST_KEY:
            text = text.replace(os.environ[name], f"${name}")
    return text


async def _send(server: McpServer, request: Callable[["Client"], Awaitable[T]], log: IO[str]) -> T:
    from mcp import Client

    with anyio.fail_after(server.timeout):
        async with AsyncExitStack() as stack:
            if re.match("https?://", server.target):
                transport = await _http_transport(server, stack)
            else:
                transport = _stdio_transport(server, log)
            client = await stack.enter_async_context(Client(transport))
            return await request(client)


async def _http_transport(server: McpServer, stack: AsyncExitStack) -> Any:
    import httpx2
    from mcp.client.streamable_http import streamable_http_client

    headers = {}
    if server.variables:
        headers["Authorization"] = f"Bearer {os.environ[server.variables[0]]}"
    http = await stack.enter_async_context(httpx2.AsyncClient(headers=headers, timeout=None))
    return streamable_http_client(server.target, http_client=http)


def _stdio_transport(server: McpServer, log: IO[str]) -> Any:
    from mcp import StdioServerParameters, stdio_client

    program, *arguments = shlex.split(server.target)
    keys = {name: os.environ[name] for name in server.variables}
    parameters = StdioServerParameters(command=program, args=arguments, env=keys)
    return stdio_client(parameters, cast(TextIO, log))


def _describe_failure(server: McpServer, error: BaseException, log: IO[str]) -> str:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"did not answer within {server.timeout:g} s"

    log.seek(0)
    lines = log.read().strip().splitlines()
    last_words = f"; it said: {hide_keys(lines[-1], server)[:_LONGEST_LOG_LINE]}" if lines else ""
    return f"failed ({first_line(error)}){last_words}"

"""The project's MCP servers, whose tools a plan can call."""

import os
import re
import shlex
import tempfile
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from typing import Annotated, Any, TypeVar

import anyio
from pydantic import BaseModel, Field

from agenticvision.assistant.plans import McpTool
from agenticvision.core.access import require_administrator
from agenticvision.core.errors import AgenticVisionError, first_line, unknown_name
from agenticvision.core.records import Record
from agenticvision.engine.effects import Effect
from agenticvision.engine.step import step
from agenticvision.storage.projects import current_project

T = TypeVar("T")

_LONGEST_RESULT = 4000


class McpServer(BaseModel):
    """
    Attributes:
        target: An http(s) address, or the command that starts it.
        variables: Names in our environment. A command gets them, and an address the first one's
            value as a bearer token. The values are never stored.
        tools: As it listed them when it was last saved.
    """

    name: str
    target: str
    variables: list[str] = []
    timeout: float = 30
    tools: list[McpTool] = []

    def __str__(self) -> str:
        tools = ", ".join(each.name for each in self.tools) or "no tools"
        return f"{self.name} ({self.target}): {tools}"


class _Servers(Record):
    servers: dict[str, McpServer] = {}


@step("List MCP servers", effects=Effect.NONE, in_app=False)
def mcp_servers() -> list[McpServer]:
    """Lists the project's MCP servers, with their tools."""
    return list(_Servers.read(current_project().servers).servers.values())


@step("Add an MCP server", effects=Effect.CHANGES_PROJECT | Effect.USES_NETWORK, in_app=False)
def add_mcp_server(
    name: Annotated[
        str, Field(pattern=r"^[\w-]{1,40}$", description="One that exists is replaced")
    ],
    target: Annotated[str, Field(min_length=1, description="An http(s) address, or a command")],
    variables: Annotated[
        list[str] | None, Field(description="The environment variables that hold its keys")
    ] = None,
    timeout: Annotated[
        float, Field(gt=0, le=3600, description="Seconds that a call may take")
    ] = 30,
) -> McpServer:
    """Connects to an MCP server and, if it answers, offers its tools to the planner."""
    require_administrator("add an MCP server")
    if not all(re.fullmatch(r"[A-Za-z_]\w*", each) for each in variables or ()):
        raise AgenticVisionError("Give the names of the variables, and not their values.")
    server = McpServer(name=name, target=target.strip(), variables=variables or [], timeout=timeout)

    async def list_tools(client: Any) -> list[Any]:
        page = await client.list_tools()
        tools = list(page.tools)
        while page.next_cursor:
            tools += (page := await client.list_tools(cursor=page.next_cursor)).tools
        return tools

    server.tools = [
        McpTool(
            server=name,
            name=t.name,
            description=(t.description or "")[:500],
            input_schema=t.input_schema,
        )
        for t in _ask(server, list_tools)
    ]
    with _Servers.editing(current_project().servers) as stored:
        stored.servers[name] = server
    return server


@step("Remove an MCP server", effects=Effect.CHANGES_PROJECT, in_app=False)
def remove_mcp_server(name: Annotated[str, Field(description="The server's name")]) -> McpServer:
    """Removes an MCP server from the project."""
    require_administrator("remove an MCP server")
    with _Servers.editing(current_project().servers) as stored:
        return stored.servers.pop(_server(name).name)


@step("Call a tool", effects=Effect.USES_NETWORK, in_app=False)
def call_tool(
    server: Annotated[str, Field(description="The MCP server's name")],
    tool: Annotated[str, Field(description="One of its tools")],
    arguments: Annotated[dict[str, Any] | None, Field(description="As the tool takes them")] = None,
) -> str:
    """Calls a tool of one of the project's MCP servers, and returns what it says."""
    check_call(server, tool, arguments)
    result = _ask(known := _server(server), lambda client: client.call_tool(tool, arguments or {}))
    text = "\n".join(getattr(part, "text", f"[{part.type}]") for part in result.content)
    text = _without_keys(text, known)[:_LONGEST_RESULT]
    if result.is_error:
        raise AgenticVisionError(f"The tool {tool} of {server} failed: {text}")
    return text


def known_tools() -> list[McpTool]:
    return [tool for server in mcp_servers() for tool in server.tools]


def check_call(server: str, tool: str, arguments: dict[str, Any] | None) -> None:
    import jsonschema
    import referencing

    if tool not in (tools := {each.name: each for each in _server(server).tools}):
        raise unknown_name(f"tool of {server},", tool, tools)
    try:  # With a registry of its own, a schema cannot have us fetch others.
        jsonschema.validate(
            arguments or {}, tools[tool].input_schema, registry=referencing.Registry()
        )
    except (
        jsonschema.ValidationError,
        jsonschema.SchemaError,
        referencing.exceptions.Unresolvable,
    ) as error:
        raise AgenticVisionError(
            f"{tool} cannot take these arguments: {first_line(error)}."
        ) from None


def _server(name: str) -> McpServer:
    if name not in (servers := {each.name: each for each in mcp_servers()}):
        raise unknown_name("MCP server", name, servers)
    return servers[name]


def _ask(server: McpServer, question: Callable[[Any], Awaitable[T]]) -> T:
    for name in (each for each in server.variables if each not in os.environ):
        raise AgenticVisionError(f"The MCP server {server.name} needs {name} in the environment.")
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            with ThreadPoolExecutor(1) as thread:  # The caller's may have an event loop running.
                return thread.submit(anyio.run, _connected, server, question, log).result()
        except Exception as error:
            cause: BaseException = error
            while isinstance(cause, ExceptionGroup):
                cause = cause.exceptions[0]
            log.seek(0)
            said = (
                f"; it said: {lines[-1][:200]}"
                if (lines := log.read().strip().splitlines())
                else ""
            )
            slow = f"did not answer within {server.timeout:g} s"
            what = (
                slow if isinstance(cause, TimeoutError) else f"failed ({first_line(cause)}){said}"
            )
            raise AgenticVisionError(
                _without_keys(f"The MCP server {server.name} {what}.", server)
            ) from None


async def _connected(server: McpServer, question: Callable[[Any], Awaitable[T]], log: Any) -> T:
    import httpx2
    from mcp import Client, StdioServerParameters, stdio_client
    from mcp.client.streamable_http import streamable_http_client

    keys = {name: os.environ[name] for name in server.variables}
    with anyio.fail_after(server.timeout):
        async with AsyncExitStack() as stack:
            if re.match("https?://", server.target):
                headers = {"Authorization": f"Bearer {keys[server.variables[0]]}"} if keys else {}
                http = await stack.enter_async_context(
                    httpx2.AsyncClient(headers=headers, timeout=None)
                )
                transport = streamable_http_client(server.target, http_client=http)
            else:
                program, *words = shlex.split(server.target)
                transport = stdio_client(
                    StdioServerParameters(command=program, args=words, env=keys), log
                )
            return await question(await stack.enter_async_context(Client(transport)))


def _without_keys(text: str, server: McpServer) -> str:
    for name in (each for each in server.variables if len(os.environ[each]) > 3):
        text = text.replace(os.environ[name], f"${name}")
    return text

"""The project's MCP servers, whose tools a plan can call."""

import re
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from agenticvision.assistant.mcp.connection import DEFAULT_TIMEOUT, McpServer, hide_keys
from agenticvision.assistant.mcp.results import sections_of
from agenticvision.assistant.mcp.sessions import close_session, send
from agenticvision.assistant.plans import McpTool
from agenticvision.core.access import require_administrator
from agenticvision.core.errors import InvalidInputError, StepFailedError, unknown_name
from agenticvision.core.problems import schema_problem_in, spelt_as
from agenticvision.core.records import Record
from agenticvision.engine.effects import Effect
from agenticvision.engine.step import step
from agenticvision.storage.projects import current_project

if TYPE_CHECKING:
    from mcp import Client, types

_VARIABLE_NAME = r"[A-Za-z_]\w*"
_LONGEST_DESCRIPTION = 500
_LONGEST_SECTION = 4000


class _Servers(Record):
    servers: dict[str, McpServer] = {}


@step("List MCP servers", effects=Effect.NONE, in_app=False)
def mcp_servers() -> list[McpServer]:
    """Lists the project's MCP servers, with their tools.

    Returns:
        Each server as it was last saved. None of them is contacted.

    Example:
        for server in agv.mcp_servers():
            print(server.name, [tool.name for tool in server.tools])
    """
    return list(_Servers.read(current_project().servers).servers.values())


@step("Add an MCP server", effects=Effect.CHANGES_PROJECT | Effect.USES_NETWORK, in_app=False)
def add_mcp_server(
    name: Annotated[
        str,
        spelt_as(r"[\w-]{1,40}", "one word of up to 40 letters, digits, dashes and underscores"),
        Field(description="Its name; a server of this name is replaced"),
    ],
    target: Annotated[str, Field(min_length=1, description="An http(s) address, or a command")],
    variables: Annotated[
        list[str] | None, Field(description="The environment variables that hold its keys")
    ] = None,
    timeout: Annotated[
        float, Field(gt=0, le=3600, description="Seconds that a call may take")
    ] = DEFAULT_TIMEOUT,
) -> McpServer:
    """Connects to an MCP server and, if it answers, offers its tools to the planner.

    Only the names of the variables are stored. A command gets those variables, and an address gets
    the first one's value as a bearer token.

    Returns:
        The server, with the tools that it listed.

    Raises:
        AccessError: If the signed-in user is not an administrator.
        InvalidInputError: If `variables` holds something that is not a variable's name.
        UnavailableError: If a variable is not set, or the server does not answer.

    Example:
        agv.add_mcp_server("tides", "python tide_server.py", timeout=10)
    """
    require_administrator("add an MCP server")
    variables = variables or []
    if not all(re.fullmatch(_VARIABLE_NAME, variable) for variable in variables):
        raise InvalidInputError("Give the names of the variables, and not their values.")

    server = McpServer(name=name, target=target.strip(), variables=variables, timeout=timeout)
    close_session(name)  # Its program may have changed since it was started.
    server.tools = [
        McpTool(
            server=name,
            name=tool.name,
            description=(tool.description or "")[:_LONGEST_DESCRIPTION],
            input_schema=tool.input_schema,
        )
        for tool in send(server, _list_tools)
    ]

    with _Servers.editing(current_project().servers) as stored:
        stored.servers[name] = server
    return server


@step("Remove an MCP server", effects=Effect.CHANGES_PROJECT, in_app=False)
def remove_mcp_server(name: Annotated[str, Field(description="The server's name")]) -> McpServer:
    """Removes an MCP server from the project, and ends the session with it.

    Returns:
        The server that was removed.

    Raises:
        AccessError: If the signed-in user is not an administrator.
        NotFoundError: If the project has no such server.

    Example:
        for server in agv.mcp_servers():
            agv.remove_mcp_server(server.name)
    """
    require_administrator("remove an MCP server")
    close_session(name)
    with _Servers.editing(current_project().servers) as stored:
        return stored.servers.pop(_server_named(name).name)


@step("Call a tool", effects=Effect.USES_NETWORK, in_app=False)
def call_tool(
    server: Annotated[str, Field(description="The MCP server's name")],
    tool: Annotated[str, Field(description="One of its tools")],
    arguments: Annotated[dict[str, Any] | None, Field(description="As the tool takes them")] = None,
) -> str:
    """Calls a tool of one of the project's MCP servers, and returns what it says.

    The session with the server stays open until this process ends, so the server keeps its state.

    Returns:
        The tool's text, structured content, links and embedded resources, with the server's keys
        hidden. Each of the four is cut to 4,000 characters.

    Raises:
        NotFoundError: If there is no such server or tool.
        InvalidInputError: If the arguments do not fit the tool's schema.
        UnavailableError: If the server does not answer.
        StepFailedError: If the tool reports an error.

    Example:
        agv.add_mcp_server("tides", "python tide_server.py")
        print(agv.call_tool("tides", "tide_height", {"harbour": "Dover"}))
    """
    check_call(server, tool, arguments)

    stored_server = _server_named(server)
    result = send(stored_server, lambda client: client.call_tool(tool, arguments or {}))

    sections = [hide_keys(section, stored_server) for section in sections_of(result)]
    text = "\n".join(map(_shortened, sections))
    if result.is_error:
        raise StepFailedError(f"The tool {tool} of {server} failed: {text}")
    return text


def known_tools() -> list[McpTool]:
    return [tool for server in mcp_servers() for tool in server.tools]


def check_call(server: str, tool: str, arguments: dict[str, Any] | None) -> None:
    """Checks a call against the tool's stored schema, without contacting the server."""
    import jsonschema
    import referencing

    schemas = {offered.name: offered.input_schema for offered in _server_named(server).tools}
    if tool not in schemas:
        raise unknown_name(f"tool of {server},", tool, schemas)

    try:
        # With a registry of its own, a schema cannot make us fetch others.
        jsonschema.validate(arguments or {}, schemas[tool], registry=referencing.Registry())
    except jsonschema.ValidationError as error:
        raise InvalidInputError(
            f"{tool} cannot take these arguments: {schema_problem_in(error)}."
        ) from None
    except (jsonschema.SchemaError, referencing.exceptions.Unresolvable):
        raise InvalidInputError(
            f"{tool} cannot take these arguments: its server's description of them is not valid."
        ) from None


def _shortened(section: str) -> str:
    return section if len(section) <= _LONGEST_SECTION else f"{section[:_LONGEST_SECTION]}…"


def _server_named(name: str) -> McpServer:
    servers = {server.name: server for server in mcp_servers()}
    if name not in servers:
        raise unknown_name("MCP server", name, servers)
    return servers[name]


async def _list_tools(client: "Client") -> list["types.Tool"]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return tools

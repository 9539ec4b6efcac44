"""How an MCP server is reached, and the words for its failures, without its keys."""

import os
from typing import IO

from pydantic import BaseModel

from agenticvision.assistant.plans import McpTool
from agenticvision.core.errors import first_line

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


def hide_keys(text: str, server: McpServer) -> str:
    """Replaces the value of each of the server's variables by its name."""
    for name in server.variables:
        if len(os.environ[name]) >= _SHORTEST_KEY:
            text = text.replace(os.environ[name], f"${name}")
    return text


def describe_failure(server: McpServer, error: BaseException, log: IO[str]) -> str:
    """`log` has what the server wrote to its standard error."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"The MCP server {server.name} did not answer within {server.timeout:g} s."

    log.seek(0)
    lines = hide_keys(log.read(), server).strip().splitlines()
    last_words = f"; it said: {lines[-1][:_LONGEST_LOG_LINE]}" if lines else ""
    cause = hide_keys(first_line(error), server)
    return f"The MCP server {server.name} failed ({cause}){last_words}."

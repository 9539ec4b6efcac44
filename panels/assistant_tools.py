"""The assistant panel's dialog of MCP servers and workflows."""

from dataclasses import dataclass

from agenticvision.assistant.mcp import client
from agenticvision.assistant.mcp.connection import McpServer
from agenticvision.assistant.workflows import files
from agenticvision.core.access import is_administrator
from agenticvision.panels.request import Request


@dataclass(frozen=True)
class WorkflowEntry:
    name: str
    description: str


@dataclass(frozen=True)
class Tools:
    servers: list[McpServer]
    workflows: list[WorkflowEntry]
    can_edit: bool


def tools(_: Request) -> Tools:
    servers = client.mcp_servers()
    if not is_administrator():  # An address or a command may hold a key.
        servers = [server.model_copy(update={"target": ""}) for server in servers]
    workflows = [WorkflowEntry(saved.name, saved.description) for saved in files.workflows()]
    return Tools(servers, workflows, can_edit=is_administrator())


def save_server(
    _: Request,
    name: str,
    target: str,
    variables: list[str],
    timeout: float,
    old_name: str | None = None,
) -> None:
    client.add_mcp_server(name, target, variables, timeout)
    if old_name and old_name != name:
        client.remove_mcp_server(old_name)


def delete_server(_: Request, name: str) -> None:
    client.remove_mcp_server(name)


def delete_workflow(_: Request, name: str) -> None:
    files.delete_workflow(name)

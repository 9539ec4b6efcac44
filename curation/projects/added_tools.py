"""Carries a project's added tools through a backup, and holds them back on a team's server.

Tools and MCP servers are code. Their lists belong to higher layers, so only as much of those is
read here as it takes to move them.
"""

import importlib.machinery
import os
import sysconfig
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from agenticvision.core.records import Record
from agenticvision.storage.projects import Project


class _Tool(BaseModel):
    model_config = ConfigDict(extra="allow")

    loader: str
    source: str

    @property
    def file(self) -> str | None:
        """None for a function of an installed package, which pip brings to the other machine."""
        if self.loader == "checkpoint":
            return self.source
        module = self.source.rpartition(":")[0]
        return module if module.endswith(".py") else _own_file_of(module)

    def move_to(self, path: Path) -> None:
        function = self.source.rpartition(":")[2]
        self.source = str(path) if self.loader == "checkpoint" else f"{path}:{function}"


class _Tools(Record):
    tools: dict[str, _Tool] = {}


class _Servers(Record):
    servers: dict[str, Any] = {}


def tool_files(project: Project) -> dict[str, str]:
    """Returns the file of each tool that has one, by the tool's source."""
    tools = (tool for path in _tool_lists(project) for tool in _Tools.read(path).tools.values())
    return {tool.source: file for tool in tools if (file := tool.file)}


def move_tools(project: Project, new_files: Mapping[str, Path]) -> None:
    """Points tools to other files, which are given by the tools' sources."""
    for path in _tool_lists(project):
        with _Tools.editing(path) as listed:
            for tool in listed.tools.values():
                if tool.source in new_files:
                    tool.move_to(new_files[tool.source])


def hold_back(project: Project) -> None:
    """Moves the tools and servers to lists that no step reads."""
    _move_entries(_Tools, "tools", project.tools, _held(project.tools))
    _move_entries(_Servers, "servers", project.servers, _held(project.servers))


def release(project: Project) -> None:
    """Undoes `hold_back`. What was added under the same name since then stays."""
    _move_entries(_Tools, "tools", _held(project.tools), project.tools)
    _move_entries(_Servers, "servers", _held(project.servers), project.servers)


def code_in_use(project: Project) -> list[str]:
    return _described(project.tools, project.servers)


def code_held_back(project: Project) -> list[str]:
    return _described(_held(project.tools), _held(project.servers))


def _described(tools_path: Path, servers_path: Path) -> list[str]:
    tools = _Tools.read(tools_path).tools
    servers = _Servers.read(servers_path).servers
    return [
        *(f"the tool {name} ({tool.source})" for name, tool in tools.items()),
        *(f"the MCP server {name} (see {servers_path})" for name in servers),
    ]


def _held(path: Path) -> Path:
    return path.with_suffix(".held.json")


def _tool_lists(project: Project) -> Iterator[Path]:
    return filter(Path.exists, (project.tools, _held(project.tools)))


def _move_entries(record: type[Record], field: str, source: Path, target: Path) -> None:
    if not source.exists():
        return
    entries = getattr(record.read(source), field)
    with record.editing(target) as merged:
        setattr(merged, field, entries | getattr(merged, field))
    source.unlink()


def _own_file_of(module: str) -> str | None:
    """Finds a module that is one file of the user's, without running it."""
    spec = None if "." in module else importlib.machinery.PathFinder.find_spec(module)
    if not (spec and spec.origin and os.path.basename(spec.origin) == f"{module}.py"):
        return None

    libraries = map(sysconfig.get_path, ("stdlib", "purelib", "platlib"))
    return None if any(map(Path(spec.origin).is_relative_to, libraries)) else spec.origin

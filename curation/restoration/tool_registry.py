"""The tools that a project's agent has: built in, published, and the user's own."""

import os
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel

from agenticvision.core.errors import (
    AgenticVisionError,
    ConflictError,
    InvalidInputError,
    first_line,
    unknown_name,
)
from agenticvision.core.records import Record
from agenticvision.core.settings import settings
from agenticvision.storage.projects import Project
from agenticvision.vision.kinds import Kind
from agenticvision.vision.restorers.checkpoints import PUBLISHED, checkpoint_tool
from agenticvision.vision.restorers.functions import find_function, function_tool
from agenticvision.vision.restorers.tool import ImageFunction, RestorationTool
from agenticvision.vision.restorers.toolbox import built_in_tools

_PROBE_SIDE = 64

# Functions that were passed as objects cannot be stored. They are kept by project and name.
_temporary_tools: dict[tuple[Path, str], RestorationTool] = {}


class _StoredTool(BaseModel):
    kind: Kind
    loader: Literal["checkpoint", "function"]
    source: str
    scale: int

    def as_tool(self, name: str) -> RestorationTool:
        if self.loader == "checkpoint":
            return checkpoint_tool(name, self.kind, Path(self.source), self.scale)
        try:
            return function_tool(name, self.kind, find_function(self.source), self.scale)
        except AgenticVisionError as error:
            raise InvalidInputError(f"{error} Mend it, or remove the tool {name}.") from error


class _StoredTools(Record):
    tools: dict[str, _StoredTool] = {}


class Toolbox:
    """A project's restoration tools."""

    def __init__(self, project: Project) -> None:
        self._path = project.tools

    def all(self) -> list[RestorationTool]:
        """Returns the built-in tools, then the published ones if they are on, then the user's."""
        tools = list(built_in_tools())
        if settings().published_tools:
            tools += [published.as_tool() for published in PUBLISHED]

        stored = _StoredTools.read(self._path).tools
        added = {name: entry.as_tool(name) for name, entry in stored.items()} | self._temporary()
        return [*tools, *added.values()]

    def add(self, name: str, kind: Kind, source: str | Path | ImageFunction) -> RestorationTool:
        """Tries the tool once, so that one which breaks the contract is refused now."""
        our_names = [tool.name for tool in built_in_tools()] + [tool.name for tool in PUBLISHED]
        if name in our_names:
            raise ConflictError(f"{name} is one of our tools; choose another name.")

        if callable(source):
            tool = function_tool(name, kind, source, _measure_scale(name, source))
            _temporary_tools[self._path, name] = tool
            return tool

        entry = _stored_tool(name, kind, str(source))
        with _StoredTools.editing(self._path) as stored:
            stored.tools[name] = entry
        _temporary_tools.pop((self._path, name), None)
        return entry.as_tool(name)

    def remove(self, name: str) -> None:
        with _StoredTools.editing(self._path) as stored:
            added_names = [*stored.tools, *self._temporary()]
            if name not in added_names:
                raise unknown_name("added tool", name, added_names)

            _temporary_tools.pop((self._path, name), None)
            stored.tools.pop(name, None)

    def _temporary(self) -> dict[str, RestorationTool]:
        return {name: tool for (path, name), tool in _temporary_tools.items() if path == self._path}


def _stored_tool(name: str, kind: Kind, source: str) -> _StoredTool:
    """Takes the path of a checkpoint, `file.py:function` or `module:function`."""
    module, colon, function_name = source.rpartition(":")
    if not (colon and function_name.isidentifier()):
        path = _absolute(source)
        scale = checkpoint_tool(name, kind, Path(path)).scale
        return _StoredTool(kind=kind, loader="checkpoint", source=path, scale=scale)

    if module.endswith(".py"):
        source = f"{_absolute(module)}:{function_name}"
    scale = _measure_scale(name, find_function(source))
    return _StoredTool(kind=kind, loader="function", source=source, scale=scale)


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def _measure_scale(name: str, function: ImageFunction) -> int:
    """Runs a function on a test image, and returns how many times it enlarges it."""
    shape = (_PROBE_SIDE, _PROBE_SIDE, 3)
    probe = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    try:
        result = np.asarray(function(probe))
    except Exception as error:
        raise InvalidInputError(f"{name} failed on a test image ({first_line(error)}).") from error

    scale = len(result) // _PROBE_SIDE if result.ndim else 0
    expected_shape = (_PROBE_SIDE * scale, _PROBE_SIDE * scale, 3)
    if not scale or result.dtype != np.uint8 or result.shape != expected_shape:
        raise InvalidInputError(
            f"{name} turned uint8 {probe.shape} into {result.dtype} {result.shape}; a tool returns "
            "uint8 RGB of the same size, or of a whole multiple of it."
        )
    return scale

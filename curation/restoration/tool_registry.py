"""The tools that a project's agent has: built in, published, and the user's own."""

import os
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel

from agenticvision.core.errors import AgenticVisionError, first_line, unknown_name
from agenticvision.core.records import Record
from agenticvision.core.settings import settings
from agenticvision.storage.projects import Project
from agenticvision.vision.kinds import Kind
from agenticvision.vision.restorers.checkpoints import PUBLISHED, checkpoint_tool
from agenticvision.vision.restorers.functions import find_function, function_tool
from agenticvision.vision.restorers.tool import ImageFunction, RestorationTool
from agenticvision.vision.restorers.toolbox import built_in_tools

_PROBE_SIDE = 64
_in_this_process: dict[tuple[Path, str], RestorationTool] = {}


class _Entry(BaseModel):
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
            raise AgenticVisionError(f"{error} Mend it, or remove the tool {name}.") from error


class _Stored(Record):
    tools: dict[str, _Entry] = {}


class Toolbox:
    def __init__(self, project: Project) -> None:
        self._path = project.tools

    def all(self) -> list[RestorationTool]:
        published = [each.as_tool() for each in PUBLISHED if settings().published_tools]
        entries = _Stored.read(self._path).tools
        stored = {name: entry.as_tool(name) for name, entry in entries.items()}
        return [*built_in_tools(), *published, *(stored | self._temporary()).values()]

    def add(self, name: str, kind: Kind, source: str | Path | ImageFunction) -> RestorationTool:
        """Tries the tool once, so that one which breaks the contract is refused now."""
        if name in [tool.name for tool in built_in_tools()] + [each.name for each in PUBLISHED]:
            raise AgenticVisionError(f"{name} is one of our tools; choose another name.")
        if callable(source):
            tool = function_tool(name, kind, source, _scale_of(name, source))
            _in_this_process[self._path, name] = tool
            return tool
        entry = _entry_for(name, kind, str(source))
        with _Stored.editing(self._path) as stored:
            stored.tools[name] = entry
        _in_this_process.pop((self._path, name), None)
        return entry.as_tool(name)

    def remove(self, name: str) -> None:
        with _Stored.editing(self._path) as stored:
            if name not in (added := [*stored.tools, *self._temporary()]):
                raise unknown_name("added tool", name, added)
            _in_this_process.pop((self._path, name), None)
            stored.tools.pop(name, None)

    def _temporary(self) -> dict[str, RestorationTool]:
        return {name: tool for (path, name), tool in _in_this_process.items() if path == self._path}


def _entry_for(name: str, kind: Kind, source: str) -> _Entry:
    place, colon, function = source.rpartition(":")
    if not (colon and function.isidentifier()):
        path = _absolute(source)
        scale = checkpoint_tool(name, kind, Path(path)).scale
        return _Entry(kind=kind, loader="checkpoint", source=path, scale=scale)
    reference = f"{_absolute(place)}:{function}" if place.endswith(".py") else source
    scale = _scale_of(name, find_function(reference))
    return _Entry(kind=kind, loader="function", source=reference, scale=scale)


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def _scale_of(name: str, function: ImageFunction) -> int:
    probe = np.random.default_rng(0).integers(256, size=(_PROBE_SIDE,) * 2 + (3,), dtype=np.uint8)
    try:
        result = np.asarray(function(probe))
    except Exception as error:
        raise AgenticVisionError(f"{name} failed on a test image ({first_line(error)}).") from error
    scale = len(result) // _PROBE_SIDE if result.ndim else 0
    if not scale or result.dtype != np.uint8 or result.shape != (_PROBE_SIDE * scale,) * 2 + (3,):
        raise AgenticVisionError(
            f"{name} turned uint8 {probe.shape} into {result.dtype} {result.shape}; a tool returns "
            "uint8 RGB of the same size, or of a whole multiple of it."
        )
    return scale

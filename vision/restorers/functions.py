"""A user's Python function, as a tool."""

import inspect
import pkgutil
import runpy
from functools import cache
from pathlib import Path

from agenticvision.core.errors import InvalidInputError, first_line
from agenticvision.core.files import content_hash
from agenticvision.core.weights import identify
from agenticvision.vision.kinds import Kind
from agenticvision.vision.restorers.tool import ImageFunction, RestorationTool


def function_tool(name: str, kind: Kind, function: ImageFunction, scale: int) -> RestorationTool:
    """Returns the tool for a function. Its version follows the function's source code."""
    try:
        version = content_hash(inspect.getsource(function).encode())[:12]
    except (OSError, TypeError):  # Typed at a prompt, or no plain function.
        version = getattr(function, "__qualname__", type(function).__qualname__)
    return RestorationTool(name, kind, function, scale, version=version)


def find_function(reference: str) -> ImageFunction:
    """Resolves "package.module:function" or "path/to/file.py:function"."""
    source, _, name = reference.rpartition(":")
    try:
        if source.endswith(".py"):
            function = _run_file(Path(source), identify(source))[name]
        else:
            function = pkgutil.resolve_name(reference)
    except Exception as error:  # The user's module may raise anything.
        cause = f"{type(error).__name__}: {first_line(error)}"
        raise InvalidInputError(f"{reference} cannot be loaded ({cause}).") from error

    if not callable(function):
        raise InvalidInputError(f"{reference} is not a function.")
    return function


@cache
def _run_file(path: Path, version: str) -> dict[str, object]:
    """Runs a file once. `version` only makes the cache notice a changed file."""
    return runpy.run_path(str(path))

"""AgenticVision: scores, tags, restores, labels, searches and versions FiftyOne datasets.

FiftyOne's plugin loader also runs this file, under another name and on every request, so it only
exports and registers. Names are imported on first use, which keeps `import agenticvision` quick.
"""

import importlib
import importlib.util
import sys
from typing import TYPE_CHECKING, Any

from .core.telemetry import switch_off

__version__ = "0.2.0"

switch_off()

if TYPE_CHECKING:
    from agenticvision.sdk import *  # noqa: F403
else:
    # Hidden from type checkers, which would otherwise accept any misspelt name.
    def __getattr__(name: str) -> Any:
        if name == "__all__":
            return _sdk().__all__
        if _may_be_public(name) and name in _sdk().__all__:
            return getattr(_sdk(), name)
        raise AttributeError(f"module 'agenticvision' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *_sdk().__all__]


def register(plugin: Any) -> None:
    """FiftyOne's entry point. A checkout in the plugins folder need not be installed."""
    if importlib.util.find_spec("agenticvision") is None:
        spec = importlib.util.spec_from_file_location("agenticvision", __file__)
        assert spec and spec.loader
        module = importlib.util.module_from_spec(spec)
        sys.modules["agenticvision"] = module
        spec.loader.exec_module(module)
    importlib.import_module("agenticvision.plugin").register(plugin)


def _sdk() -> Any:
    return importlib.import_module("agenticvision.sdk")


def _may_be_public(name: str) -> bool:
    """Python also asks for submodules and special names, which must not load the whole SDK."""
    if name.startswith("_") or not name.isidentifier():
        return False
    return importlib.util.find_spec(f"agenticvision.{name}") is None

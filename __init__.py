"""AgenticVision: scores, tags, restores, labels, searches and versions FiftyOne datasets.

FiftyOne's plugin loader also runs this file, under another name and on every request, so it only
exports and registers. Names are imported on first use, which keeps `import agenticvision` quick.
"""

import importlib
import importlib.util
import sys
from typing import TYPE_CHECKING, Any

from .core.telemetry import switch_off

if TYPE_CHECKING:
    from agenticvision.sdk import *  # noqa: F403

__version__ = "0.1.0"

switch_off()


def __getattr__(name: str) -> Any:
    is_submodule = name.isidentifier() and importlib.util.find_spec(f"agenticvision.{name}")
    if name == "__all__" or not (name.startswith("_") or is_submodule):
        sdk = importlib.import_module("agenticvision.sdk")
        if name == "__all__" or name in sdk.__all__:
            return getattr(sdk, name)
    raise AttributeError(f"module 'agenticvision' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *importlib.import_module("agenticvision.sdk").__all__]


def register(plugin: Any) -> None:
    """FiftyOne's entry point. A checkout in the plugins folder need not be installed."""
    if importlib.util.find_spec("agenticvision") is None:
        spec = importlib.util.spec_from_file_location("agenticvision", __file__)
        assert spec and spec.loader
        sys.modules["agenticvision"] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    importlib.import_module("agenticvision.plugin").register(plugin)

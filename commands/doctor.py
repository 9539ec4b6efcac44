"""`agv doctor`: checks an installation, changes nothing, and says how to mend each fault."""

import importlib.metadata
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from agenticvision.commands.installation import plugin_is_current
from agenticvision.core.errors import AgenticVisionError, first_line
from agenticvision.core.settings import settings
from agenticvision.core.weights import HubWeights, checksum

_LEAST_FREE_GB = 5
_DATABASE_PROBE = "import fiftyone.core.odm as odm; print(odm.get_db_version())"


class _NotYetError(AgenticVisionError):
    """Something is missing that will be fetched when it is needed."""


def doctor() -> int:
    """Returns the exit code."""
    faults = 0
    for name, check in _CHECKS.items():
        try:
            print(f"ok     {name}: {check()}")
        except _NotYetError as note:
            print(f"note   {name}: {note}")
        except (AgenticVisionError, ImportError, OSError) as error:
            print(f"FAULT  {name}: {error}")
            faults += 1
            if name in ("Settings", "OpenCV"):
                break  # Nothing else would load.
    return 1 if faults else 0


def default_models() -> list[HubWeights]:
    from agenticvision.assistant.planning.sentences import MINILM
    from agenticvision.vision.detection.hub import DETR, OWL
    from agenticvision.vision.encoders import SIGLIP

    return [SIGLIP, DETR, OWL, MINILM]


def _probe(script: str, seconds: int = 120) -> str:
    """In a process of its own, which may crash or hang."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-c", script], capture_output=True, text=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        raise OSError(f"no answer in {seconds} s") from None
    if done.returncode:
        raise OSError(done.stderr.strip().rpartition("\n")[2][:160])
    return done.stdout.strip().rpartition("\n")[2]


def _opencv() -> str:
    try:
        return _probe("import cv2; print(cv2.__version__)")
    except OSError as error:
        raise AgenticVisionError(f"it does not load ({error}); run `agv setup`.") from None


def _database() -> str:
    import fiftyone as fo

    from agenticvision.storage.mongodb import mongod_path

    if not (fo.config.database_uri or mongod_path().exists()):
        raise AgenticVisionError("MongoDB is not installed; run `agv setup`.")
    try:
        return f"MongoDB {_probe(_DATABASE_PROBE)}"
    except OSError as error:
        own = f"see the log in {fo.config.database_dir}"
        remedy = (
            "check FIFTYONE_DATABASE_URI, and that the server is up"
            if fo.config.database_uri
            else own
        )
        raise AgenticVisionError(
            f"it cannot be used ({first_line(error).partition(':')[0]}); {remedy}."
        ) from None


def _models() -> str:
    from huggingface_hub import try_to_load_from_cache

    absent = []
    for each in default_models():
        path = try_to_load_from_cache(each.name, "model.safetensors", each.cache, each.revision)
        if not isinstance(path, str):
            absent.append(each.name)
        elif checksum(Path(path)) != each.sha256:
            raise AgenticVisionError(f"{each.name} is damaged; delete {Path(path).parents[2]}.")
    if absent:
        raise _NotYetError(
            f"{', '.join(absent)} will download on first use; `agv setup --models` does it now."
        )
    return "all are downloaded and whole"


def _disk() -> str:
    for variable, folder in (("AGV_CACHE", settings().cache), ("AGV_HOME", settings().home)):
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise AgenticVisionError(
                f"{folder} cannot be written; mend its rights, or set {variable}."
            )
        if (free := shutil.disk_usage(nearest).free / 1e9) < _LEAST_FREE_GB:
            raise AgenticVisionError(
                f"{folder} has {free:.1f} GB free; run `agv clean_up`, or move {variable}."
            )
    return f"{free:.0f} GB free in {folder}"


def _plugin() -> str:
    import fiftyone.plugins as fop

    if not plugin_is_current():
        raise AgenticVisionError("it is missing or out of date; run `agv setup`.")
    if "@agenticvision/plugin" in fop.list_disabled_plugins():
        raise AgenticVisionError(
            "it is disabled; run `fiftyone plugins enable @agenticvision/plugin`."
        )
    return f"installed in FiftyOne {importlib.metadata.version('fiftyone')}"


def _device() -> str:
    from agenticvision.core.libraries import torch_device

    return str(torch_device())


_CHECKS: dict[str, Callable[[], str]] = {
    "Settings": lambda: f"home is {settings().home}",
    "OpenCV": _opencv,
    "Disk": _disk,
    "Database": _database,
    "Plugin": _plugin,
    "Models": _models,
    "Device": _device,
}

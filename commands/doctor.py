"""`agv doctor`: checks an installation, changes nothing, and says how to mend each fault.

FiftyOne is imported only inside the checks, since a broken OpenCV keeps it from loading.
"""

import importlib.metadata
import os
import shutil
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from agenticvision.commands.exit_codes import ExitCode
from agenticvision.commands.installation import PLUGIN_NAME, default_models, plugin_is_current
from agenticvision.core.errors import AgenticVisionError, StorageError, UnavailableError, first_line
from agenticvision.core.settings import settings
from agenticvision.core.weights import checksum

_LEAST_FREE_GB = 5
_PROBE_SECONDS = 120
_LONGEST_PROBE_ERROR = 160
_DATABASE_PROBE = "import fiftyone.core.odm as odm; print(odm.get_db_version())"


class _NotFetchedError(Exception):
    """Something is missing that will be fetched when it is needed."""


@dataclass(frozen=True)
class _Check:
    """One line of the doctor's report.

    Attributes:
        run: Returns what it found, or raises the fault.
        is_essential: Whether the checks after it could not even load if it fails.
    """

    name: str
    run: Callable[[], str]
    is_essential: bool = False


def run_doctor(options: Namespace) -> ExitCode:
    exit_code = ExitCode.OK
    for check in _CHECKS:
        try:
            print(f"ok     {check.name}: {check.run()}")
        except _NotFetchedError as note:
            print(f"note   {check.name}: {note}")
        except (AgenticVisionError, ImportError, OSError) as error:
            print(f"FAULT  {check.name}: {error}")
            exit_code = ExitCode.ERROR
            if check.is_essential:
                break
    return exit_code


def _probe(script: str) -> str:
    """Runs a script that may crash or hang in a process of its own. Returns its last line."""
    command = [sys.executable, "-P", "-c", script]
    try:
        result = subprocess.run(command, capture_output=True, text=True, timeout=_PROBE_SECONDS)
    except subprocess.TimeoutExpired:
        raise OSError(f"no answer in {_PROBE_SECONDS} s") from None
    if result.returncode != 0:
        raise OSError(_last_line(result.stderr)[:_LONGEST_PROBE_ERROR])
    return _last_line(result.stdout)


def _last_line(output: str) -> str:
    return output.strip().rpartition("\n")[2]


def _check_settings() -> str:
    return f"home is {settings().home}"


def _check_opencv() -> str:
    try:
        return _probe("import cv2; print(cv2.__version__)")
    except OSError as error:
        raise UnavailableError(f"it does not load ({error}); run `agv setup`.") from None


def _check_disk() -> str:
    _require_room(settings().cache, "AGV_CACHE")
    free_gb = _require_room(settings().home, "AGV_HOME")
    return f"{free_gb:.0f} GB free in {settings().home}"


def _require_room(folder: Path, variable: str) -> float:
    """Returns the gigabytes that are free in a folder, which need not exist yet."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise StorageError(f"{folder} cannot be written; mend its rights, or set {variable}.")

    free_gb = shutil.disk_usage(nearest).free / 1e9
    if free_gb < _LEAST_FREE_GB:
        raise StorageError(
            f"{folder} has {free_gb:.1f} GB free; run `agv clean_up`, or move {variable}."
        )
    return free_gb


def _check_database() -> str:
    import fiftyone as fo

    from agenticvision.storage.mongodb import mongod_path

    if fo.config.database_uri:
        remedy = "check FIFTYONE_DATABASE_URI, and that the server is up"
    elif mongod_path().exists():
        remedy = f"see the log in {fo.config.database_dir}"
    else:
        raise UnavailableError("MongoDB is not installed; run `agv setup`.")

    try:
        return f"MongoDB {_probe(_DATABASE_PROBE)}"
    except OSError as error:
        error_class = first_line(error).partition(":")[0]  # The rest may hold a password.
        raise StorageError(f"it cannot be used ({error_class}); {remedy}.") from None


def _check_plugin() -> str:
    import fiftyone.plugins as fop

    if not plugin_is_current():
        raise UnavailableError("it is missing or out of date; run `agv setup`.")
    if PLUGIN_NAME in fop.list_disabled_plugins():
        raise UnavailableError(f"it is disabled; run `fiftyone plugins enable {PLUGIN_NAME}`.")
    return f"installed in FiftyOne {importlib.metadata.version('fiftyone')}"


def _check_models() -> str:
    from huggingface_hub import try_to_load_from_cache

    absent = []
    for weights in default_models():
        path = try_to_load_from_cache(
            weights.name, "model.safetensors", weights.cache, weights.revision
        )
        if not isinstance(path, str):
            absent.append(weights.name)
        elif checksum(Path(path)) != weights.sha256:
            raise StorageError(f"{weights.name} is damaged; delete {Path(path).parents[2]}.")

    if absent:
        raise _NotFetchedError(
            f"{', '.join(absent)} will download on first use; `agv setup --models` does it now."
        )
    return "all are downloaded and whole"


def _check_device() -> str:
    from agenticvision.core.devices import accelerator_fault, torch_device

    if not settings().device and (fault := accelerator_fault()):
        raise UnavailableError(
            f"the GPU cannot be used ({fault}), so the CPU is; install a torch that supports it, "
            "or set AGV_DEVICE=cpu."
        )
    if not settings().device and _has_unused_gpu():
        raise UnavailableError(
            "there is an NVIDIA GPU, but torch was installed for the CPU; run "
            f"`{sys.executable} -m pip install --force-reinstall torch torchvision`, or set "
            "AGV_DEVICE=cpu."
        )
    return str(torch_device())


def _has_unused_gpu() -> bool:
    """The GPU may have come after the installation, as it does to a container's image."""
    if not (importlib.metadata.version("torch").endswith("+cpu") and shutil.which("nvidia-smi")):
        return False
    return subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True).returncode == 0


_CHECKS = (
    _Check("Settings", _check_settings, is_essential=True),
    _Check("OpenCV", _check_opencv, is_essential=True),
    _Check("Disk", _check_disk),
    _Check("Database", _check_database),
    _Check("Plugin", _check_plugin),
    _Check("Models", _check_models),
    _Check("Device", _check_device),
)

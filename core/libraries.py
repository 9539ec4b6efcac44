"""Optional libraries, and the device that torch runs on."""

import ctypes
import importlib
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from types import ModuleType
from typing import TYPE_CHECKING

from agenticvision.core.errors import UnavailableError, first_line
from agenticvision.core.settings import settings

if TYPE_CHECKING:
    import torch


def import_extra(module: str, extra: str) -> ModuleType:
    """Imports an optional library. If it is absent, the error names the extra that brings it."""
    if importlib.util.find_spec(module) is None:
        raise UnavailableError(
            f"This needs {module}, which is not installed; install AgenticVision with its "
            f"[{extra}] extra, then run `agv setup`."
        )
    return importlib.import_module(module)


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Holds back the tables and bars that transformers prints even when a model loads well."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    had_bars = logging.is_progress_bar_enabled()

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def torch_device(given: str | None = None) -> "torch.device":
    """Returns the device that is given or named by `AGV_DEVICE`, or else the best one at hand."""
    import torch

    name = given or settings().device
    if not name:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")

    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        setting = "device" if given else "AGV_DEVICE"
        raise UnavailableError(f"{setting}={name} is unusable: {first_line(error)}.") from error


def fast_precision(device: "torch.device") -> AbstractContextManager[object]:
    """Uses bfloat16 on processors that have it in hardware, where it doubles the speed."""
    import torch

    is_native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast("cpu", torch.bfloat16, enabled=is_native)


def release_freed_memory() -> None:
    """Gives freed memory back to the system.

    torch keeps a small record for each image size that it meets, between its large buffers. glibc
    then holds on to all that was freed around them, which is about 15 MB for each size.
    """
    if sys.platform != "linux":
        return
    libc = ctypes.CDLL(None)
    if hasattr(libc, "malloc_trim"):  # musl has none.
        libc.malloc_trim(0)

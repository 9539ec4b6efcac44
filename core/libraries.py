"""Optional libraries, and the device that torch runs on."""

import ctypes
import importlib
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from types import ModuleType
from typing import TYPE_CHECKING

from agenticvision.core.errors import AgenticVisionError, first_line
from agenticvision.core.settings import settings

if TYPE_CHECKING:
    import torch


def import_extra(module: str, extra: str) -> ModuleType:
    if importlib.util.find_spec(module) is None:
        raise AgenticVisionError(
            f"This needs {module}, which is not installed; install AgenticVision with its "
            f"[{extra}] extra, then run `agv setup`."
        )
    return importlib.import_module(module)


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Holds back the tables and bars that transformers prints even when a model loads well."""
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def torch_device(given: str | None = None) -> "torch.device":
    """The device that is given or named by `AGV_DEVICE`, or else the best one at hand."""
    import torch

    if name := given or settings().device:
        try:
            return torch.empty(0, device=name).device
        except (RuntimeError, AssertionError) as error:
            raise AgenticVisionError(
                f"{'device' if given else 'AGV_DEVICE'}={name} is unusable: {first_line(error)}."
            ) from error
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def fast_precision(device: "torch.device") -> AbstractContextManager[object]:
    """bfloat16 on processors that have it in hardware, where it more than doubles the speed."""
    import torch

    native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast("cpu", torch.bfloat16, enabled=native)


def release_freed_memory() -> None:
    """torch keeps a small record for each image size that it meets, between its large buffers.
    glibc then holds on to all that was freed around them: about 15 MB a size."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)

"""The device that torch runs on."""

import logging
import sys
import threading
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import TYPE_CHECKING

from agenticvision.core.errors import UnavailableError, first_line
from agenticvision.core.settings import settings

if TYPE_CHECKING:
    import torch

logger = logging.getLogger(__name__)

_MPS_LOCK = threading.RLock()


def torch_device(given: str | None = None) -> "torch.device":
    """Returns the device that is given or named by `AGV_DEVICE`, or else the best that works."""
    import torch

    name = given or settings().device
    if not name:
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        return torch.device("cpu") if accelerator is None or accelerator_fault() else accelerator

    if fault := _fault_of(name):
        setting = "device" if given else "AGV_DEVICE"
        raise UnavailableError(f"{setting}={name} is unusable: {fault}.")
    return torch.empty(0, device=name).device


@cache
def accelerator_fault() -> str | None:
    """Returns why the machine's GPU cannot be used, if it has one that cannot."""
    import torch

    accelerator = torch.accelerator.current_accelerator(check_available=True)
    fault = accelerator and _fault_of(str(accelerator))
    if fault:
        logger.warning("The GPU cannot be used (%s), so the CPU is.", fault)
    return fault or None


def device_turn() -> AbstractContextManager[object]:
    """Keeps other threads off Apple's GPU, on which two at once can abort the process."""
    is_on_mps = sys.platform == "darwin" and "torch" in sys.modules and torch_device().type == "mps"
    return _MPS_LOCK if is_on_mps else nullcontext()


def fast_precision(device: "torch.device") -> AbstractContextManager[object]:
    """Uses bfloat16 on processors that have it in hardware, where it doubles the speed."""
    import torch

    is_native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast("cpu", torch.bfloat16, enabled=is_native)


def _fault_of(device: str) -> str | None:
    """A GPU that is too old for torch's kernels counts as available until one is run."""
    import torch

    try:
        torch.ones(1, device=device).add(1).item()
    except (RuntimeError, AssertionError) as error:
        return first_line(error)
    return None

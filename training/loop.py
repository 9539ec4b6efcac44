"""The training loop that all the networks share."""

import argparse
import logging
import math
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from agenticvision.core.devices import fast_precision, torch_device
from training.examples import Examples

logger = logging.getLogger("training")

_WARM_UP_STEPS = 300
_MAX_GRADIENT_NORM = 1.0
_REPORTS = 10


def as_floats(images: Tensor) -> Tensor:
    """Turns a batch of pixels into one with the channels first, on the scale 0 to 1."""
    return images.permute(0, 3, 1, 2) / 255


def half_precision() -> AbstractContextManager[object]:
    """Computes in bfloat16 wherever that is faster."""
    device = torch_device()
    if device.type == "cpu":
        return fast_precision(device)
    return torch.autocast(device.type, torch.bfloat16)


class _Schedule:
    """A cosine schedule that goes by the clock, and of which a run may cover only a part."""

    def __init__(self, minutes: float, part: tuple[float, float]) -> None:
        self._start = time.monotonic()
        self._seconds = 60 * minutes
        self._part = part

    def progress(self) -> float:
        return min((time.monotonic() - self._start) / self._seconds, 1)

    def share_of_peak_rate(self, step: int) -> float:
        warm_up = min((step + 1) / _WARM_UP_STEPS, 1)
        position = np.interp(self.progress(), (0, 1), self._part)
        return warm_up * math.cos(position * math.pi / 2) ** 2


def train(
    network: nn.Module,
    peak_rates: Mapping[Any, float],
    examples: Examples,
    loss_of: Callable[..., Tensor],
    options: argparse.Namespace,
    weight_decay: float = 0.0,
) -> None:
    """Lowers `loss_of` a batch until the time is up, and saves the weights.

    `peak_rates` holds the learning rate of each module that is trained.
    """
    torch.manual_seed(options.seed)
    torch.backends.cudnn.benchmark = True
    if options.start:
        network.load_state_dict(load_file(options.start))
    network.to(torch_device()).to(memory_format=torch.channels_last)

    groups = [{"params": module.parameters(), "lr": rate} for module, rate in peak_rates.items()]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=weight_decay, fused=True)
    schedule = _Schedule(options.minutes, options.part)
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, schedule.share_of_peak_rate)
    parameters = list(network.parameters())

    def take_step() -> Tensor:
        loss = loss_of(*examples.batch())
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, _MAX_GRADIENT_NORM)
        optimizer.step()
        scheduler.step()
        return loss.detach()

    while schedule.progress() < 1:
        next_report = min(schedule.progress() + 1 / _REPORTS, 1)
        losses = [take_step()]
        while schedule.progress() < next_report:
            losses.append(take_step())

        mean_loss = torch.stack(losses).mean().item()
        logger.info(
            "Step %d, %d examples, loss %.4f", scheduler.last_epoch, examples.made, mean_loss
        )

    _save(network, options.out)


def _save(network: nn.Module, path: Path) -> None:
    # Half precision halves the file, and changes no verdict.
    tensors = network.half().state_dict()
    save_file({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, path)

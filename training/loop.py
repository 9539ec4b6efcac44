"""The training loop, and the stream of examples that feeds it."""

import argparse
import logging
import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import cv2
import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from agenticvision.core.libraries import fast_precision, torch_device

logger = logging.getLogger("training")

_CHUNK = 32
_USES = 3


class _Endless(IterableDataset[Sequence[Any]]):
    def __init__(self, make: Callable[[Generator], Sequence[Any]], seed: int) -> None:
        self.make, self.seed = make, seed

    def __iter__(self) -> Iterator[Sequence[Any]]:
        cv2.setNumThreads(0)
        worker = get_worker_info()
        rng = np.random.default_rng([self.seed, worker.id if worker else 0])
        while True:
            yield [torch.tensor(np.asarray(part)) for part in self.make(rng)]


class Examples:
    """The latest examples, kept on the device.

    A GPU learns faster than processors can degrade photos, so neither waits for the other: the
    workers keep overwriting the oldest examples, and batches are drawn from all that are there.
    Without one, the two share the cores, and each example is used about three times.
    """

    def __init__(
        self, make: Callable[[Generator], Sequence[Any]], kept: int, options: argparse.Namespace
    ) -> None:
        source = _Endless(make, options.seed)
        self._chunks = iter(DataLoader(source, _CHUNK, num_workers=options.workers))
        self._device = torch_device()
        self._paced = self._device.type == "cpu"
        self._kept = _CHUNK * (256 if self._paced else kept // _CHUNK)
        self._batch, self.made, self._used = options.batch, 0, 0
        first = next(self._chunks)
        self._parts = [
            part.new_empty((self._kept, *part.shape[1:]), device=self._device) for part in first
        ]
        self._store(first)
        if not self._paced:
            threading.Thread(target=self._keep_filling, daemon=True).start()

    def batch(self) -> list[Tensor]:
        self._used += self._batch
        while self._paced and self.made < 500 + self._used / _USES:
            self._store(next(self._chunks))
        rows = torch.randint(min(self.made, self._kept), (self._batch,), device=self._device)
        return [part[rows] for part in self._parts]

    def _keep_filling(self) -> None:
        for chunk in self._chunks:
            self._store(chunk)

    def _store(self, chunk: Sequence[Tensor]) -> None:
        start = self.made % self._kept
        for part, new in zip(self._parts, chunk, strict=True):
            part[start : start + _CHUNK] = new
        self.made += _CHUNK


def as_floats(images: Tensor) -> Tensor:
    return images.permute(0, 3, 1, 2) / 255


def half_precision() -> AbstractContextManager[object]:
    device = torch_device()
    if device.type == "cpu":
        return fast_precision(device)
    return torch.autocast(device.type, torch.bfloat16)


def train(
    network: nn.Module,
    rates: Mapping[Any, float],
    examples: Examples,
    loss_of: Callable[..., Tensor],
    options: argparse.Namespace,
    weight_decay: float = 0.0,
) -> None:
    """Lowers `loss_of` a batch on a cosine schedule, with a peak rate for each module."""
    torch.manual_seed(options.seed)
    torch.backends.cudnn.benchmark = True
    if options.start:
        network.load_state_dict(load_file(options.start))
    network.to(torch_device()).to(memory_format=torch.channels_last)
    groups = [{"params": part.parameters(), "lr": rate} for part, rate in rates.items()]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=weight_decay, fused=True)
    began, duration = time.monotonic(), 60 * options.minutes

    def done() -> float:
        return min((time.monotonic() - began) / duration, 1)

    def share_of_peak(step: int) -> float:
        place = np.interp(done(), (0, 1), options.part)
        return min((step + 1) / 300, 1) * math.cos(place * math.pi / 2) ** 2

    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, share_of_peak)
    parameters, losses, tenths = list(network.parameters()), [], 0
    while tenths < 10:
        loss = loss_of(*examples.batch())
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        schedule.step()
        losses.append(loss.detach())
        if int(10 * done()) > tenths:
            tenths, mean = int(10 * done()), torch.stack(losses).mean().item()
            logger.info("Step %d, %d examples, loss %.4f", schedule.last_epoch, examples.made, mean)
            losses.clear()
    # Half precision halves the repository's weight and changes no verdict.
    tensors = network.half().state_dict()
    save_file({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, options.out)

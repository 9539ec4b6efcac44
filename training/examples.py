"""The stream of examples that feeds the training loop."""

import argparse
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from agenticvision.core.devices import torch_device

MakeExample = Callable[[Generator], Sequence[Any]]
"""Returns the parts of one example, such as an input and its target."""

_CHUNK = 32
_CAPACITY_ON_GPU = 3125 * _CHUNK
_CAPACITY_ON_CPU = 256 * _CHUNK
_MADE_AHEAD = 500
_USES_PER_EXAMPLE = 3


class _EndlessExamples(IterableDataset[Sequence[Any]]):
    def __init__(self, make: MakeExample, seed: int) -> None:
        self._make = make
        self._seed = seed

    def __iter__(self) -> Iterator[Sequence[Any]]:
        cv2.setNumThreads(0)
        worker = get_worker_info()
        rng = np.random.default_rng([self._seed, worker.id if worker else 0])
        while True:
            yield [torch.tensor(np.asarray(part)) for part in self._make(rng)]


class Examples:
    """The latest examples, kept on the device.

    A GPU learns faster than processors can degrade photos, so neither waits for the other: the
    workers keep overwriting the oldest examples, and batches are drawn from all that are there.
    Without one, the two share the cores, and each example is used about three times.

    Attributes:
        made: How many examples have been made so far.
    """

    def __init__(self, make: MakeExample, options: argparse.Namespace) -> None:
        self.made = 0
        self._used = 0
        self._batch_size = options.batch
        self._device = torch_device()
        self._shares_cores = self._device.type == "cpu"
        self._capacity = _CAPACITY_ON_CPU if self._shares_cores else _CAPACITY_ON_GPU

        source = _EndlessExamples(make, options.seed)
        self._chunks = iter(DataLoader(source, _CHUNK, num_workers=options.workers))
        first_chunk = next(self._chunks)
        self._buffers = [self._buffer_for(part) for part in first_chunk]
        self._store(first_chunk)

        if not self._shares_cores:
            threading.Thread(target=self._keep_filling, daemon=True).start()

    def batch(self) -> list[Tensor]:
        """Draws a batch, with one tensor for each part of an example."""
        self._used += self._batch_size
        if self._shares_cores:
            while self.made < _MADE_AHEAD + self._used / _USES_PER_EXAMPLE:
                self._store(next(self._chunks))

        stored = min(self.made, self._capacity)
        rows = torch.randint(stored, (self._batch_size,), device=self._device)
        return [buffer[rows] for buffer in self._buffers]

    def _buffer_for(self, part: Tensor) -> Tensor:
        return part.new_empty((self._capacity, *part.shape[1:]), device=self._device)

    def _keep_filling(self) -> None:
        for chunk in self._chunks:
            self._store(chunk)

    def _store(self, chunk: Sequence[Tensor]) -> None:
        start = self.made % self._capacity
        for buffer, part in zip(self._buffers, chunk, strict=True):
            buffer[start : start + _CHUNK] = part
        self.made += _CHUNK

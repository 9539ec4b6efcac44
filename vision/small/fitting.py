"""Trains the small detector's network on crops."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from agenticvision.core.devices import device_turn
from agenticvision.vision.learning.crops import Crop, CropSampler
from agenticvision.vision.learning.descent import Descent, training_precision
from agenticvision.vision.small.loss import detection_loss
from agenticvision.vision.small.network import SmallNetwork

_CROPS_ON_A_CPU = 8
_CROPS_ON_A_GPU = 32
_BACKBONE_RATE = 1e-3
_HEAD_RATE = 2e-3
_WEIGHT_DECAY = 0.05
_GREATEST_GRADIENT = 5.0


class SmallFitting:
    """One training of a network, which goes on from `checkpoint` if that exists."""

    def __init__(self, network: SmallNetwork, device: torch.device, checkpoint: Path) -> None:
        with device_turn():
            self._network = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._device = device
        self._batch_size = _CROPS_ON_A_CPU if device.type == "cpu" else _CROPS_ON_A_GPU

        groups = [
            {
                "params": [weights],
                "lr": _BACKBONE_RATE if name.startswith("resnet.") else _HEAD_RATE,
                "weight_decay": _WEIGHT_DECAY if weights.ndim > 1 else 0,
            }
            for name, weights in network.named_parameters()
            if weights.requires_grad
        ]
        optimiser = torch.optim.AdamW(groups, fused=True)
        self.descent = Descent(network, optimiser, checkpoint, _GREATEST_GRADIENT)

    def run(
        self, sampler: CropSampler, pixels: float, time_used: Callable[[], float], seed: int
    ) -> Iterator[float]:
        """Trains until it has seen so many pixels or the time is up, and yields its progress."""

        def draw_batch(rng: Generator) -> list[Crop]:
            return [sampler.draw(rng) for _ in range(self._batch_size)]

        steps = math.ceil(pixels / (self._batch_size * math.prod(sampler.crop_size)))
        return self.descent.run(draw_batch, self._loss_of, steps, time_used, seed)

    def _loss_of(self, crops: list[Crop]) -> Tensor:
        pixels = torch.from_numpy(np.stack([crop.pixels for crop in crops])).to(self._device)
        with training_precision(self._device):
            cells = self._network.cells(pixels)
        return detection_loss(cells, crops)

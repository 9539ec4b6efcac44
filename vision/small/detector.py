"""Runs the small detector."""

from typing import Any

import torch

from agenticvision.core.devices import device_turn
from agenticvision.vision.learning.detectors import TrainedDetector, stretched
from agenticvision.vision.learning.files import Description
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.small.network import SmallNetwork


class SmallDetector(TrainedDetector):
    """Runs it in torch and in full precision. A CPU runs its 8-bit file instead."""

    def __init__(
        self, weights: dict[str, Any], description: Description, device: torch.device
    ) -> None:
        super().__init__(description)
        self._device = device
        self._network = SmallNetwork(len(self.classes))
        self._network.load_state_dict(weights)
        self._network.to(device).eval()

    def outputs_for(self, pixels: Pixels) -> tuple[Floats, Floats]:
        assert self.description.size is not None
        batch = stretched(pixels, self.description.size)[None]
        with device_turn(), torch.inference_mode():
            scores, corners = self._network(torch.tensor(batch, device=self._device))
            return scores.cpu().numpy(), corners.cpu().numpy()

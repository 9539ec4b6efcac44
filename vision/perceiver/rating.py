"""Rates the eight degradations of an image."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from agenticvision.core.weights import bundled, identify
from agenticvision.vision.kinds import LEARNED_KINDS, Levels
from agenticvision.vision.perceiver.glimpses import glimpse
from agenticvision.vision.pixels import Pixels, long_side

if TYPE_CHECKING:
    from agenticvision.vision.perceiver.network import PerceiverNet

WEIGHTS = bundled("perceiver.safetensors")
MIN_SIDE = 16
"""An image narrower than this shows too little to be rated for anything but its size."""


def perceiver_identity() -> str:
    return identify(str(WEIGHTS))


def rate(pixels: Pixels, min_long_side: int) -> Levels:
    return perceive(pixels) | {"low_resolution": resolution_level(long_side(pixels), min_long_side)}


def resolution_level(side: int, min_long_side: int) -> float:
    """Medium from just under `min_long_side`, and a severity more each time the side halves."""
    return float(np.clip(1.5 + np.log2((min_long_side - 0.5) / side), 0, 4))


def perceive(pixels: Pixels) -> Levels:
    """The levels of `LEARNED_KINDS`."""
    import torch

    if min(pixels.shape[:2]) < MIN_SIDE:
        return dict.fromkeys(LEARNED_KINDS, 0.0)
    with torch.inference_mode():
        levels = _network()(*(torch.tensor(part)[None] for part in glimpse(pixels)))[0]
    return dict(zip(LEARNED_KINDS, levels.clamp(0, 4).tolist(), strict=True))


@cache
def _network() -> "PerceiverNet":
    from safetensors.torch import load_file

    from agenticvision.vision.perceiver.network import PerceiverNet

    network = PerceiverNet()
    network.load_state_dict(load_file(WEIGHTS))
    return network.eval()

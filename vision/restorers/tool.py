"""The contract that every restoration tool meets."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels


@dataclass(frozen=True)
class Tool:
    """Treats one kind of degradation without cropping or shifting, so that labels stay valid."""

    name: str
    kind: Kind
    function: Callable[[Pixels], Pixels]
    scale: int = 1

    def __call__(self, pixels: Pixels) -> Pixels:
        result = self.function(pixels)
        expected = (pixels.shape[0] * self.scale, pixels.shape[1] * self.scale, 3)
        if result.shape != expected or result.dtype != np.uint8:
            raise ValueError(f"expected uint8 {expected}, got {result.dtype} {result.shape}")
        return result


def in_tiles(
    function: Callable[[Pixels], Pixels], pixels: Pixels, tile: int = 768, margin: int = 96
) -> Pixels:
    """Applies `function` in bounded memory. No seams show if it looks less than `margin` away."""
    height, width = pixels.shape[:2]
    if height * width <= (tile + 2 * margin) ** 2:
        return function(pixels)
    result = np.empty_like(pixels)
    for top in range(0, height, tile):
        for left in range(0, width, tile):
            y, x = min(top, margin), min(left, margin)
            done = function(pixels[top - y : top + tile + margin, left - x : left + tile + margin])
            result[top : top + tile, left : left + tile] = done[y : y + tile, x : x + tile]
    return result

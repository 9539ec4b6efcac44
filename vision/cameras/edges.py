"""Which way a picture's edges run. That changes little with the light, and much with the view."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.cameras.glimpses import GRID, in_cells
from agenticvision.vision.cameras.moments import Moment
from agenticvision.vision.pixels import Floats, gaussian_blur
from agenticvision.vision.regions import Region

Mask = NDArray[np.bool_]

FIELD = (64, 48)
"""The columns and rows in which directions are kept."""

_FAINTEST_EDGE = 0.02  # In square roots of grey levels a pixel. Anything fainter is noise.
_LEAST_NORM = 3.0  # A flat picture must not have its noise raised to full strength.
_RIM = 0.11  # Of the height. Captions lie there, and stay when the camera moves.


@dataclass(frozen=True)
class Edges:
    """What lies at the rims, or in the region to ignore, is left out.

    Attributes:
        directions: Two numbers for each place of `FIELD`, of unit length in all unless the picture
            is flat. The product of two pictures' tells how well they agree, from 0 to 1.
        strength: For each cell, how much fine detail it has, in grey levels. Shading has none.
        is_heeded: The cells that are not left out.
    """

    directions: Floats
    strength: Floats
    is_heeded: Mask

    @classmethod
    def of(cls, moment: Moment) -> "Edges":
        grey = moment.glimpse.grey
        smooth = gaussian_blur(grey, 0.7)
        across, down = _slopes(np.sqrt(smooth))

        # A faint edge by night counts as much as a strong one by day, also if it is reversed.
        energy = across**2 + down**2
        scale = energy + cv2.blur(energy, (9, 9)) / 2 + _FAINTEST_EDGE**2
        doubled = np.dstack([(across**2 - down**2) / scale, 2 * across * down / scale])

        # All roads converge, so only the detail tells one view from another.
        directions = in_cells(doubled, FIELD)
        directions = gaussian_blur(directions, 0.6) - gaussian_blur(directions, 3)
        directions *= heeded(moment.region, FIELD)[..., None]
        directions /= max(float(np.linalg.norm(directions)), _LEAST_NORM)

        strength = in_cells(np.abs(smooth - gaussian_blur(grey, 1.4)))
        return cls(directions, strength, heeded(moment.region, GRID))


@lru_cache(maxsize=256)
def heeded(region: Region, size: tuple[int, int], rim: float = _RIM) -> Mask:
    """Tells which places of a grid lie neither at the top or bottom rim, nor near the region."""
    is_ignored = region.mask(*size).astype(np.uint8)
    is_heeded = np.asarray(cv2.dilate(is_ignored, np.ones((3, 3), np.uint8)) == 0)
    rows = round(rim * len(is_heeded))
    is_heeded[:rows] = is_heeded[len(is_heeded) - rows :] = False
    return is_heeded


def largest_patch(mask: Mask) -> Mask:
    """Returns the largest part of a mask that hangs together."""
    count, numbers = cv2.connectedComponents(mask.astype(np.uint8), connectivity=4)
    if count == 1:
        return mask
    return np.asarray(numbers == 1 + np.bincount(numbers.ravel())[1:].argmax())


def _slopes(values: Floats) -> tuple[Floats, Floats]:
    across = cv2.Sobel(values, -1, 1, 0, scale=1 / 8)
    down = cv2.Sobel(values, -1, 0, 1, scale=1 / 8)
    return np.asarray(across, np.float32), np.asarray(down, np.float32)

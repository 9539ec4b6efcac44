"""All that is kept of a picture to judge its camera by: a small copy, and a few measures."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.cameras.cards import is_card
from agenticvision.vision.pixels import Floats, Pixels, quick_resize, size_of, to_grey
from agenticvision.vision.regions import Region

SIZE = (128, 96)
"""The width and height of the copy, whatever the picture's shape."""

GRID = (32, 24)
"""The columns and rows of the cells in which colours and measures are kept."""

_BLOCK = 8  # Pixels. Codecs cut pictures along multiples of it.
_STEPS_PER_LEVEL = 8  # Measures are stored in whole numbers.
_CELL_VALUES = 5

# Where patches are taken, as shares of the picture. They keep clear of its captions.
_PATCH_PLACES = list(product(np.linspace(0.2, 0.8, 4), np.linspace(0.05, 0.95, 8)))


@dataclass(frozen=True)
class Glimpse:
    """All values are in grey levels.

    Attributes:
        grey: The copy, of `SIZE`.
        colours: Each cell's mean red, green and blue.
        grain: How much neighbouring pixels of the whole picture differ, in each cell.
        seams: By how much more they differ across the borders of a codec's blocks.
        patches: Some blocks of the whole picture, each as a row. They hold its sensor's noise.
    """

    grey: Floats
    colours: Floats
    grain: Floats
    seams: Floats
    patches: Floats
    is_card: bool

    @classmethod
    def unpacked(cls, packed: Floats) -> "Glimpse":
        """Reads what `packed_glimpse` gave."""
        (width, height), (columns, rows) = SIZE, GRID
        sizes = [width * height, columns * rows * _CELL_VALUES]
        grey, cells, patches = np.split(packed[:-1], np.cumsum(sizes))
        cells = cells.reshape(rows, columns, -1)
        return cls(
            grey=grey.reshape(height, width),
            colours=cells[..., :3],
            grain=np.divide(cells[..., 3], _STEPS_PER_LEVEL, dtype=np.float32),
            seams=np.divide(cells[..., 4], _STEPS_PER_LEVEL, dtype=np.float32),
            patches=patches.reshape(len(_PATCH_PLACES), -1),
            is_card=bool(packed[-1]),
        )


def packed_glimpse(pixels: Pixels) -> Floats:
    """Returns a picture's glimpse as whole numbers from 0 to 255. They are stored."""
    small = quick_resize(pixels, *SIZE)
    grey = to_grey(pixels)
    if min(grey.shape) < 3 * _BLOCK:
        grey = to_grey(small)

    measures = [_STEPS_PER_LEVEL * _grain(grey), _STEPS_PER_LEVEL * _seams(grey)]
    cells = np.dstack([in_cells(small), *measures])
    parts: list[NDArray[Any]] = [to_grey(small).ravel(), cells.ravel(), *_patches(grey)]
    parts.append(np.array([is_card(pixels)]))
    return np.asarray(np.concatenate(parts).round().clip(0, 255), np.float32)


def patches_in(region: Region) -> NDArray[np.bool_]:
    """Tells for each of a glimpse's `patches` whether it lies in a region."""
    return np.array([region.covers((left, top, 0, 0)) for top, left in _PATCH_PLACES])


def in_cells(values: NDArray[np.generic], grid: tuple[int, int] = GRID) -> Floats:
    """Averages an image over each cell."""
    floats = np.asarray(values, np.float32)
    is_shrinking = all(np.greater_equal(size_of(values), grid))
    method = cv2.INTER_AREA if is_shrinking else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(floats, grid, interpolation=method), np.float32)


def _patches(grey: NDArray[np.uint8]) -> list[NDArray[np.uint8]]:
    corners = np.array(_PATCH_PLACES) * (np.array(grey.shape) - _BLOCK) // _BLOCK * _BLOCK
    return [
        grey[top : top + _BLOCK, left : left + _BLOCK].ravel() for top, left in corners.astype(int)
    ]


def _grain(grey: NDArray[np.uint8]) -> Floats:
    """A few of the rows tell it as well as all would."""
    rows = grey[:: max(len(grey) // SIZE[1], 1)]
    return in_cells(cv2.absdiff(rows[:, 1:], rows[:, :-1]))


def _seams(grey: NDArray[np.uint8]) -> Floats:
    """A post or a horizon may lie along one border, but only a block has borders both ways."""
    across = in_cells(_steps_between_blocks(grey))
    down = in_cells(_steps_between_blocks(grey.T).T)
    return np.minimum(cv2.blur(across, (3, 3)), cv2.blur(down, (3, 3)), dtype=np.float32)


def _steps_between_blocks(grey: NDArray[np.uint8]) -> NDArray[np.int16]:
    """Returns how far the step at each upright border exceeds the steps on either side of it."""
    borders = np.arange(_BLOCK, grey.shape[1] - 1, _BLOCK)
    around = np.stack([grey[::2, borders + offset] for offset in (-2, -1, 0, 1)]).astype(np.int16)
    before, at, after = np.abs(np.diff(around, axis=0))
    return np.asarray((at - 2 * np.maximum(before, after)).clip(0), np.int16)

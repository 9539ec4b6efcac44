"""A matrix in memory that grows without ever being copied."""

import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.pixels import Floats

Rows = NDArray[np.int64]

_BLOCK = 16_384


class GrowingMatrix:
    def __init__(self) -> None:
        self._blocks: list[Floats] = []
        self._length = 0

    def append(self, vectors: Floats) -> range:
        first = self._length
        while len(vectors):
            if not (place := self._length % _BLOCK):
                self._blocks.append(np.empty((_BLOCK, vectors.shape[1]), np.float32))
            fitting, vectors = vectors[: _BLOCK - place], vectors[_BLOCK - place :]
            self._blocks[-1][place : place + len(fitting)] = fitting
            self._length += len(fitting)
        return range(first, self._length)

    def take(self, rows: Rows) -> Floats:
        return np.array([self._blocks[row // _BLOCK][row % _BLOCK] for row in rows], np.float32)

    def products(self, rows: Rows, vector: Floats) -> Floats:
        """Picking rows out costs more than multiplying them all, unless they are few."""
        length = self._length
        if len(rows) < length // 50:
            return self.take(rows) @ vector
        starts = range(0, length, _BLOCK)
        filled = (block[: length - at] for at, block in zip(starts, self._blocks, strict=False))
        return np.concatenate([block @ vector for block in filled])[rows]

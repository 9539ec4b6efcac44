"""A matrix in memory that grows without ever being copied."""

import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.pixels import Floats

Rows = NDArray[np.int64]

_ROWS_A_BLOCK = 16_384
_SHARE_WORTH_PICKING = 0.02  # Beyond it, picking rows out costs more than multiplying them all.


class GrowingMatrix:
    """Rows keep their numbers, and one thread may read them while another appends."""

    def __init__(self) -> None:
        self._blocks: list[Floats] = []
        self._length = 0

    def append(self, vectors: Floats) -> range:
        """Returns the numbers of the new rows."""
        first_row = self._length
        while len(vectors):
            offset = self._length % _ROWS_A_BLOCK
            if offset == 0:
                self._blocks.append(np.empty((_ROWS_A_BLOCK, vectors.shape[1]), np.float32))

            fitting = vectors[: _ROWS_A_BLOCK - offset]
            self._blocks[-1][offset : offset + len(fitting)] = fitting
            self._length += len(fitting)
            vectors = vectors[len(fitting) :]
        return range(first_row, self._length)

    def take(self, rows: Rows) -> Floats:
        vectors = [self._blocks[row // _ROWS_A_BLOCK][row % _ROWS_A_BLOCK] for row in rows]
        return np.array(vectors, np.float32)

    def products(self, rows: Rows, vector: Floats) -> Floats:
        """Returns the dot product of each of these rows with `vector`."""
        length = self._length
        if len(rows) < length * _SHARE_WORTH_PICKING:
            return self.take(rows) @ vector

        products = []
        for start in range(0, length, _ROWS_A_BLOCK):
            filled_part = self._blocks[start // _ROWS_A_BLOCK][: length - start]
            products.append(filled_part @ vector)
        return np.concatenate(products)[rows]

"""Packs unit vectors into two bits a value, from which their similarity to a query is estimated.

The method is RaBitQ's (Gao and Long, 2024). What is rounded is a vector's difference from a centre
near it, after a random rotation. So the estimates are unbiased for any query, be it a text that
lies far from all images. They are finest where vectors lie close together, as a fixed camera's do.
Each comes with its standard error, which tells what must be looked up exactly.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import simsimd
from numpy.typing import NDArray

from agenticvision.vision.pixels import Floats

Block = NDArray[np.void]
"""One record of `block_type`."""

_CENTRES = 32
_CLUSTERING_ROUNDS = 3
_STEP = 0.996  # In standard deviations: the best for rounding a Gaussian to four even levels.
_LEVELS_A_BYTE = 4
_SHIFTS = (6, 4, 2, 0)
_LEAST_NOISY_SHARE = 0.05  # The query is rounded too.
_TINY = 1e-12


class Estimates(NamedTuple):
    """Similarities to a query, each with its standard error, which is 0 where it is exact."""

    scores: Floats
    errors: Floats


@cache
def block_type(length: int, dimensions: int) -> np.dtype[np.void]:
    """Returns the layout of `length` packed vectors, as it is stored."""
    return np.dtype(
        [
            ("centres", "<f4", (_CENTRES, dimensions)),
            ("factors", "<f4", length),  # From a vector's levels to its difference from its centre.
            ("drifts", "<f4", length),  # The rounding's error in the direction of the centre.
            ("errors", "<f4", length),  # Its standard error in any other direction.
            ("levels", "i1", (length, _padded(dimensions) // _LEVELS_A_BYTE)),
            ("nearest", "u1", length),  # Which centre is a vector's.
        ]
    )


def packed(vectors: Floats) -> Block:
    centres, nearest = _clustered(vectors)
    differences = _rotated(vectors - centres[nearest])
    squared_lengths = _row_products(differences, differences)

    width = differences.shape[1]
    steps = _STEP * np.sqrt(squared_lengths / width) + _TINY
    levels = np.clip(np.floor(differences / steps[:, None]), -2, 1)
    rounded = levels + 0.5
    factors = squared_lengths / (_row_products(rounded, differences) + _TINY)
    errors = factors[:, None] * rounded - differences

    block = np.zeros((), block_type(*vectors.shape))
    block["centres"] = centres
    block["factors"] = factors
    block["drifts"] = _row_products(errors, _rotated(centres)[nearest])
    block["errors"] = np.sqrt(_row_products(errors, errors) / width)
    block["levels"] = _as_bytes(levels)
    block["nearest"] = nearest
    return block


@dataclass(frozen=True)
class Query:
    """A vector of unit length, made ready to be compared with packed ones.

    A byte holds a level from each quarter of a vector. Taking them apart would cost more than the
    products do. So the bytes are multiplied whole, and again each time that their highest level has
    been cleared. Each product makes up for what the earlier ones added to the lower levels.

    Attributes:
        weights: A row of 8-bit numbers for each of these products.
        steps: What 1 stands for in each row.
        offset: The product with a packed vector whose bytes are all 0.
    """

    vector: Floats
    weights: NDArray[np.int8]
    steps: list[float]
    offset: float

    @classmethod
    def of(cls, vector: Floats) -> "Query":
        quarters = _rotated(vector[None]).reshape(_LEVELS_A_BYTE, -1)
        weights = []
        steps = []
        so_far = np.zeros(quarters.shape[1])
        offset = 0.0
        for shift, quarter in zip(_SHIFTS, quarters, strict=True):
            lacking = quarter / 2**shift - so_far
            step = float(np.abs(lacking).max()) / 127 + _TINY
            weights.append(np.round(lacking / step))
            steps.append(step)

            so_far += step * weights[-1]
            offset += (0.5 if shift == _SHIFTS[0] else -1.5) * 2**shift * float(so_far.sum())
        return cls(vector.astype(np.float32), np.array(weights, np.int8), steps, offset)

    def estimate(self, block: Block) -> Estimates:
        """Uses the block up: its levels are cleared in place."""
        centres = block["centres"]
        nearest = block["nearest"]
        of_centres = np.einsum("ij,j->i", centres, self.vector)

        # The error is known along a vector's centre, so only the rest of the query meets noise.
        along = of_centres / (_row_products(centres, centres) + _TINY)
        across = np.sqrt(np.maximum(1 - along * of_centres, _LEAST_NOISY_SHARE**2))

        scores = of_centres.take(nearest) + block["factors"] * self._products(block["levels"])
        scores -= along.take(nearest) * block["drifts"]
        return Estimates(scores, across.take(nearest) * block["errors"])

    def _products(self, levels: NDArray[np.int8]) -> Floats:
        products = np.full(len(levels), self.offset, np.float32)
        for shift, weights, step in zip(_SHIFTS, self.weights, self.steps, strict=True):
            products += step * np.asarray(simsimd.dot(levels, weights, out_dtype="float32"))
            if shift:
                levels &= 2**shift - 1
        return products


def _as_bytes(levels: Floats) -> NDArray[np.int8]:
    """Takes levels from -2 to 1. A byte's highest bits are signed, the others count from -2."""
    highest, *lower = np.hsplit(levels.astype(np.int8), _LEVELS_A_BYTE)
    joined = highest << _SHIFTS[0]
    for shift, quarter in zip(_SHIFTS[1:], lower, strict=True):
        joined |= (quarter + 2) << shift
    return joined


def _clustered(vectors: Floats) -> tuple[Floats, NDArray[np.intp]]:
    """Returns centres, and each vector's. A few rounds of k-means will do."""
    centres = vectors[np.linspace(0, len(vectors) - 1, _CENTRES).astype(int)]
    for _ in range(_CLUSTERING_ROUNDS):
        nearest = np.argmax(vectors @ centres.T - _row_products(centres, centres) / 2, axis=1)
        members = (nearest == np.arange(_CENTRES)[:, None]).astype(np.float32)
        centres = members @ vectors / np.maximum(members.sum(axis=1, keepdims=True), 1)
    return centres, nearest


def _rotated(vectors: Floats) -> Floats:
    """Spreads each vector evenly over its values, by random signs and a cosine transform."""
    from scipy.fft import dct

    dimensions = vectors.shape[1]
    rotated = dct(vectors * _signs(dimensions), n=_padded(dimensions), norm="ortho")
    return np.asarray(rotated, np.float32)


@cache
def _signs(count: int) -> Floats:
    """Stored blocks depend on them, and NumPy keeps only its older generator the same for ever."""
    return np.random.RandomState(0).choice([-1, 1], count).astype(np.float32)


def _padded(dimensions: int) -> int:
    return dimensions + -dimensions % _LEVELS_A_BYTE


def _row_products(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", first, second))

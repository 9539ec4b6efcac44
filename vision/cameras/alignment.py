"""Finds out whether a picture shows a known view, but shifted, turned or zoomed."""

from functools import cached_property
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft

from agenticvision.vision.cameras.edges import FIELD
from agenticvision.vision.pixels import Floats

_SCALES = (0.7, 0.77, 0.84, 0.92, 1, 1.08, 1.17, 1.26, 1.37, 1.5)
_DEGREES = (-20, -15, -10, -5, 0, 5, 10, 15, 20)
_POSES = [
    (scale, degrees)
    for scale, degrees in product(_SCALES, _DEGREES)
    if degrees == 0 or scale == 1 or (abs(degrees) <= 10 and 1 < scale < 1.2)
]
_PADDED = (64, 96)  # Rows and columns, with room for shifts of a third and more.


class Alignment(NamedTuple):
    """The best fit of a view to a picture.

    Attributes:
        agreement: Of their edges, from 0 to 1.
        displacement: How far that fit moves a typical point, as a share of the width.
    """

    agreement: float
    displacement: float


class Aligner:
    """Tries a view's edges in many poses, and each pose at every shift."""

    def __init__(self, directions: Floats) -> None:
        self._directions = directions

    def align(self, directions: Floats) -> Alignment:
        spectrum = fft.fft2(_as_complex(directions), _PADDED)
        agreements = fft.ifft2(self._spectra * spectrum, overwrite_x=True).real
        pose, row, column = np.unravel_index(agreements.argmax(), agreements.shape)

        half = np.array(_PADDED) // 2
        shift = np.linalg.norm((np.array([row, column]) + half) % _PADDED - half) / FIELD[0]
        scale, degrees = _POSES[pose]
        about_the_centre = abs(scale * np.exp(1j * np.radians(degrees)) - 1) / 3
        displacement = np.hypot(shift, about_the_centre)
        return Alignment(float(agreements[pose, row, column]), float(displacement))

    @cached_property
    def _spectra(self) -> NDArray[np.complex64]:
        posed = np.stack([self._in_pose(scale, degrees) for scale, degrees in _POSES])
        return np.asarray(fft.fft2(posed, _PADDED).conj(), np.complex64)

    def _in_pose(self, scale: float, degrees: float) -> NDArray[np.complex64]:
        centre = (FIELD[0] - 1) / 2, (FIELD[1] - 1) / 2
        matrix = cv2.getRotationMatrix2D(centre, degrees, scale)
        warped = np.asarray(cv2.warpAffine(self._directions, matrix, FIELD), np.float32)
        warped /= max(float(np.linalg.norm(warped)), 1e-6)
        # The edges turn with the picture, and their angles are doubled.
        return np.asarray(_as_complex(warped) * np.exp(-2j * np.radians(degrees)), np.complex64)


def _as_complex(directions: Floats) -> NDArray[np.complex64]:
    return np.ascontiguousarray(directions).view(np.complex64)[..., 0]

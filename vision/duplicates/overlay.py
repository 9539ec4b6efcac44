"""Lays two pictures on each other, pixel on pixel and equally sharp."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.duplicates.placement import Placement, refine
from agenticvision.vision.duplicates.sketch import relief_of
from agenticvision.vision.pixels import Floats, Pixels, size_of

_COMPARED_PIXELS = 140_000
_MOST_REDUCTION = 4  # So that a swimmer of 12 pixels keeps three.
_WORTH_HALVING = 1.7
_BLUR = 0.95  # In compared pixels. It hides how each picture was resampled.
_VARIANCE_OF_A_PIXEL = 1 / 12
_MARGIN = 3


class Planes(NamedTuple):
    """A picture's brightness and colour, in grey levels. Grey has no colour."""

    luma: Floats
    red: Floats
    blue: Floats


class Overlay(NamedTuple):
    """The part that two pictures share.

    Attributes:
        reductions: For each picture, how many of its own pixels one of these is across.
    """

    first: Planes
    second: Planes
    placement: Placement
    reductions: tuple[float, float]


def overlay(first: Pixels, second: Pixels, rough: Placement) -> Overlay:
    """Brings both pictures to one grid, which is no finer than either's."""
    first_size = np.abs([rough.scale_x, rough.scale_y]) * size_of(first)
    second_size = np.array(size_of(second), float)

    size = np.minimum(first_size, second_size)
    least_size = np.maximum(first_size, second_size) / _MOST_REDUCTION
    while size.prod() > _COMPARED_PIXELS and (size / 2 > 0.98 * least_size).all():
        size /= 2

    first_planes, first_frame = _smoothed(first, first_size / size)
    second_planes, second_frame = _smoothed(second, second_size / size)
    grid = size_of(second_planes.luma)
    if np.abs(grid - size).max() > 1:
        grid = (max(round(size[0]), 1), max(round(size[1]), 1))
        second_planes = _warped(second_planes, Placement(), grid)

    start = first_frame.inverse().after(rough).after(second_frame)
    fine = refine(relief_of(first_planes.luma), relief_of(second_planes.luma), start)
    first_planes = _warped(first_planes, fine, grid)

    window = fine.window(*grid, _MARGIN)
    first_reduction, second_reduction = np.sqrt(np.prod([first_size, second_size] / size, axis=1))
    return Overlay(
        Planes(*(plane[window] for plane in first_planes)),
        Planes(*(plane[window] for plane in second_planes)),
        first_frame.after(fine).after(second_frame.inverse()),
        (float(first_reduction), float(second_reduction)),
    )


def _smoothed(pixels: Pixels, reduction: NDArray[np.float64]) -> tuple[Planes, Placement]:
    """Also returns where the result lies in the picture, since halving moves its edges."""
    frame = Placement()
    own_variance = _VARIANCE_OF_A_PIXEL
    while reduction.min() > _WORTH_HALVING:
        whole_size = np.array(size_of(pixels))
        pixels = np.asarray(cv2.pyrDown(pixels), np.uint8)
        corner, extent = -0.5 / whole_size, 2 * np.array(size_of(pixels)) / whole_size
        frame = frame.after(Placement.of_box(*corner.tolist(), *extent.tolist()))
        reduction = reduction / 2
        own_variance = (own_variance + 1) / 4

    variances = (_BLUR * reduction) ** 2 - own_variance
    sigma_x, sigma_y = np.sqrt(variances).tolist()
    kernel = (2 * round(2.5 * sigma_x) + 1, 2 * round(2.5 * sigma_y) + 1)
    luma, red, blue = (
        cv2.GaussianBlur(plane.astype(np.float32), kernel, sigma_x, sigmaY=sigma_y)
        for plane in cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb))
    )
    planes = Planes(*(np.asarray(plane, np.float32) for plane in (luma, red - 128, blue - 128)))
    return planes, frame


def _warped(planes: Planes, placement: Placement, grid: tuple[int, int]) -> Planes:
    moves_nothing = np.allclose(placement, Placement(), rtol=0, atol=0.03 / max(grid))
    if moves_nothing and size_of(planes.luma) == grid:
        return planes
    return Planes(*(placement.warp(plane, grid) for plane in planes))

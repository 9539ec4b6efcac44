"""Keeps albumentations' transforms from making a huge image, or from working without end.

Parameters are checked when a recipe is read. What also depends on the image or on chance is checked
for each image, after the transform has drawn its numbers and before it touches a pixel.
"""

import inspect
import math
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import cv2
import numpy as np

from agenticvision.core.errors import Cause, SampleError
from agenticvision.vision.images import MAX_PIXELS

MAX_ENLARGED_PIXELS = 100_000_000
"""Less than a file may have, since moving the labels takes some 50 bytes for each pixel."""
MAX_ENLARGED_SIDE = 32_000
"""OpenCV's warps count pixels in 16 bits."""
MAX_OPERATIONS = 100

_MOST_REPEATS = 100  # Of an image, by a border that mirrors or wraps it. Each has all its labels.
_MOST_FOG_PATCHES = 10_000  # Each is a pass over the whole image.
_REPEATING_BORDERS = (cv2.BORDER_REFLECT, cv2.BORDER_REFLECT_101, cv2.BORDER_WRAP)

_SIDES = (
    "height", "width", "size", "min_height", "min_width", "pad_height_divisor", "pad_width_divisor",
    "max_size", "max_size_hw", "padding", "px", "x_max", "y_max", "slant_range",
)  # fmt: skip

# By a parameter's name, or by its transform's and its own.
_HIGHEST: dict[str, float] = dict.fromkeys(_SIDES, MAX_ENLARGED_SIDE) | {
    # Factors
    "percent": 100,
    "scale_limit": 100,
    "Affine.scale": 100,
    "max_factor": 4,
    "num_output_channels": 3,
    # Kernels
    "blur_limit": 501,
    "blur_value": 501,
    "kernel_size": 501,
    "radius": 250,
    "sigma": 200,
    "sigma_limit": 200,
    "gauss_sigma": 200,
    "Morphological.scale": 101,
    # Shifts
    "max_delta": 100,
    "magnitude": 1000,
    "distort_limit": 10,
    "ElasticTransform.alpha": 10_000,
    # Rounds of work
    "iterations": 10,
    "num_control_points": 8,
    "num_steps": 100,
    "nb_rows": 100,
    "nb_cols": 100,
    "grid": 32,
    "num_grid_xy": 32,
    "tile_grid_size": 256,
    # Things that are drawn
    "holes_number_xy": 200,
    "n_segments": 1000,
    "num_holes_range": 1000,
    "num_masks_x": 1000,
    "num_masks_y": 1000,
    "num_flare_circles_range": 100,
    "num_shadows_limit": 100,
    "number_of_patches": 100,
    "shadow_dimension": 100,
    "drop_width": 100,
    "src_radius": 5000,
}
_LOWEST = {"step_factor": 0.005}


def require_modest_parameters(transform: Any) -> None:
    """Reads them off the transform, which has turned them into numbers by now.

    Raises:
        ValueError: If a parameter is past its limit, or asks for too large an image.
    """
    kind = type(transform)
    for name in inspect.signature(kind).parameters:
        highest = _HIGHEST.get(f"{kind.__name__}.{name}") or _HIGHEST.get(name, math.inf)
        lowest = _LOWEST.get(name, -math.inf)
        numbers = list(_numbers_in(getattr(transform, name, None)))

        if not all(map(math.isfinite, numbers)):
            raise ValueError(f"{name} must be a finite number")
        if name in _SIDES and math.prod(_stated_size(transform)) > MAX_ENLARGED_PIXELS:
            raise ValueError(f"it may make an image of {MAX_ENLARGED_PIXELS:,} pixels at most")
        if any(abs(number) > highest for number in numbers):
            raise ValueError(f"{name} must be at most {highest:,}")
        if any(number < lowest for number in numbers):
            raise ValueError(f"{name} must be at least {lowest}")


def require_modest_draw(transform: Any, drawn: Mapping[str, Any]) -> None:
    """Checks what a transform is about to do to one image.

    Raises:
        SampleError: If that is past a limit.
    """
    name = type(transform).__name__
    height, width = drawn["shape"][:2]
    new_height, new_width = _canvas(transform, drawn)
    new_pixels = new_height * new_width

    # An image that is larger already may stay so.
    most_pixels = max(MAX_ENLARGED_PIXELS, height * width)
    longest_side = max(MAX_ENLARGED_SIDE, height, width)
    if new_pixels > most_pixels or max(new_height, new_width) > longest_side:
        raise _too_large(
            f"{name} would make it {new_width:,.0f} by {new_height:,.0f}, and the limits are "
            f"{MAX_ENLARGED_PIXELS:,} pixels and {MAX_ENLARGED_SIDE:,} a side"
        )

    if getattr(transform, "border_mode", None) in _REPEATING_BORDERS:
        matrix = drawn.get("matrix", np.eye(2))
        pixels_of_one_copy = height * width * abs(np.linalg.det(matrix[:2, :2]))
        if new_pixels > _MOST_REPEATS * pixels_of_one_copy:
            raise _too_large(f"{name}'s border would repeat it more than {_MOST_REPEATS} times")

    if len(drawn.get("particle_positions", ())) > _MOST_FOG_PATCHES:
        raise _too_large(
            f"{name} would draw more than {_MOST_FOG_PATCHES:,} patches; thinner fog has more of "
            "them, so raise fog_coef_range"
        )


def require_modest_image(transform: Any, size: tuple[int, int]) -> None:
    """Checks the transforms that do their heavy work while they draw their numbers.

    Raises:
        SampleError: If the image is too large for one of them.
    """
    name = type(transform).__name__
    if name.startswith("Plasma"):
        side = 2 ** math.ceil(math.log2(max(size)))
        if side**2 > MAX_PIXELS:
            raise _too_large(f"{name} would need a pattern of more than {MAX_PIXELS:,} pixels")

    if name == "ThinPlateSpline":
        most_pixels = MAX_PIXELS // transform.num_control_points**2
        if math.prod(size) > most_pixels:
            raise _too_large(f"with these points, {name} takes {most_pixels:,} pixels at most")


def _too_large(reason: str) -> SampleError:
    return SampleError(reason, Cause.TOO_LARGE)


def _numbers_in(value: object) -> Iterator[float]:
    if isinstance(value, Real):
        yield float(value)
    elif isinstance(value, Mapping):
        yield from _numbers_in(list(value.values()))
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _numbers_in(part)


def _stated_size(transform: Any) -> list[float]:
    """Returns the height and width that the parameters alone ask for, if they do."""
    for names in (["size"], ["height", "width"], ["min_height", "min_width"]):
        sides = list(_numbers_in([getattr(transform, name, None) for name in names]))
        if sides:
            return sides
    return []


def _canvas(transform: Any, drawn: Mapping[str, Any]) -> tuple[float, float]:
    """Returns the height and width of the largest image that a transform would make on its way."""
    height, width = drawn["shape"][:2]
    match type(transform).__name__:
        case "RandomScale" | "LongestMaxSize" | "SmallestMaxSize":
            return height * drawn["scale"], width * drawn["scale"]
        case "CropAndPad":
            return drawn["result_shape"]
        case "Perspective" if not transform.keep_size:
            return drawn["max_height"], drawn["max_width"]

    if "output_shape" in drawn:
        return drawn["output_shape"][:2]

    # A crop pads the image first, if it is too small.
    padding = drawn.get("pad_params") or drawn
    return (
        height + padding.get("pad_top", 0) + padding.get("pad_bottom", 0),
        width + padding.get("pad_left", 0) + padding.get("pad_right", 0),
    )

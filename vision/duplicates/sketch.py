"""The few kilobytes by which an image is searched for, without reading its file again."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.duplicates.picture import picture_in
from agenticvision.vision.pixels import Floats, Pixels, gaussian_blur, halve_towards, to_grey

SIDE = 64
"""Of the thumbnail. It is square, so that a stretched copy has the same one."""

SPOTS = 40
SPOT_LENGTH = 32
PLACE_LENGTH = 5

CODE_SCALE = 127
"""The Euclidean length of a spot's code."""

THUMBNAIL_SOFTNESS = 0.65
"""The deviation of the thumbnail's blur, in its pixels."""

_LAYOUT_WAVES = 20
LAYOUT_LENGTH = _LAYOUT_WAVES**2

Codes = NDArray[np.int8]

_SEARCHED_SIDE = 2 * SIDE
_THUMBNAIL_BLUR = 1.2  # Before halving, so that the thumbnail can be resampled without aliasing.
_SIGMAS = 1.8 * 2 ** (np.arange(8) / 3)
_PATCH = 8
_PATCH_STEP = 1.1  # In sigmas.
_MARGIN = 2.5  # In sigmas.
_WAVES_BY_FREQUENCY = sorted(np.ndindex(_PATCH, _PATCH), key=lambda wave: np.hypot(*wave))
_SPOT_WAVES: NDArray[np.intp] = np.array(_WAVES_BY_FREQUENCY[1 : SPOT_LENGTH + 1])
_LAYOUT_SCALE = 400
_FAINT = 2.0  # Grey levels. Fainter relief is not amplified.


def _cosines(count: int, length: int) -> Floats:
    """Returns the first waves of the discrete cosine transform, as rows."""
    return np.asarray(cv2.dct(np.eye(length, dtype=np.float32), flags=cv2.DCT_ROWS).T[:count])


_PATCH_COSINES = _cosines(_PATCH, _PATCH)
_LAYOUT_COSINES = _cosines(_LAYOUT_WAVES, SIDE)


@dataclass(frozen=True, eq=False)
class Sketch:
    """A grey thumbnail of a picture, and its most marked spots, which a crop of it has too.

    Attributes:
        places: For each spot its column, row and size, and whether its patch was mirrored across
            and down to give its code.
        codes: What each spot looks like, whichever way it is flipped. Spare rows are zero.
    """

    thumbnail: NDArray[np.uint8]
    places: NDArray[np.uint8]
    codes: Codes

    @classmethod
    def of(cls, pixels: Pixels) -> "Sketch":
        grey = to_grey(picture_in(pixels).pixels)
        square = exact_resize(grey, _SEARCHED_SIDE, _SEARCHED_SIDE).astype(np.float32)
        smooth = gaussian_blur(square, _THUMBNAIL_BLUR)
        thumbnail = cv2.resize(smooth, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        return cls(np.rint(thumbnail).astype(np.uint8), *_spots_in(square))

    @classmethod
    def from_bytes(cls, values: NDArray[np.uint8]) -> "Sketch":
        spots = values[SIDE * SIDE :].reshape(SPOTS, -1)
        thumbnail = values[: SIDE * SIDE].reshape(SIDE, SIDE)
        return cls(thumbnail, spots[:, :PLACE_LENGTH], spots[:, PLACE_LENGTH:].view(np.int8))

    def to_bytes(self) -> NDArray[np.uint8]:
        spots = np.hstack([self.places, self.codes.view(np.uint8)])
        return np.concatenate([self.thumbnail.ravel(), spots.ravel()])

    @cached_property
    def relief(self) -> Floats:
        return relief_of(self.thumbnail.astype(np.float32))


def exact_resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resizes by areas and moves nothing, as halving an odd side would."""
    while pixels.shape[0] >= 2 * height and pixels.shape[1] >= 2 * width:
        if pixels.shape[0] % 2 or pixels.shape[1] % 2:
            break
        pixels = halve_towards(pixels, pixels.shape[1] // 2, pixels.shape[0] // 2)
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def relief_of(grey: Floats) -> Floats:
    """Returns detail at an even contrast, which a change of brightness or colour hardly alters."""
    detail = grey - cv2.blur(grey, (7, 7))
    energy = cv2.blur(detail * detail, (11, 11))
    return np.asarray(detail / np.sqrt(energy + _FAINT**2), np.float32)


def layout_of(relief: Floats) -> Codes:
    """Returns a vector that is close for pictures with the same things in the same places."""
    waves = (_LAYOUT_COSINES @ relief @ _LAYOUT_COSINES.T).ravel()
    waves *= _LAYOUT_SCALE / (np.linalg.norm(waves) + 1e-3)
    return np.asarray(np.rint(waves).clip(-127, 127), np.int8)


def layout_signs(across: bool, down: bool) -> Codes:
    """Returns what a layout is multiplied by when its picture is flipped."""
    rows, columns = np.indices((_LAYOUT_WAVES, _LAYOUT_WAVES))
    return np.asarray((-1) ** (columns * across + rows * down), np.int8).ravel()


def spot_positions(places: NDArray[np.uint8]) -> Floats:
    """Returns the spots' (x, y), from -0.5 to 0.5."""
    return np.asarray((places[..., :2] + 0.5) / _SEARCHED_SIDE - 0.5, np.float32)


def _spots_in(square: Floats) -> tuple[NDArray[np.uint8], Codes]:
    """Finds blobs as SIFT does. Copies are not rotated, so a far cheaper code will do."""
    blurred = [gaussian_blur(square, _SIGMAS[0])]
    for step in np.sqrt(np.diff(_SIGMAS**2)):
        blurred.append(gaussian_blur(blurred[-1], step))
    scales = np.stack(blurred)
    levels, rows, columns = _strongest_blobs(np.abs(np.diff(scales, axis=0)))

    places = np.zeros((SPOTS, PLACE_LENGTH), np.uint8)
    codes = np.zeros((SPOTS, SPOT_LENGTH), np.int8)
    if len(levels):
        waves = _patch_waves(scales, levels, rows, columns)
        is_mirrored = np.stack([waves[:, 0, 1] < 0, waves[:, 1, 0] < 0], axis=1)
        down, across = _SPOT_WAVES.T
        signs = (-1) ** (is_mirrored[:, :1] * across + is_mirrored[:, 1:] * down)

        # Fine waves are weak in any picture, and are raised to count as much as coarse ones.
        values = waves[:, down, across] * signs * np.hypot(down, across)
        values *= CODE_SCALE / (np.linalg.norm(values, axis=1, keepdims=True) + 1e-6)
        codes[: len(levels)] = np.rint(values)
        places[: len(levels)] = np.column_stack([columns, rows, levels, is_mirrored])
    return places, codes


def _strongest_blobs(responses: Floats) -> NDArray[np.intp]:
    """Returns the level, row and column of each, as three rows."""
    side = _SEARCHED_SIDE
    peaks = cv2.dilate(responses.reshape(-1, side), np.ones((3, 3), np.uint8)).reshape(
        -1, side, side
    )
    is_blob = (responses >= peaks) & (responses > 0.05)
    is_blob[1:] &= responses[1:] >= peaks[:-1]
    is_blob[:-1] &= responses[:-1] >= peaks[1:]

    blobs = np.array(np.unravel_index(np.flatnonzero(is_blob), is_blob.shape))
    sigmas = _SIGMAS[blobs[0]]
    is_inside = np.minimum(blobs[1:], side - 1 - blobs[1:]).min(axis=0) >= _MARGIN * sigmas
    merits = (responses[tuple(blobs)] * sigmas)[is_inside]
    return np.asarray(blobs[:, is_inside][:, np.argsort(-merits, kind="stable")[:SPOTS]])


def _patch_waves(
    scales: Floats, levels: NDArray[np.intp], rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> Floats:
    offsets = (np.arange(_PATCH) - (_PATCH - 1) / 2) * _PATCH_STEP * _SIGMAS[levels, None]
    last = _SEARCHED_SIDE - 1
    xs = np.clip(columns[:, None] + offsets, 0, last)
    ys = np.clip(rows[:, None] + offsets, 0, last)

    # The levels lie one below the other, so that one call cuts all the patches.
    ys += _SEARCHED_SIDE * np.maximum(levels - 2, 0)[:, None]
    map_x = np.tile(xs, _PATCH).astype(np.float32)
    map_y = np.repeat(ys, _PATCH, axis=1).astype(np.float32)
    patches = cv2.remap(scales.reshape(-1, _SEARCHED_SIDE), map_x, map_y, cv2.INTER_LINEAR)
    waves = _PATCH_COSINES @ patches.reshape(-1, _PATCH, _PATCH) @ _PATCH_COSINES.T
    return np.asarray(waves, np.float32)

"""The few pixels that the perceiver looks at, so that its cost hardly grows with the image."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from agenticvision.vision.boxes import Point
from agenticvision.vision.letterbox import bar_shares, trim
from agenticvision.vision.pixels import Floats, Pixels, halve_towards, long_side, resize, to_grey
from agenticvision.vision.synthesis.scale import REFERENCE_SIDE

THUMBNAIL = 160
PATCH = 64
NATIVE_PATCHES = 6
JPEG_BLOCK = 8
TONE_SHARES = (0.0001, 0.003, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 0.997, 0.9999)

_RIM_COLUMNS = THUMBNAIL // 10
_RIM_ROWS = THUMBNAIL * 3 // 20  # Cameras burn their captions in here, sharp on any picture.
_SMOOTHING = (THUMBNAIL // 10, THUMBNAIL // 10)
_FIXED_PLACES = ((0.25, 0.35), (0.5, 0.7), (0.75, 0.35))
_MIN_LOG_ZOOM = -3
_MAX_LOG_ZOOM = 2

# By grey level. Noise shows best in dark tones that are not yet black.
_HIDES_GRAIN = np.interp(range(256), (0, 20, 110, 220, 255), (4, 0, 0, 1, 4)).astype(np.float32)


class PerceiverInputs(NamedTuple):
    """What is kept of an image.

    Attributes:
        thumbnail: The whole scene, for weather and light.
        tones: The quantiles of the thumbnail's brightest and darkest channel.
        patches: Shaped (14, PATCH, PATCH, 3). The first six are the file's own pixels, for noise
            and compression. The others are at a standard size, so that blur and rain are judged
            against the picture, however many pixels it has.
        log_zoom: The image's size against that standard, in octaves.
    """

    thumbnail: Pixels
    tones: Floats
    patches: Pixels
    log_zoom: float


def extract_inputs(pixels: Pixels, reduced: Pixels | None = None) -> PerceiverInputs:
    """Cuts the thumbnail and the patches out of an image, inside any bars that pad it.

    `reduced` saves time if the caller has already halved the image towards the thumbnail.
    """
    if reduced is None:
        reduced = pixels
    reduced = halve_towards(reduced, THUMBNAIL, THUMBNAIL)

    bars = bar_shares(reduced)
    picture = trim(pixels, bars, JPEG_BLOCK)
    thumbnail = resize(trim(reduced, bars), THUMBNAIL, THUMBNAIL)
    zoom = long_side(picture) / REFERENCE_SIDE

    grey = to_grey(thumbnail)
    detail = cv2.blur(np.sqrt(np.abs(cv2.Laplacian(grey, cv2.CV_32F))), _SMOOTHING)
    patches = _native_patches(picture, grey, detail) + _standard_patches(picture, detail, zoom)

    log_zoom = min(max(math.log2(zoom), _MIN_LOG_ZOOM), _MAX_LOG_ZOOM)
    return PerceiverInputs(thumbnail, tones_of(thumbnail), np.stack(patches), log_zoom)


def tones_of(thumbnail: Pixels) -> Floats:
    """Returns the quantiles of each pixel's brightest channel, and then of its darkest."""
    red, green, blue = cv2.split(thumbnail)
    brightest = np.maximum(np.maximum(red, green), blue)
    darkest = np.minimum(np.minimum(red, green), blue)

    quantiles = []
    for channel in (brightest, darkest):
        counts = cv2.calcHist([channel], [0], None, [256], [0, 256])
        quantiles.append(np.searchsorted(counts.cumsum() / channel.size, TONE_SHARES))
    return np.divide(np.concatenate(quantiles), 255, dtype=np.float32)


def _native_patches(picture: Pixels, grey: MatLike, detail: MatLike) -> list[Pixels]:
    """Cuts the file's own pixels: three patches where grain would show best, and three fixed."""
    hidden_by_tone = cv2.blur(cv2.LUT(grey, _HIDES_GRAIN), _SMOOTHING)
    grain_visibility = -detail - hidden_by_tone

    centres = [*_best_places(grain_visibility, across=3, down=1), *_FIXED_PLACES]
    return [_patch(picture, centre, PATCH) for centre in centres]


def _standard_patches(picture: Pixels, detail: MatLike, zoom: float) -> list[Pixels]:
    """Cuts patches where there is most detail, since sky and calm water say nothing of blur."""
    side = max(round(PATCH * zoom), 1)
    centres = _best_places(detail, across=4, down=2)
    return [resize(_patch(picture, centre, side), PATCH, PATCH) for centre in centres]


def _best_places(merit: MatLike, across: int, down: int) -> list[Point]:
    """Returns where a map of the thumbnail peaks in each cell of a grid, as a relative (x, y)."""
    cell_width = (THUMBNAIL - 2 * _RIM_COLUMNS) // across
    cell_height = (THUMBNAIL - 2 * _RIM_ROWS) // down

    places = []
    for top in range(_RIM_ROWS, _RIM_ROWS + down * cell_height, cell_height):
        for left in range(_RIM_COLUMNS, _RIM_COLUMNS + across * cell_width, cell_width):
            cell = merit[top : top + cell_height, left : left + cell_width]
            _, _, _, (x, y) = cv2.minMaxLoc(cell)
            places.append(((left + x + 0.5) / THUMBNAIL, (top + y + 0.5) / THUMBNAIL))
    return places


def _patch(pixels: Pixels, centre: Point, side: int) -> Pixels:
    """Cuts a square around a relative (x, y), and mirrors it out if the image is too small."""
    height, width = pixels.shape[:2]
    x, y = centre
    left = _patch_start(x, width, side)
    top = _patch_start(y, height, side)

    patch = pixels[top : top + side, left : left + side]
    if patch.shape[:2] == (side, side):
        return patch
    padding = ((0, side - patch.shape[0]), (0, side - patch.shape[1]), (0, 0))
    return np.pad(patch, padding, "symmetric")


def _patch_start(centre: float, extent: int, side: int) -> int:
    """Returns a patch's first row or column, inside the image and on the JPEG grid."""
    centred = round(centre * extent - side / 2)
    inside = max(min(centred, extent - side), 0)
    return inside // JPEG_BLOCK * JPEG_BLOCK

"""The few pixels that the perceiver looks at, so that its cost hardly grows with the image."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from agenticvision.vision.letterbox import bar_shares, trim
from agenticvision.vision.pixels import Floats, Pixels, halve_towards, long_side, resize, to_grey
from agenticvision.vision.synthesis.scale import REFERENCE_SIDE

THUMBNAIL = 160
PATCH = 64
NATIVE_PATCHES = 6
JPEG_BLOCK = 8
TONE_SHARES = (0.0001, 0.003, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 0.997, 0.9999)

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
    """`reduced` saves time if the caller has already halved the image towards the thumbnail."""
    reduced = halve_towards(pixels if reduced is None else reduced, THUMBNAIL, THUMBNAIL)
    bars = bar_shares(reduced)
    pixels, reduced = trim(pixels, bars, JPEG_BLOCK), trim(reduced, bars)
    zoom = long_side(pixels) / REFERENCE_SIDE
    thumbnail = resize(reduced, THUMBNAIL, THUMBNAIL)
    grey = to_grey(thumbnail)
    detail = cv2.blur(np.sqrt(np.abs(cv2.Laplacian(grey, cv2.CV_32F))), (THUMBNAIL // 10,) * 2)
    grain_shows = -detail - cv2.blur(cv2.LUT(grey, _HIDES_GRAIN), (THUMBNAIL // 10,) * 2)
    places = [*_best_places(grain_shows, 3, 1), (0.25, 0.35), (0.5, 0.7), (0.75, 0.35)]
    native = [_patch(pixels, centre, PATCH) for centre in places]
    # Sky and calm water say nothing of blur.
    standard = [
        resize(_patch(pixels, centre, max(round(PATCH * zoom), 1)), PATCH, PATCH)
        for centre in _best_places(detail, 4, 2)
    ]
    log_zoom = min(max(math.log2(zoom), -3), 2)
    return PerceiverInputs(thumbnail, tones_of(thumbnail), np.stack(native + standard), log_zoom)


def tones_of(thumbnail: Pixels) -> Floats:
    red, green, blue = cv2.split(thumbnail)
    quantiles = []
    for pick in (np.maximum, np.minimum):
        counts = cv2.calcHist([pick(pick(red, green), blue)], [0], None, [256], [0, 256])
        quantiles.append(np.searchsorted(counts.cumsum() / red.size, TONE_SHARES))
    return np.divide(np.concatenate(quantiles), 255, dtype=np.float32)


def _best_places(merit: MatLike, across: int, down: int) -> list[tuple[float, float]]:
    """Where a map of the thumbnail peaks in each cell of a grid, as a relative (x, y)."""
    rim = THUMBNAIL // 10  # Cameras burn their clocks in here, sharp on any picture.
    width, height = ((THUMBNAIL - 2 * rim) // cells for cells in (across, down))
    places = []
    for top in range(rim, rim + down * height, height):
        for left in range(rim, rim + across * width, width):
            x, y = cv2.minMaxLoc(merit[top : top + height, left : left + width])[3]
            places.append(((left + x + 0.5) / THUMBNAIL, (top + y + 0.5) / THUMBNAIL))
    return places


def _patch(pixels: Pixels, centre: tuple[float, float], side: int) -> Pixels:
    """A square on the JPEG grid around a relative (x, y), mirrored out if the image is small."""
    left, top = (
        max(min(round(share * extent - side / 2), extent - side), 0) // JPEG_BLOCK * JPEG_BLOCK
        for share, extent in zip(centre, pixels.shape[1::-1], strict=True)
    )
    patch = pixels[top : top + side, left : left + side]
    if patch.shape[:2] == (side, side):
        return patch
    missing = ((0, side - patch.shape[0]), (0, side - patch.shape[1]), (0, 0))
    return np.pad(patch, missing, "symmetric")

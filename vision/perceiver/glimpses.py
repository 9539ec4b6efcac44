"""The few pixels that the perceiver looks at, so that its cost hardly grows with the image."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from agenticvision.vision.degrade import REFERENCE_SIDE
from agenticvision.vision.letterbox import bar_shares, trim
from agenticvision.vision.pixels import Floats, Pixels, halve_towards, long_side, resize, to_grey

THUMBNAIL = 160
PATCH = 64
NATIVE_PATCHES = 4
JPEG_BLOCK = 8
TONE_SHARES = (0.0001, 0.003, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 0.997, 0.9999)

_CELLS_ACROSS, _CELLS_DOWN = 4, 2


class Glimpses(NamedTuple):
    """What is kept of an image.

    Attributes:
        thumbnail: The whole scene, for weather and light.
        tones: The quantiles of the thumbnail's brightest and darkest channel.
        patches: Shaped (12, PATCH, PATCH, 3). The first four are the file's own pixels, for noise
            and compression. The others are at a standard size, so that blur and rain are judged
            against the picture, however many pixels it has.
        log_zoom: The image's size against that standard, in octaves.
    """

    thumbnail: Pixels
    tones: Floats
    patches: Pixels
    log_zoom: float


def glimpse(pixels: Pixels, reduced: Pixels | None = None) -> Glimpses:
    """`reduced` saves time if the caller has already halved the image towards the thumbnail."""
    reduced = halve_towards(pixels if reduced is None else reduced, THUMBNAIL, THUMBNAIL)
    bars = bar_shares(reduced)
    pixels, reduced = trim(pixels, bars, JPEG_BLOCK), trim(reduced, bars)
    zoom = long_side(pixels) / REFERENCE_SIDE
    thumbnail = resize(reduced, THUMBNAIL, THUMBNAIL)
    native = [_patch(pixels, (x, y), PATCH) for y in (0.3, 0.7) for x in (0.3, 0.7)]
    standard = [
        resize(_patch(pixels, centre, max(round(PATCH * zoom), 1)), PATCH, PATCH)
        for centre in _busiest_places(thumbnail)
    ]
    log_zoom = min(max(math.log2(zoom), -3), 2)
    return Glimpses(thumbnail, tones_of(thumbnail), np.stack(native + standard), log_zoom)


def tones_of(thumbnail: Pixels) -> Floats:
    red, green, blue = cv2.split(thumbnail)
    quantiles = []
    for pick in (np.maximum, np.minimum):
        counts = cv2.calcHist([pick(pick(red, green), blue)], [0], None, [256], [0, 256])
        quantiles.append(np.searchsorted(counts.cumsum() / red.size, TONE_SHARES))
    return np.divide(np.concatenate(quantiles), 255, dtype=np.float32)


def _busiest_places(thumbnail: Pixels) -> list[tuple[float, float]]:
    """The most detailed place in each cell of a grid: sky and calm water say nothing of blur."""
    edges = np.abs(cv2.Laplacian(to_grey(thumbnail), cv2.CV_32F))
    detail = cv2.blur(np.sqrt(edges), (THUMBNAIL // 10,) * 2)
    rim = THUMBNAIL // 10  # Cameras burn their clocks in here, sharp on any picture.
    width, height = ((THUMBNAIL - 2 * rim) // cells for cells in (_CELLS_ACROSS, _CELLS_DOWN))
    places = []
    for top in range(rim, THUMBNAIL - rim, height):
        for left in range(rim, THUMBNAIL - rim, width):
            x, y = cv2.minMaxLoc(detail[top : top + height, left : left + width])[3]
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

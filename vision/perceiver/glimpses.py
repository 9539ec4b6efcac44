"""The few pixels that the perceiver looks at, so that its cost hardly grows with the image."""

from typing import NamedTuple

import cv2
import numpy as np

from agenticvision.vision.degrade import REFERENCE_SIDE
from agenticvision.vision.pixels import Pixels, long_side, resize, to_grey

THUMBNAIL = 96
PATCH = 64
PATCHES_PER_SCALE = 4
JPEG_BLOCK = 8


class Glimpses(NamedTuple):
    """What is kept of an image.

    Attributes:
        thumbnail: The whole scene, for haze and darkness.
        patches: Shaped (8, PATCH, PATCH, 3). The first four are the file's own pixels, for noise
            and compression. The others are at a standard size, so that blur and rain are judged
            against the picture, however many pixels it has.
        log_zoom: The image's size against that standard, in octaves.
    """

    thumbnail: Pixels
    patches: Pixels
    log_zoom: float


def glimpse(pixels: Pixels) -> Glimpses:
    zoom = long_side(pixels) / REFERENCE_SIDE
    thumbnail = resize(pixels, THUMBNAIL, THUMBNAIL)
    native = [_patch(pixels, (x, y), PATCH) for y in (0.3, 0.7) for x in (0.3, 0.7)]
    standard = [
        resize(_patch(pixels, centre, max(round(PATCH * zoom), 1)), PATCH, PATCH)
        for centre in _busiest_places(thumbnail)
    ]
    return Glimpses(thumbnail, np.stack(native + standard), float(np.clip(np.log2(zoom), -3, 2)))


def _busiest_places(thumbnail: Pixels) -> list[tuple[float, float]]:
    """The most detailed place in each quarter: sky and calm water say nothing about blur."""
    edges = np.abs(cv2.Laplacian(to_grey(thumbnail), cv2.CV_32F))
    detail = cv2.blur(np.sqrt(edges), (THUMBNAIL // 10,) * 2)
    rim, half = THUMBNAIL // 12, THUMBNAIL // 2
    places = []
    for top in (rim, half):
        for left in (rim, half):
            x, y = cv2.minMaxLoc(detail[top : top + half - rim, left : left + half - rim])[3]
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

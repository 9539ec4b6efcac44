"""Tells the pictures that no camera took: cards with a notice, blue screens and colour bars."""

import cv2
import numpy as np

from agenticvision.vision.captions import lines_in
from agenticvision.vision.pixels import Pixels, long_side, quick_resize, scaled_size, size_of

_SIZE = (160, 120)
_READING_SIDE = 800
_SMALLEST_SIDE = 100  # Pixels. Anything smaller is a crop, such as that of a road sign.

_FLAT = 3  # Grey levels between neighbours in the small copy.
_FLAT_SHARE_OF_A_CARD = 0.55
_FLAT_SHARE_OF_A_SCREEN = 0.95
_RIM = 0.2  # Of the height. Cameras write their own captions there.

_INK_CONTRAST = 50
_MOST_LINES = 7  # More make a document.
_LEAST_SHARE_IN_LINES = 0.25  # Of all the ink. The rest may be a logo.
_EVEN_ROW = 4  # Grey levels by which the ground differs along a row.

_LEAST_BARS = 4
_VIVID = 120  # Between a colour's highest and lowest channels.


def is_card(pixels: Pixels) -> bool:
    """It needs nothing else of the camera, and so must not take a night or a sky for a card."""
    if min(size_of(pixels)) < _SMALLEST_SIDE:
        return False

    middle = _without_rims(quick_resize(pixels, *_SIZE))
    steps = cv2.morphologyEx(middle, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    flat_share = np.mean(steps.max(axis=2) <= _FLAT)
    if flat_share < _FLAT_SHARE_OF_A_CARD:
        return False
    if flat_share >= _FLAT_SHARE_OF_A_SCREEN and _is_blue_screen(middle):
        return True
    return _has_bars(middle) or (_has_even_ground(middle) and _has_notice(pixels))


def _without_rims(pixels: Pixels) -> Pixels:
    rim = round(_RIM * len(pixels))
    return pixels[rim:-rim]


def _is_blue_screen(middle: Pixels) -> bool:
    """No sky is so even, and so pure a blue."""
    lowest, usual, highest = np.percentile(middle, (5, 50, 95), axis=(0, 1))
    red, green, blue = usual
    return bool((highest - lowest).max() <= _EVEN_ROW and blue - max(red, green) >= _VIVID)


def _has_bars(middle: Pixels) -> bool:
    top = middle[: len(middle) // 2].astype(np.int16)
    if np.median(np.ptp(top, axis=0).max(axis=1)) > _EVEN_ROW:
        return False

    colours = np.median(top, axis=0)
    vivid = colours[np.ptp(colours, axis=1) >= _VIVID]
    _, widths = np.unique(vivid > _VIVID, axis=0, return_counts=True)
    return bool(np.sum(widths >= len(colours) / 12) >= _LEAST_BARS)


def _has_even_ground(middle: Pixels) -> bool:
    """A card's ground is one colour, or fades evenly, so a plane fits it."""
    rows, columns = np.indices(middle.shape[:2]).reshape(2, -1)
    places = np.column_stack([rows, columns, np.ones_like(rows)])
    colours = cv2.medianBlur(middle, 15).reshape(-1, 3).astype(np.float32)

    is_ground = np.ones(len(colours), bool)
    for _ in range(3):
        plane = np.linalg.lstsq(places[is_ground], colours[is_ground], rcond=None)[0]
        errors = np.abs(places @ plane - colours).max(axis=1)
        is_ground = errors <= np.quantile(errors, 0.7)
    return bool(errors[is_ground].max() <= _EVEN_ROW)


def _has_notice(pixels: Pixels) -> bool:
    size = scaled_size(size_of(pixels), _READING_SIDE / long_side(pixels))
    middle = _without_rims(quick_resize(pixels, *size))
    coarse = cv2.medianBlur(quick_resize(middle, 48, 32), 21)
    ground = cv2.resize(coarse, size_of(middle))
    contrast = np.asarray(cv2.absdiff(middle, ground).max(axis=2), np.uint8)
    if contrast.max() < _INK_CONTRAST:
        return False

    # Halfway to the ink's own strength, letters neither break up nor run together.
    strength = np.percentile(contrast[contrast >= _INK_CONTRAST], 75)
    ink = contrast > max(strength / 2, _INK_CONTRAST / 2)
    lines = [line for line, _ in lines_in(ink, contrast)]
    in_lines = sum(int(ink[line].sum()) for line in lines)
    return 0 < len(lines) <= _MOST_LINES and in_lines >= _LEAST_SHARE_IN_LINES * int(ink.sum())

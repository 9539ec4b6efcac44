"""Takes off an image what copying may have added to it: bars, and specks of black and white."""

from typing import NamedTuple

import cv2
import numpy as np

from agenticvision.vision.pixels import Pixels, to_grey

_LINES_SAMPLED = 96
_FLAT = 4  # Grey levels.
_RIPPLE = 12  # Compression leaves this much in a bar, next to the picture.
_MOST_FILL_OF_A_BAR = 0.06
_LEAST_FILL_OF_AN_EDGE = 0.5
_SOFT_EDGE = 2  # Pixels over which a bar fades into the picture.
_THINNEST_BAR = 3
_LEAST_SHARE_LEFT = 0.2

_SPECK_CONTRAST = 60
_CALM = 12
_LEAST_SHARE_OF_SPECKS = 0.0008
_LEAST_SPECKLED_CELLS = 0.6
_SPECK_CELLS = (6, 6)


class Picture(NamedTuple):
    """What an image shows.

    Attributes:
        pixels: The part inside any bars, without specks.
        box: Where that lies in the image: left, top, width and height, as shares.
    """

    pixels: Pixels
    box: tuple[float, float, float, float]
    is_speckled: bool

    @property
    def bar_share(self) -> float:
        return 1 - self.box[2] * self.box[3]


def picture_in(pixels: Pixels) -> Picture:
    """Returns the picture that an image shows, however it was padded."""
    height, width = pixels.shape[:2]
    is_speckled = _is_speckled(pixels)
    if is_speckled:
        pixels = without_specks(pixels)

    left, top, right, bottom = 0, 0, width, height
    for _ in range(2):  # A padded picture may have been padded again.
        above, below = _bars(pixels[top:bottom, left:right])
        top, bottom = top + above, bottom - below
        before, after = _bars(pixels[top:bottom, left:right].swapaxes(0, 1))
        left, right = left + before, right - after
        if not above + below + before + after:
            break

    box = (left / width, top / height, (right - left) / width, (bottom - top) / height)
    return Picture(pixels[top:bottom, left:right], box, is_speckled)


def without_specks(pixels: Pixels) -> Pixels:
    """Removes salt-and-pepper noise, and with it the finest detail."""
    return np.asarray(cv2.medianBlur(pixels, 3), np.uint8)


def _is_speckled(pixels: Pixels) -> bool:
    """Whether lone pixels stand out all over the image, unlike glints or distant lamps."""
    grey = to_grey(pixels[: pixels.shape[0] // 2 + 1, : pixels.shape[1] // 2 + 1][:400, :400])
    median = cv2.medianBlur(grey, 3)
    stands_out = cv2.absdiff(grey, median) > _SPECK_CONTRAST
    if np.count_nonzero(stands_out) < _LEAST_SHARE_OF_SPECKS * grey.size:
        return False

    relief = cv2.morphologyEx(median, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    specks = (stands_out & (relief < _CALM)).astype(np.float32)
    shares = cv2.resize(specks, _SPECK_CELLS, interpolation=cv2.INTER_AREA)
    return bool(np.mean(shares > _LEAST_SHARE_OF_SPECKS / 2) > _LEAST_SPECKLED_CELLS)


def _bars(pixels: Pixels) -> tuple[int, int]:
    """Returns the heights of the bars at the top and the bottom.

    A bar ends in a straight edge, which a night sky does not. Bars come in pairs, but for the grey
    or black one that some detectors put after the picture.
    """
    lines = pixels[:, :: max(pixels.shape[1] // _LINES_SAMPLED, 1)]
    colour = np.sort(lines[-1], axis=0)[lines.shape[1] // 2].astype(np.int16)
    if np.mean(np.abs(lines[-1] - colour) > _FLAT) > _MOST_FILL_OF_A_BAR:
        return 0, 0

    level = to_grey(colour.astype(np.uint8).reshape(1, 1, 3)).astype(np.int16)
    departure = np.abs(to_grey(np.ascontiguousarray(lines)) - level)
    top, has_top_edge = _flat_rows(departure)
    bottom, has_bottom_edge = _flat_rows(departure[::-1])

    if min(top, bottom) < _THINNEST_BAR:
        is_padding = has_bottom_edge and bottom >= _THINNEST_BAR and np.ptp(colour) <= _FLAT
        top, bottom = 0, bottom if is_padding else 0
    elif not (has_top_edge and has_bottom_edge):
        # Where the picture is as dark as its bar, the other bar tells the height.
        has_edge = has_top_edge if top < bottom else has_bottom_edge
        top = bottom = min(top, bottom) if has_edge or abs(top - bottom) <= _SOFT_EDGE else 0

    leaves_enough = top + bottom < (1 - _LEAST_SHARE_LEFT) * len(pixels)
    return (top, bottom) if leaves_enough else (0, 0)


def _flat_rows(departure: Pixels) -> tuple[int, bool]:
    """Returns how many rows from the first are flat, and whether a straight edge ends them."""
    is_rippled = np.mean(departure > _RIPPLE, axis=1) > _MOST_FILL_OF_A_BAR
    fill = np.mean(departure > _FLAT, axis=1)
    count = int(np.argmax(is_rippled | (fill > _LEAST_FILL_OF_AN_EDGE)))
    before = fill[max(count - _SOFT_EDGE - 1, 0)]
    after = fill[count : count + _SOFT_EDGE + 1].max()
    return count, bool(after - before > _LEAST_FILL_OF_AN_EDGE)

"""Finds the picture inside the flat bars that video players and dataset exports pad it with."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.pixels import Pixels, to_grey

_FLAT = 10  # Grey levels; compression leaves ripples in a bar.
_SOFT_EDGE = 2  # Pixels over which a bar fades into the picture.
_MIN_LENGTH = 32  # Pixels. A smaller image is not searched for bars.
_MAX_BAR_SHARE = 0.4
_MAX_FILL_OF_A_BAR = 0.1  # A little is allowed in a bar, such as a caption or speckle.
_MIN_FILL_AT_THE_EDGE = 0.6

_MOST_NESTED = 2  # Such as a player's bars inside a coloured frame.
_COLUMNS_READ = 256
_BLACK = 24
_EVEN = 2  # Grey levels. Most of a bar is this even, and a dark street is not.
_MIN_EVENNESS = 0.65
_MAX_TINT = 12  # Between the channels of a grey or white bar.
_THIN_SHARE = 0.03  # A frame of any colour is no wider than this.
_MAX_FILL_OF_TEXT = 0.75  # Of a row through a caption.
_MIN_STEP_AT_THE_EDGE = 0.35  # In the share of a row that is picture.
_RINGING = 8  # Pixels, the size of a JPEG block.

Window = tuple[slice, slice]
"""Some rows and columns of an image."""


def picture_window(pixels: Pixels) -> Window:
    """Returns the rows and columns inside the bars, to the pixel.

    A black bar may stand alone, and may hold a caption. Bars of other colours come in pairs.
    """
    height, width = pixels.shape[:2]
    rows = slice(0, height)
    columns = slice(0, width)
    for _ in range(_MOST_NESTED):
        before = rows, columns
        rows = _narrowed(rows, pixels[rows, columns])
        columns = _narrowed(columns, pixels[rows, columns].swapaxes(0, 1))
        if (rows, columns) == before:
            break
    return rows, columns


def bar_shares(reduced: Pixels, margin: int = _SOFT_EDGE) -> tuple[float, float]:
    """Returns the top bar's share of the height, and the left bar's share of the width.

    `margin` pixels are added to each bar, to be clear of its edge.
    """
    grey = to_grey(reduced)
    height, width = grey.shape

    rows = _bar_size(grey, margin)
    between_bars = grey[rows : height - rows]
    columns = _bar_size(between_bars.T, margin)
    return rows / height, columns / width


def trim(pixels: Pixels, shares: tuple[float, float], multiple: int = 1) -> Pixels:
    """Cuts at least these shares off opposite sides, in whole multiples of some pixels."""
    height, width = pixels.shape[:2]
    top_share, left_share = shares
    top = multiple * math.ceil(top_share * height / multiple)
    left = multiple * math.ceil(left_share * width / multiple)

    picture = pixels[top : height - top, left : width - left]
    return picture if picture.size else pixels


class _Margin(NamedTuple):
    """The flat rows at one side of an image.

    Attributes:
        evenness: For each row, the share of its pixels that have just that colour.
        bar: How many rows lie before a straight edge, or 0 if there is none.
    """

    colour: NDArray[np.float64]
    evenness: NDArray[np.float64]
    bar: int


def _narrowed(span: slice, pixels: Pixels) -> slice:
    """Returns the span of these rows, less any bars at the top and bottom."""
    height, width = pixels.shape[:2]
    if min(height, width) < _MIN_LENGTH:
        return span

    thinned = np.ascontiguousarray(pixels[:, :: max(width // _COLUMNS_READ, 1)])
    top = _margin_of(thinned)
    bottom = _margin_of(thinned[::-1])
    return slice(
        span.start + _bar_of(top, bottom, height), span.stop - _bar_of(bottom, top, height)
    )


def _margin_of(pixels: Pixels) -> _Margin:
    """Looks at the top of an image."""
    colour = np.median(pixels[0], axis=0)
    depth = round(_MAX_BAR_SHARE * len(pixels))
    grey = to_grey(np.ascontiguousarray(pixels[: depth + _SOFT_EDGE + 1])).astype(np.int16)
    difference = np.abs(grey - int(np.median(grey[0])))
    fill = (difference > _FLAT).mean(axis=1)
    evenness = (difference <= _EVEN).mean(axis=1)

    flat = int(np.argmax(np.r_[fill[:depth] > _MAX_FILL_OF_TEXT, True]))
    before = fill[:flat]
    after = fill[_SOFT_EDGE + 1 :][:flat]
    edges = np.flatnonzero(after - before >= _MIN_STEP_AT_THE_EDGE) + 1
    edges = edges[[np.median(fill[:edge]) <= _MIN_STEP_AT_THE_EDGE for edge in edges]]
    if len(edges) == 0:
        return _Margin(colour, evenness, 0)

    # Earlier edges are those of captions. Compression blurs the last, so take its steepest part.
    start = max(edges[-1] - _SOFT_EDGE - 1, 0)
    profile = difference[start : edges[-1] + _RINGING].mean(axis=1)
    bar = int(start + np.argmax(np.diff(profile)) + 1)
    return _Margin(colour, evenness, bar if evenness[:bar].mean() >= _MIN_EVENNESS else 0)


def _bar_of(margin: _Margin, opposite: _Margin, length: int) -> int:
    is_same_colour = np.abs(margin.colour - opposite.colour).max() <= _FLAT
    if margin.colour.max() <= _BLACK:
        # A night sky hides the edge of its bar, which is then as wide as the other.
        if margin.bar or not (is_same_colour and opposite.bar):
            return margin.bar
        return opposite.bar if margin.evenness[: opposite.bar].min() >= _MIN_EVENNESS else 0

    is_pair = is_same_colour and opposite.bar and abs(margin.bar - opposite.bar) <= length // 20
    is_padding = np.ptp(margin.colour) <= _MAX_TINT or margin.bar <= _THIN_SHARE * length
    return margin.bar if is_pair and is_padding else 0


def _bar_size(grey: NDArray[np.uint8], margin: int) -> int:
    """Returns the height of the bars at the top and bottom, or 0 if there are none.

    Bars come in pairs and end in a straight edge, which a night sky does not.
    """
    height = len(grey)
    if height < _MIN_LENGTH or np.ptp(grey[[0, -1]]) > _FLAT:
        return 0

    is_picture = np.abs(grey.astype(np.int16) - int(grey[0, 0])) > _FLAT
    fill = is_picture.mean(axis=1)
    is_picture_row = fill > _MAX_FILL_OF_A_BAR
    top = int(np.argmax(is_picture_row))
    bottom = int(np.argmax(is_picture_row[::-1]))

    bar = max(top, bottom)
    edge = bar + _SOFT_EDGE
    is_pair = min(top, bottom) > 0 and abs(top - bottom) <= height // 20
    if not is_pair or edge >= _MAX_BAR_SHARE * height:
        return 0

    has_straight_edges = min(fill[edge], fill[-edge - 1]) > _MIN_FILL_AT_THE_EDGE
    return bar + margin if has_straight_edges else 0

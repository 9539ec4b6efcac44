"""Finds the lines of text that cameras burn in near the top and bottom of their pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.letterbox import Window
from agenticvision.vision.pixels import Pixels, shrink_to, size_of

Grey = NDArray[np.uint8]
Mask = NDArray[np.bool_]

_WORKING_SIDE = 1280
_BAND_SHARE = 0.2  # Of the height, at the top and at the bottom.


class _Ink(NamedTuple):
    """How strong a glyph is at least, and by how much it stands out, in grey levels."""

    shade: int
    contrast: int


_LIGHT_INKS = (_Ink(150, 70), _Ink(205, 70))
_WHITE_INKS = (_Ink(225, 20), _Ink(242, 8))
_DARK_INKS = (_Ink(150, 70),)
_INK_SPREAD = 20  # Between the glyphs of one line.
_LEAST_GLYPH_HEIGHT = 5
_GLYPH_GAP = 0.7  # Of a glyph's height, on either side of it.

_LEAST_GLYPHS = 4
_LEAST_LINE_LENGTH = 2  # Times its height.
_LEAST_SHARE_ALIGNED = 0.65
_BASELINE_TOLERANCE = 0.12  # Of the line's height.
# Windows, posts and road markings also stand in rows, but are plain blocks.
_LEAST_SHARE_INTRICATE = 0.35

_FLAT = 14  # Grey levels.
_PLATE_SHARE = 0.7  # Of the pixels around the ink, that have one shade.
_MOST_PLATE_MARGIN = 1.5  # Times the line's height.
_MOST_PLATE_BEYOND = 0.15
_OUTLINE_LEVEL = 90
_OUTLINE_WIDTH = 0.2  # Of the line's height.


@dataclass(frozen=True)
class Caption:
    """A line of text. `mask` has its ink, and any outline or plate, within `window`."""

    window: Window
    mask: Mask


def find_captions(picture: Pixels) -> list[Caption]:
    """Returns the level lines of light text, and of dark text on a flat ground.

    They may overlap. A sign in the scene that is as level and as sharp may be taken for one.
    """
    reduced = shrink_to(picture, _WORKING_SIDE)
    height = len(reduced)
    band_height = round(_BAND_SHARE * height)
    if band_height < 2 * _LEAST_GLYPH_HEIGHT:
        return []

    captions = []
    for top in (0, height - band_height):
        band = reduced[top : top + band_height]
        for caption in _captions_in(band):
            rows, columns = caption.window
            window = slice(rows.start + top, rows.stop + top), columns
            captions.append(_enlarged(Caption(window, caption.mask), reduced, picture))
    return captions


def _captions_in(band: Pixels) -> Iterator[Caption]:
    red, green, blue = cv2.split(band)
    brightness = np.maximum(np.maximum(red, green), blue)  # Yellow text is as bright as white.
    whiteness = np.minimum(np.minimum(red, green), blue)  # White text shows against a blue sky.

    for shades, inks in ((brightness, _LIGHT_INKS), (whiteness, _WHITE_INKS)):
        for ink, line, glyph_height in _lines_of(shades, inks):
            plate = _plate_around(line, shades, ink, glyph_height)
            yield plate or _lettering(line, brightness, ink, glyph_height)

    # Branches and windows are dark too, so dark text counts only on a flat ground.
    darkness = 255 - brightness
    for ink, line, glyph_height in _lines_of(darkness, _DARK_INKS):
        if _ground_of(darkness[line], ink[line]) is not None:
            plate = _plate_around(line, darkness, ink, glyph_height)
            yield plate or _lettering(line, darkness, ink, glyph_height)


def _lines_of(shades: Grey, inks: Sequence[_Ink]) -> Iterator[tuple[Mask, Window, int]]:
    """Yields each line that is written in one of these inks, after the pixels that have it."""
    widest_stroke = max(len(shades) // 10, 7) | 1
    kernel = np.ones((widest_stroke, widest_stroke), np.uint8)
    contrast = cv2.morphologyEx(shades, cv2.MORPH_TOPHAT, kernel)

    for least in inks:
        ink = (shades > least.shade) & (contrast > least.contrast)
        if ink.any():
            yield from ((ink, line, height) for line, height in lines_in(ink, shades))


def lines_in(ink: Mask, shades: Grey) -> Iterator[tuple[Window, int]]:
    """Yields each row of glyphs that reads as text, with the height of its glyphs."""
    components = cv2.connectedComponentsWithStats(ink.view(np.uint8))
    numbers, stats = (np.asarray(table, np.int32) for table in components[1:3])
    _, _, widths, heights, _ = stats.T
    is_glyph = (heights >= _LEAST_GLYPH_HEIGHT) & (heights < len(ink) / 2) & (widths < 8 * heights)
    glyphs = np.flatnonzero(is_glyph[1:]) + 1  # The first component is the ground.

    for row in _rows_of(glyphs, stats, ink.shape):
        _, tops, widths, heights, _ = stats[row].T
        height = int(np.median(heights))
        is_aligned = _is_aligned(tops + heights, heights, height)
        if widths[is_aligned].sum() < _LEAST_SHARE_ALIGNED * widths.sum():
            continue

        aligned = row[is_aligned]
        line = _window_around(stats[aligned])
        is_long = line[1].stop - line[1].start >= _LEAST_LINE_LENGTH * height
        if is_long and _reads_as_text(aligned, numbers, stats, shades):
            yield line, height


def _rows_of(
    glyphs: NDArray[np.intp], stats: NDArray[np.int32], shape: tuple[int, ...]
) -> Iterator[NDArray[np.intp]]:
    """Groups the glyphs whose middles lie side by side."""
    bridges = np.zeros(shape, np.uint8)
    for left, top, width, height, _ in stats[glyphs].tolist():
        gap = round(_GLYPH_GAP * height)
        rows = slice(top + height // 4, top + height - height // 4)
        bridges[rows, max(left - gap, 0) : left + width + gap] = 1

    _, row_numbers = cv2.connectedComponents(bridges, connectivity=4)
    lefts, tops, _, heights, _ = stats[glyphs].T
    row_of_glyph = row_numbers[tops + heights // 2, lefts]
    for row_number in np.flatnonzero(np.bincount(row_of_glyph) >= _LEAST_GLYPHS):
        yield glyphs[row_of_glyph == row_number]


def _is_aligned(bottoms: NDArray[np.int32], heights: NDArray[np.int32], height: int) -> Mask:
    """Letters stand on the baseline, or reach a little below it."""
    offsets = bottoms - np.median(bottoms)
    tolerance = max(_BASELINE_TOLERANCE * height, 1)
    stands = (np.abs(offsets) <= tolerance) & (heights >= 0.6 * height)
    descends = (offsets > 0) & (offsets <= 0.45 * height) & (heights >= 0.9 * height)

    is_aligned = (stands | descends) & (heights <= 1.7 * height)
    return is_aligned if stands.mean() >= _LEAST_SHARE_ALIGNED else np.zeros_like(stands)


def _reads_as_text(
    glyphs: NDArray[np.intp], numbers: NDArray[np.int32], stats: NDArray[np.int32], shades: Grey
) -> bool:
    """Letters have one ink, and many are crossed twice, both by a row and by a column."""
    peaks = []
    intricate_width = 0
    for glyph in glyphs:
        window = _window_around(stats[[glyph]])
        shape = numbers[window] == glyph
        peaks.append(shades[window][shape].max())
        if min(_strokes_across(shape), _strokes_across(shape.T)) > 1:
            intricate_width += shape.shape[1]

    faintest, brightest = np.percentile(peaks, (15, 85))
    if len(glyphs) < _LEAST_GLYPHS or brightest - faintest > _INK_SPREAD:
        return False

    total_width = stats[glyphs, cv2.CC_STAT_WIDTH].sum()
    return bool(intricate_width >= _LEAST_SHARE_INTRICATE * total_width)


def _strokes_across(shape: Mask) -> int:
    """Returns how many strokes a quarter of the rows cross, at least."""
    strokes = shape[:, 0] + (shape[:, 1:] > shape[:, :-1]).sum(axis=1)
    return int(np.sort(strokes)[-max(len(strokes) // 4, 1)])


def _window_around(stats: NDArray[np.int32]) -> Window:
    lefts, tops, widths, heights, _ = stats.T
    rows = slice(int(tops.min()), int((tops + heights).max()))
    return rows, slice(int(lefts.min()), int((lefts + widths).max()))


def _ground_of(shades: Grey, ink: Mask) -> int | None:
    """Returns the shade between the glyphs, if it is flat."""
    near_ink = cv2.dilate(ink.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    ground = shades[~near_ink].astype(int)
    if ground.size == 0:
        return None
    shade = int(np.median(ground))
    return shade if np.mean(np.abs(ground - shade) <= _FLAT) >= _PLATE_SHARE else None


def _plate_around(line: Window, shades: Grey, ink: Mask, glyph_height: int) -> Caption | None:
    """Returns the flat box behind a line. A flat sky or road is none, since it does not end."""
    ground = _ground_of(shades[line], ink[line])
    if ground is None:
        return None
    is_plate = (np.abs(shades.astype(np.int16) - ground) <= _FLAT) | ink

    rows, columns = line
    plate_rows = _grown(rows, is_plate[:, columns].mean(axis=1) >= _PLATE_SHARE / 2)
    margins = rows.start - plate_rows.start, plate_rows.stop - rows.stop
    if max(margins) > _MOST_PLATE_MARGIN * glyph_height:
        return None

    # A plate ends in a straight edge, where the flat part of a road or bonnet fades out.
    beyond = [row for row in (plate_rows.start - 2, plate_rows.stop + 1) if 0 <= row < len(ink)]
    if is_plate[beyond, columns].mean(axis=1).min(initial=1) > _MOST_PLATE_BEYOND:
        return None

    # Glyphs have soft edges, so the plate's own margin tells best how far it reaches sideways.
    is_flat_column = is_plate[plate_rows].mean(axis=0) >= _PLATE_SHARE
    plate = plate_rows, _grown(columns, is_flat_column, gap=glyph_height // 3)
    return Caption(plate, np.ones(shades[plate].shape, bool))


def _grown(span: slice, is_plate: Mask, gap: int = 0) -> slice:
    """Extends a span both ways while it is plate, across interruptions of up to `gap`."""
    before = _run_length(is_plate[: span.start][::-1], gap)
    after = _run_length(is_plate[span.stop :], gap)
    return slice(span.start - before, span.stop + after)


def _run_length(is_plate: Mask, gap: int) -> int:
    ends = np.r_[0, np.flatnonzero(is_plate) + 1]
    breaks = np.flatnonzero(np.diff(ends) > gap + 1)
    return int(ends[breaks[0]] if len(breaks) else ends[-1])


def _lettering(line: Window, shades: Grey, ink: Mask, glyph_height: int) -> Caption:
    """Returns a line's ink with its outline, so that the scene between the letters is left."""
    rows, columns = line
    above = glyph_height // 3
    window = (
        slice(max(rows.start - above, 0), min(rows.stop + above, len(ink))),
        slice(max(columns.start - glyph_height, 0), min(columns.stop + glyph_height, ink.shape[1])),
    )

    outline_width = max(round(_OUTLINE_WIDTH * glyph_height), 2)
    near_ink = _dilated(ink[window], outline_width)
    outline = near_ink & (shades[window] < _OUTLINE_LEVEL)
    return Caption(window, _dilated(ink[window], 1) | outline)


def _dilated(mask: Mask, radius: int) -> Mask:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
    return np.asarray(cv2.dilate(mask.astype(np.uint8), disc) > 0)


def _enlarged(caption: Caption, reduced: Pixels, picture: Pixels) -> Caption:
    """Returns a caption of the reduced picture as it lies in the whole one."""
    if reduced is picture:
        return caption

    x_factor, y_factor = np.divide(size_of(picture), size_of(reduced))
    rows, columns = caption.window
    rows = slice(round(rows.start * y_factor), round(rows.stop * y_factor))
    columns = slice(round(columns.start * x_factor), round(columns.stop * x_factor))

    size = columns.stop - columns.start, rows.stop - rows.start
    mask = cv2.resize(caption.mask.astype(np.float32), size) > 0
    return Caption((rows, columns), mask)

"""Runs a restorer on a large image piece by piece, in bounded memory and without seams."""

from collections.abc import Callable

import cv2
import numpy as np

from agenticvision.vision.pixels import Floats, Pixels

_OVERLAP = 128  # Pixels of the result that neighbouring tiles share.


def in_tiles(
    function: Callable[[Pixels], Pixels], pixels: Pixels, tile: int, scale: int = 1
) -> Pixels:
    """Applies `function` to tiles of at most `tile` pixels a side, which fade into each other."""
    height, width = pixels.shape[:2]
    if max(height, width) <= tile:
        return function(pixels)

    overlap = min(_OVERLAP // scale, tile // 2)
    # The outer quarter is dropped: there the function saw the tile's edge.
    fade = np.clip(np.linspace(-0.5, 1.5, overlap * scale, dtype=np.float32), 0, 1)
    result = np.zeros((height * scale, width * scale, 3), np.uint8)

    # Row by row, since fading both ways at once leaves a step where four tiles meet.
    for top in _starts(height, tile, overlap):
        row = np.zeros_like(result[top * scale : (top + tile) * scale])
        for left in _starts(width, tile, overlap):
            piece = function(pixels[top : top + tile, left : left + tile])
            _lay_on(row[:, left * scale :], piece, fade_from_left=fade if left else None)
        _lay_on(result[top * scale :], row, fade_from_top=fade if top else None)
    return result


def _starts(length: int, tile: int, overlap: int) -> range:
    return range(0, max(length - overlap, 1), tile - overlap)


def _lay_on(
    canvas: Pixels,
    piece: Pixels,
    fade_from_left: Floats | None = None,
    fade_from_top: Floats | None = None,
) -> None:
    """Lays `piece` on the canvas's top left corner."""
    height, width = piece.shape[:2]
    opacity = np.ones((height, width), np.float32)
    if fade_from_left is not None:
        opacity[:, : len(fade_from_left)] = fade_from_left
    if fade_from_top is not None:
        opacity[: len(fade_from_top)] = fade_from_top[:, None]

    window = canvas[:height, :width]
    window[:] = cv2.blendLinear(piece, window, opacity, 1 - opacity)

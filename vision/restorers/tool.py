"""The contract that every restoration tool meets."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Floats, Pixels, to_grey

ImageFunction = Callable[[Pixels], Pixels]

_MARGIN = 64  # Pixels of the result that neighbouring tiles share, on each side of their border.


@dataclass(frozen=True)
class RestorationTool:
    """Treats a degradation without cropping or shifting, so that labels stay valid.

    Attributes:
        function: Takes and returns RGB bytes shaped (height, width, 3).
        scale: How many times as wide and as high its result is.
        also: Other kinds that it removes on the way.
        tile: The longest side that `function` is given; None if it needs the whole image.
        size_multiple: `function` gets images padded to a multiple of this.
        version: Changes when its results do, such as a checksum of its weights.
        load: Fetches and checks what it needs, so that a run fails before it starts.
    """

    name: str
    kind: Kind
    function: ImageFunction
    scale: int = 1
    also: tuple[Kind, ...] = ()
    tile: int | None = None
    size_multiple: int = 1
    version: str = ""
    load: Callable[[], object] = lambda: None

    def __call__(self, pixels: Pixels) -> Pixels:
        if self.tile:
            result = in_tiles(self._on_piece, pixels, self.tile, self.scale)
        else:
            result = self._on_piece(pixels)
        # Networks that learned on colour tint infrared frames.
        return np.repeat(to_grey(result)[..., None], 3, axis=2) if _is_grey(pixels) else result

    def _on_piece(self, pixels: Pixels) -> Pixels:
        height, width = pixels.shape[:2]
        # Always a copy, so that a function which works in place spoils nothing.
        padded = cv2.copyMakeBorder(
            pixels,
            0,
            -height % self.size_multiple,
            0,
            -width % self.size_multiple,
            cv2.BORDER_REFLECT,
        )
        result = np.asarray(self.function(np.asarray(padded, np.uint8)))
        expected = (padded.shape[0] * self.scale, padded.shape[1] * self.scale, 3)
        if result.shape != expected or result.dtype != np.uint8:
            raise ValueError(f"expected uint8 {expected}, got {result.dtype} {result.shape}")
        return np.ascontiguousarray(result[: height * self.scale, : width * self.scale])


def in_tiles(function: ImageFunction, pixels: Pixels, tile: int, scale: int = 1) -> Pixels:
    """Applies `function` in bounded memory. Tiles overlap and fade into each other."""
    height, width = pixels.shape[:2]
    if max(height, width) <= tile:
        return function(pixels)
    overlap = min(2 * _MARGIN // scale, tile // 2)
    # The outer quarter is dropped: there the function saw the tile's edge.
    fade = np.clip(np.linspace(-0.5, 1.5, overlap * scale, dtype=np.float32), 0, 1)
    tops, lefts = (range(0, max(side - overlap, 1), tile - overlap) for side in (height, width))
    result = np.zeros((height * scale, width * scale, 3), np.uint8)
    # Row by row, since fading both ways at once leaves a step where four tiles meet.
    for top in tops:
        row = np.zeros_like(result[top * scale : (top + tile) * scale])
        for left in lefts:
            piece = function(pixels[top : top + tile, left : left + tile])
            _fade_in(piece, row[:, left * scale :], fade[None, :] if left else None)
        _fade_in(row, result[top * scale :], fade[:, None] if top else None)
    return result


def _fade_in(piece: Pixels, canvas: Pixels, fade: Floats | None) -> None:
    """Lays `piece` on the canvas's top left corner. `fade` is a row or a column."""
    place, share = canvas[: piece.shape[0], : piece.shape[1]], np.ones(piece.shape[:2], np.float32)
    if fade is not None:
        share[np.s_[:, : fade.size] if len(fade) == 1 else np.s_[: fade.size]] = fade
    place[:] = cv2.blendLinear(piece, place, share, 1 - share)


def _is_grey(pixels: Pixels) -> bool:
    return not any(np.ptp(pixels[::step, ::step], axis=2).any() for step in (16, 1))

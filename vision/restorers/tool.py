"""The contract that every restoration tool meets."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels, grey_to_rgb, to_grey
from agenticvision.vision.restorers.tiles import in_tiles

ImageFunction = Callable[[Pixels], Pixels]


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

    def treats(self, kind: Kind) -> bool:
        """Returns whether it removes `kind`, as its own job or on the way."""
        return kind == self.kind or kind in self.also

    def __call__(self, pixels: Pixels) -> Pixels:
        """Returns the treated image. Raises `ValueError` if `function` breaks the contract."""
        if self.tile:
            result = in_tiles(self._treat_piece, pixels, self.tile, self.scale)
        else:
            result = self._treat_piece(pixels)

        if _is_grey(pixels):  # Networks that learned on colour tint infrared frames.
            return grey_to_rgb(to_grey(result))
        return result

    def _treat_piece(self, pixels: Pixels) -> Pixels:
        height, width = pixels.shape[:2]
        extra_rows = -height % self.size_multiple
        extra_columns = -width % self.size_multiple
        # Always a copy, so that a function which works in place spoils nothing.
        padded = cv2.copyMakeBorder(pixels, 0, extra_rows, 0, extra_columns, cv2.BORDER_REFLECT)

        result = np.asarray(self.function(np.asarray(padded, np.uint8)))
        expected = (padded.shape[0] * self.scale, padded.shape[1] * self.scale, 3)
        if result.shape != expected or result.dtype != np.uint8:
            raise ValueError(f"expected uint8 {expected}, got {result.dtype} {result.shape}")

        return np.ascontiguousarray(result[: height * self.scale, : width * self.scale])


def _is_grey(pixels: Pixels) -> bool:
    # A sparse sample settles it for nearly every colour image, at a fraction of the cost.
    return not _has_colour(pixels[::16, ::16]) and not _has_colour(pixels)


def _has_colour(pixels: Pixels) -> bool:
    return bool(np.ptp(pixels, axis=2).any())

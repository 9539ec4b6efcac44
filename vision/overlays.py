"""Finds what was laid over a camera's picture: flat bars at its sides, and burnt-in captions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.captions import Caption, find_captions
from agenticvision.vision.letterbox import Window, picture_window
from agenticvision.vision.pixels import Pixels


@dataclass(frozen=True)
class Overlays:
    """The parts of an image that no light of the scene has made.

    Attributes:
        shape: The image's height and width.
        picture: The rows and columns inside the bars.
        captions: Those that lie on the picture, counted from its corner.
    """

    shape: tuple[int, int]
    picture: Window
    captions: tuple[Caption, ...]

    def picture_mask(self) -> NDArray[np.bool_]:
        """Returns which pixels are neither bar nor caption."""
        mask = np.zeros(self.shape, bool)
        inside = mask[self.picture]
        inside[:] = True
        for caption in self.captions:
            inside[caption.window] &= ~caption.mask
        return mask


def find_overlays(pixels: Pixels) -> Overlays:
    """Finds the bars and captions of one image, without a model. It does not find logos."""
    height, width = pixels.shape[:2]
    picture = picture_window(pixels)
    return Overlays((height, width), picture, tuple(find_captions(pixels[picture])))

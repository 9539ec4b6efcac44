"""How coarsely an image was compressed, even if it has been saved in a better quality since."""

import cv2
import numpy as np

from agenticvision.vision.images import LoadedImage
from agenticvision.vision.pixels import to_grey

_BLOCK = 8
_MOST_SIDE = 640
_FINEST_STEP = 2  # A finer one is lost in the rounding of the pixels.
_STEP_OF_OTHER_CODECS = 14
_OTHER_CODECS = ("AVIF", "GIF", "HEIF", "WEBP")
_LEAST_BLOCKS = 30
_LEAST_FIT = 0.4
_UNCLIPPED = 112  # Grey levels from the middle.

_STEPS = np.arange(_FINEST_STEP + 1, 100)
_SUMS = np.arange(255 * _BLOCK + 1)
_LATTICES = np.cos(2 * np.pi * (_SUMS - 128 * _BLOCK) / _STEPS[:, None]).astype(np.float32)


def quantiser_step(image: LoadedImage) -> int:
    """Returns the step to which JPEG rounded each block's mean: 16 at quality 50, and 8 at 75."""
    least_step = _STEP_OF_OTHER_CODECS if image.format in _OTHER_CODECS else _FINEST_STEP
    rows, columns = (min(side, _MOST_SIDE) // _BLOCK for side in image.pixels.shape[:2])
    if rows * columns < _LEAST_BLOCKS:
        return least_step

    grey = to_grey(image.pixels[: rows * _BLOCK, : columns * _BLOCK]).astype(np.float32)
    means = cv2.resize(grey, (columns, rows), interpolation=cv2.INTER_AREA)
    sums = np.rint(means * _BLOCK).astype(np.intp)

    # A flat area has one value, which would fit any of its divisors.
    telling = sums[:, 1:][np.abs(np.diff(sums, axis=1)) > _FINEST_STEP]
    telling = telling[np.abs(telling - 128 * _BLOCK) < _UNCLIPPED * _BLOCK]
    if len(telling) < _LEAST_BLOCKS:
        return least_step

    counts = np.bincount(telling, minlength=len(_SUMS)).astype(np.float32)
    fits = _LATTICES @ counts / len(telling)
    is_step = (fits > _LEAST_FIT) & (np.std(telling) > _STEPS / 2)
    if not is_step.any():
        return least_step

    # The steps beside the true one fit a little too, if the image has few tones.
    coarsest = _STEPS[is_step].max()
    best = np.argmax(np.where(is_step & (0.75 * coarsest < _STEPS), fits, 0))
    return max(int(_STEPS[best]), least_step)

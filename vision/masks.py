"""Masks in COCO's run-length encoding."""

import math
import warnings
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco

from agenticvision.vision.boxes import Box, pixel_slices
from agenticvision.vision.pixels import size_of


def decode_runs(runs: dict[str, Any]) -> NDArray[np.uint8]:
    """Returns the mask of COCO's `size` and `counts`, whether compressed or a list of runs."""
    if isinstance(runs["counts"], list):
        if sum(runs["counts"]) != math.prod(runs["size"]):
            raise ValueError("a mask's runs do not add up to its size")
        runs = coco.frPyObjects(runs, *runs["size"])

    with warnings.catch_warnings():  # pycocotools has not caught up with NumPy 2's `copy`.
        warnings.simplefilter("ignore", DeprecationWarning)
        return np.ascontiguousarray(coco.decode(runs))


def encode_runs(mask: NDArray[np.uint8]) -> dict[str, Any]:
    """Returns COCO's `size` and compressed `counts` for a mask, ready for JSON."""
    runs = coco.encode(np.asfortranarray(mask))
    return {"size": runs["size"], "counts": runs["counts"].decode()}


def whole_mask(in_box: NDArray[Any], box: Box, width: int, height: int) -> NDArray[np.uint8]:
    """Returns a mask of the whole image from FiftyOne's, which covers only its box."""
    mask = np.zeros((height, width), np.uint8)
    window = mask[pixel_slices(box, width, height)]

    values = in_box.astype(np.uint8)
    resized = cv2.resize(values, size_of(window), interpolation=cv2.INTER_NEAREST_EXACT)
    window[:] = resized > 0
    return mask

"""Masks in COCO's run-length encoding."""

import math
import warnings
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco

from agenticvision.vision.boxes import Box, pixel_slices


def decode_runs(runs: dict[str, Any]) -> NDArray[np.uint8]:
    if isinstance(runs["counts"], list):
        if sum(runs["counts"]) != math.prod(runs["size"]):
            raise ValueError("a mask's runs do not add up to its size")
        runs = coco.frPyObjects(runs, *runs["size"])
    with warnings.catch_warnings():  # pycocotools has not caught up with NumPy 2's `copy`.
        warnings.simplefilter("ignore", DeprecationWarning)
        return np.ascontiguousarray(coco.decode(runs))


def encode_runs(mask: NDArray[np.uint8]) -> dict[str, Any]:
    runs = coco.encode(np.asfortranarray(mask))
    return {"size": runs["size"], "counts": runs["counts"].decode()}


def whole_mask(in_box: NDArray[Any], box: Box, width: int, height: int) -> NDArray[np.uint8]:
    """From FiftyOne's mask, which covers only its box."""
    mask = np.zeros((height, width), np.uint8)
    place = mask[pixel_slices(box, width, height)]
    place[:] = (
        cv2.resize(
            in_box.astype(np.uint8), place.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT
        )
        > 0
    )
    return mask

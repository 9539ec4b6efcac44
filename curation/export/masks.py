"""Objects' masks, from the database or from the files that it names."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from fiftyone.core.utils import deserialize_numpy_array
from numpy.typing import NDArray
from PIL import Image

from agenticvision.core.access import may_read
from agenticvision.core.errors import AccessError, SampleError
from agenticvision.storage.database import Document
from agenticvision.vision.augmentation.regions import resized_layer
from agenticvision.vision.boxes import Box, Point, pixel_slices

_MID_GREY = 128


@dataclass(frozen=True)
class BoxMask:
    """The pixels of an object, within some rows and columns of its image."""

    pixels: NDArray[np.bool_]
    rows: slice
    columns: slice

    @property
    def corners(self) -> list[Point]:
        """The top left and bottom right of the pixels that it covers."""
        left, top, width, height = cv2.boundingRect(self.pixels.astype(np.uint8))
        left += self.columns.start
        top += self.rows.start
        return [(left, top), (left + width, top + height)]

    def in_image(self, width: int, height: int) -> NDArray[np.uint8]:
        """Returns the mask over the whole image."""
        whole = np.zeros((height, width), np.uint8)
        whole[self.rows, self.columns] = self.pixels
        return whole


def has_mask(detection: Document) -> bool:
    return bool(detection.get("mask") or detection.get("mask_path"))


def mask_of(detection: Document, box: Box, width: int, height: int) -> BoxMask | None:
    """Returns a stored detection's mask at its image's size, or None if it covers nothing.

    `box` is the detection's own, in shares of the image. It may reach past the image.

    Raises:
        SampleError: If the mask's file cannot be read.
        AccessError: If the user may not see that file.
    """
    if detection.get("mask"):
        stored = _covered(deserialize_numpy_array(detection["mask"]))
    elif detection.get("mask_path"):
        stored = _read_file(detection["mask_path"])
    else:
        return None

    inside = _inside_image(stored, box)
    if not inside.any():
        return None

    rows, columns = pixel_slices(box, width, height)
    pixels = resized_layer(inside, columns.stop - columns.start, rows.stop - rows.start)
    return BoxMask(pixels, rows, columns) if pixels.any() else None


def _read_file(path: str) -> NDArray[np.bool_]:
    if not may_read(path):
        raise AccessError(f"{path} is outside the App's data folders, and was not ingested.")

    try:
        with Image.open(path) as image:
            values = np.asarray(image)
            has_alpha = "A" in image.getbands()
            is_lossy = image.format == "JPEG"
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise SampleError("the mask's file cannot be read") from error

    if has_alpha:
        alpha = values[..., -1]
        values = values[..., :-1] if alpha.all() else alpha
    if is_lossy:  # Its black is never quite black beside an edge.
        values = values >= min(_MID_GREY, max(values.max() / 2, 1))
    return _covered(values)


def _covered(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Any colour but black is the object. Of a model's probabilities, those above a half are."""
    covered: NDArray[np.bool_] = values > (0.5 if values.dtype.kind == "f" else 0)
    return np.logical_or.reduce(covered, axis=2) if covered.ndim == 3 else covered


def _inside_image(mask: NDArray[np.bool_], box: Box) -> NDArray[np.bool_]:
    """A mask spans its whole box, so it loses the part that the box loses at the image's edge."""
    left, top, width, height = box
    if not (mask.size and width > 0 and height > 0):
        return mask[:0]

    image_in_box = (-left / width, -top / height, 1 / width, 1 / height)
    return mask[pixel_slices(image_in_box, mask.shape[1], mask.shape[0])]

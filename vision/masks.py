"""Masks as runs, as picture files and as pixels."""

import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pycocotools import mask as coco

from agenticvision.vision.boxes import Box, Point, box_around, pixel_slices
from agenticvision.vision.images import MAX_PIXELS
from agenticvision.vision.pixels import size_of

_COLOUR_MARK = 1 << 24  # Keeps a colour apart from a palette's number.
_BRIGHTEST_NUMBER = 63  # A mask in greys up to this one holds numbers, and not colours.


class MaskPatch(NamedTuple):
    """A mask of a part of an image, and where its top left pixel lies."""

    pixels: NDArray[np.uint8]
    origin: tuple[int, int]


def decode_runs(runs: dict[str, Any]) -> NDArray[np.uint8]:
    """Returns the mask of COCO's `size` and `counts`, whether compressed or a list of runs."""
    _require_size(*runs["size"])
    if isinstance(runs["counts"], list):
        if sum(runs["counts"]) != math.prod(runs["size"]):
            raise ValueError("a mask's runs do not add up to its size")
        runs = coco.frPyObjects(runs, *runs["size"])

    with warnings.catch_warnings():  # pycocotools has not caught up with NumPy 2's `copy`.
        warnings.simplefilter("ignore", DeprecationWarning)
        return np.ascontiguousarray(coco.decode(runs))


def decode_rows(runs: Sequence[int], width: int, height: int) -> NDArray[np.uint8]:
    """Returns the mask of CVAT's runs, which follow the rows where COCO's follow the columns."""
    if min(runs, default=0) < 0:
        raise ValueError("a mask has a negative run")
    return decode_runs({"size": [width, height], "counts": list(runs)}).T


def box_of_runs(runs: dict[str, Any]) -> Box | None:
    """Returns the box around a mask that can be decoded, in pixels, or None if it is empty."""
    is_listed = isinstance(runs["counts"], list)
    packed = coco.frPyObjects(runs, *runs["size"]) if is_listed else runs
    left, top, width, height = map(int, coco.toBbox(packed))
    return (left, top, width, height) if width else None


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


def united(
    patches: Sequence[MaskPatch],
    outlines: Sequence[Sequence[Point]] = (),
    at_least: Sequence[Point] = (),
) -> MaskPatch:
    """Returns one mask of these masks and polygons, which also reaches the points `at_least`."""
    points = [*at_least, *(corner for outline in outlines for corner in outline)]
    for pixels, (x, y) in patches:
        points += [(x, y), (x + pixels.shape[1], y + pixels.shape[0])]
    left, top, width, height = map(int, box_around([(round(x), round(y)) for x, y in points]))
    _require_size(height, width)

    whole = np.zeros((height, width), np.uint8)
    for pixels, (x, y) in patches:
        whole[y - top :, x - left :][: pixels.shape[0], : pixels.shape[1]] |= pixels
    for outline in outlines:
        polygon = np.subtract(outline, (left, top)).ravel().tolist()
        if len(outline) > 2:
            whole |= decode_runs(coco.frPyObjects([polygon], height, width)[0])
    return MaskPatch(whole, (left, top))


def read_mask(file: Path | IO[bytes], as_colours: bool = False) -> NDArray[np.int32]:
    """Returns the numbers in a grey or palette picture, or else each pixel's `packed_colour`.

    Raises:
        ValueError: If the file is no picture, or is too large.
    """
    try:
        with Image.open(file) as picture:
            _require_size(picture.height, picture.width)
            if len(picture.getbands()) == 1 and not as_colours:
                return np.asarray(picture).astype(np.int32)
            red, green, blue = np.moveaxis(np.asarray(picture.convert("RGB"), np.int32), 2, 0)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError("a mask is not a readable picture") from error

    is_grey = np.array_equal(red, green) and np.array_equal(green, blue)
    if is_grey and red.max() <= _BRIGHTEST_NUMBER and not as_colours:
        return red
    colours = red << 16 | green << 8 | blue
    return np.where(colours, colours | _COLOUR_MARK, 0).astype(np.int32)


def packed_colour(red: int, green: int, blue: int) -> int:
    """Returns the value that `read_mask` gives a colour. Black is 0."""
    colour = red << 16 | green << 8 | blue
    return colour | _COLOUR_MARK if colour else 0


def segment_colour(segment_id: int) -> int:
    """Returns the `packed_colour` that a segment has in one of COCO's panoptic masks."""
    return packed_colour(segment_id & 255, segment_id >> 8 & 255, segment_id >> 16 & 255)


def _require_size(height: int, width: int) -> None:
    if min(height, width) <= 0 or height * width > MAX_PIXELS:
        raise ValueError(f"a mask must have from 1 to {MAX_PIXELS:,} pixels")

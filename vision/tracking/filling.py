"""Fills in an object's boxes between the frames on which it was seen."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from agenticvision.vision.boxes import Box


def box_between(earlier: Box, later: Box, share: float) -> Box:
    """Returns the box that lies this share of the way from one to the other, as CVAT would."""
    left, top, width, height = (
        start + share * (end - start) for start, end in zip(earlier, later, strict=True)
    )
    return left, top, width, height


def fill_between(key_boxes: Iterable[tuple[int, Box]]) -> Iterator[tuple[int, Box]]:
    """Yields the number and box of each frame that lies between two key frames.

    Args:
        key_boxes: The numbers and boxes of the key frames, in order. They are not yielded.
    """
    for (first, earlier), (last, later) in pairwise(key_boxes):
        for number in range(first + 1, last):
            yield number, box_between(earlier, later, (number - first) / (last - first))

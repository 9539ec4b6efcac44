"""Draws the crops that a network trains on.

Most of a frame is background that is soon learned, so crops around objects teach more in a minute.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from agenticvision.vision.augmentation.sides import names_a_side
from agenticvision.vision.learning.examples import Truth, as_corners
from agenticvision.vision.pixels import Floats, Pixels, grey_to_rgb, to_grey

_SIDE_STEP = 16
_LEAST_LONG_SIDE = 320
_MOST_PIXELS = 640 * 480
_SMALL_OBJECT_SIDE = 20  # In pixels: what the smallest quarter of the objects should reach.
_LEAST_CROP_SIDE = 192
_ROOM_AROUND_OBJECTS = 1.3

_SHARE_ON_OBJECTS = 0.75
_BALANCE = 0.5  # At 1, every class would be drawn equally often.
_GREATEST_ZOOM = 1.35
_GREATEST_STRETCH = 1.1
_LEAST_VISIBLE_SHARE = 0.5
_SHARE_IN_GREY = 0.1

PADDING = (114, 114, 114)


@dataclass(frozen=True)
class Crop:
    """A piece of an image, with corners in its own pixels.

    Attributes:
        regions: The corners of places that are neither objects nor background.
    """

    pixels: Pixels
    classes: NDArray[np.int64]
    corners: Floats
    regions: Floats


def input_size(
    frame_size: tuple[int, int], truths: Sequence[Truth], long_side: int | None = None
) -> tuple[int, int]:
    """Returns the network's width and height: by default, the least that shows small objects."""
    shape = np.divide(frame_size, max(frame_size))
    if long_side is None:
        sides = np.sqrt(_box_sizes(truths).prod(axis=1) * shape.prod())
        wanted = _SMALL_OBJECT_SIDE / np.quantile(sides, 0.25)
        long_side = int(np.clip(wanted, _LEAST_LONG_SIDE, np.sqrt(_MOST_PIXELS / shape.prod())))

    width, height = _in_steps(shape * long_side)
    return width, height


class CropSampler:
    """Draws crops that are zoomed, mirrored and recoloured at random.

    Attributes:
        crop_size: Their width and height. By default they leave room for nearly all objects.
    """

    def __init__(
        self,
        truths: Sequence[Truth],
        pixels_of: Callable[[int], Pixels | None],
        classes: Sequence[str],
        size: tuple[int, int],
        crop_size: tuple[int, int] | None = None,
    ) -> None:
        """`pixels_of` gives the image at an index of `truths`, at `size`; None if it is lost."""
        self._truths = truths
        self._pixels_of = pixels_of
        self._classes = classes
        self._size = np.array(size)
        self._may_mirror = not any(map(names_a_side, classes))

        large_side = np.quantile((_box_sizes(truths) * size).max(axis=1), 0.98)
        side = max(_ROOM_AROUND_OBJECTS * large_side, _LEAST_CROP_SIDE)
        self.crop_size = crop_size or _in_steps(np.minimum(side, size))

        labels = [label for truth in truths for label in truth.labels]
        counts = Counter(labels)
        self._objects = [(i, box) for i, truth in enumerate(truths) for box in truth.boxes]
        self._cumulative_weights = np.cumsum([counts[label] ** -_BALANCE for label in labels])

    def draw(self, rng: Generator) -> Crop:
        zoom = _GREATEST_ZOOM ** rng.uniform(-1, 1) * _GREATEST_STRETCH ** rng.uniform(-1, 1, 2)
        index, start = self._choose_window(np.divide(self.crop_size, zoom), rng)

        shift = -start * zoom
        if self._may_mirror and rng.random() < 0.5:
            zoom[0], shift[0] = -zoom[0], self.crop_size[0] - shift[0]

        pixels = self._pixels_of(index)
        if pixels is None:
            blank = np.zeros((*self.crop_size[::-1], 3), np.uint8)
            everywhere = np.array([[0, 0, *self.crop_size]], np.float32)
            return Crop(blank, np.zeros(0, np.int64), everywhere[:0], everywhere)

        # OpenCV measures from the middle of the first pixel, and boxes from its edge.
        matrix = np.column_stack([np.diag(zoom), shift + (zoom - 1) / 2])
        warped = cv2.warpAffine(pixels, matrix, self.crop_size, borderValue=PADDING)
        return self._labelled(_recoloured(np.asarray(warped), rng), index, zoom, shift)

    def _choose_window(
        self, window: NDArray[np.float64], rng: Generator
    ) -> tuple[int, NDArray[np.float64]]:
        """Returns an image, and where a window of this size starts in it."""
        if rng.random() < _SHARE_ON_OBJECTS:
            drawn = rng.uniform(0, self._cumulative_weights[-1])
            index, box = self._objects[np.searchsorted(self._cumulative_weights, drawn)]
            start, extent = np.reshape(box, (2, 2)) * self._size
            start = start - rng.random(2) * (window - extent)
        else:
            index = int(rng.integers(len(self._truths)))
            start = rng.random(2) * self._size - window / 2

        spare = self._size - window
        return index, np.clip(start, np.minimum(spare, 0), np.maximum(spare, 0))

    def _labelled(
        self, pixels: Pixels, index: int, zoom: NDArray[np.float64], shift: NDArray[np.float64]
    ) -> Crop:
        def placed(corners: Floats) -> Floats:
            points = corners.reshape(-1, 2, 2) * self._size * zoom + shift
            return np.sort(points, axis=1).reshape(-1, 4).astype(np.float32)

        truth = self._truths[index]
        whole = placed(as_corners(truth.boxes))
        visible = whole.clip(0, np.array(self.crop_size * 2, np.float32))
        is_kept = _areas(visible) > _LEAST_VISIBLE_SHARE * _areas(whole)

        regions = np.concatenate([placed(as_corners(truth.regions)), visible[~is_kept]])
        return Crop(pixels, truth.class_indices(self._classes)[is_kept], visible[is_kept], regions)


def _recoloured(pixels: Pixels, rng: Generator) -> Pixels:
    """Changes the exposure, the contrast and the white balance, as the light of a day does."""
    if rng.random() < _SHARE_IN_GREY:
        pixels = grey_to_rgb(to_grey(pixels))

    levels = np.linspace(0, 1, 256)[:, None] ** (1.4 ** rng.uniform(-1, 1))
    gains = 1.25 ** rng.uniform(-1, 1) * 1.08 ** rng.uniform(-1, 1, 3)
    table = np.clip(255 * (levels * gains + rng.uniform(-0.06, 0.06)), 0, 255).astype(np.uint8)
    return np.asarray(cv2.LUT(pixels, table[None]), np.uint8)


def _box_sizes(truths: Sequence[Truth]) -> NDArray[np.float64]:
    return np.array([box[2:] for truth in truths for box in truth.boxes])


def _areas(corners: Floats) -> Floats:
    return (corners[:, 2:] - corners[:, :2]).prod(axis=1)


def _in_steps(size: NDArray[np.float64]) -> tuple[int, int]:
    width, height = (max(round(side / _SIDE_STEP), 2) * _SIDE_STEP for side in size)
    return width, height

"""Tells a scene's picture from its bars and captions, which no light or weather reaches."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from agenticvision.vision.augmentation.scene import Scene
from agenticvision.vision.captions import Caption
from agenticvision.vision.letterbox import Window
from agenticvision.vision.overlays import Overlays, find_overlays
from agenticvision.vision.pixels import Pixels

PICTURE_LAYER = "$picture"  # No field can have this name.

_ON_AN_OBJECT = 0.9  # Of a line of text.


def with_picture(scene: Scene) -> Scene:
    """Finds the picture once and for all, so that it is still known after a turn or in a mosaic."""
    return replace(scene, layers={**scene.layers, PICTURE_LAYER: picture_mask(scene)})


def picture_mask(scene: Scene) -> NDArray[np.bool_]:
    """Returns which pixels are neither bar nor caption, nor filled in by an earlier operation."""
    if PICTURE_LAYER in scene.layers:
        return scene.layers[PICTURE_LAYER]

    overlays = find_overlays(scene.pixels)
    captions = [each for each in overlays.captions if not _is_on_an_object(each, overlays, scene)]
    return replace(overlays, captions=tuple(captions)).picture_mask()


def window_of(mask: NDArray[np.bool_]) -> Window:
    """Returns the rows and columns that hold all of a mask."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return slice(top, top + height), slice(left, left + width)


def with_picture_changed(scene: Scene, change: Callable[[Pixels], Pixels]) -> Scene:
    """Applies a change that moves no pixel to the picture alone."""
    is_picture = picture_mask(scene)
    if not is_picture.any():
        return scene

    window = window_of(is_picture)
    changed = change(np.ascontiguousarray(scene.pixels[window]))
    pixels = scene.pixels.copy()
    np.copyto(pixels[window], changed, where=is_picture[window][..., None])
    return replace(scene, pixels=pixels)


def _is_on_an_object(caption: Caption, overlays: Overlays, scene: Scene) -> bool:
    """The name on a bus or a ship belongs to the scene."""
    rows, columns = caption.window
    top, left = (span.start for span in overlays.picture)
    line = shapely.box(left + columns.start, top + rows.start, left + columns.stop, top + rows.stop)
    boxes = (thing.area.envelope for thing in scene.objects if thing.area and thing.name)
    return any(box.intersection(line).area >= _ON_AN_OBJECT * line.area for box in boxes)

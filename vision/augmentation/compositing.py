"""Scales scenes, shifts them and lays one over another, with their labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from shapely import Geometry

from agenticvision.vision.augmentation.regions import Window, mask_of, resized_layer
from agenticvision.vision.augmentation.scene import Scene
from agenticvision.vision.pixels import resize, to_pixels


def scaled(scene: Scene, width: int, height: int) -> Scene:
    """Returns the scene at another size."""
    if scene.size == (width, height):
        return scene

    old_width, old_height = scene.size
    layers = {name: resized_layer(layer, width, height) for name, layer in scene.layers.items()}
    moved = _with_labels_moved(scene, scale=(width / old_width, height / old_height))
    return replace(moved, pixels=resize(scene.pixels, int(width), int(height)), layers=layers)


def mirrored(scene: Scene) -> Scene:
    """Returns the scene with its left and right exchanged."""
    return replace(
        _with_labels_moved(scene, scale=(-1, 1), shift=(scene.size[0], 0)),
        pixels=np.ascontiguousarray(scene.pixels[:, ::-1]),
        layers={name: layer[:, ::-1] for name, layer in scene.layers.items()},
    )


def placed(scene: Scene, corner: Sequence[int], size: tuple[int, int]) -> Scene:
    """Puts the scene's top left corner at `corner` of a canvas, which its edges then fill."""
    left, top = corner
    width, height = size
    old_width, old_height = scene.size
    rows = np.clip(np.arange(height) - top, 0, old_height - 1)
    columns = np.clip(np.arange(width) - left, 0, old_width - 1)

    index = np.ix_(rows, columns)
    return replace(
        _with_labels_moved(scene, shift=corner),
        pixels=scene.pixels[index],
        layers={name: layer[index] for name, layer in scene.layers.items()},
    )


def overlaid(below: Scene, above: Scene, region: Geometry, feather: int = 0) -> Scene:
    """Shows `above` in `region`, and fades it out over `feather` pixels around that.

    The objects of both scenes are cut along the region's edge.
    """
    window = window_around(region.buffer(feather + 1), below)
    covered = mask_of(region, *window)
    distance = cv2.distanceTransform((~covered).astype(np.uint8), cv2.DIST_L2, 3)
    opacity = np.clip(1 - distance / (feather + 0.5), 0, 1)[..., None]

    pixels = below.pixels.copy()
    blend = above.pixels[window] * opacity + pixels[window] * (1 - opacity)
    pixels[window] = to_pixels(blend / 255)

    uncovered = below.frame.difference(region)
    objects_below = tuple(thing.within(uncovered) for thing in below.objects)
    objects_above = tuple(thing.within(region) for thing in above.objects)

    parts_below = tuple(part.within(uncovered) for part in below.parts)
    parts_above = tuple(part.within(region) for part in above.parts)

    scene = Scene(
        pixels=pixels,
        objects=objects_below + objects_above,
        layers=_overlaid_layers(below, above, window, covered),
        parts=parts_below + parts_above,
    )
    return scene.tidied()


def window_around(region: Geometry, scene: Scene) -> Window:
    """Returns the rows and columns of the scene that a region touches."""
    width, height = scene.size
    left, top, right, bottom = map(int, region.intersection(scene.frame).bounds)
    return slice(top, min(bottom + 1, height)), slice(left, min(right + 1, width))


def _overlaid_layers(
    below: Scene, above: Scene, window: Window, covered: NDArray[np.bool_]
) -> dict[str, NDArray[Any]]:
    """A layer that only one of the scenes has counts as zeros in the other."""
    layers = {}
    for name, template in {**above.layers, **below.layers}.items():
        zeros = np.zeros_like(template)
        layer = below.layers.get(name, zeros).copy()
        layer[window][covered] = above.layers.get(name, zeros)[window][covered]
        layers[name] = layer
    return layers


def _with_labels_moved(
    scene: Scene, scale: Sequence[float] = (1, 1), shift: Sequence[float] = (0, 0)
) -> Scene:
    matrix = np.array([[scale[0], 0, shift[0]], [0, scale[1], shift[1]], [0, 0, 1]], np.float64)
    return replace(
        scene,
        objects=tuple(thing.projected(matrix) for thing in scene.objects),
        parts=tuple(part.projected(matrix) for part in scene.parts),
    )

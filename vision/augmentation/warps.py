"""Moves labels to wherever a transform has put the pixels.

A map of each pixel's own coordinates goes through the transform beside the image, and so tells
where every new pixel came from. That holds for any transform, also one that bends, mirrors its
borders or shuffles tiles, where albumentations' own boxes and keypoints are rough or missing.
"""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from agenticvision.vision.augmentation.bends import Bend
from agenticvision.vision.augmentation.regions import mask_of
from agenticvision.vision.augmentation.scene import Matrix, Part, Scene, SceneObject, project
from agenticvision.vision.pixels import Floats, Pixels, size_of

_INTACT_FROM = 0.999  # Interpolation leaves the map's third channel a little under 1.
_NO_ORIGIN = np.float32(-1)
_BLURRED_EDGE = 2  # Pixels, in which interpolation mixes the image with what is filled in.

_PROBES_A_SIDE = 48
_MIN_PROBES = 16
_MAX_FIT_ERROR = 0.1  # Pixels. OpenCV's warps round to a 32nd of one.


def coordinate_map(width: int, height: int) -> Floats:
    """Returns each pixel's x and y, and a 1 that falls to 0 where a transform erases or fills."""
    y, x = np.mgrid[:height, :width].astype(np.float32) + 0.5
    return np.dstack([x, y, np.ones_like(x)])


def follow(scene: Scene, pixels: Pixels, coordinates: Floats) -> Scene:
    """Returns the scene after a transform, from what that made of its image and coordinate map."""
    is_intact = coordinates[..., 2] > _INTACT_FROM
    origins = np.where(is_intact[..., None], coordinates[..., :2], _NO_ORIGIN)

    matrix = _homography(origins, scene.size)

    objects = _moved_objects(scene, matrix, origins, is_intact)
    layers = _moved_layers(scene, origins, is_intact)
    parts = _moved_parts(scene, matrix, is_intact)
    return Scene(pixels, tuple(objects), layers, tuple(parts)).tidied()


def _moved_objects(
    scene: Scene, matrix: Matrix | None, origins: Floats, is_intact: NDArray[np.bool_]
) -> list[SceneObject]:
    if matrix is None:
        bend = Bend(origins)
        return [copy for thing in scene.objects for copy in bend.copies_of(thing)]

    frame = shapely.box(0, 0, *size_of(origins))
    objects = [thing.projected(matrix).within(frame) for thing in scene.objects]
    if is_intact.all():
        return objects
    return [_less_erased(thing, is_intact) for thing in objects]


def _moved_parts(scene: Scene, matrix: Matrix | None, is_intact: NDArray[np.bool_]) -> list[Part]:
    if matrix is None or _has_holes(scene, matrix, is_intact):
        return [replace(part, matrix=None) for part in scene.parts]

    frame = shapely.box(0, 0, *size_of(is_intact))
    return [part.projected(matrix).within(frame) for part in scene.parts]


def _has_holes(scene: Scene, matrix: Matrix, is_intact: NDArray[np.bool_]) -> bool:
    """Whether pixels were erased inside the old image, and not only filled in around it."""
    if is_intact.all():
        return False

    inside = project(scene.frame.buffer(-_BLURRED_EDGE), matrix).buffer(-_BLURRED_EDGE)
    if inside.is_empty:
        return False
    corners = shapely.get_coordinates(inside.convex_hull).astype(np.int32)
    is_inside = np.zeros(is_intact.shape, np.uint8)
    cv2.fillConvexPoly(is_inside, corners, (1,))
    return bool(is_inside[~is_intact].any())


def _moved_layers(
    scene: Scene, origins: Floats, is_intact: NDArray[np.bool_]
) -> dict[str, NDArray[Any]]:
    source_pixels = np.clip(origins.astype(int), 0, np.subtract(scene.size, 1))
    columns = source_pixels[..., 0]
    rows = source_pixels[..., 1]

    # Transposed, the mask also fits a layer that has channels.
    return {name: (layer[rows, columns].T * is_intact.T).T for name, layer in scene.layers.items()}


def _less_erased(thing: SceneObject, is_intact: NDArray[np.bool_]) -> SceneObject:
    """Lowers how much is seen of an object by the share of it that was erased."""
    if thing.area is None:
        return thing

    left, top, right, bottom = map(round, thing.area.bounds)
    window = slice(top, bottom), slice(left, right)
    intact_in_object = is_intact[window][mask_of(thing.area, *window)]
    if intact_in_object.size == 0:
        return thing
    return replace(thing, seen=thing.seen * intact_in_object.mean())


def _homography(origins: Floats, old_size: tuple[int, int]) -> Matrix | None:
    """Returns the matrix from old places to new ones, or None if no matrix fits the transform.

    Flips, crops, turns and resizes have one, and with it labels are exact within a pixel.
    """
    rows, columns = _probes(*size_of(origins))
    old_places = origins[rows, columns].astype(np.float64)
    new_places = np.c_[columns, rows] + 0.5

    # Resizing clamps the coordinates at the edges.
    is_inner = ((old_places > 1) & (old_places < np.subtract(old_size, 1))).all(axis=1)
    old_places = old_places[is_inner]
    new_places = new_places[is_inner]
    if len(np.unique(new_places, axis=0)) < _MIN_PROBES:
        return None

    new_to_old, _ = cv2.findHomography(new_places, old_places)
    if new_to_old is None or np.linalg.matrix_rank(new_to_old) < 3:
        return None

    fitted_places = cv2.perspectiveTransform(new_places[None], new_to_old)[0]
    error = np.abs(fitted_places - old_places).max()
    shrinkage = np.abs(new_to_old[:2, :2] / new_to_old[2, 2]).max()
    if error < _MAX_FIT_ERROR * max(shrinkage, 1):
        return np.asarray(np.linalg.inv(new_to_old), np.float64)
    return None


def _probes(width: int, height: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Returns the rows and the columns of an even grid of pixels."""
    rows, columns = np.meshgrid(
        np.linspace(0, height - 1, _PROBES_A_SIDE).round(),
        np.linspace(0, width - 1, _PROBES_A_SIDE).round(),
    )
    return rows.ravel().astype(int), columns.ravel().astype(int)

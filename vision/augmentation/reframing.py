"""Shows a scene as a camera might that stood a little differently."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from pydantic import Field
from shapely import Geometry

from agenticvision.vision.augmentation.compositing import mirrored, overlaid, placed, scaled
from agenticvision.vision.augmentation.operation import OwnOperation, RandomSource
from agenticvision.vision.augmentation.picture import picture_mask, window_of
from agenticvision.vision.augmentation.scene import Scene
from agenticvision.vision.pixels import scaled_size

Zoom = Annotated[float, Field(ge=1, le=4)]

_VIEWS_TRIED = 24
_EDGE = 1  # Pixels that a view keeps from a bar, which enlarging would blur into it.
_KEPT_FROM = 0.8  # Of an object.
_GONE_UNDER = 0.05


class _View(NamedTuple):
    """A part of the picture, and the share of each object that it shows."""

    rectangle: Geometry
    zoom: float
    shown: NDArray[np.float64]


class Reframe(OwnOperation):
    """Mirrors the picture with the chance `mirror`, and zooms in as far as keeps every object.

    With `classes`, it zooms in on objects of those, and leaves out as many others as it can.

    Bars stay where they are, and nothing is filled in. No caption is mirrored or enlarged: if every
    view would show one, the image is left as it is.
    """

    needs_picture = True

    zoom: tuple[Zoom, Zoom] = (1.0, 1.25)
    mirror: float = Field(default=0.5, ge=0, le=1)
    classes: tuple[str, ...] = ()

    def apply(self, scene: Scene, source: RandomSource) -> Scene:
        shown = mirrored(scene) if source.rng.random() < self.mirror else scene
        is_wanted = np.array([each.name in self.classes for each in shown.objects if each.area])
        views = self._draw_views(shown, is_wanted, source)

        if is_wanted.any():
            fitting = (view for view in views if (view.shown[is_wanted] >= _KEPT_FROM).any())
            view = min(fitting, key=lambda view: _crowding(view, is_wanted), default=None)
        else:
            view = next((view for view in views if (view.shown >= _KEPT_FROM).all()), None)
        return _with_picture_from(scene, shown, view) if view else scene

    def _draw_views(
        self, scene: Scene, is_wanted: NDArray[np.bool_], source: RandomSource
    ) -> Iterator[_View]:
        """Yields views that show no caption. They zoom in less and less, and at last not at all."""
        is_picture = picture_mask(scene)
        if not is_picture.any():
            return
        picture = _rectangle_around(is_picture)
        areas = shapely.intersection(np.array(scene.areas, object), picture)

        for zoom in np.linspace(source.between(self.zoom), 1, _VIEWS_TRIED):
            aim = source.rng.choice(areas[is_wanted]) if is_wanted.any() else None
            rectangle = _draw_rectangle(picture, zoom, aim, source) if zoom > 1 else picture
            if rectangle is None:
                continue

            left, top, right, bottom = map(round, rectangle.bounds)
            if is_picture[top:bottom, left:right].all():
                hidden = shapely.area(shapely.difference(areas, rectangle))
                yield _View(rectangle, float(zoom), 1 - hidden / shapely.area(areas).clip(1e-9))


def _draw_rectangle(
    picture: Geometry, zoom: float, aim: Geometry | None, source: RandomSource
) -> Geometry | None:
    """Returns a part of the picture that holds `aim` if it can, or None if there is no room."""
    start, end = np.reshape(picture.bounds, (2, 2))
    size = (end - start) / zoom
    first = start + _EDGE
    last = end - size - _EDGE
    if (last < first).any():
        return None

    if aim is not None and not aim.is_empty:
        aim_start, aim_end = np.reshape(aim.bounds, (2, 2))
        first, last = np.sort([aim_end - size, aim_start], axis=0).clip(first, last)
    corner = source.rng.uniform(first, last)
    return shapely.box(*corner, *(corner + size))


def _crowding(view: _View, is_wanted: NDArray[np.bool_]) -> float:
    """Returns how many other objects a view has for each wanted one. Cut ones count twice."""
    is_kept = view.shown >= _KEPT_FROM
    is_cut = ~is_kept & (view.shown >= _GONE_UNDER)
    others = (is_kept & ~is_wanted).sum() + 2 * is_cut.sum()
    return float((others + 1) / (is_kept & is_wanted).sum())


def _with_picture_from(scene: Scene, shown: Scene, view: _View) -> Scene:
    """Fills the picture of `scene` with a view of `shown`."""
    picture = _rectangle_around(picture_mask(scene))
    corner = np.subtract(picture.bounds[:2], np.multiply(view.rectangle.bounds[:2], view.zoom))

    zoomed = scaled(shown, *scaled_size(scene.size, view.zoom))
    in_place = placed(zoomed, corner.round().astype(int).tolist(), scene.size)
    return overlaid(replace(scene, objects=(), parts=()), in_place, picture)


def _rectangle_around(mask: NDArray[np.bool_]) -> Geometry:
    rows, columns = window_of(mask)
    return shapely.box(columns.start, rows.start, columns.stop, rows.stop)

"""Operations that make one scene of several."""

from dataclasses import replace
from typing import Annotated

import numpy as np
import shapely
from numpy.random import Generator
from pydantic import Field
from shapely import Geometry
from shapely.affinity import translate

from agenticvision.vision.augmentation.compositing import overlaid, placed, scaled
from agenticvision.vision.augmentation.operation import OwnOperation, RandomSource
from agenticvision.vision.augmentation.scene import Scene
from agenticvision.vision.pixels import to_pixels

Share = Annotated[float, Field(gt=0, lt=1)]

_PLACES_TRIED = 30
_MAX_VERTICAL_SPREAD = 0.15  # Of the height. The last tries stray this far from an object's row.
_FEATHER = 3  # Pixels around a pasted object, in which it fades into its new ground.


class MixUp(OwnOperation):
    """Blends in another image, which gets this `weight`, and keeps the labels of both."""

    weight: tuple[Share, Share] = (0.35, 0.5)

    def apply(self, scene: Scene, source: RandomSource) -> Scene:
        partner = scaled(source.partner_or(scene), *scene.size)
        weight = source.between(self.weight)

        blend = scene.pixels * (1 - weight) + partner.pixels * weight
        return replace(
            scene,
            pixels=to_pixels(blend / 255),
            objects=scene.objects + partner.objects,
            sources=scene.sources + partner.sources,
        )


class CutMix(OwnOperation):
    """Replaces a rectangle, of this share of the `area`, by the same part of another image."""

    area: tuple[Share, Share] = (0.15, 0.4)

    def apply(self, scene: Scene, source: RandomSource) -> Scene:
        side_share = source.between(self.area) ** 0.5
        size = np.multiply(scene.size, side_share).astype(int)
        corner = source.rng.integers(scene.size - size + 1)
        rectangle = shapely.box(*corner, *(corner + size))

        partner = scaled(source.partner_or(scene), *scene.size)
        return overlaid(scene, partner, rectangle)


class Mosaic(OwnOperation):
    """Puts four images around a random `centre`, each scaled to cover its quarter."""

    centre: tuple[Share, Share] = (0.35, 0.65)

    def apply(self, scene: Scene, source: RandomSource) -> Scene:
        width, height = scene.size
        x = round(width * source.between(self.centre))
        y = round(height * source.between(self.centre))

        mosaic = replace(scene, objects=(), sources=())
        mosaic = _fill_quarter(mosaic, scene, (0, 0, x, y), source.rng)
        for quarter in [(x, 0, width, y), (0, y, x, height), (x, y, width, height)]:
            mosaic = _fill_quarter(mosaic, source.partner_or(scene), quarter, source.rng)
        return mosaic


def _fill_quarter(
    mosaic: Scene, tile: Scene, bounds: tuple[int, int, int, int], rng: Generator
) -> Scene:
    """Scales `tile` just enough to cover the quarter, and shows a random part of it there."""
    left, top, right, bottom = bounds
    quarter_size = np.array([right - left, bottom - top])
    factor = (quarter_size / tile.size).max()
    tile_size = np.ceil(np.multiply(tile.size, factor)).astype(int).clip(1)

    corner = (left, top) - rng.integers(tile_size - quarter_size + 1)
    in_place = placed(scaled(tile, *tile_size), corner, mosaic.size)
    return overlaid(mosaic, in_place, shapely.box(*bounds))


class CopyPaste(OwnOperation):
    """Pastes up to `count` objects of other images onto free ground, at the height that they had.

    An object with an outline or mask is cut out along it. `classes` limits what is pasted.
    """

    count: int = Field(default=3, ge=1, le=100)
    classes: tuple[str, ...] = ()

    def apply(self, scene: Scene, source: RandomSource) -> Scene:
        _, height = scene.size
        for _ in range(self.count):
            donor = source.partner(self.classes)
            if donor is not None:
                scene = self._paste_one(scene, _at_height(donor, height), source.rng)
        return scene

    def _paste_one(self, scene: Scene, donor: Scene, rng: Generator) -> Scene:
        cut_outs = [
            thing.area for thing in donor.objects if thing.area and self._is_wanted(thing.name)
        ]
        if not cut_outs:
            return scene
        cut_out = cut_outs[rng.integers(len(cut_outs))]

        shift = _shift_to_free_ground(cut_out, scene, rng)
        if shift is None:
            return scene
        in_place = placed(donor, shift, scene.size)
        return overlaid(scene, in_place, translate(cut_out, *shift), _FEATHER)

    def _is_wanted(self, name: str | None) -> bool:
        if not name:
            return False
        return not self.classes or name in self.classes


def _at_height(scene: Scene, height: int) -> Scene:
    old_width, old_height = scene.size
    factor = height / old_height
    return scaled(scene, max(round(old_width * factor), 1), height)


def _shift_to_free_ground(
    cut_out: Geometry, scene: Scene, rng: Generator
) -> tuple[int, int] | None:
    """Tries random places, each further from the object's own height. Returns None if all fail."""
    width, height = scene.size
    left, _, right, _ = cut_out.bounds
    spare_width = max(width - (right - left), 0)
    occupied = shapely.union_all(scene.areas)

    for attempt in range(_PLACES_TRIED):
        x = int(rng.uniform(0, spare_width) - left)
        y = int(rng.normal() * height * _MAX_VERTICAL_SPREAD * attempt / _PLACES_TRIED)
        place = translate(cut_out, x, y)
        if scene.frame.covers(place) and not occupied.intersects(place.buffer(_FEATHER)):
            return x, y
    return None

"""Operations that make one scene of several."""

from dataclasses import replace
from typing import Annotated

import numpy as np
import shapely
from numpy.random import Generator
from pydantic import Field

from agenticvision.vision.augmentation.compositing import overlaid, placed, scaled
from agenticvision.vision.augmentation.operation import OwnOperation, RandomSource
from agenticvision.vision.augmentation.scene import Scene
from agenticvision.vision.pixels import to_pixels

Share = Annotated[float, Field(gt=0, lt=1)]


class MixUp(OwnOperation):
    """Blends in another image, which gets this `weight`, and keeps the labels of both."""

    mixes_images = True

    weight: tuple[Share, Share] = (0.35, 0.5)

    def apply(self, scene: Scene, source: RandomSource) -> Scene:
        partner = scaled(source.partner_or(scene), *scene.size)
        weight = source.between(self.weight)

        blend = scene.pixels * (1 - weight) + partner.pixels * weight
        return replace(
            scene,
            pixels=to_pixels(blend / 255),
            objects=scene.objects + partner.objects,
            parts=scene.parts + partner.parts,
        )


class CutMix(OwnOperation):
    """Replaces a rectangle, of this share of the `area`, by the same part of another image."""

    mixes_images = True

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

    mixes_images = True

    centre: tuple[Share, Share] = (0.35, 0.65)

    def apply(self, scene: Scene, source: RandomSource) -> Scene:
        width, height = scene.size
        x = round(width * source.between(self.centre))
        y = round(height * source.between(self.centre))

        mosaic = replace(scene, objects=(), parts=())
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

"""Operations that make one scene of several."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import cv2
import numpy as np
import shapely
from numpy.random import Generator
from pydantic import BaseModel, ConfigDict, Field
from shapely import Geometry
from shapely.affinity import translate

from agenticvision.vision.augmentation.regions import mask_of, resized_layer
from agenticvision.vision.augmentation.scene import Scene, SceneObject
from agenticvision.vision.augmentation.warps import projected
from agenticvision.vision.pixels import resize, to_pixels

Share = Annotated[float, Field(gt=0, lt=1)]

_PLACES_TRIED = 30
_FEATHER = 3  # Pixels around a pasted object, in which it fades into its new ground.


@dataclass(frozen=True)
class RandomSource:
    """All that is random in making one image.

    Attributes:
        partner: Draws another image of the same split, with one of these classes if any are named.
    """

    rng: Generator
    partner: Callable[[Sequence[str]], Scene | None]

    def between(self, ends: tuple[float, float]) -> float:
        return self.rng.uniform(min(ends), max(ends))


class OwnOperation(BaseModel):
    """A pair of numbers is a range to draw from. `p` is how often it is applied."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    p: float = Field(default=1, ge=0, le=1)

    def __call__(self, scene: Scene, chance: RandomSource) -> Scene:
        return self.apply(scene, chance).tidied() if chance.rng.random() < self.p else scene

    @abstractmethod
    def apply(self, scene: Scene, chance: RandomSource) -> Scene: ...


class MixUp(OwnOperation):
    """Blends in another image, which gets this `weight`, and keeps the labels of both."""

    weight: tuple[Share, Share] = (0.35, 0.5)

    def apply(self, scene: Scene, chance: RandomSource) -> Scene:
        other = _scaled(chance.partner(()) or scene, *scene.size)
        weight = chance.between(self.weight)
        pixels = to_pixels((scene.pixels * (1 - weight) + other.pixels * weight) / 255)
        things = scene.objects + other.objects
        return replace(scene, pixels=pixels, objects=things, sources=scene.sources + other.sources)


class CutMix(OwnOperation):
    """Replaces a rectangle, of this share of the `area`, by the same part of another image."""

    area: tuple[Share, Share] = (0.15, 0.4)

    def apply(self, scene: Scene, chance: RandomSource) -> Scene:
        size = np.multiply(scene.size, chance.between(self.area) ** 0.5).astype(int)
        corner = chance.rng.integers(scene.size - size + 1)
        other = _scaled(chance.partner(()) or scene, *scene.size)
        return _overlaid(scene, other, shapely.box(*corner, *(corner + size)))


class Mosaic(OwnOperation):
    """Four images around a random centre, each scaled to cover its quarter."""

    centre: tuple[Share, Share] = (0.35, 0.65)

    def apply(self, scene: Scene, chance: RandomSource) -> Scene:
        width, height = scene.size
        x, y = (round(side * chance.between(self.centre)) for side in scene.size)
        quarters = [(0, 0, x, y), (x, 0, width, y), (0, y, x, height), (x, y, width, height)]
        whole = replace(scene, objects=(), sources=())
        for index, (left, top, right, bottom) in enumerate(quarters):
            part = (chance.partner(()) if index else None) or scene
            room = np.array([right - left, bottom - top])
            size = np.ceil(np.multiply(part.size, (room / part.size).max())).astype(int).clip(1)
            corner = (left, top) - chance.rng.integers(size - room + 1)
            placed = _placed(_scaled(part, *size), corner, scene.size)
            whole = _overlaid(whole, placed, shapely.box(left, top, right, bottom))
        return whole


class CopyPaste(OwnOperation):
    """Pastes up to `count` objects of other images onto free ground, at the height that they had.

    An object with an outline or mask is cut out along it.
    """

    count: int = Field(default=3, ge=1, le=100)
    classes: tuple[str, ...] = ()

    def apply(self, scene: Scene, chance: RandomSource) -> Scene:
        for _ in range(self.count):
            if donor := chance.partner(self.classes):
                scale = scene.size[1] / donor.size[1]
                donor = _scaled(donor, max(round(donor.size[0] * scale), 1), scene.size[1])
                scene = self._paste_one(scene, donor, chance.rng)
        return scene

    def _paste_one(self, scene: Scene, donor: Scene, rng: Generator) -> Scene:
        offered = [
            thing.area
            for thing in donor.objects
            if thing.area and thing.name and (not self.classes or thing.name in self.classes)
        ]
        if not offered:
            return scene
        cut_out = offered[rng.integers(len(offered))]
        left, _, right, _ = cut_out.bounds
        taken = shapely.union_all([thing.area for thing in scene.objects if thing.area])
        for attempt in range(_PLACES_TRIED):
            x = int(rng.uniform(0, max(scene.size[0] - (right - left), 0)) - left)
            y = int(rng.normal() * scene.size[1] * 0.15 * attempt / _PLACES_TRIED)
            place = translate(cut_out, x, y)
            if scene.frame.covers(place) and not taken.intersects(place.buffer(_FEATHER)):
                return _overlaid(scene, _placed(donor, (x, y), scene.size), place, _FEATHER)
        return scene


def _moved(
    things: Sequence[SceneObject], scale: Sequence[float], shift: Sequence[float]
) -> list[SceneObject]:
    matrix = np.array([[scale[0], 0, shift[0]], [0, scale[1], shift[1]], [0, 0, 1]], np.float64)
    return [projected(thing, matrix) for thing in things]


def _scaled(scene: Scene, width: int, height: int) -> Scene:
    if scene.size == (width, height):
        return scene
    return replace(
        scene,
        pixels=resize(scene.pixels, int(width), int(height)),
        objects=tuple(
            _moved(scene.objects, (width / scene.size[0], height / scene.size[1]), (0, 0))
        ),
        layers={name: resized_layer(each, width, height) for name, each in scene.layers.items()},
    )


def _placed(scene: Scene, corner: Sequence[int], size: tuple[int, int]) -> Scene:
    """On a canvas of that size, over the rest of which its edges are drawn out."""
    columns, rows = (
        np.clip(np.arange(new) - start, 0, old - 1)
        for new, start, old in zip(size, corner, scene.size, strict=True)
    )
    return replace(
        scene,
        pixels=scene.pixels[np.ix_(rows, columns)],
        objects=tuple(_moved(scene.objects, (1, 1), corner)),
        layers={name: layer[np.ix_(rows, columns)] for name, layer in scene.layers.items()},
    )


def _overlaid(below: Scene, above: Scene, region: Geometry, feather: int = 0) -> Scene:
    """Shows `above` in `region`. Objects are cut along its edge, on both sides."""
    width, height = below.size
    left, top, right, bottom = region.buffer(feather + 1).intersection(below.frame).bounds
    window = np.s_[int(top) : min(int(bottom) + 1, height), int(left) : min(int(right) + 1, width)]
    covered = mask_of(region, *window)
    away = cv2.distanceTransform((~covered).astype(np.uint8), cv2.DIST_L2, 3)
    alpha = np.clip(1 - away / (feather + 0.5), 0, 1)[..., None]
    pixels = below.pixels.copy()
    pixels[window] = to_pixels((above.pixels[window] * alpha + pixels[window] * (1 - alpha)) / 255)
    layers = {}
    for name, like in {**above.layers, **below.layers}.items():
        lower, upper = (scene.layers.get(name, np.zeros_like(like)) for scene in (below, above))
        layers[name] = lower.copy()
        layers[name][window][covered] = upper[window][covered]
    rest = below.frame.difference(region)
    things = [*(t.within(rest) for t in below.objects), *(t.within(region) for t in above.objects)]
    return Scene(pixels, tuple(things), layers, below.sources + above.sources).tidied()

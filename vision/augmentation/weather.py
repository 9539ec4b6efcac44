"""Haze, rain and night, from the models of a camera that the perceiver learned on."""

from functools import partial
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from agenticvision.vision.augmentation.compositing import window_around
from agenticvision.vision.augmentation.operation import OwnOperation, RandomSource
from agenticvision.vision.augmentation.picture import with_picture_changed
from agenticvision.vision.augmentation.scene import Scene
from agenticvision.vision.kinds import Kind
from agenticvision.vision.pixels import Pixels
from agenticvision.vision.synthesis.faults import Degradation, degrade, draw_seed

Level = Annotated[float, Field(ge=0, le=4)]

_LEVELS_TRIED = 3
# An object stays legible if this much of its contrast is left, or this many grey levels.
_LEGIBLE_SHARE = 0.5
_LEGIBLE_CONTRAST = 10


class Weather(OwnOperation):
    """Adds a degradation to the picture. `level` is on the scale of severities: 2 is medium.

    If the level that was drawn would hide an object, it falls towards the low end of its range.
    """

    is_repeatable = True
    needs_picture = True

    kind: ClassVar[Kind]
    level: tuple[Level, Level] = (2.0, 3.0)

    def apply(self, scene: Scene, source: RandomSource) -> Scene:
        drawn_level = source.between(self.level)
        seed = draw_seed(source.rng)

        levels = np.linspace(drawn_level, min(self.level), _LEVELS_TRIED).tolist()
        for level in dict.fromkeys(levels):
            add_weather = partial(degrade, degradations=[Degradation(self.kind, level, seed)])
            changed = with_picture_changed(scene, add_weather)
            if _is_legible(changed, scene):
                break
        return changed


class Haze(Weather):
    """Adds haze that thickens with distance."""

    kind = "haze"


class Rain(Weather):
    """Adds streaks of rain."""

    kind = "rain"
    level: tuple[Level, Level] = (2.0, 2.5)


class Night(Weather):
    """Takes most of the light away."""

    kind = "low_light"
    level: tuple[Level, Level] = (3.0, 3.5)


WEATHER = (Haze, Rain, Night)


def _is_legible(changed: Scene, scene: Scene) -> bool:
    for area in scene.areas:
        if scene.frame.intersects(area):
            window = window_around(area, scene)
            least_contrast = min(
                _LEGIBLE_SHARE * _contrast(scene.pixels[window]), _LEGIBLE_CONTRAST
            )
            if _contrast(changed.pixels[window]) < least_contrast:
                return False
    return True


def _contrast(pixels: Pixels) -> float:
    return float(pixels.std(axis=(0, 1)).max()) if pixels.size else 0.0

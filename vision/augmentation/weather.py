"""Haze, rain and night, from the models of a camera that the perceiver learned on."""

from typing import Annotated, ClassVar

from pydantic import Field

from agenticvision.vision.augmentation.operation import OwnOperation, RandomSource
from agenticvision.vision.augmentation.picture import with_picture_changed
from agenticvision.vision.augmentation.scene import Scene
from agenticvision.vision.kinds import Kind
from agenticvision.vision.synthesis.faults import Degradation, degrade, draw_seed

Level = Annotated[float, Field(ge=0, le=4)]


class Weather(OwnOperation):
    """Adds a degradation to the picture. `level` is on the scale of severities: 2 is medium."""

    reads_only_the_image = True
    needs_picture = True

    kind: ClassVar[Kind]
    level: tuple[Level, Level] = (2.0, 3.0)

    def apply(self, scene: Scene, source: RandomSource) -> Scene:
        level = source.between(self.level)
        degradation = Degradation(self.kind, level, draw_seed(source.rng))
        return with_picture_changed(scene, lambda picture: degrade(picture, [degradation]))


class Haze(Weather):
    """Adds haze that thickens with distance."""

    kind = "haze"


class Rain(Weather):
    """Adds streaks of rain."""

    kind = "rain"


class Night(Weather):
    """Takes most of the light away."""

    kind = "low_light"
    level: tuple[Level, Level] = (3.0, 4.0)


WEATHER = (Haze, Rain, Night)

"""Haze, rain and night, from the models of a camera that the perceiver learned on."""

from dataclasses import replace
from typing import Annotated, ClassVar

from pydantic import Field

from agenticvision.vision.augmentation.mixing import OwnOperation, RandomSource
from agenticvision.vision.augmentation.scene import Scene
from agenticvision.vision.kinds import Kind
from agenticvision.vision.synthesis.faults import Degradation, degrade

Level = Annotated[float, Field(ge=0, le=4)]


class Weather(OwnOperation):
    """`level` is on the scale of severities: 2 is medium."""

    kind: ClassVar[Kind]
    level: tuple[Level, Level] = (2.0, 3.0)

    def apply(self, scene: Scene, chance: RandomSource) -> Scene:
        level, seed = chance.between(self.level), int(chance.rng.integers(2**32))
        return replace(scene, pixels=degrade(scene.pixels, [Degradation(self.kind, level, seed)]))


class Haze(Weather):
    kind = "haze"


class Rain(Weather):
    kind = "rain"


class Night(Weather):
    kind = "low_light"
    level: tuple[Level, Level] = (3.0, 4.0)


WEATHER = (Haze, Rain, Night)

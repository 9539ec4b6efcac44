"""The eight degradations, and the scale on which they are rated."""

from enum import IntEnum
from typing import Literal, get_args

Kind = Literal[
    "noise", "motion_blur", "defocus_blur", "jpeg", "rain", "haze", "low_light", "low_resolution"
]
KINDS: tuple[Kind, ...] = get_args(Kind)
LEARNED_KINDS: tuple[Kind, ...] = tuple(kind for kind in KINDS if kind != "low_resolution")
"""Those that take a network to see. Resolution is read off the image's size."""

Levels = dict[Kind, float]
"""How strong each degradation is, from 0 to 4. A `Severity` is a level, rounded."""


class Severity(IntEnum):
    VERY_LOW = 0
    LOW = 1
    MEDIUM = 2
    HIGH = 3
    VERY_HIGH = 4

    @classmethod
    def of(cls, level: float) -> "Severity":
        return cls(min(max(int(level + 0.5), cls.VERY_LOW), cls.VERY_HIGH))

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


PRESENT = Severity.MEDIUM
"""The severity from which an image counts as having a degradation."""

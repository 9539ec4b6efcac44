"""The eight degradations, and the scale on which they are rated."""

from enum import IntEnum
from typing import Literal, get_args

Kind = Literal[
    "noise", "motion_blur", "defocus_blur", "jpeg", "rain", "haze", "low_light", "low_resolution"
]
KINDS: tuple[Kind, ...] = get_args(Kind)
"""The names of the degradations that are rated and restored."""

LEARNED_KINDS: tuple[Kind, ...] = tuple(kind for kind in KINDS if kind != "low_resolution")
"""The kinds that take a network to see. Resolution is read off the image's size."""

Levels = dict[Kind, float]
"""How strong each degradation is, from 0 to 4. A `Severity` is a level, rounded."""

MAX_LEVEL = 4.0


class Severity(IntEnum):
    """How strong a degradation is, in five steps from `VERY_LOW` (0) to `VERY_HIGH` (4).

    Severities are integers, so they can be compared. An image counts as having a degradation
    from `MEDIUM` on.

    Attributes:
        label: The name in plain words, such as "very low".

    Example:
        severity = agv.Severity.of(2.6)
        print(severity.label, severity >= agv.Severity.MEDIUM)
    """

    VERY_LOW = 0
    LOW = 1
    MEDIUM = 2
    HIGH = 3
    VERY_HIGH = 4

    @classmethod
    def of(cls, level: float) -> "Severity":
        """Rounds a level to the nearest severity."""
        rounded = int(level + 0.5)
        return cls(min(max(rounded, cls.VERY_LOW), cls.VERY_HIGH))

    @property
    def label(self) -> str:
        """The name in plain words, such as "very low"."""
        return self.name.lower().replace("_", " ")


PRESENT = Severity.MEDIUM
"""The severity from which an image counts as having a degradation."""

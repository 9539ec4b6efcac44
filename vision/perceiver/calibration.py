"""Where each degradation starts to count, for one user's cameras."""

import math
from dataclasses import dataclass, field

from agenticvision.core.settings import settings
from agenticvision.vision.kinds import MAX_LEVEL, Kind, Levels

MEDIUM_FROM = 1.5
"""The level that rounds up to medium severity."""


@dataclass(frozen=True)
class Calibration:
    """Turns what the perceiver sees into levels.

    Attributes:
        thresholds: The perceiver's level from which a kind is medium, where it is not 1.5.
        min_long_side: The long side under which resolution is low.
    """

    thresholds: dict[Kind, float] = field(default_factory=dict)
    min_long_side: int = field(default_factory=lambda: settings().min_long_side)

    def apply(self, perceived: Levels, long_side: int) -> Levels:
        """Returns all eight levels, from the perceiver's seven and the image's size."""
        levels = {kind: self._stretch(kind, level) for kind, level in perceived.items()}

        # Medium from just under the minimum, and a severity more each time the side halves.
        by_size = MEDIUM_FROM + math.log2((self.min_long_side - 0.5) / long_side)
        return levels | {"low_resolution": min(max(by_size, 0.0), MAX_LEVEL)}

    def _stretch(self, kind: Kind, level: float) -> float:
        """Moves the threshold to `MEDIUM_FROM`, and keeps both ends of the scale in place."""
        threshold = self.thresholds.get(kind, MEDIUM_FROM)
        if level < threshold:
            return level * MEDIUM_FROM / threshold

        excess = level - threshold
        return MEDIUM_FROM + excess * (MAX_LEVEL - MEDIUM_FROM) / (MAX_LEVEL - threshold)

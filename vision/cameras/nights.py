"""Tells a night in which nothing is to be seen from a lens that is covered."""

from collections.abc import Sequence

import numpy as np

from agenticvision.vision.cameras.covers import DARK
from agenticvision.vision.cameras.glimpses import Glimpse
from agenticvision.vision.cameras.moments import Moment

_DAY = 24 * 3600
_SHORTEST_NIGHT = 6.5 * 3600  # Between the last picture that shows the view, and the first.
_SHORTEST_DUSK = 600
_LEAST_SHARE_OF_NIGHTS = 0.15
_COLOURLESS = 2  # Grey levels between the channels.


def looks_like_night(glimpse: Glimpse) -> bool:
    """Whether it is dark, or has no colour, as in infrared light."""
    is_colourless = np.ptp(glimpse.colours, axis=2).mean() <= _COLOURLESS
    return bool(is_colourless or np.median(glimpse.grey) < DARK)


class Nights:
    """The times of day at which a camera never shows its usual views.

    Args:
        usual: The pictures of its history that show one.
        share_dark: The share of its history that shows none, and looks like night.
    """

    def __init__(self, usual: Sequence[Moment], share_dark: float) -> None:
        self._by_day = [moment.when for moment in usual if not looks_like_night(moment.glimpse)]
        self._times = np.array([m.when.time for m in usual if m.when.time is not None], np.float64)
        self._are_common = share_dark >= _LEAST_SHARE_OF_NIGHTS

    def hold(self, moment: Moment) -> bool:
        """Whether night explains that this picture shows no usual view."""
        if not looks_like_night(moment.glimpse):
            return False

        gaps = (moment.when.seconds_since(when) for when in self._by_day)
        if any(gap is not None and abs(gap) < _SHORTEST_DUSK for gap in gaps):
            return False
        if moment.when.time is None or not self._times.size:
            return self._are_common

        since = (moment.when.time - self._times) % _DAY
        return bool(since.min() + (_DAY - since.max()) >= _SHORTEST_NIGHT)

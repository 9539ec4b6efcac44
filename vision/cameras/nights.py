"""Tells a night in which nothing is to be seen from a lens that is covered."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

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
        dark: Those that show none, and look like night.
    """

    def __init__(self, usual: Sequence[Moment], dark: Sequence[Moment]) -> None:
        self._by_day = [moment.when for moment in usual if not looks_like_night(moment.glimpse)]
        self._usual = [moment for moment in usual if moment.when.time is not None]
        self._usual_times = _times_of(usual)
        self._dark_times = _times_of(dark)
        self._are_common = len(dark) >= _LEAST_SHARE_OF_NIGHTS * (len(usual) + len(dark))

    def hold(self, moment: Moment) -> bool:
        """Whether night explains that this picture shows no usual view."""
        if not looks_like_night(moment.glimpse):
            return False

        gaps = (moment.when.seconds_since(when) for when in self._by_day)
        if any(gap is not None and abs(gap) < _SHORTEST_DUSK for gap in gaps):
            return False
        if moment.when.time is None or not self._usual:
            return self._are_common

        since = (moment.when.time - self._usual_times) % _DAY
        gap = since.min() + (_DAY - since.max())
        if gap < _SHORTEST_NIGHT:
            return False

        # The camera may merely have been off for so long. A night begins with dusk, or lasts.
        has_dusk = looks_like_night(self._usual[since.argmin()].glimpse)
        into_gap = (self._dark_times - moment.when.time + since.min()) % _DAY
        span = np.ptp([since.min(), *into_gap[into_gap < gap]])
        return bool(has_dusk or span >= _SHORTEST_NIGHT / 2)


def _times_of(moments: Sequence[Moment]) -> NDArray[np.float64]:
    return np.array([each.when.time for each in moments if each.when.time is not None], np.float64)

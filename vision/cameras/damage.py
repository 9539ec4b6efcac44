"""Finds what a damaged stream decodes to: green, a grey end, streaks and stray blocks."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from agenticvision.vision.cameras.edges import heeded
from agenticvision.vision.cameras.glimpses import GRID, Glimpse, in_cells
from agenticvision.vision.cameras.moments import Moment

_DEAD_FLAT = 0.3  # Grey levels between neighbouring pixels. No sensor is so quiet.
_LEAST_STEP_OF_A_MARK = 25
_LEAST_SHARE = 0.1  # Of the picture.

# What a decoder shows where it has no data.
_LEAST_GREEN = 100
_MOST_RED_AND_BLUE = 35
_UNDECODED_GREY = 128

_FALSE_COLOUR = 55  # By which green stands above, or below, both of the other channels.
_STREAK_RATIO = 0.18  # Of the steps along a streak to those across it.
_LEAST_UPRIGHT_STEP = 0.6
_LEAST_LEVEL_STEP = 2.0  # Skies and seas have gentle level bands of their own.
_LEAST_SEAM = 3.5
_TIMES_THE_USUAL_SEAM = 1.7
_SHARE_WITH_SEAMS = 0.15


class Symptoms(NamedTuple):
    """The signs of damage that a sound picture may have too.

    Attributes:
        false_colour: The share of the picture that is vivid green or magenta.
        streaks: The share that is made of exactly upright or level lines.
        seams: How strongly the borders of blocks show, where they show most.
    """

    false_colour: float = 0.0
    streaks: float = 0.0
    seams: float = 0.0

    @classmethod
    def of(cls, moment: Moment) -> "Symptoms":
        glimpse = moment.glimpse
        is_heeded = heeded(moment.region, GRID, rim=0.04)
        if not is_heeded.any():
            return cls()

        red, green, blue = np.moveaxis(glimpse.colours, 2, 0)
        excess = np.maximum(green - np.maximum(red, blue), np.minimum(red, blue) - green)
        return cls(
            false_colour=float(np.mean(excess[is_heeded] >= _FALSE_COLOUR)),
            streaks=float(np.mean(_is_streaked(glimpse)[is_heeded])),
            seams=float(np.quantile(glimpse.seams[is_heeded], 1 - _SHARE_WITH_SEAMS)),
        )

    @classmethod
    def usual_in(cls, moments: Sequence[Moment]) -> "Symptoms":
        """Returns what most of a camera's pictures stay within."""
        return cls(*np.quantile(list(map(cls.of, moments)), 0.75, axis=0).tolist())

    def exceed(self, usual: "Symptoms") -> bool:
        return (
            self.false_colour >= 2 * usual.false_colour + _LEAST_SHARE
            or self.streaks >= 2 * usual.streaks + _LEAST_SHARE
            or self.seams >= max(_TIMES_THE_USUAL_SEAM * usual.seams, _LEAST_SEAM)
        )


def is_undecoded(glimpse: Glimpse) -> bool:
    """Whether it ends in the green or grey that a decoder leaves. That needs no usual picture."""
    red, green, blue = np.moveaxis(glimpse.colours, 2, 0)
    is_flat = glimpse.grain <= _DEAD_FLAT
    is_green = is_flat & (green >= _LEAST_GREEN) & (np.maximum(red, blue) <= _MOST_RED_AND_BLUE)
    is_grey = is_flat & (np.abs(glimpse.colours - _UNDECODED_GREY).max(axis=2) <= 2)

    end = slice(-round(_LEAST_SHARE * len(is_flat)), None)
    has_green_rows = np.mean(is_green.mean(axis=1) > 0.95) >= _LEAST_SHARE
    has_picture = is_grey.mean() < 1 - _LEAST_SHARE
    is_padded = is_grey[0].all()  # With bars above and below.
    return bool(has_green_rows or (is_grey[end].all() and not is_padded and has_picture))


def is_plain_screen(glimpse: Glimpse) -> bool:
    """Whether each row is one colour, with sharp marks on it or without even a sensor's noise."""
    ground = np.median(glimpse.colours, axis=1, keepdims=True)
    is_ground = np.abs(glimpse.colours - ground).max(axis=2) <= 3
    middle = glimpse.grey[len(glimpse.grey) // 5 : -len(glimpse.grey) // 5]
    has_marks = np.abs(np.diff(middle, axis=1)).max() >= _LEAST_STEP_OF_A_MARK
    return bool(np.mean(is_ground & (has_marks | (glimpse.grain <= _DEAD_FLAT))) >= 0.7)


def _is_streaked(glimpse: Glimpse) -> np.ndarray:
    across = cv2.blur(in_cells(np.abs(cv2.Sobel(glimpse.grey, -1, 1, 0, scale=1 / 8))), (3, 2))
    down = cv2.blur(in_cells(np.abs(cv2.Sobel(glimpse.grey, -1, 0, 1, scale=1 / 8))), (3, 2))

    is_upright = (across >= _LEAST_UPRIGHT_STEP) & (down <= _STREAK_RATIO * across)
    is_level = (down >= _LEAST_LEVEL_STEP) & (across <= _STREAK_RATIO / 2 * down)
    return np.asarray(is_upright | is_level)

"""Tells a picture that is frozen from one of a road on which nothing happens."""

from collections.abc import Sequence
from enum import Enum, auto
from itertools import groupby

import numpy as np

from agenticvision.vision.cameras.edges import heeded
from agenticvision.vision.cameras.glimpses import SIZE, patches_in
from agenticvision.vision.cameras.moments import Moment
from agenticvision.vision.pixels import gaussian_blur

_RIM = 0.15  # Of the height. A clock may run on there.
_SMOOTHING = 1.5  # Pixels of the small copy. It takes away most of what a codec changes.

# The most that any spot changes, in grey levels, if the same picture is encoded anew. A live
# picture drifts with time, so the later it is, the rougher an encoding can be told from it.
_MOST_CHANGE_WITHIN_SECONDS = {30: 1.2, 300: 2.0, np.inf: 3.2}
_MOST_CHANGE = 2.0  # If the times are not known.

# Within a clip, a codec repeats a frozen picture exactly, and changes all of it at a key frame.
_MOST_SPREAD_IN_A_CLIP = 0.3
_CHANGES_AT_A_KEY_FRAME = (2, 9)
_LEAST_SPREAD_AT_A_KEY_FRAME = 0.25  # Of the largest change.
_LEAST_SHARE_REPEATED = 0.5

_FAIR_CONTRAST = 12  # A dimmer picture changes less.
_LEAST_CONTRAST = 3  # In the dark, nothing could be seen to change.
_LEAST_NOISE = 1.1  # Its variance, in squared grey levels.


class Change(Enum):
    """How a picture differs from an earlier one, but for its clock."""

    NONE = auto()
    KEY_FRAME = auto()
    """A little and everywhere. It means nothing if the pictures around it are frozen."""
    NEW = auto()


def change_between(earlier: Moment, later: Moment) -> Change:
    is_heeded = heeded(later.region, SIZE, _RIM)
    contrast = float(later.glimpse.grey[is_heeded].std()) if is_heeded.any() else 0
    if contrast < _LEAST_CONTRAST:
        return Change.NEW

    # The rims are blanked first, so that the clock does not bleed into the rest.
    difference = (later.glimpse.grey - earlier.glimpse.grey) * is_heeded
    difference -= np.clip(difference[is_heeded].mean(), -2, 2) * is_heeded  # Codecs round colours.
    difference /= min(contrast / _FAIR_CONTRAST, 1)
    largest = float(np.abs(gaussian_blur(difference, _SMOOTHING)).max())

    seconds = later.when.seconds_since(earlier.when)
    if later.when.take == earlier.when.take:
        return _change_in_a_clip(largest, float(difference[is_heeded].std()))
    if largest <= _allowed_after(seconds) and _fresh_noise(earlier, later) < _LEAST_NOISE:
        return Change.NONE
    return Change.NEW


def frozen_among(changes: Sequence[Change]) -> list[bool]:
    """Takes each picture's change in order, and tells which of them are repeats."""
    is_frozen = []
    for _, run in groupby(changes, lambda change: change is Change.NEW):
        is_repeat = np.array([change is Change.NONE for change in run])
        repeats = np.flatnonzero(is_repeat)
        if repeats.size and is_repeat[repeats[0] : repeats[-1] + 1].mean() >= _LEAST_SHARE_REPEATED:
            is_repeat[repeats[0] : repeats[-1]] = True
        is_frozen += is_repeat.tolist()
    return is_frozen


def _change_in_a_clip(largest: float, spread: float) -> Change:
    least, most = _CHANGES_AT_A_KEY_FRAME
    if largest < least:
        return Change.NONE if spread <= _MOST_SPREAD_IN_A_CLIP else Change.NEW
    is_everywhere = spread >= _LEAST_SPREAD_AT_A_KEY_FRAME * largest
    return Change.KEY_FRAME if largest <= most and is_everywhere else Change.NEW


def _allowed_after(seconds: float | None) -> float:
    if seconds is None:
        return _MOST_CHANGE
    return next(most for limit, most in _MOST_CHANGE_WITHIN_SECONDS.items() if seconds < limit)


def _fresh_noise(earlier: Moment, later: Moment) -> float:
    """Returns the variance of what each picture has and the other lacks, in their plainest patches.

    Encoding only takes detail away, so one of the two then has nothing of its own.
    """
    is_heeded = ~patches_in(later.region)
    patches = np.stack([earlier.glimpse.patches, later.glimpse.patches])[:, is_heeded]
    if not patches.size:
        return 0.0

    plainest = np.argsort(patches.var(axis=2).sum(axis=0))[: is_heeded.sum() // 2 + 1]
    first, second = (patches - patches.mean(axis=2, keepdims=True))[:, plainest]
    return float(min(np.mean(first**2), np.mean(second**2)) - np.mean(first * second))

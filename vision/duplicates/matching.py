"""How well the sketches of two images fit each other, and under which flip and crop."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.duplicates.placement import FLIPS, Placement, refine
from agenticvision.vision.duplicates.sketch import (
    CODE_SCALE,
    SIDE,
    THUMBNAIL_SOFTNESS,
    Sketch,
    relief_of,
    spot_positions,
)
from agenticvision.vision.pixels import Floats

_LEAST_SPOT_LIKENESS = 0.7
_LEAST_AGREEING_SPOTS = 3
_MOST_ZOOM = 2.6
_SPOT_TOLERANCE = 0.025  # Of a picture's side.
_LIKENESS_IN_PLACE = 0.93
_LIKENESS_TO_REFINE = 0.4
_SURE_LIKENESS = 0.7

_LEAST_LIKENESS = 0.7
# A change of tones alters the relief too. From these grey levels on, so much departure is allowed.
_DEPARTURE_BY_RELIGHTING = {0: 1.0, 1.5: 1.55, 10: 2.4}


class Match(NamedTuple):
    """How two thumbnails agree.

    Attributes:
        likeness: The correlation of their relief.
        departure: The greatest difference of their relief at any one place.
        relighting: The median difference of their brightness.
    """

    placement: Placement
    likeness: float = 0
    departure: float = np.inf
    relighting: float = 0

    @property
    def is_close(self) -> bool:
        """Whether only the pixels can tell if the images are copies."""
        limits = _DEPARTURE_BY_RELIGHTING.items()
        most_departure = max(limit for levels, limit in limits if self.relighting >= levels)
        is_alike = self.likeness > _LEAST_LIKENESS and self.departure < most_departure
        return is_alike and self.placement.is_nested


def match(first: Sketch, second: Sketch) -> Match:
    """Returns the placement under which two sketches agree best."""
    likeness_by_flip = {
        (across, down): _likeness(
            first.relief[:: -1 if down else 1, :: -1 if across else 1], second.relief
        )
        for across, down in FLIPS
    }
    flip = max(likeness_by_flip, key=likeness_by_flip.__getitem__)
    whole = Match(Placement.flip(*flip))

    if likeness_by_flip[flip] > _LIKENESS_IN_PLACE:
        return _measure(first, second, whole.placement)
    if likeness_by_flip[flip] > _LIKENESS_TO_REFINE:
        whole = _refined(first, second, whole.placement)
    if whole.likeness > _SURE_LIKENESS:
        return whole

    by_spots = _place_by_spots(first, second)
    if by_spots is None or not by_spots.may_be_crop:
        return whole
    return max(whole, _refined(first, second, by_spots), key=lambda found: found.likeness)


def agreeing_spots(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> Placement | None:
    """Returns the placement that most pairs of spots agree on, given the places of both ends."""
    is_flipped = first[:, 3:] != second[:, 3:]
    flips = is_flipped @ np.array([1, 2])
    chosen = flips == np.bincount(flips).argmax()
    if chosen.sum() < _LEAST_AGREEING_SPOTS:
        return None

    signs = np.where(is_flipped[chosen][0], -1, 1)
    targets = spot_positions(first[chosen])
    sources = spot_positions(second[chosen]) * signs

    # Any two pairs that lie well apart propose a placement, and the others vote on it.
    one, other = _all_pairs(len(sources))
    spans = sources[one] - sources[other]
    is_apart = np.abs(spans).min(axis=1) > 2 * _SPOT_TOLERANCE
    one, other, spans = one[is_apart], other[is_apart], spans[is_apart]
    scales = (targets[one] - targets[other]) / spans
    is_possible = ((scales > 1 / _MOST_ZOOM) & (scales < _MOST_ZOOM)).all(axis=1)
    scales, one = scales[is_possible], one[is_possible]
    if not len(scales):
        return None

    shifts = targets[one] - scales * sources[one]
    errors_x, errors_y = (
        np.abs(scales[:, axis, None] * sources[:, axis] + shifts[:, axis, None] - targets[:, axis])
        for axis in range(2)
    )
    votes = np.maximum(errors_x, errors_y) < _SPOT_TOLERANCE
    agreeing = votes[votes.sum(axis=1).argmax()]
    if agreeing.sum() < _LEAST_AGREEING_SPOTS:
        return None

    sources, targets = sources[agreeing], targets[agreeing]
    centred = sources - sources.mean(axis=0)
    scale = (centred * targets).sum(axis=0) / ((centred**2).sum(axis=0) + 1e-9)
    shift = targets.mean(axis=0) - scale * sources.mean(axis=0)
    if scale.min() < 1 / _MOST_ZOOM:
        return None
    return Placement(*(scale * signs).tolist(), *shift.tolist())


@cache
def _all_pairs(count: int) -> tuple[NDArray[np.intp], ...]:
    return np.triu_indices(count, 1)


def _place_by_spots(first: Sketch, second: Sketch) -> Placement | None:
    likeness = second.codes.astype(np.float32) @ first.codes.T.astype(np.float32)
    nearest = likeness.argmax(axis=1)
    is_alike = likeness.max(axis=1) > _LEAST_SPOT_LIKENESS * CODE_SCALE**2
    if is_alike.sum() < _LEAST_AGREEING_SPOTS:
        return None
    return agreeing_spots(first.places[nearest[is_alike]], second.places[is_alike])


def _refined(first: Sketch, second: Sketch, rough: Placement) -> Match:
    return _measure(first, second, refine(first.relief, second.relief, rough))


def _measure(first: Sketch, second: Sketch, placement: Placement) -> Match:
    """Compares on the grid of the picture that shows more, since its thumbnail has less detail."""
    if placement.area < 1:
        return _measure_in(second, first, placement.inverse())._replace(placement=placement)
    return _measure_in(first, second, placement)


def _measure_in(part: Sketch, whole: Sketch, placement: Placement) -> Match:
    window = placement.window(SIDE, SIDE, margin=1)
    wanted = whole.thumbnail[window].astype(np.float32)
    if min(wanted.shape) < SIDE / _MOST_ZOOM - 4:
        return Match(placement)

    zooms = np.array([placement.scale_x, placement.scale_y])
    sigma_x, sigma_y = THUMBNAIL_SOFTNESS * np.sqrt(np.maximum(zooms**2 - 1, 0.01))
    softened = cv2.GaussianBlur(part.thumbnail.astype(np.float32), (5, 5), sigma_x, sigmaY=sigma_y)
    seen = placement.warp(np.asarray(softened), (SIDE, SIDE), cv2.INTER_CUBIC)[window]

    relighting = np.median(np.abs(seen - wanted)[::3, ::3])

    # Both get one contrast, or the faint relief of the darker one would count for less.
    seen *= np.float32((wanted.std() + 0.1) / (seen.std() + 0.1))
    seen, wanted = relief_of(seen), relief_of(wanted)
    departure = np.abs(cv2.blur(seen - wanted, (2, 2))[1:-1, 1:-1]).max()
    return Match(placement, _likeness(seen, wanted), float(departure), float(relighting))


def _likeness(first: Floats, second: Floats) -> float:
    one, other = first.ravel(), second.ravel()
    return float(one @ other / (np.sqrt((one @ one) * (other @ other)) + 1e-6))

"""Whether two images are one picture, and which of them was made of the other."""

from enum import IntEnum
from math import hypot
from typing import NamedTuple

import cv2
import numpy as np

from agenticvision.vision.duplicates.compression import quantiser_step
from agenticvision.vision.duplicates.difference import Difference, difference
from agenticvision.vision.duplicates.overlay import Planes, overlay
from agenticvision.vision.duplicates.picture import Picture, picture_in, without_specks
from agenticvision.vision.duplicates.placement import Placement
from agenticvision.vision.images import LoadedImage
from agenticvision.vision.pixels import Pixels, size_of, to_grey

_SMALLEST_OVERLAY = 8

# What resampling and compression leave, in grey levels: a base, and more for each level of noise.
_GRAIN = (0.28, 0.07)
_SPOT = (6.0, 1.0)
_COLOUR_SPOT = (8.0, 0.4)
_RETOUCHING_THAT_DOUBLES_SLACK = 35
_SLACK_FOR_SPECKS = 2
_GRAIN_OF_SAVING_AGAIN = 0.33
_SPOT_OF_SAVING_AGAIN = 2.5
_LEAST_RETOUCHING = 2.5
_STEP_OF_SAVING_AGAIN = 6
_FINE_STEP = 3

_SAME_FRAMING = 0.002  # Of a side.
_LEAST_CROP = 0.02  # Of the area, as is the next.
_LEAST_BARS = 0.02
_COLOURLESS = 0.25  # Of the other's colour.
_LEAST_RESIZING = 1.05
_DETAIL_SIDE = 256
_REAL_DETAIL = 0.77
_LEAST_COARSENING = 1.5


class Original(IntEnum):
    """Which of two copies is nearer to what the camera gave."""

    UNKNOWN = 0
    FIRST = 1
    SECOND = 2


class Relation(NamedTuple):
    """How two copies are related.

    Attributes:
        placement: Where the whole second image lies in the whole first, bars and all.
    """

    placement: Placement
    original: Original

    def reversed(self) -> "Relation":
        """Returns the relation of the second to the first."""
        other = {Original.FIRST: Original.SECOND, Original.SECOND: Original.FIRST}
        return Relation(self.placement.inverse(), other.get(self.original, Original.UNKNOWN))


class _Side(NamedTuple):
    """One of the two images.

    Attributes:
        area: How much of the scene it shows, where the first image shows 1.
        reduction: How many of its pixels a compared one is across.
    """

    picture: Picture
    planes: Planes
    step: int
    area: float
    reduction: float


def compare(first: LoadedImage, second: LoadedImage, rough: Placement) -> Relation | None:
    """Returns how two images are related, or None if they are not copies of one picture.

    They are not if any small spot differs, since an average would drown a swimmer in a frame of
    sea. Nor are they if their grain differs, as it does between two moments of an empty road.

    Args:
        first: One image.
        second: The other.
        rough: The placement that their sketches gave, which must have matched closely.
    """
    pictures = picture_in(first.pixels), picture_in(second.pixels)
    has_specks = any(picture.is_speckled for picture in pictures)
    first_pixels, second_pixels = (
        without_specks(picture.pixels) if has_specks and not picture.is_speckled else picture.pixels
        for picture in pictures
    )

    laid = overlay(first_pixels, second_pixels, rough)
    if min(laid.first.luma.shape) < _SMALLEST_OVERLAY or not laid.placement.is_nested:
        return None

    sides = (
        _Side(pictures[0], laid.first, quantiser_step(first), 1, laid.reductions[0]),
        _Side(
            pictures[1],
            laid.second,
            quantiser_step(second),
            laid.placement.area,
            laid.reductions[1],
        ),
    )
    found = difference(laid.first, laid.second)

    # Two frames of one camera are made alike in all these ways.
    has_same_grid = first.pixels.shape == second.pixels.shape and _is_in_place(laid.placement)
    is_from_one_encoder = has_same_grid and first.format == second.format and _have_one_step(*sides)
    if not _is_explained(found, sides, is_from_one_encoder, has_specks):
        return None

    first_box, second_box = (Placement.of_box(*picture.box) for picture in pictures)
    placement = first_box.after(laid.placement).after(second_box.inverse())
    is_only_resaved = has_same_grid and found.retouching < _LEAST_RETOUCHING
    is_reframed = placement.offset > 2 * _SAME_FRAMING
    return Relation(placement, _original_among(*sides, is_reframed, is_only_resaved))


def _is_in_place(placement: Placement) -> bool:
    return not placement.is_flipped and placement.offset < _SAME_FRAMING


def _have_one_step(first: _Side, second: _Side) -> bool:
    """The finest steps cannot be told apart."""
    return first.step == second.step or max(first.step, second.step) <= _FINE_STEP


def _is_explained(
    found: Difference, sides: tuple[_Side, _Side], is_from_one_encoder: bool, has_specks: bool
) -> bool:
    """Whether saving, resampling and recolouring can have left this difference."""
    steps = [side.step for side in sides]
    if is_from_one_encoder and not has_specks:
        # Saving a file again as it was saved before changes next to nothing.
        has_own_grain = found.grain * sides[0].reduction > _GRAIN_OF_SAVING_AGAIN
        has_changed = has_own_grain or found.spot > _SPOT_OF_SAVING_AGAIN
        if has_changed and found.retouching < _LEAST_RETOUCHING:
            return False
        steps = [min(step, _STEP_OF_SAVING_AGAIN) for step in steps]

    noise = hypot(*(step / side.reduction for step, side in zip(steps, sides, strict=True)))
    slack = 1 + min(found.retouching / _RETOUCHING_THAT_DOUBLES_SLACK, 1)
    slack *= _SLACK_FOR_SPECKS if has_specks else 1
    grain, spot, colour_spot = (
        slack * (base + rate * noise) for base, rate in (_GRAIN, _SPOT, _COLOUR_SPOT)
    )
    return found.grain < grain and found.spot < spot and found.colour_spot < colour_spot


def _original_among(
    first: _Side, second: _Side, is_reframed: bool, is_only_resaved: bool
) -> Original:
    """Goes by the surest sign of copying that either shows. A flip or a new hue leaves none."""
    signs = [_is_speckled, _is_greyed, _is_shrunk]
    if is_reframed:  # Otherwise a dark edge was taken for a bar in only one of them.
        signs = [_is_cropped, _is_padded, *signs]
    if is_only_resaved:  # Any other change wipes out the traces of the original's own compression.
        signs.append(_is_recompressed)

    for shows_sign in signs:
        if shows_sign(second, first):
            return Original.FIRST
        if shows_sign(first, second):
            return Original.SECOND
    return Original.UNKNOWN


def _is_cropped(side: _Side, other: _Side) -> bool:
    return side.area < (1 - _LEAST_CROP) * other.area


def _is_padded(side: _Side, other: _Side) -> bool:
    return side.picture.bar_share > other.picture.bar_share + _LEAST_BARS


def _is_speckled(side: _Side, other: _Side) -> bool:
    return side.picture.is_speckled and not other.picture.is_speckled


def _is_greyed(side: _Side, other: _Side) -> bool:
    colour, other_colour = (
        float(np.hypot(each.planes.red[::8, ::8], each.planes.blue[::8, ::8]).mean())
        for each in (side, other)
    )
    return colour + 0.1 < _COLOURLESS * other_colour


def _is_shrunk(side: _Side, other: _Side) -> bool:
    """Whether the other has more pixels, and detail in them, which an enlarged copy has not."""
    factor = other.reduction / side.reduction
    if factor < _LEAST_RESIZING:
        return False
    detail = _finest_detail(side.picture.pixels, 1)
    return _finest_detail(other.picture.pixels, factor) > _REAL_DETAIL * detail


def _finest_detail(pixels: Pixels, zoom: float) -> float:
    """Returns the strength of the finest waves in the middle, against that of coarser ones."""
    width, height = size_of(pixels)
    reach = round(_DETAIL_SIDE * min(zoom, 2) / 2)
    left, top = max(width // 2 - reach, 0), max(height // 2 - reach, 0)
    grey = to_grey(pixels[top : top + 2 * reach, left : left + 2 * reach]).astype(np.float32)

    soft = cv2.GaussianBlur(grey, (3, 3), 0)
    softer = cv2.GaussianBlur(soft, (5, 5), 0)
    return float(cv2.norm(grey, soft) / (cv2.norm(soft, softer) + 1e-6))


def _is_recompressed(side: _Side, other: _Side) -> bool:
    return side.step > _LEAST_COARSENING * other.step + 1

"""The faults of a box that its shape and place alone show."""

import math

from agenticvision.vision.boxes import Box, clip
from agenticvision.vision.detection.findings import Finding, LabelledBox

_MIN_SIDE = 1.5  # Pixels.
_MIN_SHARE_IN_IMAGE = 0.8

_ON_BORDER_WITHIN = 1.5  # Pixels.
# A box on the border is a sliver if it reaches no further into the image than a share of that
# side, and is so many times as long as that. Each row ends with how sure that makes it.
_SLIVER_LIMITS = ((0.005, 2, 0.9), (0.01, 4, 0.9), (0.015, 4, 0.6), (0.03, 8, 0.6))


def misshapen(labelled: LabelledBox, size: tuple[int, int], index: int) -> Finding | None:
    """Returns the fault of a box that is degenerate or a sliver, in an image of this `size`."""
    name, box, is_crowd = labelled
    clipped = clip(box) if all(map(math.isfinite, box)) else (0.0, 0.0, 0.0, 0.0)
    _, _, width, height = box
    _, _, clipped_width, clipped_height = clipped

    image_width, image_height = size
    columns = clipped_width * image_width
    rows = clipped_height * image_height
    if min(columns, rows) < _MIN_SIDE:
        reason = f"It covers {columns:.1f} by {rows:.1f} pixels of the image"
        return Finding("degenerate", 1, reason, "remove", name, clipped, index)

    sliver_score = 0 if is_crowd else _sliver_score(clipped, size)
    if sliver_score:
        reason = f"It is a strip of {columns:.0f} by {rows:.0f} pixels on the border"
        return Finding("sliver", sliver_score, reason, "remove", name, clipped, index)

    if min(width, height) < 0:
        reason = "Its corners are swapped"
    elif clipped_width * clipped_height < _MIN_SHARE_IN_IMAGE * width * height:
        reason = "It reaches far past the edge"
    else:
        return None
    return Finding("degenerate", 1, reason, "move", name, clipped, index)


def _sliver_score(box: Box, size: tuple[int, int]) -> float:
    """Returns how sure it is that a box holds only the rim of an object that the border cuts."""
    left, top, width, height = box
    image_width, image_height = size
    return max(
        _score_along(left, width, image_width, length=height * image_height),
        _score_along(top, height, image_height, length=width * image_width),
    )


def _score_along(start: float, depth: float, side: int, length: float) -> float:
    """`start` and `depth` are shares of the image's `side`. That and `length` are in pixels."""
    distance_to_border = min(start, 1 - start - depth) * side
    if distance_to_border > _ON_BORDER_WITHIN:
        return 0

    aspect = length / (depth * side)
    for most_depth, least_aspect, score in _SLIVER_LIMITS:
        if depth <= most_depth and aspect >= least_aspect:
            return score
    return 0

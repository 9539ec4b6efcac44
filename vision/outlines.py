"""Rotated boxes and ellipses as outlines, and back. All of it is in pixels."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agenticvision.vision.boxes import Box, Point, corners_of

_ELLIPSE_POINTS = 64  # The outline then lacks under 0.2% of the ellipse's area.
_SLACK = 0.05  # Pixels.


class TurnedBox(NamedTuple):
    """A box, or the ellipse that fills it, turned clockwise about its centre."""

    box: Box
    degrees: float = 0

    @classmethod
    def about(cls, centre: Point, width: float, height: float, degrees: float = 0) -> "TurnedBox":
        x, y = centre
        return cls((x - width / 2, y - height / 2, width, height), degrees)

    @property
    def centre(self) -> Point:
        left, top, width, height = self.box
        return left + width / 2, top + height / 2

    @property
    def radii(self) -> tuple[float, float]:
        _, _, width, height = self.box
        return width / 2, height / 2


def ellipse_outline(ellipse: TurnedBox) -> list[Point]:
    """Returns evenly spaced points, clockwise from the end of the first radius."""
    angles = np.linspace(0, math.tau, _ELLIPSE_POINTS, endpoint=False)
    across, down = ellipse.radii
    unturned = across * np.cos(angles) + 1j * down * np.sin(angles)

    points = complex(*ellipse.centre) + cmath.rect(1, math.radians(ellipse.degrees)) * unturned
    return [(point.real, point.imag) for point in points.tolist()]


def box_around_ellipse(ellipse: TurnedBox) -> Box:
    """Returns the smallest upright box that holds the ellipse."""
    if not ellipse.degrees:
        return ellipse.box

    across, down = ellipse.radii
    turn = cmath.rect(1, math.radians(ellipse.degrees))
    width = 2 * math.hypot(across * turn.real, down * turn.imag)
    height = 2 * math.hypot(across * turn.imag, down * turn.real)
    return TurnedBox.about(ellipse.centre, width, height).box


def as_rotated_box(corners: Sequence[Point]) -> TurnedBox | None:
    """Returns the box that has these corners, or None if they are not those of a rectangle."""
    if len(corners) != 4:
        return None

    points = [complex(x, y) for x, y in corners]
    is_mirrored = ((points[1] - points[0]).conjugate() * (points[3] - points[0])).imag < 0
    if is_mirrored:
        points = [points[1], points[0], points[3], points[2]]

    top_side = points[1] - points[0]
    left_side = points[3] - points[0]
    found = _turned_box(sum(points) / 4, abs(top_side), abs(left_side), cmath.phase(top_side))

    expected = [complex(*corner) for corner in corners_of(*found)]
    return found if np.allclose(points, expected, rtol=0, atol=_SLACK) else None


def as_ellipse(outline: Sequence[Point]) -> TurnedBox | None:
    """Returns the ellipse of an `ellipse_outline`, even if it was mirrored, turned or stretched.

    It returns None for one that was cut or bent.
    """
    if len(outline) != _ELLIPSE_POINTS:
        return None

    # An ellipse is its centre plus two circles that run in opposite directions.
    points = np.array([complex(x, y) for x, y in outline])
    centre, forward, *others, backward = (np.fft.fft(points) / len(points)).tolist()
    if np.linalg.norm(others) > _SLACK:
        return None

    first_radius = forward + backward
    second_radius = 1j * (forward - backward)
    skew = (first_radius.conjugate() * second_radius).real
    if abs(skew) <= _SLACK * abs(first_radius):
        sides = 2 * abs(first_radius), 2 * abs(second_radius)
        is_mirrored = abs(backward) > abs(forward)
        direction = -first_radius if is_mirrored else first_radius
        return _turned_box(centre, *sides, cmath.phase(direction))

    sides = 2 * (abs(forward) + abs(backward)), 2 * abs(abs(forward) - abs(backward))
    return _turned_box(centre, *sides, (cmath.phase(forward) + cmath.phase(backward)) / 2)


def _turned_box(centre: complex, width: float, height: float, radians: float) -> TurnedBox:
    degrees = round(math.degrees(radians), 6) % 360
    return TurnedBox.about((centre.real, centre.imag), width, height, degrees)

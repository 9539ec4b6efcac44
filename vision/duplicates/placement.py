"""Where one picture lies in another, of which it may be a flipped or cropped copy."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.pixels import Floats, size_of

FLIPS = ((False, False), (True, False), (False, True), (True, True))
"""Across, and down."""

_LEAST_SHARE_INSIDE = 0.96
_LEAST_SHARE_ROUGHLY_INSIDE = 0.9
_MOST_STEPS = 6
_LONGEST_STEP = 0.05  # Of a side.
_SETTLED = 0.03  # Pixels.
_LEAST_GAIN = 0.1
_MOST_POINTS = 2500
_EDGE = 2  # Pixels, which blurring and resampling spoil.


class Placement(NamedTuple):
    """Takes a point of the second picture to the first: `scale * point + shift`.

    Both pictures reach from -0.5 to 0.5. A negative scale is a flip.
    """

    scale_x: float = 1
    scale_y: float = 1
    shift_x: float = 0
    shift_y: float = 0

    @classmethod
    def flip(cls, across: bool, down: bool) -> "Placement":
        return cls(-1 if across else 1, -1 if down else 1)

    @classmethod
    def of_box(cls, left: float, top: float, width: float, height: float) -> "Placement":
        """Places a picture in a box, which is given in shares of the first."""
        return cls(width, height, left + width / 2 - 0.5, top + height / 2 - 0.5)

    def inverse(self) -> "Placement":
        x, y = 1 / self.scale_x, 1 / self.scale_y
        return Placement(x, y, -x * self.shift_x, -y * self.shift_y)

    def after(self, other: "Placement") -> "Placement":
        """Returns the placement that applies `other`, and then this one."""
        return Placement(
            self.scale_x * other.scale_x,
            self.scale_y * other.scale_y,
            self.scale_x * other.shift_x + self.shift_x,
            self.scale_y * other.shift_y + self.shift_y,
        )

    def of_point(self, x: float, y: float) -> tuple[float, float]:
        """Takes a point to the first picture. It is given, and returned, in shares."""
        return (
            self.scale_x * (x - 0.5) + self.shift_x + 0.5,
            self.scale_y * (y - 0.5) + self.shift_y + 0.5,
        )

    @property
    def is_flipped(self) -> bool:
        return self.scale_x < 0 or self.scale_y < 0

    @property
    def area(self) -> float:
        """The second picture's area, where the first's is 1."""
        return abs(self.scale_x * self.scale_y)

    @property
    def box(self) -> tuple[float, float, float, float]:
        """The second picture's left, top, width and height, in shares of the first."""
        width, height = abs(self.scale_x), abs(self.scale_y)
        return self.shift_x + 0.5 - width / 2, self.shift_y + 0.5 - height / 2, width, height

    @property
    def shared_area(self) -> float:
        """The share of the first picture that the second covers."""
        left, top, width, height = self.box
        across = min(left + width, 1) - max(left, 0)
        down = min(top + height, 1) - max(top, 0)
        return max(across, 0) * max(down, 0)

    @property
    def is_nested(self) -> bool:
        """Whether one picture lies inside the other. Tiles and the frames of a pan only overlap."""
        return self.shared_area > _LEAST_SHARE_INSIDE * min(self.area, 1)

    @property
    def may_be_crop(self) -> bool:
        """Whether a rough placement may prove to be nested."""
        return self.shared_area > _LEAST_SHARE_ROUGHLY_INSIDE * min(self.area, 1)

    @property
    def offset(self) -> float:
        """How far an edge of the second picture is from the first's, at most."""
        left, top, width, height = self.box
        return max(abs(left), abs(top), abs(left + width - 1), abs(top + height - 1))

    def window(self, width: int, height: int, margin: int = _EDGE) -> tuple[slice, slice]:
        """Returns the rows and columns of the second picture that lie inside the first."""
        left, top, across, down = self.inverse().box

        def span(start: float, length: float, size: int) -> slice:
            first = round(max(start, 0) * size) + margin
            return slice(first, max(round(min(start + length, 1) * size) - margin, first))

        return span(top, down, height), span(left, across, width)

    def matrix(self, first: tuple[int, int], second: tuple[int, int]) -> NDArray[np.float64]:
        """Returns the affine matrix from pixels of the second to the first, given their sizes."""
        x = self.scale_x * first[0] / second[0]
        y = self.scale_y * first[1] / second[1]
        left = (self.shift_x + 0.5) * first[0] - 0.5 - x * (second[0] - 1) / 2
        top = (self.shift_y + 0.5) * first[1] - 0.5 - y * (second[1] - 1) / 2
        return np.array([[x, 0, left], [0, y, top]])

    def warp(self, first: Floats, size: tuple[int, int], method: int = cv2.INTER_LINEAR) -> Floats:
        """Returns the first picture as the second would show it."""
        matrix = self.matrix(size_of(first), size)
        flags = method | cv2.WARP_INVERSE_MAP
        warped = cv2.warpAffine(first, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(warped, np.float32)


def refine(first: Floats, second: Floats, placement: Placement) -> Placement:
    """Improves a placement that is right to a pixel or two, by Lucas and Kanade's method."""
    width, height = size_of(second)
    rows, columns = placement.window(width, height)
    slopes_x = cv2.Sobel(second, cv2.CV_32F, 1, 0, scale=1 / 8)[rows, columns]
    slopes_y = cv2.Sobel(second, cv2.CV_32F, 0, 1, scale=1 / 8)[rows, columns]
    if min(slopes_x.shape) < 2 * _EDGE:
        return placement

    # A lattice of points is enough, and keeps the cost the same for any size.
    stride = max(int(np.sqrt(slopes_x.size / _MOST_POINTS)), 1)
    wanted = second[rows, columns][::stride, ::stride]
    slopes_x = slopes_x[::stride, ::stride] * width
    slopes_y = slopes_y[::stride, ::stride] * height
    xs = (np.arange(columns.start, columns.stop, stride, dtype=np.float32) + 0.5) / width - 0.5
    ys = (np.arange(rows.start, rows.stop, stride, dtype=np.float32) + 0.5) / height - 0.5
    lattice = Placement(
        stride * len(xs) / width, stride * len(ys) / height, float(xs.mean()), float(ys.mean())
    )

    effects = [slopes_x * xs, slopes_y * ys[:, None], slopes_x, slopes_y, wanted]
    terms = np.stack(effects).reshape(len(effects), -1)
    inverse = np.linalg.inv(terms @ terms.T + 1e-3 * np.eye(len(terms)))
    for _ in range(_MOST_STEPS):
        seen = placement.after(lattice).warp(first, size_of(wanted))
        *motion, gain = (inverse @ (terms @ seen.ravel())).tolist()
        if gain < _LEAST_GAIN:
            break
        step = np.clip(np.divide(motion, gain), -_LONGEST_STEP, _LONGEST_STEP).tolist()
        placement = placement.after(Placement(1 + step[0], 1 + step[1], *step[2:]).inverse())
        if max(map(abs, step)) * max(width, height) < _SETTLED:
            break
    return placement

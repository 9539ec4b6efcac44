"""Drops of rain on a windscreen, a dome or a lens."""

import cv2
import numpy as np
from numpy.random import Generator

from agenticvision.vision.pixels import Floats, Pixels, gaussian_blur, long_side, size_of

_SMEARED_CHANCE = 0.5
_SMEAR_SCALE = 4  # Drops this far out of focus can be drawn at a quarter of the size.
_MAX_DROPS = 350


class _WetGlass:
    """A pane with drops on it. Each drop is a small lens that shows the scene upside down.

    Attributes:
        source_rows: The row of the scene that each pixel shows.
        source_columns: The column of the scene that each pixel shows.
        cover: 1 where there is a drop.
        rim: Rises to 1 towards the edge of a drop.
    """

    def __init__(self, width: int, height: int) -> None:
        self._rows, self._columns = np.indices((height, width), np.float32)
        self.source_rows = self._rows.copy()
        self.source_columns = self._columns.copy()
        self.cover = np.zeros((height, width), np.float32)
        self.rim = np.zeros((height, width), np.float32)

    def add_drop(self, x: float, y: float, usual_radius: float, rng: Generator) -> None:
        across = usual_radius * rng.uniform(0.35, 1.4)
        down = across * rng.uniform(0.9, 1.6)
        window = (
            slice(max(int(y - down), 0), int(y + down) + 1),
            slice(max(int(x - across), 0), int(x + across) + 1),
        )

        row_offsets = self._rows[window] - y
        column_offsets = self._columns[window] - x
        distance = np.hypot(row_offsets / down, column_offsets / across)
        inside = distance < 1
        power = rng.uniform(2, 7) * (1 + distance**2)

        self.source_rows[window][inside] = (y - 3 * down - power * row_offsets)[inside]
        self.source_columns[window][inside] = (x - power * column_offsets)[inside]
        self.cover[window][inside] = 1
        self.rim[window][inside] = distance[inside] ** 6


def behind_wet_glass(pixels: Pixels, rng: Generator) -> Pixels:
    """Shows a scene through drops: small and crisp, or so near that they are mere smears."""
    if rng.random() < _SMEARED_CHANCE:
        return _with_smears(pixels, rng)

    radius = long_side(pixels) * np.exp(rng.uniform(np.log(0.007), np.log(0.045)))
    softness = 0.5 + radius * rng.uniform(0, 0.25)
    drops, opacity = _drops(pixels, radius, softness, rng)
    return _blended(pixels, drops, opacity)


def _with_smears(pixels: Pixels, rng: Generator) -> Pixels:
    size = size_of(pixels)
    scale = 1 / _SMEAR_SCALE
    small = np.asarray(cv2.resize(pixels, None, None, scale, scale, cv2.INTER_AREA), np.uint8)
    radius = long_side(small) * rng.uniform(0.03, 0.11)
    drops, opacity = _drops(small, radius, radius * rng.uniform(0.08, 0.3), rng)

    # Such a drop mostly blurs what lies behind it, and adds a little light from elsewhere.
    behind = gaussian_blur(small.astype(np.float32), radius * rng.uniform(0.15, 0.4))
    smears = behind + rng.uniform(0.15, 0.7) * (drops - behind)
    return _blended(pixels, cv2.resize(smears, size), cv2.resize(opacity, size))


def _drops(pixels: Pixels, radius: float, softness: float, rng: Generator) -> tuple[Floats, Floats]:
    """Returns what the drops show, and how opaque they are."""
    width, height = size_of(pixels)
    wet_share = rng.uniform(0.08, 0.4)
    count = min(int(wet_share * height * width / (np.pi * radius**2)) + 3, _MAX_DROPS)

    glass = _WetGlass(width, height)
    for y, x in rng.random((count, 2)) * (height, width):
        glass.add_drop(x, y, radius, rng)

    refracted = cv2.remap(
        pixels, glass.source_columns, glass.source_rows, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
    )
    shading = 1 - rng.uniform(-0.2, 0.6) * glass.rim[..., None]

    # Drops gather the light of the sky, and at night that of the lamps.
    brightest = np.percentile(pixels[::8, ::8], 99, axis=(0, 1)).astype(np.float32)
    drops = refracted * shading + rng.uniform(0, 0.2) * brightest
    return gaussian_blur(drops, softness), gaussian_blur(glass.cover, softness)


def _blended(pixels: Pixels, drops: cv2.typing.MatLike, opacity: cv2.typing.MatLike) -> Pixels:
    blend = cv2.blendLinear(cv2.convertScaleAbs(drops), pixels, opacity, 1 - opacity)
    return np.asarray(blend, np.uint8)

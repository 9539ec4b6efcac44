"""Turns a level (0 to 4) into a physical quantity.

These tables define the severity scale: the perceiver learns to read them backwards.
"""

import numpy as np

REFERENCE_SIDE = 640
"""Lengths below are in pixels of an image with this long side."""

NOISE_SIGMA = (0, 2.5, 8, 20, 50)
SHAKE_LENGTH = (0, 2, 5.5, 12, 24)
DEFOCUS_RADIUS = (0, 1.0, 2.4, 4.5, 7.5)
JPEG_QUALITY = (95, 55, 27, 16, 8)
RAIN_COVER = (0, 0.003, 0.016, 0.04, 0.085)
HAZE_OPTICAL_DEPTH = (0, 0.15, 0.48, 0.9, 1.6)
EXPOSURE = (1, 0.87, 0.62, 0.38, 0.12)
SHRINK_FACTOR = (1, 1.5, 2, 4, 6)


def look_up(table: tuple[float, ...], level: float) -> float:
    """Returns a table's value at a level, which may lie between two of its entries."""
    return float(np.interp(level, range(len(table)), table))

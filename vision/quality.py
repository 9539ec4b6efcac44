"""The built-in quality measures, and the overall score."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from agenticvision.vision.kinds import Levels
from agenticvision.vision.pixels import Pixels, quick_resize, to_grey

MEASURING_SIDE = 256
"""Images are measured at this size at most, so that values compare across cameras."""

_LEVELS = np.arange(256)


class _Summary:
    """What several measures need, worked out once."""

    def __init__(self, pixels: Pixels) -> None:
        height, width = pixels.shape[:2]
        factor = min(MEASURING_SIDE / max(height, width), 1)
        self.pixels = quick_resize(
            pixels, max(round(width * factor), 1), max(round(height * factor), 1)
        )
        self.grey = to_grey(self.pixels)
        self.shares = cv2.calcHist([self.grey], [0], None, [256], [0, 256]).ravel() / self.grey.size
        self.mean = float(self.shares @ _LEVELS)
        self.deviation = math.sqrt(self.shares @ (_LEVELS - self.mean) ** 2)


@dataclass(frozen=True)
class Measure:
    description: str
    compute: Callable[[_Summary], float]


def _sharpness(summary: _Summary) -> float:
    edges = cv2.meanStdDev(cv2.Laplacian(summary.grey, cv2.CV_16S))[1]
    return float(edges[0, 0]) / max(summary.deviation, 1)


def _colourfulness(summary: _Summary) -> float:
    opponents = np.array([[1, -1, 0], [0.5, 0.5, -1]], np.float32)
    mean, deviation = cv2.meanStdDev(
        cv2.transform(summary.pixels[::4, ::4].astype(np.float32), opponents)
    )
    return float(np.linalg.norm(deviation) + 0.3 * np.linalg.norm(mean))


def _entropy(summary: _Summary) -> float:
    shares = summary.shares[summary.shares > 0]
    return float(shares @ np.log2(1 / shares))


MEASURES = {
    "brightness": Measure("Mean grey level, from 0 to 1", lambda summary: summary.mean / 255),
    "contrast": Measure("Standard deviation of grey, up to 0.5", lambda s: s.deviation / 255),
    "sharpness": Measure("Edge strength relative to contrast; noise raises it too", _sharpness),
    "colourfulness": Measure("Hasler and Süsstrunk's measure; 0 is grey", _colourfulness),
    "entropy": Measure("Bits of information per grey pixel, up to 8", _entropy),
    "highlights": Measure("Share of pixels burnt to white", lambda s: float(s.shares[250:].sum())),
}


def measure(pixels: Pixels) -> dict[str, float]:
    summary = _Summary(pixels)
    return {name: entry.compute(summary) for name, entry in MEASURES.items()}


def overall_score(levels: Levels, highlights: float, blank: bool) -> float:
    """From 0 to 100. Each fault takes a share of what the others have left.

    One medium degradation costs a third, and a very high one two thirds.
    """
    unspoilt = math.prod(1 - level / 6 for level in levels.values())
    return 0.0 if blank else 100 * unspoilt * (1 - 0.9 * highlights**2)

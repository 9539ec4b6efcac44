"""The built-in quality measures, and the overall score."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from agenticvision.vision.kinds import Levels
from agenticvision.vision.pixels import Pixels, quick_shrink_to, to_grey

MEASURING_SIDE = 256
"""Images are measured at this size at most, so that values compare across cameras."""

_GREY_LEVELS = np.arange(256)
_BURNT_FROM = 250
# Red against green, and yellow against blue.
_OPPONENT_COLOURS = np.array([[1, -1, 0], [0.5, 0.5, -1]], np.float32)

_LEVEL_THAT_SPOILS_ALL = 6
_COST_OF_ALL_BURNT = 0.9


class _Summary:
    """What several measures need, worked out once.

    Attributes:
        histogram: The share of the pixels at each grey level.
    """

    def __init__(self, pixels: Pixels) -> None:
        self.pixels = quick_shrink_to(pixels, MEASURING_SIDE)
        self.grey = to_grey(self.pixels)

        counts = cv2.calcHist([self.grey], [0], None, [256], [0, 256]).ravel()
        self.histogram = counts / self.grey.size
        self.mean = float(self.histogram @ _GREY_LEVELS)
        self.deviation = math.sqrt(self.histogram @ (_GREY_LEVELS - self.mean) ** 2)


@dataclass(frozen=True)
class Measure:
    """One number that describes an image, and the words with which its field is described."""

    description: str
    compute: Callable[[_Summary], float]


def _brightness(summary: _Summary) -> float:
    return summary.mean / 255


def _contrast(summary: _Summary) -> float:
    return summary.deviation / 255


def _sharpness(summary: _Summary) -> float:
    edges = cv2.Laplacian(summary.grey, cv2.CV_16S)
    _, edge_deviation = cv2.meanStdDev(edges)
    return float(edge_deviation[0, 0]) / max(summary.deviation, 1)


def _colourfulness(summary: _Summary) -> float:
    sparse_pixels = summary.pixels[::4, ::4].astype(np.float32)
    mean, deviation = cv2.meanStdDev(cv2.transform(sparse_pixels, _OPPONENT_COLOURS))
    return float(np.linalg.norm(deviation) + 0.3 * np.linalg.norm(mean))


def _entropy(summary: _Summary) -> float:
    shares = summary.histogram[summary.histogram > 0]
    return float(shares @ np.log2(1 / shares))


def _highlights(summary: _Summary) -> float:
    return float(summary.histogram[_BURNT_FROM:].sum())


MEASURES = {
    "brightness": Measure("Mean grey level, from 0 to 1", _brightness),
    "contrast": Measure("Standard deviation of grey, up to 0.5", _contrast),
    "sharpness": Measure("Edge strength relative to contrast; noise raises it too", _sharpness),
    "colourfulness": Measure("Hasler and Süsstrunk's measure; 0 is grey", _colourfulness),
    "entropy": Measure("Bits of information per grey pixel, up to 8", _entropy),
    "highlights": Measure("Share of pixels burnt to white", _highlights),
}


def measure(pixels: Pixels) -> dict[str, float]:
    """Returns the value of each of `MEASURES`, by name."""
    summary = _Summary(pixels)
    return {name: entry.compute(summary) for name, entry in MEASURES.items()}


def overall_score(levels: Levels, highlights: float, blank: bool) -> float:
    """Returns a score from 0 to 100, in which each fault takes a share of what the others left.

    One medium degradation costs a third, and a very high one two thirds.
    """
    if blank:
        return 0.0

    after_faults = math.prod(1 - level / _LEVEL_THAT_SPOILS_ALL for level in levels.values())
    after_highlights = 1 - _COST_OF_ALL_BURNT * highlights**2
    return 100 * after_faults * after_highlights

"""What brightening does to the blacks and the tint of real night photos.

    python -m benchmarks.night DATA/real_test/low_light

All figures are means over the photos, in grey levels from 0 to 255.
"""

import argparse
from pathlib import Path

import numpy as np

from agenticvision.vision.pixels import Pixels, shrink_to, to_grey
from agenticvision.vision.restorers.toolbox import built_in_tools
from benchmarks.common import show
from training.common import load_photos

BLACK_SHARE = 0.01
BAR_SHARE = 0.08
LONG_SIDE = 960


def tint_of(pixels: Pixels) -> float:
    """Returns the distance between the mean colour's strongest and weakest channel."""
    return float(np.ptp(pixels.mean(axis=(0, 1))))


def with_bar(pixels: Pixels) -> Pixels:
    """Adds one black bar. Unlike a pair of bars, it is not cut off before a tool runs."""
    return np.pad(pixels, ((round(BAR_SHARE * len(pixels)), 0), (0, 0), (0, 0)))


def figures_for(images: list[Pixels], barred: list[Pixels]) -> dict[str, float]:
    greys = [to_grey(pixels) for pixels in images]
    return {
        "brightness": np.mean([grey.mean() for grey in greys]),
        "black": np.mean([np.quantile(grey, BLACK_SHARE) for grey in greys]),
        "tint": np.mean([tint_of(pixels) for pixels in images]),
        "bar": np.mean([pixels[0].mean() for pixels in barred]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    options = parser.parse_args()

    photos = load_photos(options.photos, lambda pixels: shrink_to(pixels, LONG_SIDE))
    barred = [with_bar(pixels) for pixels in photos]

    figures = {"photos": len(photos), "original": figures_for(photos, barred)}
    for tool in built_in_tools():
        if tool.kind == "low_light":
            figures[tool.name] = figures_for(list(map(tool, photos)), list(map(tool, barred)))
    show(figures)


if __name__ == "__main__":
    main()

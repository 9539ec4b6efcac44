"""Measures what is left between two overlaid pictures when a change of colours is allowed for."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.duplicates.overlay import Planes
from agenticvision.vision.pixels import Floats

_FITTED_POINTS = 2000
_KNOTS = (0.06, 0.2, 0.4, 0.6, 0.8, 0.94)  # Of the tone curve, as shares of the range of tones.
_HUES = np.radians(np.arange(0, 180, 36))
_EXTREME_POINTS = 2
_RIDGE = 0.05  # Draws the fit towards no change.
_COARSE_GRID = (24, 24)
_FAINT_COLOUR = 2.0
_RECOLOURED = 0.15
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Difference(NamedTuple):
    """How two pictures differ, in grey levels. Edges and strong colours count for less.

    Attributes:
        grain: The mean of what no change of colours explains.
        spot: The most of that at any one place.
        colour_spot: The greatest difference in colour, or 0 if one was recoloured as a whole.
        retouching: How much the change of tones, colours and sharpness explains.
    """

    grain: float
    spot: float
    colour_spot: float
    retouching: float


class _ToneFit(NamedTuple):
    """Brightness as a sum of terms.

    Attributes:
        misfit: The share of the target's deviation that is left.
    """

    weights: NDArray[np.floating]
    offset: float
    knots: list[float]
    misfit: float
    explained: float


def difference(first: Planes, second: Planes) -> Difference:
    """Predicts one picture's brightness from the other's colours, and measures the error."""
    recolouring, colour_shift = _colour_change(first, second)
    is_recoloured = recolouring > _RECOLOURED

    # Clipping and turning grey cannot be undone, so only one direction may work.
    forward = _fit_tones(first, second, is_recoloured)
    backward = _fit_tones(second, first, is_recoloured)
    fit = min(forward, backward, key=lambda fit: fit.misfit)
    source, target = (first, second) if fit is forward else (second, first)

    error = target.luma - source.luma - np.float32(fit.offset)
    terms = _terms(source, fit.knots, is_recoloured) + _curvatures(source.luma)
    for term, weight in zip(terms, fit.weights.tolist(), strict=True):
        error = cv2.scaleAdd(term, -weight, error)
    error = np.abs(error)

    # Resampling and clipping alter edges. Only an edge that both pictures have is excused.
    relighting = min(fit.explained / (float(source.luma[::4, ::4].std()) + 1), 1)
    steepness = np.minimum(_steepness(first.luma), _steepness(second.luma))
    chromas = _chroma(first), _chroma(second)
    slack = (0.08 + 0.5 * relighting) * steepness
    slack += 0.06 * min(max(recolouring, 2 * relighting), 1) * np.maximum(*chromas)

    colour_spot = 0.0
    if not is_recoloured:
        colour_error = cv2.magnitude(first.red - second.red, first.blue - second.blue)
        shared_colour = cv2.dilate(np.minimum(*chromas), _NEIGHBOURS)
        colour_spot = float(np.max(colour_error / (1 + 0.08 * shared_colour + 0.5 * slack)))

    return Difference(
        grain=float(np.mean(error[::2, ::2] / (1 + slack[::2, ::2] / 2))),
        spot=float(np.max(error / (1 + slack))),
        colour_spot=colour_spot,
        retouching=max(fit.explained, colour_shift),
    )


def _colour_change(first: Planes, second: Planes) -> tuple[float, float]:
    """Returns how the colours of broad areas differ: against their strength, and in levels."""
    coarse = np.array(
        [
            [
                cv2.resize(plane[::2, ::2], _COARSE_GRID, interpolation=cv2.INTER_AREA)
                for plane in pair
            ]
            for pair in (first[1:], second[1:])
        ]
    )
    shift = float(np.sqrt(np.mean((coarse[0] - coarse[1]) ** 2)))
    return shift / float(np.sqrt(np.mean(coarse**2) + _FAINT_COLOUR**2)), shift


def _fit_tones(source: Planes, target: Planes, is_recoloured: bool) -> _ToneFit:
    stride = max(int(np.sqrt(source.luma.size / _FITTED_POINTS)), 1)
    inner = slice(1, -1, stride)
    points = Planes(*(np.ascontiguousarray(plane[inner, inner]) for plane in source))
    wanted = target.luma[inner, inner].ravel()

    darkest, brightest = float(points.luma.min()), float(points.luma.max())
    knots = [darkest + share * (brightest - darkest) for share in _KNOTS]
    before, after = slice(0, -2, stride), slice(2, None, stride)
    curvatures = [
        source.luma[inner, before] + source.luma[inner, after] - 2 * points.luma,
        source.luma[before, inner] + source.luma[after, inner] - 2 * points.luma,
    ]
    terms = np.array(_terms(points, knots, is_recoloured) + curvatures, np.float64)

    # The extreme points may be a lone object, which a curve could be bent to explain away.
    spared = min(_EXTREME_POINTS, len(wanted) // 100)
    usual = np.argsort(points.luma, axis=None)[spared : len(wanted) - spared]
    terms = terms.reshape(len(terms), -1)[:, usual]
    means = terms.mean(axis=1)
    terms -= means[:, None]

    change = (wanted - points.luma.ravel())[usual]
    covariance = terms @ terms.T / len(change) + _RIDGE * np.eye(len(terms))
    weights = np.linalg.solve(covariance, terms @ change / len(change))
    fitted = weights @ terms + change.mean()
    return _ToneFit(
        weights=weights,
        offset=float(change.mean() - weights @ means),
        knots=knots,
        misfit=float(np.std(change - fitted) / (wanted.std() + 1)),
        explained=float(np.sqrt(np.mean(fitted**2))),
    )


def _terms(planes: Planes, knots: list[float], is_recoloured: bool) -> list[Floats]:
    """Returns the pieces of a tone curve, and of what each hue adds to the brightness."""
    terms = [planes.luma, planes.red, planes.blue]
    terms += [np.maximum(planes.luma, np.float32(knot)) for knot in knots]
    if is_recoloured:
        for hue in _HUES:
            along_hue = cv2.addWeighted(planes.red, np.cos(hue), planes.blue, np.sin(hue), 0)
            terms.append(np.abs(along_hue, dtype=np.float32))
    return terms


def _curvatures(luma: Floats) -> list[Floats]:
    """Some of each makes a picture sharper or softer."""
    orders = ((2, 0), (0, 2))
    return [np.asarray(cv2.Sobel(luma, -1, *order, ksize=1), np.float32) for order in orders]


def _steepness(luma: Floats) -> Floats:
    return np.asarray(cv2.morphologyEx(luma, cv2.MORPH_GRADIENT, _NEIGHBOURS), np.float32)


def _chroma(planes: Planes) -> Floats:
    return np.asarray(cv2.magnitude(planes.red, planes.blue), np.float32)

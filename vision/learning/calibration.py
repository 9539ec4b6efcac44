"""Turns a detector's confidences into chances of being right, and finds which boxes are sure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit
from scipy.stats import beta

from agenticvision.vision.boxes import overlaps, shares_inside
from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.learning.examples import Truth

EVEN_CHANCE = 0.5
"""From here on, a box is more likely to save the reviewer work than to make some."""

USUAL_PRECISION = 0.9
"""The least share of sure boxes that are right, unless the user asks for another."""

_SAME_OBJECT = 0.5
_CERTAINTY = 0.9  # That the precision of sure boxes is what is stated, and was not luck.
_LEAST_CONFIDENCE = 1e-4

# What is supposed of the curve before any box is judged, and how far each part may be off.
_USUAL_SLOPE = 2.0
_SLOPE_SPREAD = 0.5  # Of its logarithm.
_SHIFT_SPREAD = 1.5
_CLASS_SPREAD = 0.75


class Verdict(NamedTuple):
    """A box is right if it overlaps a true one of its class by half, which no likelier box has."""

    label: str
    confidence: float
    is_right: bool


@dataclass(frozen=True)
class Calibration:
    """A logistic curve for each class. They share a slope, so rare classes borrow from the rest.

    Attributes:
        shifts: The log-odds of a box of each class at the confidence `centre`.
        sure_from: For each class that has sure boxes, the least chance of one.
    """

    centre: float
    slope: float
    shifts: dict[str, float]
    sure_from: dict[str, float]

    def chance(self, label: str, confidence: float) -> float:
        distance = _log_odds(confidence) - _log_odds(self.centre)
        return float(expit(self.slope * distance + self.shifts[label]))

    def confidence_at(self, label: str, chance: float) -> float:
        """The inverse of `chance`."""
        distance = (_log_odds(chance) - self.shifts[label]) / self.slope
        return float(expit(distance + _log_odds(self.centre)))

    def raw_sure_from(self) -> dict[str, float]:
        """Returns `sure_from` in the detector's own confidences."""
        return {name: self.confidence_at(name, least) for name, least in self.sure_from.items()}

    def applied(self, found: Sequence[FoundObject]) -> list[FoundObject]:
        """Returns the detections with their chances in place of their confidences."""
        return [
            replace(each, confidence=self.chance(each.label, each.confidence)) for each in found
        ]


def calibrate(
    found: Sequence[Sequence[FoundObject]],
    truths: Sequence[Truth],
    classes: Sequence[str],
    usual_confidence: float,
    precision: float,
) -> Calibration:
    """Fits the curves on images that the detector was not trained on. There may be none.

    A class has sure boxes only if its own boxes show that they reach `precision`.
    """
    verdicts = [each for pair in zip(found, truths, strict=True) for each in judge(*pair)]
    slope, shifts = _fit_curves(verdicts, classes, usual_confidence)
    curves = Calibration(usual_confidence, slope, dict(zip(classes, shifts, strict=True)), {})

    sure_from = {}
    for name in classes:
        own = [verdict for verdict in verdicts if verdict.label == name]
        chances = np.array([curves.chance(name, verdict.confidence) for verdict in own])
        are_right = np.array([verdict.is_right for verdict in own])
        if (least := _least_sure_chance(chances, are_right, precision)) is not None:
            sure_from[name] = least
    return replace(curves, sure_from=sure_from)


def sure_confidences(
    found: Sequence[Sequence[FoundObject]], truths: Sequence[Truth], usual_confidence: float
) -> dict[str, float]:
    """Returns, for each class that has them, the least confidence of a detector's sure boxes."""
    classes = sorted({each.label for objects in found for each in objects})
    return calibrate(found, truths, classes, usual_confidence, USUAL_PRECISION).raw_sure_from()


def judge(found: Sequence[FoundObject], truth: Truth) -> Iterator[Verdict]:
    """Judges one image's detections. One in a region that is to be ignored gets no verdict."""
    ranked = sorted(found, key=lambda each: -each.confidence)
    boxes = [each.box for each in ranked]
    is_ignored = shares_inside(boxes, truth.regions).max(axis=1, initial=0) >= _SAME_OBJECT
    true_labels = np.array(truth.labels, object)

    is_free = np.ones(len(true_labels), bool)
    for each, row, ignored in zip(ranked, overlaps(boxes, truth.boxes), is_ignored, strict=True):
        available = row * is_free * (true_labels == each.label)
        is_right = bool(available.max(initial=0) >= _SAME_OBJECT)
        if is_right:
            is_free[available.argmax()] = False
        if is_right or not ignored:
            yield Verdict(each.label, each.confidence, is_right)


def _fit_curves(
    verdicts: Sequence[Verdict], classes: Sequence[str], centre: float
) -> tuple[float, list[float]]:
    """Returns the slope and each class's shift. The search is in units of each part's spread."""
    distances = np.array([_log_odds(each.confidence) - _log_odds(centre) for each in verdicts])
    columns = np.array([classes.index(each.label) for each in verdicts], np.int64)
    signs = np.array([1 if each.is_right else -1 for each in verdicts])

    def curves(moves: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        slope = _USUAL_SLOPE * np.exp(_SLOPE_SPREAD * moves[0])
        return float(slope), _SHIFT_SPREAD * moves[1] + _CLASS_SPREAD * moves[2:]

    def loss(moves: NDArray[np.float64]) -> float:
        slope, shifts = curves(moves)
        misfit = -log_expit(signs * (slope * distances + shifts[columns])).sum()
        return float(misfit + moves @ moves / 2)

    slope, shifts = curves(minimize(loss, np.zeros(2 + len(classes)), method="BFGS").x)
    return slope, shifts.tolist()


def _least_sure_chance(
    chances: NDArray[np.float64], are_right: NDArray[np.bool_], precision: float
) -> float | None:
    """Returns the lowest cut at which Clopper and Pearson's lower bound reaches the precision."""
    order = np.argsort(-chances, kind="stable")
    ranked = chances[order]
    right = np.cumsum(are_right[order])
    wrong = np.arange(1, len(order) + 1) - right
    bounds = beta.ppf(1 - _CERTAINTY, right, wrong + 1)

    # A cut takes all boxes of one chance or none. It is never so low that the sure boxes above
    # it would carry ones that are likely to be wrong.
    is_cut = np.diff(ranked, append=-1) < 0
    is_likely = ranked >= max(2 * precision - 1, EVEN_CHANCE)
    cuts = ranked[is_cut & is_likely & (bounds >= precision)]
    return float(cuts[-1]) if len(cuts) else None


def _log_odds(chance: float) -> float:
    return float(logit(min(max(chance, _LEAST_CONFIDENCE), 1 - _LEAST_CONFIDENCE)))

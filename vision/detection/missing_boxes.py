"""Learns from a dataset's own labels which detections it would have a box for.

Each labelled object shows what a missing box would look like, and the detections without a box show
what the dataset leaves out: false ones, parts, and objects that are too small or too far away.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, logit

from agenticvision.vision.detection.audit import LEGIBLE_SIDE, MISSING_WEIGHTS
from agenticvision.vision.detection.candidates import Candidates, Column, Surroundings
from agenticvision.vision.detection.findings import Finding, LabelledBox

_MISSING_SHARE = 0.1  # Of the objects. `MISSING_WEIGHTS` were fitted at this share too.
_LEAST_CHANCE = 1e-3
_UNSEEN_CONFIDENCE = 0.05  # Stands for that of the general detector, where it saw nothing.
_BORDER = 0.01
_BOXES_TO_TRUST = 20  # With so many boxes of a class, the adapted detector has half its full say.

# How firmly each kind of weight is held at zero, where the general score has the last word.
_EVIDENCE_PENALTY = 5.0
_CLASS_PENALTY = 10.0
_BIAS_PENALTY = 0.5


class SeenImage(NamedTuple):
    """An image's candidates, from detectors that have not learned from it, and its labels."""

    candidates: Candidates
    labelled: Sequence[LabelledBox]
    size: tuple[int, int]


class _Rows(NamedTuple):
    """A row for each candidate.

    Attributes:
        general_logits: Of its being an object to label, by the weights that hold for any dataset.
    """

    evidence: NDArray[np.float64]
    classes: NDArray[np.int64]
    general_logits: Column
    has_box: NDArray[np.bool_]
    is_excused: NDArray[np.bool_]


class MissingBoxes:
    """A logistic regression that corrects the general score. With few labels it changes little."""

    def __init__(self, images: Sequence[SeenImage], classes: Sequence[str]) -> None:
        self._indices = {name: index for index, name in enumerate(classes)}
        counts = Counter(box.name for image in images for box in image.labelled)
        self._trust = np.array(
            [counts[name] / (counts[name] + _BOXES_TO_TRUST) for name in classes]
        )

        every = _Rows(*map(np.concatenate, zip(*map(self._rows_of, images), strict=True)))
        rows = _Rows._make(column[~every.is_excused] for column in every)
        count = max(len(rows.evidence), 1)
        self._mean = rows.evidence.sum(axis=0) / count
        self._spread = np.sqrt(np.square(rows.evidence - self._mean).sum(axis=0) / count) + 0.01
        self._weights = self._fitted(rows)

    def findings(self, image: SeenImage) -> list[Finding]:
        """Returns the candidates that have no box, each with its chance of needing one."""
        rows = self._rows_of(image)
        is_object = expit(self._logits(rows, self._weights))
        chances = _MISSING_SHARE * is_object / (1 - (1 - _MISSING_SHARE) * is_object)

        findings = []
        for index in np.flatnonzero(~rows.has_box & ~rows.is_excused):
            name = str(image.candidates.names[index])
            left, top, width, height = map(float, image.candidates.boxes[index])
            reason = f"The detectors see an unlabelled {name}, like those that have a box elsewhere"
            box = (left, top, width, height)
            findings.append(Finding("missing", float(chances[index]), reason, "add", name, box))
        return findings

    def _rows_of(self, image: SeenImage) -> _Rows:
        candidates = image.candidates
        around = Surroundings(candidates, image.labelled)
        classes = np.array([self._indices[name] for name in candidates.names], np.int64)

        boxes = np.array(candidates.boxes).reshape(-1, 4)
        sides = np.sqrt(boxes[:, 2:].prod(axis=1) * math.prod(image.size))
        log_size = np.log(np.clip(sides / LEGIBLE_SIDE, 0.1, 6))
        margins = np.hstack([boxes[:, :2], 1 - boxes[:, :2] - boxes[:, 2:]])
        company = (classes[:, None] == classes) @ candidates.adapted - candidates.adapted

        general = _logit(np.maximum(candidates.general, _UNSEEN_CONFIDENCE))
        trust = self._trust[classes]
        evidence = [
            trust,
            trust * _logit(candidates.adapted),
            trust * general,
            log_size,
            (margins < _BORDER).any(axis=1),
            np.log1p(company),
            around.free_overlap,
            around.claimed_overlap,
            around.enclosure,
            around.content,
        ]

        overlap = np.maximum(around.free_overlap, around.claimed_overlap)
        usual = np.array([np.ones_like(general), general, overlap, around.enclosure, log_size])
        general_logits = np.dot(MISSING_WEIGHTS, usual) - math.log(_MISSING_SHARE)
        table = np.column_stack(evidence)
        return _Rows(table, classes, general_logits, around.has_box, around.is_excused)

    def _logits(self, rows: _Rows, weights: Column) -> Column:
        """`weights` has those of the evidence, one for each class, and the bias."""
        by_evidence, by_class, bias = np.split(weights, [len(self._mean), -1])
        correction = self._standardised(rows) @ by_evidence + by_class[rows.classes] + bias
        return np.asarray(rows.general_logits + correction)

    def _standardised(self, rows: _Rows) -> NDArray[np.float64]:
        return np.asarray((rows.evidence - self._mean) / self._spread)

    def _fitted(self, rows: _Rows) -> Column:
        """An object has a box unless that is missing, so even the surest may have none."""
        class_count = len(self._indices)
        penalties = np.repeat(
            [_EVIDENCE_PENALTY, _CLASS_PENALTY, _BIAS_PENALTY], [len(self._mean), class_count, 1]
        )
        evidence = self._standardised(rows)

        def loss(weights: Column) -> tuple[float, Column]:
            is_object = expit(self._logits(rows, weights))
            boxed = np.maximum((1 - _MISSING_SHARE) * is_object, 1e-12)
            misfit = -np.log(np.where(rows.has_box, boxed, 1 - boxed)).sum()

            slopes = (1 - is_object) * np.where(rows.has_box, -1, boxed / (1 - boxed))
            by_class = np.bincount(rows.classes, slopes, class_count)
            gradient = np.concatenate([slopes @ evidence, by_class, [slopes.sum()]])
            return misfit + penalties @ weights**2 / 2, gradient + penalties * weights

        return np.asarray(minimize(loss, np.zeros(len(penalties)), jac=True, method="L-BFGS-B").x)


def _logit(chances: Column) -> Column:
    return np.asarray(logit(np.clip(chances, _LEAST_CHANCE, 1 - _LEAST_CHANCE)))

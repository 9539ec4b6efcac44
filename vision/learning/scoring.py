"""Scores a detector on labelled images, and finds the confidence that suits it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.boxes import overlaps, shares_inside
from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.learning.examples import Truth, classes_in

LOWEST_CONFIDENCE = 0.05
"""mAP ranks detections, so even doubtful ones count."""

_OVERLAPS = np.linspace(0.5, 0.95, 10)
_RECALLS = np.linspace(0, 1, 101)
_MOST_DETECTIONS = 100  # Of one class in one image, as in COCO.
_FEWEST_OBJECTS_TO_TUNE_ON = 20
_F1_TOLERANCE = 0.02

_HIT, _MISS, _IGNORED = 1, 0, -1


@dataclass(frozen=True)
class Score:
    """How well detections agree with the truth.

    Attributes:
        mAP: COCO's, over overlaps from 0.5 to 0.95.
        mAP50: The same at an overlap of 0.5.
        by_class: The average precision of each class that has a true box.
        best_confidence: The threshold that balances precision and recall, if enough objects
            were there to tell.
        sure_from: For a training's val, the least confidence of each class's sure boxes.
    """

    mAP: float
    mAP50: float
    by_class: dict[str, float]
    best_confidence: float | None
    sure_from: dict[str, float] = field(default_factory=dict)

    def named(self, split: str, suffix: str = "") -> dict[str, float]:
        """Returns the figures under the names that a model's card gives them."""
        return {f"{split}_mAP{suffix}": self.mAP, f"{split}_mAP50{suffix}": self.mAP50}


def score(found: Sequence[Sequence[FoundObject]], truths: Sequence[Truth]) -> Score | None:
    """Scores each image's detections against its truth. It is None if there is no true box.

    pycocotools gives the same figures, but prints as it works and hides the matches.
    """
    classes = classes_in(truths)
    if not classes:
        return None

    precisions = {}
    all_confidences = []
    all_verdicts = []
    for name in classes:
        judged = [_judge(name, *pair) for pair in zip(found, truths, strict=True)]
        confidences = np.concatenate([confidences for confidences, _ in judged])
        verdicts = np.concatenate([verdicts for _, verdicts in judged])

        ranked = verdicts[np.argsort(-confidences, kind="stable")]
        objects = sum(truth.labels.count(name) for truth in truths)
        precisions[name] = [_average_precision(column, objects) for column in ranked.T]
        all_confidences.append(confidences)
        all_verdicts.append(verdicts[:, 0])

    table = np.array(list(precisions.values()))
    return Score(
        mAP=float(table.mean()),
        mAP50=float(table[:, 0].mean()),
        by_class={name: float(np.mean(row)) for name, row in precisions.items()},
        best_confidence=_best_confidence(
            np.concatenate(all_confidences),
            np.concatenate(all_verdicts),
            objects=sum(len(truth.labels) for truth in truths),
        ),
    )


def _judge(
    name: str, found: Sequence[FoundObject], truth: Truth
) -> tuple[NDArray[np.float64], NDArray[np.int8]]:
    """Returns the confidences of one class's detections, and their verdicts at each overlap."""
    ranked = sorted((each for each in found if each.label == name), key=lambda d: -d.confidence)
    ranked = ranked[:_MOST_DETECTIONS]
    boxes = [detection.box for detection in ranked]
    targets = [box for label, box in zip(truth.labels, truth.boxes, strict=True) if label == name]

    in_region = shares_inside(boxes, truth.regions).max(axis=1, initial=0)
    verdicts = np.where(in_region[:, None] >= _OVERLAPS, _IGNORED, _MISS).astype(np.int8)

    if targets:
        is_free = np.ones((len(_OVERLAPS), len(targets)), bool)
        for row, row_overlaps in enumerate(overlaps(boxes, targets)):
            available = row_overlaps * is_free
            is_hit = available.max(axis=1) >= _OVERLAPS
            verdicts[row, is_hit] = _HIT
            is_free[is_hit, available.argmax(axis=1)[is_hit]] = False
    return np.array([detection.confidence for detection in ranked]), verdicts


def _average_precision(ranked_verdicts: NDArray[np.int8], objects: int) -> float:
    hits = np.cumsum(ranked_verdicts[ranked_verdicts != _IGNORED])
    precision = hits / np.arange(1, len(hits) + 1)
    best_from_here = np.maximum.accumulate(precision[::-1])[::-1]

    places = np.searchsorted(hits / objects, _RECALLS)
    return float(np.append(best_from_here, 0)[places].mean())


def _best_confidence(
    confidences: NDArray[np.float64], verdicts: NDArray[np.int8], objects: int
) -> float | None:
    """Returns the middle of the thresholds whose F1 is near the best, since the peak is noisy."""
    if objects < _FEWEST_OBJECTS_TO_TUNE_ON or _HIT not in verdicts:
        return None

    thresholds = np.arange(2 * LOWEST_CONFIDENCE, 0.95, 0.01)
    is_kept = confidences >= thresholds[:, None]
    hits = (is_kept & (verdicts == _HIT)).sum(axis=1)
    kept = (is_kept & (verdicts != _IGNORED)).sum(axis=1)

    f1 = 2 * hits / (kept + objects)
    if not f1.any():
        return None
    return round(float(np.median(thresholds[f1 >= f1.max() * (1 - _F1_TOLERANCE)])), 2)

"""Weighs one image's labelled boxes against what models see in it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit, logit

from agenticvision.vision.boxes import Box, clip, overlaps, shares_inside
from agenticvision.vision.detection.found import FoundObject

IssueKind = Literal["wrong_class", "missing", "doubled", "loose", "degenerate", "disagreement"]
Fix = Literal["relabel", "add", "remove", "move"]

_CONFIRMED = 0.7
_DOUBLED, _DOUBLED_ACROSS_CLASSES = 0.85, 0.95
_THINNEST = 1.5  # Pixels.
_LEGIBLE = 32
# Logistic regressions, from training/label_issues.py.
_WRONG_CLASS = (-1.39, -2.99, 3.82, 1.56, 2.66, -2.5)
_MISSING = (-4.01, 0.79, -2.24, -0.54, 0.8)


class LabelledBox(NamedTuple):
    name: str
    box: Box
    is_crowd: bool = False


@dataclass(frozen=True)
class Finding:
    """`index` is that of the labelled box, if it concerns one. `name` and `box` are the fix's."""

    kind: IssueKind
    score: float
    reason: str
    fix: Fix
    name: str
    box: Box
    index: int | None = None


class Audit:
    def __init__(
        self, boxes: Sequence[LabelledBox], found: Sequence[FoundObject], size: tuple[int, int]
    ) -> None:
        self.boxes, self.found, self.size = boxes, found, size
        places, seen = [each.box for each in boxes], [each.box for each in found]
        self.shared, self.among = overlaps(places, seen), overlaps(places, places)
        self.sure = np.array([each.confidence for each in found])
        names = np.array([each.name for each in boxes], str)
        self.agree = names[:, None] == np.array([each.label for each in found], str)
        self.alike = names[:, None] == names
        # How far a detection of its own class bears each box out, and how far a box explains each.
        fit = np.clip((self.shared - 0.1) / 0.4, 0, 1) * self.agree
        self.support = (fit * self.sure).max(axis=1, initial=0)
        self.explained = (self.shared * self.agree).max(axis=0, initial=0)
        self.inside = shares_inside(seen, places).T

    def unconfirmed(self) -> list[int]:
        """The boxes that are worth a closer look."""
        return [
            index
            for index, each in enumerate(self.boxes)
            if self.support[index] < _CONFIRMED and not (each.is_crowd or self._degenerate(index))
        ]

    def unexplained(self) -> list[int]:
        """The detections that have no box of their own, and lie in no crowd of their class."""
        crowds = np.array([each.is_crowd for each in self.boxes], bool)[:, None]
        taken = ((self.shared > 0.7) | crowds & self.agree & (self.inside > 0.5)).any(axis=0)
        return np.flatnonzero((self.sure >= 0.5) & (self.explained <= 0.5) & ~taken).tolist()

    def findings(self, looks: Mapping[int, Mapping[str, float]]) -> list[Finding]:
        """`looks` are a classifier's logits by class, for the unconfirmed boxes."""
        findings: list[Finding | None] = []
        for index, each in enumerate(self.boxes):
            if certain := self._degenerate(index) or self._doubled(index):
                findings.append(certain)
            elif not each.is_crowd:
                suspicions = self._wrong_class(index, looks.get(index, {})), self._loose(index)
                findings.append(max(filter(None, suspicions), key=lambda f: f.score, default=None))
        tightened = {each.box for each in findings if each and each.fix == "move"}
        findings += [
            self._missing(at) for at in self.unexplained() if self.found[at].box not in tightened
        ]
        return [each for each in findings if each]

    def _side(self, box: Box) -> float:
        return math.sqrt(box[2] * box[3] * math.prod(self.size))

    def _degenerate(self, index: int) -> Finding | None:
        name, box, _ = self.boxes[index]
        inner = clip(box) if np.isfinite(box).all() else (0.0, 0.0, 0.0, 0.0)
        width, height = inner[2] * self.size[0], inner[3] * self.size[1]
        if min(width, height) < _THINNEST:
            reason = f"It covers {width:.1f} by {height:.1f} pixels of the image"
            return Finding("degenerate", 1, reason, "remove", name, inner, index)
        if min(box[2:]) < 0 or inner[2] * inner[3] < 0.8 * box[2] * box[3]:
            reason = (
                "Its corners are swapped" if min(box[2:]) < 0 else "It reaches far past the edge"
            )
            return Finding("degenerate", 1, reason, "move", name, inner, index)
        return None

    def _doubled(self, index: int) -> Finding | None:
        """Of two, the later one goes, unless the model bears it out better."""
        limits = np.where(self.alike[index], _DOUBLED, _DOUBLED_ACROSS_CLASSES)
        for other in np.flatnonzero(self.among[index] >= limits).tolist():
            if (self.support[other], -other) > (self.support[index], -index):
                name, box, _ = self.boxes[index]
                overlap = float(self.among[index, other])
                reason = f"It overlaps a box of {self.boxes[other].name} by {overlap:.0%}"
                return Finding("doubled", overlap, reason, "remove", name, box, index)
        return None

    def evidence_of_wrong_class(
        self, index: int, look: Mapping[str, float]
    ) -> tuple[str, list[float]]:
        """The likeliest other class, and the measures that `_WRONG_CLASS` weighs."""
        name, box, _ = self.boxes[index]
        legible = min(self._side(box) / _LEGIBLE, 1)
        free = ~self.agree[index] & (self.shared[index] > self.explained)
        claims = self.sure * free * np.clip((self.shared[index] - 0.25) / 0.35, 0, 1)
        by_class = dict.fromkeys(look, 0.0)
        for found, claim in zip(self.found, claims, strict=True):
            by_class[found.label] = max(by_class.get(found.label, 0), claim)
        rival = max(
            by_class.keys() - {name}, key=lambda c: (8 * by_class[c] + legible * look.get(c, 0), c)
        )
        margin = np.clip(look.get(rival, 0) - look[name], -6, 10) / 10
        elsewhere = (self.sure * self.agree[index]).max(initial=0)
        measures = [self.support[index], by_class[rival], margin, margin * legible, elsewhere]
        return rival, [1, *measures]

    def _wrong_class(self, index: int, look: Mapping[str, float]) -> Finding | None:
        if len(look) < 2:
            return None
        rival, evidence = self.evidence_of_wrong_class(index, look)
        name, box, _ = self.boxes[index]
        who = f"The detector sees {rival} here" if evidence[2] > 0.5 else f"It looks like {rival}"
        score = float(expit(np.dot(_WRONG_CLASS, evidence)))
        return Finding("wrong_class", score, f"{who}, and not {name}", "relabel", rival, box, index)

    def _loose(self, index: int) -> Finding | None:
        """Only where one sure detection lies in the box, and is no better explained by another."""
        name = self.boxes[index].name
        within = (
            self.agree[index] & (self.inside[index] > 0.9) & (self.shared[index] >= self.explained)
        )
        sure = np.flatnonzero(within & (self.sure > 0.5))
        if len(sure) != 1 or (self.shared[index] * self.agree[index]).max() > 0.65:
            return None
        tight, filled = self.found[sure[0]], float(self.shared[index, sure[0]])
        legible = min(self._side(tight.box) / (2 * _LEGIBLE), 1)
        score = (
            tight.confidence**4
            * legible
            * float(np.interp(filled, (0.1, 0.25, 0.5, 0.65), (0, 1, 1, 0.3)))
        )
        reason = f"The {name} fills only {filled:.0%} of its box"
        return Finding("loose", score, reason, "move", name, tight.box, index)

    def evidence_of_missing(self, at: int) -> list[float]:
        """The measures that `_MISSING` weighs."""
        found = self.found[at]
        return [
            1,
            logit(min(found.confidence, 0.999)),
            self.shared[:, at].max(initial=0),
            self.inside[self.agree[:, at], at].max(initial=0),
            math.log(np.clip(self._side(found.box) / _LEGIBLE, 0.1, 6)),
        ]

    def _missing(self, at: int) -> Finding:
        found = self.found[at]
        score = float(expit(np.dot(_MISSING, self.evidence_of_missing(at))))
        reason = f"The detector is {found.confidence:.0%} sure of an unlabelled {found.label}"
        return Finding("missing", score, reason, "add", found.label, found.box)

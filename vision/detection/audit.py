"""Weighs one image's labelled boxes against what models see in it."""

import math
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from agenticvision.vision.boxes import Box, overlaps, shares_inside
from agenticvision.vision.detection.box_shapes import misshapen
from agenticvision.vision.detection.findings import Finding, LabelledBox
from agenticvision.vision.detection.found import FoundObject

ClassLogits = Mapping[str, float]
"""What a classifier makes of the picture in one box, by class."""
SCENERY = ""
"""Where `ClassLogits` has the logit of there being no object in the box."""

_CONFIRMED_FROM = 0.7
_CONFIDENT_FROM = 0.5
LEGIBLE_SIDE = 32  # Pixels.

# Overlaps from which a box of its own class, or of any class, accounts for a detection.
_EXPLAINED_FROM = 0.5
_TAKEN_FROM = 0.7
_IN_CROWD_FROM = 0.5

_DOUBLED_FROM = 0.85
_DOUBLED_ACROSS_CLASSES_FROM = 0.95

_ENCLOSED_FROM = 0.9
_TIGHT_FROM = 0.65
# How suspect a box is, by the share that its object fills. A tiny share is another object.
_FILLED_SHARES = (0.1, 0.25, 0.5, _TIGHT_FROM)
_LOOSENESS = (0, 1, 1, 0.3)

_SIGHTED_FROM = 0.3  # The overlap of a detection of any class, however unsure.
# Where a detector overlooks more of a class than this leaves, its silence says less.
_TRUSTED_SIGHTED_SHARE = 0.7
_SPURIOUS_PREVAILS_FROM = 0.3

_LOGITS_PER_CLAIM = 8  # Weighs the detector against the classifier in naming the rival class.


class WrongClassEvidence(NamedTuple):
    """What speaks for and against a box's class.

    Attributes:
        support: How far a detection of the same class bears the box out.
        claim: How far a detection of the rival class does.
        margin: By how much the classifier prefers the rival.
        legible_margin: The same, lowered for a small box.
        seen_elsewhere: The detector's highest confidence in the class, anywhere in the image.
    """

    bias: float
    support: float
    claim: float
    margin: float
    legible_margin: float
    seen_elsewhere: float


class MissingEvidence(NamedTuple):
    """What speaks for and against a detection being an object that nobody labelled.

    Attributes:
        overlap: Its greatest overlap with any labelled box.
        enclosure: The greatest share of it that lies in a box of its class.
    """

    bias: float
    confidence_logit: float
    overlap: float
    enclosure: float
    log_size: float


class SpuriousEvidence(NamedTuple):
    """What speaks for and against a box lying on nothing. Its own class plays no part.

    Attributes:
        overlap: Its greatest overlap with a detection of any class.
        contact: The greatest share that it and a detection have of each other, by confidence.
        margin: By how much the classifier prefers scenery to every class.
        legible_margin: The same, lowered for a small box.
    """

    bias: float
    overlap: float
    contact: float
    margin: float
    legible_margin: float
    log_size: float


# The coefficients of logistic regressions. training/label_issues.py fits the first two, and
# training/spurious_boxes.py the third.
_WRONG_CLASS_WEIGHTS = WrongClassEvidence(-1.39, -2.99, 3.82, 1.56, 2.66, -2.5)
MISSING_WEIGHTS = MissingEvidence(-4.01, 0.79, -2.24, -0.54, 0.8)
_SPURIOUS_WEIGHTS = SpuriousEvidence(-1.11, -4.04, -0.96, 0.8, 0.81, 0.6)


class Audit:
    """Compares the labelled `boxes` of an image of this `size` with what a detector has `found`."""

    def __init__(
        self, boxes: Sequence[LabelledBox], found: Sequence[FoundObject], size: tuple[int, int]
    ) -> None:
        self.boxes = boxes
        self._found = found
        self._size = size
        self._confidences = np.array([detection.confidence for detection in found])

        labelled_places = [labelled.box for labelled in boxes]
        found_places = [detection.box for detection in found]
        labelled_names = np.array([labelled.name for labelled in boxes], str)
        found_names = np.array([detection.label for detection in found], str)

        # These tables have a row and a column for each labelled box.
        self._mutual_overlaps = overlaps(labelled_places, labelled_places)
        self._mutual_same_class = labelled_names[:, None] == labelled_names

        # These have a row for each labelled box, and a column for each detection.
        self._overlaps = overlaps(labelled_places, found_places)
        self._enclosures = shares_inside(found_places, labelled_places).T
        self._contacts = np.maximum(self._enclosures, shares_inside(labelled_places, found_places))
        self._same_class = labelled_names[:, None] == found_names
        self._class_overlaps = self._overlaps * self._same_class

        # How far a detection of its own class bears each box out, and how far a box explains each.
        fits = np.clip((self._overlaps - 0.1) / 0.4, 0, 1) * self._same_class
        self._support = (fits * self._confidences).max(axis=1, initial=0)
        self._explained = self._class_overlaps.max(axis=0, initial=0)

    def unconfirmed(self) -> list[int]:
        """Returns the indices of the boxes that a classifier should look at."""
        return [
            index
            for index, labelled in enumerate(self.boxes)
            if self._support[index] < _CONFIRMED_FROM
            and not labelled.is_crowd
            and not self._misshapen(index)
        ]

    def sighted(self) -> list[bool]:
        """Returns for each box whether the detector sees anything there."""
        return list(self._overlaps.max(axis=1, initial=0) >= _SIGHTED_FROM)

    def unexplained(self) -> list[int]:
        """Returns the indices of the detections that have no box, and lie in no labelled crowd."""
        is_crowd = np.array([labelled.is_crowd for labelled in self.boxes], bool)
        in_crowd = is_crowd[:, None] & self._same_class & (self._enclosures > _IN_CROWD_FROM)
        is_taken = ((self._overlaps > _TAKEN_FROM) | in_crowd).any(axis=0)

        is_confident = self._confidences >= _CONFIDENT_FROM
        is_unexplained = self._explained <= _EXPLAINED_FROM
        return np.flatnonzero(is_confident & is_unexplained & ~is_taken).tolist()

    def findings(
        self,
        logits: Mapping[int, ClassLogits],
        sighted_shares: Mapping[str, float],
        missing: Sequence[Finding] | None = None,
    ) -> list[Finding]:
        """Returns at most one finding for each box, and then the missing boxes.

        Args:
            logits: A classifier's, by the indices that `unconfirmed` returns.
            sighted_shares: By class, the share of the whole set's boxes that are `sighted`.
            missing: The missing boxes, if a better judge than this detector has looked for them.
        """
        findings = []
        for index, labelled in enumerate(self.boxes):
            sighted_share = sighted_shares.get(labelled.name, 0)
            finding = self._finding_for(index, logits.get(index, {}), sighted_share)
            if finding is not None:
                findings.append(finding)

        if missing is None:
            missing = list(map(self._missing, self.unexplained()))
        moved_to = [finding.box for finding in findings if finding.fix == "move"]
        overlap = overlaps([finding.box for finding in missing], moved_to).max(axis=1, initial=0)
        return findings + list(compress(missing, overlap <= _EXPLAINED_FROM))

    def evidence_of_wrong_class(
        self, index: int, logits: ClassLogits
    ) -> tuple[str, WrongClassEvidence]:
        """Returns the likeliest other class for a box, and what speaks for it."""
        labelled = self.boxes[index]
        legibility = min(self._side(labelled.box) / LEGIBLE_SIDE, 1)
        claims = dict.fromkeys(logits, 0.0) | self._claims_on(index)

        def strength(name: str) -> float:
            return _LOGITS_PER_CLAIM * claims[name] + legibility * logits.get(name, 0)

        rivals = claims.keys() - {labelled.name, SCENERY}
        rival = max(rivals, key=lambda name: (strength(name), name))

        margin = np.clip(logits.get(rival, 0) - logits[labelled.name], -6, 10) / 10
        evidence = WrongClassEvidence(
            bias=1,
            support=self._support[index],
            claim=claims[rival],
            margin=margin,
            legible_margin=margin * legibility,
            seen_elsewhere=(self._confidences * self._same_class[index]).max(initial=0),
        )
        return rival, evidence

    def evidence_of_missing(self, found_index: int) -> MissingEvidence:
        """Returns what speaks for a detection being an unlabelled object."""
        detection = self._found[found_index]
        boxes_of_its_class = self._same_class[:, found_index]
        relative_size = self._side(detection.box) / LEGIBLE_SIDE
        return MissingEvidence(
            bias=1,
            confidence_logit=logit(min(detection.confidence, 0.999)),
            overlap=self._overlaps[:, found_index].max(initial=0),
            enclosure=self._enclosures[boxes_of_its_class, found_index].max(initial=0),
            log_size=math.log(np.clip(relative_size, 0.1, 6)),
        )

    def evidence_of_spurious(self, index: int, logits: ClassLogits) -> SpuriousEvidence:
        """Returns what speaks for a box holding no object. `logits` must have `SCENERY`."""
        relative_size = self._side(self.boxes[index].box) / LEGIBLE_SIDE
        best_of_classes = max(value for name, value in logits.items() if name != SCENERY)
        margin = np.clip(logits[SCENERY] - best_of_classes, -6, 6) / 6
        return SpuriousEvidence(
            bias=1,
            overlap=self._overlaps[index].max(initial=0),
            contact=(self._contacts[index] * self._confidences).max(initial=0),
            margin=margin,
            legible_margin=margin * min(relative_size, 1),
            log_size=math.log(np.clip(relative_size, 0.2, 3)),
        )

    def _finding_for(self, index: int, logits: ClassLogits, sighted_share: float) -> Finding | None:
        """Returns a fault that geometry proves, or else the likelier of the suspected ones."""
        proven = self._misshapen(index) or self._doubled(index)
        if proven or self.boxes[index].is_crowd:
            return proven

        # The other suspicions take for granted that there is an object.
        spurious = self._spurious(index, logits, sighted_share)
        if spurious and spurious.score >= _SPURIOUS_PREVAILS_FROM:
            return spurious

        suspected = filter(None, [self._wrong_class(index, logits), self._loose(index), spurious])
        return max(suspected, key=lambda finding: finding.score, default=None)

    def _spurious(self, index: int, logits: ClassLogits, sighted_share: float) -> Finding | None:
        if SCENERY not in logits:
            return None

        chance = expit(np.dot(_SPURIOUS_WEIGHTS, self.evidence_of_spurious(index, logits)))
        trust = min(sighted_share / _TRUSTED_SIGHTED_SHARE, 1)
        name, box, _ = self.boxes[index]
        reason = f"The models see no {name} here, nor any other object"
        return Finding("spurious", float(chance * trust), reason, "remove", name, box, index)

    def _misshapen(self, index: int) -> Finding | None:
        """A thin box on the border is no sliver if the detector is sure of an object in it."""
        finding = misshapen(self.boxes[index], self._size, index)
        if finding and finding.kind == "sliver" and self._support[index] >= _CONFIRMED_FROM:
            return None
        return finding

    def _doubled(self, index: int) -> Finding | None:
        """Of two boxes on one object, the later goes, unless the detector bears it out better."""
        name, box, _ = self.boxes[index]
        row = self._mutual_overlaps[index]
        is_same_class = self._mutual_same_class[index]
        limits = np.where(is_same_class, _DOUBLED_FROM, _DOUBLED_ACROSS_CLASSES_FROM)

        for other in np.flatnonzero(row >= limits).tolist():
            if (self._support[other], -other) > (self._support[index], -index):
                overlap = float(row[other])
                reason = f"It overlaps a box of {self.boxes[other].name} by {overlap:.0%}"
                return Finding("doubled", overlap, reason, "remove", name, box, index)
        return None

    def _wrong_class(self, index: int, logits: ClassLogits) -> Finding | None:
        if len(logits.keys() - {SCENERY}) < 2:
            return None

        name, box, _ = self.boxes[index]
        rival, evidence = self.evidence_of_wrong_class(index, logits)
        score = float(expit(np.dot(_WRONG_CLASS_WEIGHTS, evidence)))
        if evidence.claim > _CONFIDENT_FROM:
            reason = f"The detector sees {rival} here, and not {name}"
        else:
            reason = f"It looks like {rival}, and not {name}"
        return Finding("wrong_class", score, reason, "relabel", rival, box, index)

    def _claims_on(self, index: int) -> dict[str, float]:
        """Returns, by class, how strongly the detector sees another class in a box."""
        row = self._overlaps[index]
        is_free = ~self._same_class[index] & (row > self._explained)
        strengths = self._confidences * is_free * np.clip((row - 0.25) / 0.35, 0, 1)

        claims: dict[str, float] = {}
        for detection, strength in zip(self._found, strengths, strict=True):
            claims[detection.label] = max(claims.get(detection.label, 0), strength)
        return claims

    def _loose(self, index: int) -> Finding | None:
        """Suspects a box that encloses just one confident detection, and fits none well."""
        is_enclosed = self._same_class[index] & (self._enclosures[index] > _ENCLOSED_FROM)
        has_no_better_box = self._overlaps[index] >= self._explained
        is_confident = self._confidences > _CONFIDENT_FROM
        enclosed = np.flatnonzero(is_enclosed & has_no_better_box & is_confident).tolist()
        if len(enclosed) != 1 or self._class_overlaps[index].max() > _TIGHT_FROM:
            return None

        (found_index,) = enclosed
        detection = self._found[found_index]
        filled = float(self._overlaps[index, found_index])
        legibility = min(self._side(detection.box) / (2 * LEGIBLE_SIDE), 1)
        looseness = float(np.interp(filled, _FILLED_SHARES, _LOOSENESS))
        score = detection.confidence**4 * legibility * looseness

        name = self.boxes[index].name
        reason = f"The {name} fills only {filled:.0%} of its box"
        return Finding("loose", score, reason, "move", name, detection.box, index)

    def _missing(self, found_index: int) -> Finding:
        found = self._found[found_index]
        score = float(expit(np.dot(MISSING_WEIGHTS, self.evidence_of_missing(found_index))))
        reason = f"The detector is {found.confidence:.0%} sure of an unlabelled {found.label}"
        return Finding("missing", score, reason, "add", found.label, found.box)

    def _side(self, box: Box) -> float:
        """Returns the side, in pixels, of a square as large as the box."""
        _, _, width, height = box
        return math.sqrt(width * height * math.prod(self._size))

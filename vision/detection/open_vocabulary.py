"""Finds any class that can be put in words, with three models that make up for each other.

DETR draws tight boxes, also around small things and things that it misnames. OWL-ViT finds what
DETR has never seen. SigLIP, which looks at each box on its own, is the best judge of what it holds.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.special import softmax

from agenticvision.vision.boxes import Box, overlaps, picture_of, shares_inside
from agenticvision.vision.detection.found import FoundObject, one_per_object
from agenticvision.vision.detection.hub import DETR, OWL
from agenticvision.vision.detection.loading import load_detector
from agenticvision.vision.encoders import SIGLIP, load_encoder
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.zero_shot import Concept, ZeroShotClassifier, relatedness

_DETR_FROM, _OWL_FROM = 0.05, 0.01
_OWL_SURE = 0.5  # OWL-ViT's scores are low, also where it is right.
_SAME_OBJECT = 0.6
_KIN, _NO_RIVAL = 0.35, 0.6  # How related two names are.
_MISNAMED = 0.6  # What DETR's box counts for, if its name for it is no kin of the class.
_PART = 0.4  # What a box counts for that lies in, or around, a likelier one of its class.
_BENEFIT_OF_DOUBT = 0.25  # SigLIP often takes what it sees from above for something else.
_MOST_JUDGED = 40
_LEGIBLE = 24  # Pixels. Under this, SigLIP sees too little to be believed.
_SCENERY = (
    "empty water", "sky", "empty road", "building", "tree", "shoreline", "wall", "sign", "shadow",
    "buoy", "pole", "rock",
)  # fmt: skip


@dataclass
class _Candidate:
    """`detr` and `owl` are each model's belief in each concept."""

    box: Box
    detr: Floats
    owl: Floats

    @property
    def belief(self) -> Floats:
        return (self.detr + self.owl) / 2


class OpenVocabulary:
    usual_confidence = 0.2

    def __init__(self, concepts: Sequence[Concept], own: Mapping[str, str]) -> None:
        """`own` maps DETR's classes to the concepts that they are."""
        self._detr, self._owl = load_detector(DETR.name), load_detector(OWL.name)
        self._names = [each.name for each in concepts]
        self._prompts = {text: i for i, each in enumerate(concepts) for text in each.phrases}
        classes = self._detr.classes
        same = np.array([[own.get(name) == each.name for each in concepts] for name in classes])
        near = np.stack([relatedness(classes, [c.words, *c.parents]).max(1) for c in concepts], 1)
        is_plain = np.array([not c.definition and c.examples is None for c in concepts])
        is_new = ~same.any(axis=0)
        kin = same | is_new & (near >= np.maximum(_KIN, 0.85 * near.max(axis=0)))
        self._kinship = dict(zip(classes, np.where(kin, 1, _MISNAMED * is_new), strict=True))
        self._needs_judge = is_new | ~is_plain
        others = [*compress(classes, ~kin.any(axis=1)), *_SCENERY]
        rivals = relatedness(others, [each.words for each in concepts]).max(axis=1) < _NO_RIVAL
        self._judge = ZeroShotClassifier(
            [*concepts, *(Concept(n, n) for n in compress(others, rivals))]
        )

    def detect(self, pixels: Pixels, confidence: float) -> list[FoundObject]:
        candidates = self._candidates(
            one_per_object(self._detr.detect(pixels, _DETR_FROM)),
            one_per_object(self._owl.detect(pixels, _OWL_FROM, list(self._prompts))),
        )
        _doubt_parts(candidates)
        candidates = [each for each in candidates if each.belief.max() >= confidence / 2]
        doubtful = [c for c in candidates if (c.belief * self._needs_judge).max() >= confidence / 2]
        doubtful.sort(key=lambda each: -each.belief.max())
        looks = self._look([each.box for each in doubtful[:_MOST_JUDGED]], pixels)
        found = []
        for each in candidates:
            scores = self._scores(each, looks.get(each.box), pixels)
            found.append(FoundObject(self._names[scores.argmax()], float(scores.max()), each.box))
        return [each for each in found if each.confidence >= confidence]

    def _look(self, boxes: list[Box], pixels: Pixels) -> dict[Box, Floats]:
        if not boxes:
            return {}
        vectors = load_encoder(SIGLIP.name).embed_images([picture_of(b, pixels) for b in boxes])
        return dict(zip(boxes, vectors, strict=True))

    def _candidates(
        self, by_detr: list[FoundObject], by_owl: list[FoundObject]
    ) -> list[_Candidate]:
        """Where both models found an object, their boxes are averaged."""
        nothing = np.zeros(len(self._names), np.float32)
        candidates = [
            _Candidate(f.box, f.confidence * self._kinship[f.label], nothing) for f in by_detr
        ]
        shared = overlaps([each.box for each in by_owl], [each.box for each in by_detr])
        strengths = np.array([each.detr.max() for each in candidates])
        for found, row in zip(by_owl, shared, strict=True):
            owl = nothing.copy()
            owl[self._prompts[found.label]] = min(found.confidence / _OWL_SURE, 1) ** 0.5
            matches = (row >= _SAME_OBJECT) * row * strengths
            if not matches.any():
                candidates.append(_Candidate(found.box, nothing, owl))
            elif not (twin := candidates[matches.argmax()]).owl.any():
                box = np.average([twin.box, found.box], 0, [twin.detr.max(), owl.max()])
                twin.box, twin.owl = tuple(box.tolist()), owl
        return candidates

    def _scores(self, candidate: _Candidate, look: Floats | None, pixels: Pixels) -> Floats:
        belief = candidate.belief
        if look is None:
            return belief
        side = np.sqrt(np.prod(candidate.box[2:]) * pixels.shape[0] * pixels.shape[1])
        trust = min(side / _LEGIBLE, 1) ** 2
        logits = self._judge.logits(look[None])[0] * trust
        is_wanted = np.interp(softmax(logits)[: len(belief)].sum(), (0, 1), (_BENEFIT_OF_DOUBT, 1))
        which = softmax(logits[: len(belief)] + np.log(belief + 0.02))
        return belief.max() * np.sqrt(is_wanted**trust * which)


def _doubt_parts(candidates: list[_Candidate]) -> None:
    """A ship's bridge is also taken for a ship, and so is a row of ships, with less belief."""
    boxes, beliefs = [each.box for each in candidates], [each.belief for each in candidates]
    inside = shares_inside(boxes, boxes)
    for each, belief, nested in zip(
        candidates, beliefs, np.maximum(inside, inside.T) > 0.8, strict=True
    ):
        best = belief.argmax()
        if any(beliefs[k][best] > belief[best] for k in np.flatnonzero(nested)):
            each.detr, each.owl = each.detr * _PART, each.owl * _PART

"""Finds any class that can be put in words, with three models that make up for each other.

DETR draws tight boxes, also around small things and things that it misnames. OWL-ViT finds what
DETR has never seen. SigLIP, which looks at each box on its own, is the best judge of what it holds.
"""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from agenticvision.vision.boxes import Box, overlaps, picture_of, shares_inside
from agenticvision.vision.detection.found import FoundObject, one_per_object
from agenticvision.vision.detection.hub import DETR, OWL
from agenticvision.vision.detection.loading import load_pretrained
from agenticvision.vision.encoders import SIGLIP, load_encoder
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.zero_shot import Concept, ZeroShotClassifier, relatedness

_MIN_DETR_CONFIDENCE = 0.05
_MIN_OWL_CONFIDENCE = 0.01
_FULL_OWL_CONFIDENCE = 0.5  # OWL-ViT's scores are low, also where it is right.
_SAME_OBJECT = 0.6
_NESTED_FROM = 0.8

# How related two names are: at least this to be kin, and under this to be rivals.
_KIN_FROM = 0.35
_KIN_SHARE_OF_NEAREST = 0.85
_RIVAL_BELOW = 0.6

_MISNAMED_WEIGHT = 0.6  # Of DETR's box, if its name for it is no kin of the class.
_NESTED_WEIGHT = 0.4  # Of a box that lies in, or around, a likelier one of its class.
_REJECTED_WEIGHT = 0.25  # SigLIP often takes what it sees from above for something else.
_BELIEF_FLOOR = 0.02  # Lets SigLIP choose a class that neither detector thought of.

_MAX_JUDGED = 10  # Each takes SigLIP a fifth of the time that DETR needs for the whole image.
_LEAST_JUDGED_SIDE = 8  # Pixels. Under this, SigLIP would count for next to nothing.
_LEGIBLE_SIDE = 24  # Pixels. Under this, SigLIP sees too little to be believed.
_SCENERY = (
    "empty water", "sky", "empty road", "building", "tree", "shoreline", "wall", "sign", "shadow",
    "buoy", "pole", "rock",
)  # fmt: skip


@dataclass
class _Candidate:
    """A box that may hold an object. `detr` and `owl` are each model's belief in each concept."""

    box: Box
    detr: Floats
    owl: Floats

    @property
    def belief(self) -> Floats:
        return (self.detr + self.owl) / 2

    def confirm(self, box: Box, owl: Floats) -> None:
        """Adds OWL-ViT's sighting of the same object, and averages the two boxes by belief."""
        weights = [self.detr.max(), owl.max()]
        self.box = tuple(np.average([self.box, box], axis=0, weights=weights).tolist())
        self.owl = owl


class OpenVocabulary:
    """Detects `concepts`. `own` maps DETR's classes to the concepts that they are.

    Several threads may call it, so that the three models work on different images at once.
    """

    usual_confidence = 0.2

    def __init__(self, concepts: Sequence[Concept], own: Mapping[str, str]) -> None:
        self._detr = load_pretrained(DETR.name)
        self._owl = load_pretrained(OWL.name)
        self._names = [concept.name for concept in concepts]
        self._concept_of_prompt = {
            phrase: index for index, concept in enumerate(concepts) for phrase in concept.phrases
        }

        # These tables have a row for each of DETR's classes, and a column for each concept.
        classes = self._detr.classes
        is_same = np.array([[own.get(label) == name for name in self._names] for label in classes])
        is_new = ~is_same.any(axis=0)
        is_kin = is_same | (is_new & _are_related(classes, concepts))
        weights = np.where(is_kin, 1, _MISNAMED_WEIGHT * is_new)
        self._weights_of_label = dict(zip(classes, weights, strict=True))

        is_described = np.array([_is_described(concept) for concept in concepts])
        self._needs_judge = is_new | is_described
        left_to_detr = set(compress(self._names, ~self._needs_judge))
        self._detr_names = {label: name for label, name in own.items() if name in left_to_detr}

        unrelated_classes = compress(classes, ~is_kin.any(axis=1))
        rivals = _rivals_among([*unrelated_classes, *_SCENERY], concepts)
        self._judge = ZeroShotClassifier([*concepts, *rivals])
        self._encoder = load_encoder(SIGLIP.name)
        self._encoder_turn = threading.Lock()  # It spreads one image's boxes over all cores.

    def detect(self, pixels: Pixels, confidence: float) -> list[FoundObject]:
        """Returns the objects of at least this confidence, labelled with their concepts' names."""
        return self._judged(pixels, self._detr.detect(pixels, _MIN_DETR_CONFIDENCE), confidence)

    def detect_as_usual(self, pixels: Pixels) -> list[FoundObject]:
        """Returns the objects that reach the usual confidence for their class.

        A class that DETR knows gets DETR's own boxes, as if nothing else had been asked for, except
        those that turn out to show one of the other classes.
        """
        by_detr = self._detr.detect(pixels, _MIN_DETR_CONFIDENCE)
        judged = self._judged(pixels, by_detr, self.usual_confidence)
        by_words = [found for found in judged if found.label not in self._detr_names.values()]

        known = [
            replace(found, label=self._detr_names[found.label])
            for found in by_detr
            if found.label in self._detr_names and found.confidence >= self._detr.usual_confidence
        ]
        box_overlaps = overlaps([found.box for found in known], [found.box for found in by_words])
        return [*by_words, *compress(known, box_overlaps.max(axis=1, initial=0) < _SAME_OBJECT)]

    def usual_confidence_for(self, name: str) -> float:
        """Returns the least confidence that `detect_as_usual` gives a box of this class."""
        is_known = name in self._detr_names.values()
        return self._detr.usual_confidence if is_known else self.usual_confidence

    def _judged(
        self, pixels: Pixels, by_detr: list[FoundObject], confidence: float
    ) -> list[FoundObject]:
        candidates = self._candidates(pixels, one_per_object(by_detr))
        _doubt_nested(candidates)

        min_belief = confidence / 2
        candidates = [candidate for candidate in candidates if candidate.belief.max() >= min_belief]
        judged_scores = self._judge_all(self._doubtful(candidates, min_belief), pixels)

        found = []
        for candidate in candidates:
            scores = judged_scores.get(candidate.box, candidate.belief)
            score = float(scores.max())
            if score >= confidence:
                found.append(FoundObject(self._names[scores.argmax()], score, candidate.box))
        return found

    def _candidates(self, pixels: Pixels, by_detr: list[FoundObject]) -> list[_Candidate]:
        """Returns what either detector finds. An object that both find is one candidate."""
        prompts = list(self._concept_of_prompt)
        by_owl = one_per_object(self._owl.detect(pixels, _MIN_OWL_CONFIDENCE, prompts))

        candidates = [
            _Candidate(found.box, self._detr_belief(found), self._no_belief()) for found in by_detr
        ]
        detr_strengths = np.array([candidate.detr.max() for candidate in candidates])
        box_overlaps = overlaps([found.box for found in by_owl], [found.box for found in by_detr])

        for found, row in zip(by_owl, box_overlaps, strict=True):
            belief = self._owl_belief(found)
            matches = np.where(row >= _SAME_OBJECT, row * detr_strengths, 0)
            if not matches.any():
                candidates.append(_Candidate(found.box, self._no_belief(), belief))
                continue

            match = candidates[matches.argmax()]
            if not match.owl.any():
                match.confirm(found.box, belief)
        return candidates

    def _no_belief(self) -> Floats:
        return np.zeros(len(self._names), np.float32)

    def _detr_belief(self, found: FoundObject) -> Floats:
        return found.confidence * self._weights_of_label[found.label]

    def _owl_belief(self, found: FoundObject) -> Floats:
        strength = min(found.confidence / _FULL_OWL_CONFIDENCE, 1) ** 0.5
        belief = self._no_belief()
        belief[self._concept_of_prompt[found.label]] = strength
        return belief

    def _doubtful(self, candidates: list[_Candidate], min_belief: float) -> list[_Candidate]:
        """Returns those that need SigLIP's judgement, the likeliest of a new class first."""

        def belief(candidate: _Candidate) -> float:
            return float((candidate.belief * self._needs_judge).max())

        doubtful = [candidate for candidate in candidates if belief(candidate) >= min_belief]
        return sorted(doubtful, key=belief, reverse=True)

    def _judge_all(self, doubtful: list[_Candidate], pixels: Pixels) -> dict[Box, Floats]:
        """Has SigLIP look at the likeliest boxes. The rest lose as much as the last of those did.

        Otherwise a box would gain from being too unlikely to be looked at.
        """
        legible = [each for each in doubtful if _side_of(each.box, pixels) >= _LEAST_JUDGED_SIDE]
        if not legible:
            return {}

        judged, unseen = legible[:_MAX_JUDGED], legible[_MAX_JUDGED:]
        pictures = [picture_of(candidate.box, pixels) for candidate in judged]
        with self._encoder_turn:
            vectors = self._encoder.embed_images(pictures)
        scores = {
            candidate.box: self._judged_scores(candidate, vector, pixels)
            for candidate, vector in zip(judged, vectors, strict=True)
        }

        weaker_half = judged[len(judged) // 2 :]
        share_kept = np.mean([scores[each.box].max() / each.belief.max() for each in weaker_half])
        return scores | {candidate.box: candidate.belief * share_kept for candidate in unseen}

    def _judged_scores(self, candidate: _Candidate, vector: Floats, pixels: Pixels) -> Floats:
        """Weighs the detectors' belief with SigLIP's, which counts for less in a small box."""
        belief = candidate.belief
        trust = min(_side_of(candidate.box, pixels) / _LEGIBLE_SIDE, 1) ** 2
        logits = self._judge.logits(vector[None])[0] * trust

        concepts = slice(len(belief))  # The rivals' logits follow theirs.
        chance_of_any = softmax(logits)[concepts].sum()
        weight = np.interp(chance_of_any, (0, 1), (_REJECTED_WEIGHT, 1))
        chance_of_each = softmax(logits[concepts] + np.log(belief + _BELIEF_FLOOR))
        return belief.max() * np.sqrt(weight**trust * chance_of_each)


def _is_described(concept: Concept) -> bool:
    """Returns whether a concept says more than its name, which is all that DETR goes by."""
    return bool(concept.definition) or concept.examples is not None


def _are_related(classes: Sequence[str], concepts: Sequence[Concept]) -> NDArray[np.bool_]:
    """Returns which classes (the rows) are among the nearest to each concept or its parents."""
    columns = [
        relatedness(classes, [concept.words, *concept.parents]).max(axis=1) for concept in concepts
    ]
    nearness = np.stack(columns, axis=1)
    return nearness >= np.maximum(_KIN_FROM, _KIN_SHARE_OF_NEAREST * nearness.max(axis=0))


def _rivals_among(names: Sequence[str], concepts: Sequence[Concept]) -> list[Concept]:
    """Returns what else a box may hold, without the names that are too like a concept's."""
    nearness = relatedness(names, [concept.words for concept in concepts]).max(axis=1)
    return [Concept(name, name) for name in compress(names, nearness < _RIVAL_BELOW)]


def _side_of(box: Box, pixels: Pixels) -> float:
    """Returns the side of a square that has as many pixels as the box."""
    return float(np.sqrt(np.prod(box[2:]) * pixels.shape[0] * pixels.shape[1]))


def _doubt_nested(candidates: list[_Candidate]) -> None:
    """Lowers the belief in each box that lies in, or around, a likelier one of its class.

    A ship's bridge is also taken for a ship, and so is a row of ships, but with less belief.
    """
    boxes = [candidate.box for candidate in candidates]
    beliefs = [candidate.belief for candidate in candidates]
    inside = shares_inside(boxes, boxes)
    are_nested = np.maximum(inside, inside.T) > _NESTED_FROM

    for index, candidate in enumerate(candidates):
        concept = beliefs[index].argmax()
        others = np.flatnonzero(are_nested[index])
        if any(beliefs[other][concept] > beliefs[index][concept] for other in others):
            candidate.detr = candidate.detr * _NESTED_WEIGHT
            candidate.owl = candidate.owl * _NESTED_WEIGHT

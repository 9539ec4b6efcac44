"""Joins what a general detector and an adapted one see in an image, and holds it against labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.boxes import Box, overlaps, shares_inside
from agenticvision.vision.detection.findings import LabelledBox
from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.pixels import Floats

Column = NDArray[np.float64]

_LEAST_PRESENCE = 0.1
_CONFIDENT_FROM = 0.5  # From this, the general detector's word alone makes a candidate.
_SAME_OBJECT = 0.6
_ON_A_BOX = 0.5
_TAKEN_FROM = 0.7
_IN_CROWD_FROM = 0.5


@dataclass(frozen=True)
class Candidates:
    """The places in one image at which there may be an object, the likeliest first.

    Attributes:
        adapted: The adapted detector's confidence that each is an object.
        general: The general detector's, on DETR's scale.
    """

    names: NDArray[np.str_]
    boxes: list[Box]
    adapted: Column
    general: Column

    @classmethod
    def of(
        cls, scores: Floats, corners: Floats, classes: Sequence[str], found: Sequence[FoundObject]
    ) -> "Candidates":
        """Takes the adapted detector's outputs for each of its queries, and the other's objects."""
        corners = corners.clip(0, 1).astype(np.float64)
        queries = list(map(tuple, np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])))
        presence = scores.sum(axis=1)
        rows = [row for row in np.argsort(-presence) if presence[row] > _LEAST_PRESENCE]

        found = sorted(found, key=lambda each: -each.confidence)
        confident = [each.box for each in found if each.confidence >= _CONFIDENT_FROM]
        boxes = _one_per_object([queries[row] for row in rows] + confident)

        is_near = overlaps(boxes, queries) >= _SAME_OBJECT
        best_scores = scores[(is_near * presence).argmax(axis=1)] * is_near.any(1, keepdims=True)

        # Both have a say in the class. The adapted one says more where it is surer.
        votes = 2 * best_scores
        general = np.zeros(len(boxes))
        is_found = overlaps(boxes, [each.box for each in found]) >= _SAME_OBJECT
        for row in np.flatnonzero(is_found.any(axis=1)):
            best = found[is_found[row].argmax()]
            general[row] = best.confidence
            votes[row, classes.index(best.label)] += best.confidence / 2

        names = np.array(classes, str)[votes.argmax(axis=1)]
        return cls(names, boxes, best_scores.sum(axis=1).astype(np.float64), general)


class Surroundings:
    """How candidates lie among an image's labelled boxes.

    A candidate's own box is left out of its figures, so they are what they would be if that box
    were missing.

    Attributes:
        has_box: Whether each is on a labelled box of any class. No two are on the same.
        is_excused: Whether it has none because it lies in a crowd, or repeats another candidate.
        free_overlap: Its greatest overlap with a box on which no candidate is.
        claimed_overlap: The same with a box on which another is.
        enclosure: The greatest share of it that lies in a box of its class.
        content: The greatest share of a box of its class that lies in it.
    """

    def __init__(self, candidates: Candidates, labelled: Sequence[LabelledBox]) -> None:
        objects = [box for box in labelled if not box.is_crowd]
        places = [box.box for box in objects]
        overlap = overlaps(candidates.boxes, places)
        is_own = _matched(overlap)
        is_claimed = is_own.any(axis=0)
        is_kin = (candidates.names[:, None] == np.array([b.name for b in objects], str)) & ~is_own

        self.has_box = np.asarray(is_own.any(axis=1))
        self.free_overlap = _greatest(overlap * ~is_claimed)
        self.claimed_overlap = _greatest(overlap * (is_claimed & ~is_own))
        self.enclosure = _greatest(shares_inside(candidates.boxes, places) * is_kin)
        self.content = _greatest(shares_inside(places, candidates.boxes).T * is_kin)

        crowds = [box.box for box in labelled if box.is_crowd]
        in_crowd = _greatest(shares_inside(candidates.boxes, crowds)) > _IN_CROWD_FROM
        self.is_excused = in_crowd | (~self.has_box & (self.claimed_overlap > _TAKEN_FROM))


def _one_per_object(boxes: list[Box]) -> list[Box]:
    """Of boxes on one object, the first stays."""
    overlap = overlaps(boxes, boxes)
    kept: list[int] = []
    for index, (_, _, width, height) in enumerate(boxes):
        if min(width, height) > 0 and overlap[index, kept].max(initial=0) < _SAME_OBJECT:
            kept.append(index)
    return [boxes[index] for index in kept]


def _matched(overlap: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Gives each row in turn the best column that is still free."""
    is_own = np.zeros(overlap.shape, bool)
    for row in range(len(overlap)):
        free = overlap[row] * ~is_own.any(axis=0)
        if free.max(initial=0) >= _ON_A_BOX:
            is_own[row, free.argmax()] = True
    return is_own


def _greatest(table: NDArray[np.float64]) -> Column:
    return np.asarray(table.max(axis=1, initial=0))

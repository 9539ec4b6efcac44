"""The adapted detector without its look at crops, which would take several times as long."""

from collections.abc import Sequence

import numpy as np
import torch

from agenticvision.vision.adapted.extraction import detr_heads
from agenticvision.vision.adapted.features import Features
from agenticvision.vision.adapted.fitting import fit_heads
from agenticvision.vision.learning.examples import Truth, rare_class_offsets
from agenticvision.vision.pixels import Floats
from agenticvision.vision.zero_shot import Concept

_EPOCHS = 12


class QuickModel:
    """Fits heads to the queries of images that are labelled in full. These may be flat."""

    def __init__(
        self, queries: Sequence[Floats], truths: Sequence[Truth], concepts: Sequence[Concept]
    ) -> None:
        features = list(map(_without_crops, queries))
        captions = np.zeros((len(concepts), 1), np.float32)
        self._heads = fit_heads(features, truths, concepts, captions, detr_heads(), _EPOCHS)

        # A suggested box needs its likeliest class, and none that favours the rare ones.
        offsets = rare_class_offsets(truths, [concept.name for concept in concepts])
        self._heads.class_by_query.bias.sub_(torch.from_numpy(offsets))

    def outputs(self, queries: Floats) -> tuple[Floats, Floats]:
        """Returns every query's confidence in each class, and its corners."""
        features = _without_crops(queries)
        scores, corners = self._heads(torch.tensor(features.queries), torch.tensor(features.looks))
        return scores.numpy(), corners.numpy()


def _without_crops(queries: Floats) -> Features:
    rows = queries.reshape(-1, detr_heads().classifier.in_features)
    return Features(rows, np.zeros((0, 1), np.float32), np.zeros(len(rows), np.int64))

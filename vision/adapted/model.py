"""The adapted detector: fitted on features in seconds, and run on features or on pixels."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from agenticvision.core.errors import InvalidInputError
from agenticvision.vision.adapted.extraction import detr_heads, load_extractor
from agenticvision.vision.adapted.features import Features
from agenticvision.vision.adapted.fitting import fit_heads
from agenticvision.vision.adapted.heads import AdaptedHeads, Sizes
from agenticvision.vision.detection.found import FoundObject
from agenticvision.vision.learning.detectors import TrainedDetector
from agenticvision.vision.learning.examples import Truth
from agenticvision.vision.learning.files import Description, save_weights
from agenticvision.vision.learning.scoring import LOWEST_CONFIDENCE
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.zero_shot import Concept

_USUAL_CONFIDENCE = 0.35  # Until images that were kept aside have shown a better one.


class AdaptedModel(TrainedDetector):
    """DETR and SigLIP as they come, with heads for a user's classes.

    A confidence estimates the box's overlap with a true one of that class, so it seldom nears 1.
    """

    def __init__(self, heads: AdaptedHeads, description: Description) -> None:
        super().__init__(description)
        self.heads = heads

    @classmethod
    def fit(
        cls,
        features: Sequence[Features],
        truths: Sequence[Truth],
        concepts: Sequence[Concept],
        *,
        epochs: int | None = None,
        seed: int = 0,
        time_used: Callable[[], float] = lambda: 0.0,
    ) -> "AdaptedModel":
        """Fits the heads on the CPU.

        Args:
            features: Those of images that are labelled in full.
            truths: The objects in each of them.
            concepts: The classes. They include those of all boxes, and may include others.
                A class starts from those of DETR's that are its names or its parents.
            epochs: Passes over the images; by default as many as pay.
            seed: Decides the order of the images.
            time_used: Returns the share of the time that has passed. Fitting ends when it is 1.

        Raises:
            InvalidInputError: If there is no box.
        """
        if not any(truth.labels for truth in truths):
            raise InvalidInputError("There is no box to learn from; label some objects first.")

        classes = [concept.name for concept in concepts]
        captions = np.stack([concept.vector() for concept in concepts])
        heads = fit_heads(
            features, truths, concepts, captions, detr_heads(), epochs, seed, time_used
        )
        description = Description(
            kind="adapted", classes=classes, usual_confidence=_USUAL_CONFIDENCE
        )
        return cls(heads, description)

    @classmethod
    def of(cls, weights: dict[str, Any], description: Description) -> "AdaptedModel":
        """Takes what `load_weights` returns."""
        old_classes, query = weights["detr.classifier.weight"].shape
        classes, look = weights["captions"].shape
        heads = AdaptedHeads(Sizes(query, look, old_classes, classes))
        heads.load_state_dict(weights)
        return cls(heads.requires_grad_(False), description)

    def save(self, path: Path) -> None:
        save_weights(self.heads, self.description, path)

    def predict(
        self, features: Features, confidence: float = LOWEST_CONFIDENCE
    ) -> list[FoundObject]:
        """Returns the objects in an image whose features are known. It takes a millisecond."""
        return self.objects_in(*self.outputs_from(features), confidence)

    def outputs_from(self, features: Features) -> tuple[Floats, Floats]:
        """Returns every query's confidence in each class, and its corners."""
        scores, corners = self.heads(torch.tensor(features.queries), torch.tensor(features.looks))
        return scores.numpy(), corners.numpy()

    def outputs_for(self, pixels: Pixels) -> tuple[Floats, Floats]:
        return self.outputs_from(load_extractor().features_of(pixels))

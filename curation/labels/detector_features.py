"""Keeps the adapted detector's features by content hash, so that each image costs them once."""

from collections.abc import Iterator, Sequence

import numpy as np

from agenticvision.engine.vector_task import VectorTask
from agenticvision.storage.vectors import vector_store
from agenticvision.vision.adapted.features import FEATURES_IDENTITY, Features
from agenticvision.vision.pixels import Floats, Pixels


class FeatureTask(VectorTask):
    """Computes the features of the images that have none."""

    key = "detector_features"
    batch_size = 1

    def __init__(self) -> None:
        super().__init__(FEATURES_IDENTITY)

    def load(self) -> None:
        from agenticvision.vision.adapted.extraction import load_extractor

        self.light = load_extractor().is_light

    def embed(self, images: Sequence[Pixels]) -> Floats:
        from agenticvision.vision.adapted.extraction import load_extractor

        return np.stack([load_extractor().features_of(pixels).packed() for pixels in images])


def stored_features(hashes: Sequence[str]) -> Iterator[Features]:
    """Yields the features of images that `FeatureTask` has done."""
    for vectors in vector_store(FEATURES_IDENTITY).in_pieces(hashes):
        yield from map(Features.unpacked, vectors)

"""Keeps the adapted detector's features by content hash, so that each image costs them once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from agenticvision.curation.labels.concepts import concepts_named
from agenticvision.curation.ontology.names import kinship, near_meanings
from agenticvision.engine.vector_task import VectorTask
from agenticvision.storage.vectors import vector_store
from agenticvision.vision.adapted.features import FEATURES_IDENTITY, Features
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.zero_shot import Concept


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


def concepts_with_kin(classes: Iterable[str]) -> list[Concept]:
    """Returns concepts to fit, whose parents include the classes of DETR's that they may mean.

    So "bike" starts from DETR's motorcycles and bicycles, however few its examples are.
    """
    from agenticvision.vision.adapted.extraction import detr_heads

    def with_kin(concept: Concept) -> Concept:
        kin = [
            name
            for name in filter(None, detr_heads().names)
            if kinship(concept.name, name) or near_meanings(concept.name) & near_meanings(name)
        ]
        return replace(concept, parents=(*concept.parents, *kin))

    return list(map(with_kin, concepts_named(classes)))


def stored_features(hashes: Sequence[str]) -> Iterator[Features]:
    """Yields the features of images that `FeatureTask` has done."""
    for vectors in vector_store(FEATURES_IDENTITY).in_pieces(hashes):
        yield from map(Features.unpacked, vectors)

"""What class names mean to SigLIP: how near two names are, and which of them a picture shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from agenticvision.vision.encoders import SIGLIP, load_encoder
from agenticvision.vision.pixels import Floats

_SHARPNESS = 100  # Near the scale that SigLIP learned for its own logits.
_EXAMPLE_WEIGHT, _EXAMPLE_NEUTRAL = 30, 0.7
# All captions are alike. What they share is taken from these, and set aside.
_ANYTHING = (
    "person", "car", "boat", "train", "dog", "bird", "chair", "bottle", "bag", "pizza", "apple",
    "clock", "laptop", "ball", "knife", "bench",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Concept:
    """A class in plain words.

    Attributes:
        synonyms: Other words for it.
        parents: The classes that it is a kind of, the nearest first.
        examples: SigLIP's vectors for pictures of it.
    """

    name: str
    words: str
    definition: str | None = None
    synonyms: tuple[str, ...] = ()
    parents: tuple[str, ...] = ()
    examples: Floats | None = None

    @property
    def phrases(self) -> list[str]:
        return [self.words, *self.synonyms, *filter(None, [self.definition])]

    def vector(self) -> Floats:
        """A definition counts as much as all of its names."""
        names = caption_vectors([self.words, *self.synonyms]).mean(axis=0)
        return _unit(names + (_caption_vector(self.definition) if self.definition else 0))


class ZeroShotClassifier:
    def __init__(self, concepts: Sequence[Concept]) -> None:
        self._texts = np.stack([concept.vector() for concept in concepts])
        self._examples = [concept.examples for concept in concepts]

    def logits(self, pictures: Floats) -> Floats:
        """A row for each of SigLIP's vectors, and a column for each concept."""
        logits = _SHARPNESS * pictures @ self._texts.T
        for column, examples in enumerate(self._examples):
            if examples is not None:
                nearest = np.sort(pictures @ examples.T, axis=1)[:, -3:].mean(axis=1)
                logits[:, column] += _EXAMPLE_WEIGHT * (nearest - _EXAMPLE_NEUTRAL)
        return logits


def relatedness(names: Sequence[str], others: Sequence[str]) -> Floats:
    """Near 0 for things that have nothing in common, 0.5 for kin, and 0.9 for synonyms."""
    shared = caption_vectors(_ANYTHING).mean(axis=0)
    return _unit(caption_vectors(names) - shared) @ _unit(caption_vectors(others) - shared).T


def caption_vectors(phrases: Sequence[str]) -> Floats:
    return np.stack([_caption_vector(phrase) for phrase in phrases])


@lru_cache(maxsize=4096)
def _caption_vector(phrase: str) -> Floats:
    caption = f"a photo of a {phrase.removeprefix('an ').removeprefix('a ')}."
    return load_encoder(SIGLIP.name).embed_texts([caption])[0]


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)

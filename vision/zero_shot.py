"""What class names mean to SigLIP: how near two names are, and which of them a picture shows."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from agenticvision.core.files import atomic_path, content_hash
from agenticvision.core.settings import settings
from agenticvision.vision.encoders import SIGLIP, load_encoder
from agenticvision.vision.pixels import Floats

_LOGIT_SCALE = 100  # Near the scale that SigLIP learned for its own logits.
_NEAREST_EXAMPLES = 3
_EXAMPLE_WEIGHT = 30
_NEUTRAL_SIMILARITY = 0.7  # Examples nearer than this speak for a class, and others against it.

# All captions are alike. What they share is taken from these, and set aside.
_UNRELATED_NAMES = (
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
        """Every way in which it is put: its words, its synonyms and its definition."""
        phrases = [self.words, *self.synonyms]
        if self.definition:
            phrases.append(self.definition)
        return phrases

    def vector(self) -> Floats:
        """Returns SigLIP's vector for it. A definition counts as much as all of its names."""
        vector = caption_vectors([self.words, *self.synonyms]).mean(axis=0)
        if self.definition:
            vector = vector + _caption_vector(self.definition)
        return _unit(vector)


class ZeroShotClassifier:
    """Tells concepts apart in pictures, by their words and by any examples that they have."""

    def __init__(self, concepts: Sequence[Concept]) -> None:
        self._texts = np.stack([concept.vector() for concept in concepts])
        self._examples = [concept.examples for concept in concepts]

    def logits(self, pictures: Floats) -> Floats:
        """Returns a row for each of SigLIP's vectors in `pictures`, and a column per concept."""
        logits = _LOGIT_SCALE * pictures @ self._texts.T

        for column, examples in enumerate(self._examples):
            if examples is None:
                continue
            similarities = np.sort(pictures @ examples.T, axis=1)
            nearest = similarities[:, -_NEAREST_EXAMPLES:].mean(axis=1)
            logits[:, column] += _EXAMPLE_WEIGHT * (nearest - _NEUTRAL_SIMILARITY)
        return logits


def relatedness(names: Sequence[str], others: Sequence[str]) -> Floats:
    """Returns how related each of `names` (the rows) is to each of `others`.

    That is near 0 for things that have nothing in common, 0.5 for kin, and 0.9 for synonyms.
    """
    common_part = caption_vectors(_UNRELATED_NAMES).mean(axis=0)
    name_vectors = _unit(caption_vectors(names) - common_part)
    other_vectors = _unit(caption_vectors(others) - common_part)
    return name_vectors @ other_vectors.T


def caption_vectors(phrases: Sequence[str]) -> Floats:
    """Returns SigLIP's vector for a photo of each phrase."""
    return np.stack([_caption_vector(phrase) for phrase in phrases])


@lru_cache(maxsize=4096)
def _caption_vector(phrase: str) -> Floats:
    """Vectors are kept in the cache, since a search for one class needs those of a hundred."""
    noun = phrase.removeprefix("an ").removeprefix("a ")
    caption = f"a photo of a {noun}."
    name = content_hash(f"{SIGLIP.sha256} {caption}".encode())
    path = settings().cache / "captions" / f"{name}.npy"

    with suppress(OSError, EOFError, ValueError):  # It is not there yet, or a crash cut it short.
        return np.load(path)

    vector = load_encoder(SIGLIP.name).embed_texts([caption])[0]
    with atomic_path(path) as partial, partial.open("wb") as file:
        np.save(file, vector)
    return vector


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)

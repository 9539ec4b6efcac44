"""Runs SigLIP's towers at 8 bits. They are written on first use, and kept in the cache."""

import logging
import shutil
import string
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray
from PIL import Image

from agenticvision.core.files import atomic_path
from agenticvision.core.formats import FORMAT
from agenticvision.core.settings import settings
from agenticvision.core.weights import HubWeights
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.sessions import open_session
from agenticvision.vision.siglip import towers
from agenticvision.vision.siglip.towers import PATCH_SIDE, PATCHES, SIDE, STATES, TEXT_LENGTH, WIDTH

logger = logging.getLogger(__name__)

Places = NDArray[np.int64]
"""Patches are numbered row by row."""

ALL_PLACES = np.arange(PATCHES, dtype=np.int64)

_MOST_CORES_FOR_A_TEXT = 4
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_NO_STATES = np.zeros((1, 1, WIDTH), np.float32)


class TowerFiles(NamedTuple):
    vocabulary: Path
    text_tower: Path
    image_tower: Path

    @classmethod
    def of(cls, weights: HubWeights) -> "TowerFiles":
        """Once they are in the cache, the checkpoint is not read again."""
        stem = f"siglip-{weights.sha256[:12]}-{FORMAT}"
        names = ("vocabulary.model", "text.onnx", "image.onnx")
        files = cls(*(settings().cache / "weights" / f"{stem}-{name}" for name in names))
        if not all(path.exists() for path in files):
            logger.info("Making an 8-bit copy of %s; this happens once.", weights.name)
            files._write(weights.fetch())
        return files

    def _write(self, source: Path) -> None:
        with atomic_path(self.vocabulary) as partial:
            shutil.copyfile(source / "spiece.model", partial)
        with atomic_path(self.text_tower) as partial:
            partial.write_bytes(towers.text_tower(source / "model.safetensors"))
        with atomic_path(self.image_tower) as partial:
            partial.write_bytes(towers.image_tower(source / "model.safetensors"))


class TextTower:
    def __init__(self, files: TowerFiles) -> None:
        import sentencepiece

        self._vocabulary = sentencepiece.SentencePieceProcessor(str(files.vocabulary))
        self._session = open_session(files.text_tower, min(cpu_count(), _MOST_CORES_FOR_A_TEXT))

    def embed_texts(self, texts: Sequence[str]) -> Floats:
        vectors = [self._session.run(None, {"tokens": self.tokens_of(text)})[0] for text in texts]
        return _unit(np.concatenate(vectors))

    def tokens_of(self, text: str) -> NDArray[np.int64]:
        """SigLIP was trained on lower case without punctuation, padded with the token that ends."""
        words = text.lower().translate(_NO_PUNCTUATION).split()
        pieces = self._vocabulary.encode(" ".join(words))[: TEXT_LENGTH - 1]
        tokens = np.full((1, TEXT_LENGTH), self._vocabulary.eos_id(), np.int64)
        tokens[0, : len(pieces)] = pieces
        return tokens


class Embedded(NamedTuple):
    """All that the tower has made of a whole image.

    Attributes:
        attention: How much each patch counted in the vector.
        states: What another image can recall for the patches in which it is the same.
    """

    vector: Floats
    attention: Floats
    states: Floats


class ImageTower:
    """Each call takes one core, and several threads may call at once."""

    def __init__(self, files: TowerFiles) -> None:
        self._session = open_session(files.image_tower)
        self._vector_only = [self._session.get_outputs()[0].name]

    def embed_images(self, images: Sequence[Pixels]) -> Floats:
        """Activations are scaled by their range, so in a batch a vector would depend on others."""

        def embed(pixels: Pixels) -> Floats:
            return self.embed_patches(at_input_size(pixels), ALL_PLACES, _NO_STATES)

        with ThreadPoolExecutor(cpu_count()) as pool:
            return np.stack(list(pool.map(embed, images)))

    def embed_whole(self, picture: Pixels) -> Embedded:
        """Takes a picture from `at_input_size`."""
        inputs = _inputs(picture, ALL_PLACES, _NO_STATES)
        vector, attention, *states = self._session.run(None, inputs)
        assert len(states) == STATES
        return Embedded(_unit(vector)[0], attention.mean(axis=(0, 1)), np.hstack(states))

    def embed_patches(self, picture: Pixels, places: Places, states: Floats) -> Floats:
        """Works out only the patches at `places`, and takes the others from `states`."""
        (vector,) = self._session.run(self._vector_only, _inputs(picture, places, states))
        return np.asarray(_unit(vector)[0])


def at_input_size(pixels: Pixels) -> Pixels:
    return np.asarray(Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.BICUBIC))


def patches_of(picture: Pixels) -> Pixels:
    """Returns a row for each patch, with its values by channel, row and column."""
    across = SIDE // PATCH_SIDE
    grid = picture.reshape(across, PATCH_SIDE, across, PATCH_SIDE, -1)
    return grid.transpose(0, 2, 4, 1, 3).reshape(PATCHES, -1)


def _inputs(picture: Pixels, places: Places, states: Floats) -> dict[str, object]:
    return {
        "patches": patches_of(picture)[None, places].astype(np.float32) / 127.5 - 1,
        "places": places,
        "earlier": states,
        "recalled": np.delete(ALL_PLACES, places),
    }


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)

"""Encoders that put images and text into one space: SigLIP and its kin, and open_clip's."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from functools import cached_property, lru_cache
from typing import Any, Protocol

import numpy as np
from PIL import Image

from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.libraries import quiet_transformers, torch_device
from agenticvision.core.settings import settings
from agenticvision.core.weights import HubWeights, identify, unavailable
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.quantised import QuantisedTower

SIGLIP = HubWeights(
    name="google/siglip-base-patch16-224",
    revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    sha256="2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
    licence="Apache-2.0",
    other_files=(
        "config.json",
        "preprocessor_config.json",
        "special_tokens_map.json",
        "spiece.model",
        "tokenizer.json",
        "tokenizer_config.json",
    ),
)
OPEN_CLIP = "open_clip:"


class Encoder(Protocol):
    """Both methods return one vector of unit length per row."""

    def embed_images(self, images: Sequence[Pixels]) -> Floats: ...

    def embed_texts(self, texts: Sequence[str]) -> Floats: ...


def encoder_identity(model: str) -> str:
    if model.startswith(OPEN_CLIP):
        architecture, weights = _split_open_clip(model)
        return f"{architecture}-{identify(weights)}" if architecture else identify(weights)
    return identify(model)


def absolute_name(model: str) -> str:
    """The name under which `model` can be loaded from any working directory."""
    weights = _split_open_clip(model)[1] if model.startswith(OPEN_CLIP) else model
    path = os.path.abspath(os.path.expanduser(weights))
    return model.removesuffix(weights) + path if os.path.exists(path) else model


def load_encoder(model: str) -> Encoder:
    """Loads a hub name or folder through transformers, or a name that starts with "open_clip:"."""
    return _load_encoder(model, encoder_identity(model), settings().full_precision)


@lru_cache(maxsize=2)
def _load_encoder(model: str, identity: str, full_precision: bool) -> Encoder:
    if model.startswith(OPEN_CLIP):
        return OpenClipEncoder(model)
    # Other models have not been measured at 8 bits, and some lose much by it.
    if model == SIGLIP.name and torch_device().type == "cpu" and not full_precision:
        return QuantisedSiglip()
    return TransformersEncoder(model)


def _unit_rows(features: Any) -> Floats:
    vectors = features if isinstance(features, np.ndarray) else features.float().cpu().numpy()
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)


class TransformersEncoder:
    def __init__(self, model: str) -> None:
        from transformers import AutoModel, AutoProcessor

        source = SIGLIP.fetch() if model == SIGLIP.name else os.path.expanduser(model)
        try:
            with quiet_transformers() if model == SIGLIP.name else nullcontext():
                network = AutoModel.from_pretrained(source)
                self._processor = AutoProcessor.from_pretrained(source)
        except (OSError, ValueError) as error:
            remedy = "give the name of a model on huggingface.co, or a folder that holds one"
            raise unavailable(model, error, remedy) from error
        if not hasattr(network, "get_text_features"):
            raise AgenticVisionError(
                f"{model} does not embed both images and text, as SigLIP does."
            )
        self._network = network.to(torch_device()).eval()

    def embed_images(self, images: Sequence[Pixels]) -> Floats:
        return self._embed(self._network.get_image_features, self._prepare(images))

    def embed_texts(self, texts: Sequence[str]) -> Floats:
        # SigLIP was trained on padded text, and ranks badly without the padding.
        inputs = self._processor(
            text=list(texts),
            padding="max_length",
            truncation=True,
            max_length=self._network.config.text_config.max_position_embeddings,
            return_tensors="pt",
        )
        return self._embed(self._network.get_text_features, inputs)

    def _prepare(self, images: Sequence[Pixels]) -> Any:
        return self._processor(images=[Image.fromarray(p) for p in images], return_tensors="pt")

    def _embed(self, tower: Any, inputs: Any) -> Floats:
        import torch

        with torch.inference_mode():
            return _unit_rows(tower(**inputs.to(self._network.device)).pooler_output)


class QuantisedSiglip(TransformersEncoder):
    """Texts are few, so they keep their full precision."""

    def __init__(self) -> None:
        super().__init__(SIGLIP.name)

    @cached_property
    def _tower(self) -> QuantisedTower:
        return QuantisedTower(self._network.vision_model, SIGLIP)

    def embed_images(self, images: Sequence[Pixels]) -> Floats:
        return _unit_rows(self._tower(self._prepare(images)["pixel_values"].numpy()))


def _split_open_clip(model: str) -> tuple[str, str]:
    """The architecture, if the name gives one, and the weights."""
    name = model.removeprefix(OPEN_CLIP)
    if name.startswith("hf-hub:") or os.path.isdir(os.path.expanduser(name)):
        return "", name
    architecture, _, weights = name.partition(":")
    if not weights:  # open_clip would go on with random weights.
        raise AgenticVisionError(
            f"{model} names no weights; write {OPEN_CLIP}ARCHITECTURE:TAG_OR_FILE, "
            f"{OPEN_CLIP}hf-hub:ORG/NAME or {OPEN_CLIP}FOLDER."
        )
    return architecture, weights


class OpenClipEncoder:
    def __init__(self, model: str) -> None:
        import open_clip

        architecture, weights = _split_open_clip(model)
        weights = os.path.expanduser(weights)
        name = architecture or (f"local-dir:{weights}" if os.path.isdir(weights) else weights)
        self._device = torch_device()
        try:
            network, self._prepare = open_clip.create_model_from_pretrained(
                name, pretrained=weights if architecture else None, device=self._device
            )
            self._tokenize = open_clip.get_tokenizer(name)
        except Exception as error:  # Downloading and unpickling fail in many ways.
            remedy = f"check the name, or give a file as {OPEN_CLIP}ARCHITECTURE:FILE"
            raise unavailable(model, error, remedy) from error
        self._network = network.eval()

    def embed_images(self, images: Sequence[Pixels]) -> Floats:
        import torch

        batch = torch.stack([self._prepare(Image.fromarray(pixels)) for pixels in images])
        with torch.inference_mode():
            return _unit_rows(self._network.encode_image(batch.to(self._device)))

    def embed_texts(self, texts: Sequence[str]) -> Floats:
        import torch

        with torch.inference_mode():
            return _unit_rows(self._network.encode_text(self._tokenize(texts).to(self._device)))

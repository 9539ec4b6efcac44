"""Encoders that put images and text into one space: SigLIP and its kin, and open_clip's."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from functools import cached_property, lru_cache
from typing import Any, Protocol

import numpy as np
from PIL import Image

from agenticvision.core.devices import device_turn, torch_device
from agenticvision.core.errors import InvalidInputError
from agenticvision.core.libraries import import_extra, quiet_transformers
from agenticvision.core.settings import settings
from agenticvision.core.weights import HubWeights, identify, unavailable
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.siglip.motion import MotionEmbedder
from agenticvision.vision.siglip.quantised import ImageTower, TextTower, TowerFiles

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
    """Embeds images and texts. Both methods return one vector of unit length per row."""

    def embed_images(self, images: Sequence[Pixels]) -> Floats: ...

    def embed_texts(self, texts: Sequence[str]) -> Floats: ...


def encoder_identity(model: str) -> str:
    """Returns a name that changes when the model's weights do."""
    if not model.startswith(OPEN_CLIP):
        return identify(model)

    architecture, weights = _split_open_clip(model)
    if _needs_quick_gelu(model):
        architecture += "-quickgelu"
    if architecture:
        return f"{architecture}-{identify(weights)}"
    return identify(weights)


def absolute_name(model: str) -> str:
    """Returns the name under which `model` can be loaded from any working directory."""
    weights = model
    if model.startswith(OPEN_CLIP):
        _, weights = _split_open_clip(model)

    path = os.path.abspath(os.path.expanduser(weights))
    if not os.path.exists(path):
        return model
    return model.removesuffix(weights) + path


def load_encoder(model: str) -> Encoder:
    """Loads a hub name or folder through transformers, or a name that starts with "open_clip:"."""
    return _load_encoder(
        model, encoder_identity(model), settings().device, settings().full_precision
    )


def motion_embedder(model: str) -> MotionEmbedder | None:
    """Returns a quicker way to embed one video's frames, if the model has one on this device."""
    encoder = load_encoder(model)
    if isinstance(encoder, DefaultSiglip) and isinstance(encoder.images, ImageTower):
        return MotionEmbedder(encoder.images)
    return None


@lru_cache(maxsize=2)
def _load_encoder(model: str, identity: str, device: str | None, full_precision: bool) -> Encoder:
    """Loads a model once. `identity` and `device` only make the cache notice a change."""
    if model.startswith(OPEN_CLIP):
        return OpenClipEncoder(model)

    # Other models have not been measured at 8 bits, and some lose much by it.
    if model == SIGLIP.name and not full_precision:
        return DefaultSiglip()
    return TransformersEncoder(model)


def _unit_rows(features: Any) -> Floats:
    vectors = features.float().cpu().numpy()
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)


class TransformersEncoder:
    """A model in transformers' layout, from the Hugging Face hub or a folder."""

    def __init__(self, model: str) -> None:
        from transformers import AutoModel, AutoProcessor

        is_default = model == SIGLIP.name
        source = SIGLIP.fetch() if is_default else os.path.expanduser(model)
        try:
            with quiet_transformers() if is_default else nullcontext():
                network = AutoModel.from_pretrained(source, dtype="float32")
                self._processor = AutoProcessor.from_pretrained(source)
        except (OSError, ValueError) as error:
            remedy = "give the name of a model on huggingface.co, or a folder that holds one"
            raise unavailable(model, error, remedy) from error

        if not hasattr(network, "get_text_features"):
            raise InvalidInputError(f"{model} does not embed both images and text, as SigLIP does.")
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
        pictures = [Image.fromarray(pixels) for pixels in images]
        return self._processor(images=pictures, return_tensors="pt")

    def _embed(self, tower: Any, inputs: Any) -> Floats:
        import torch

        with device_turn(), torch.inference_mode():
            outputs = tower(**inputs.to(self._network.device))
            return _unit_rows(outputs.pooler_output)


class DefaultSiglip:
    """Loads each tower when it is first needed. A search by text thus never imports torch."""

    def __init__(self) -> None:
        self._files = TowerFiles.of(SIGLIP)

    @cached_property
    def images(self) -> ImageTower | TransformersEncoder:
        is_on_cpu = torch_device().type == "cpu"
        return ImageTower(self._files) if is_on_cpu else TransformersEncoder(SIGLIP.name)

    @cached_property
    def _texts(self) -> TextTower:
        return TextTower(self._files)

    def embed_images(self, images: Sequence[Pixels]) -> Floats:
        return self.images.embed_images(images)

    def embed_texts(self, texts: Sequence[str]) -> Floats:
        return self._texts.embed_texts(texts)


def _split_open_clip(model: str) -> tuple[str, str]:
    """Returns the architecture, which is empty if the name gives none, and the weights."""
    name = model.removeprefix(OPEN_CLIP)
    if name.startswith("hf-hub:") or os.path.isdir(os.path.expanduser(name)):
        return "", name

    architecture, _, weights = name.partition(":")
    if not weights:  # open_clip would go on with random weights.
        raise InvalidInputError(
            f"{model} names no weights; write {OPEN_CLIP}ARCHITECTURE:TAG_OR_FILE, "
            f"{OPEN_CLIP}hf-hub:ORG/NAME or {OPEN_CLIP}FOLDER."
        )
    return architecture, weights


def _needs_quick_gelu(model: str) -> bool:
    """Whether its weights were trained with an activation that its architecture's name lacks.

    That is so for the tags "openai", "metaclip" and "dfn", and open_clip only warns of it.
    """
    open_clip = import_extra("open_clip", "open-clip")

    architecture, tag = _split_open_clip(model)
    was_trained_so = open_clip.get_pretrained_cfg(architecture, tag).get("quick_gelu")
    return bool(was_trained_so) and "quickgelu" not in architecture


class OpenClipEncoder:
    """A model that open_clip loads."""

    def __init__(self, model: str) -> None:
        open_clip = import_extra("open_clip", "open-clip")

        architecture, weights = _split_open_clip(model)
        weights = os.path.expanduser(weights)
        if architecture:
            name = architecture
        elif os.path.isdir(weights):
            name = f"local-dir:{weights}"
        else:
            name = weights

        self._device = torch_device()
        try:
            network, self._prepare = open_clip.create_model_from_pretrained(
                name,
                pretrained=weights if architecture else None,
                device=self._device,
                force_quick_gelu=_needs_quick_gelu(model),
            )
            self._tokenize = open_clip.get_tokenizer(name)
        except Exception as error:  # Downloading and unpickling fail in many ways.
            remedy = f"check the name, or give a file as {OPEN_CLIP}ARCHITECTURE:FILE"
            raise unavailable(model, error, remedy) from error
        self._network = network.eval()

    def embed_images(self, images: Sequence[Pixels]) -> Floats:
        import torch

        batch = torch.stack([self._prepare(Image.fromarray(pixels)) for pixels in images])
        with device_turn(), torch.inference_mode():
            return _unit_rows(self._network.encode_image(batch.to(self._device)))

    def embed_texts(self, texts: Sequence[str]) -> Floats:
        import torch

        tokens = self._tokenize(texts)
        with device_turn(), torch.inference_mode():
            return _unit_rows(self._network.encode_text(tokens.to(self._device)))

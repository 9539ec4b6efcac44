"""Computes an image's features, with DETR and SigLIP as they come."""

import json
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

from agenticvision.core.devices import device_turn, torch_device
from agenticvision.core.libraries import quiet_transformers
from agenticvision.core.settings import settings
from agenticvision.vision.adapted.crops import LONG_SIDE, crop_objects
from agenticvision.vision.adapted.features import Features
from agenticvision.vision.adapted.heads import DetrHeads
from agenticvision.vision.detection.detr.quantised import QuantisedDetr
from agenticvision.vision.detection.found import at_input_size
from agenticvision.vision.detection.hub import DETR
from agenticvision.vision.encoders import SIGLIP, load_encoder
from agenticvision.vision.learning.tensors import as_image_batch, normalised
from agenticvision.vision.pixels import Floats, Pixels, shrink_to

_SHORT_SIDE = 800
_STORED_LAYERS = {
    "classifier": "class_labels_classifier",
    "locator.0": "bbox_predictor.layers.0",
    "locator.2": "bbox_predictor.layers.1",
    "locator.4": "bbox_predictor.layers.2",
}


class Extractor:
    """Computes features.

    Attributes:
        is_light: Whether it takes about one core, so that a thread for each core should call it.
    """

    def __init__(self, device: torch.device, full_precision: bool) -> None:
        self.is_light = device.type == "cpu" and not full_precision
        self._queries_of = (
            QuantisedDetr(DETR.fetch()).queries if self.is_light else _in_torch(device)
        )
        self._detr = detr_heads()

        self._encoder = load_encoder(SIGLIP.name)
        blank = np.zeros((8, 8, 3), np.uint8)
        self._no_crops = self._encoder.embed_images([blank])[:0]  # It also readies the encoder.

    def queries_of(self, pixels: Pixels) -> Floats:
        """Returns `Features.queries` alone, in a fraction of the time."""
        return self._queries_of(shrink_to(at_input_size(pixels), LONG_SIDE))

    def features_of(self, pixels: Pixels) -> Features:
        pixels = shrink_to(at_input_size(pixels), LONG_SIDE)
        queries = self._queries_of(pixels)
        with torch.inference_mode():
            image = as_image_batch(torch.tensor(pixels)[None])
            crops, crop_rows = crop_objects(image, torch.tensor(queries), self._detr)

        pictures = list(crops.round().byte().permute(0, 2, 3, 1).numpy())
        vectors = self._encoder.embed_images(pictures) if pictures else self._no_crops
        return Features(queries, vectors, crop_rows.numpy())


def load_extractor() -> Extractor:
    """Loads the two models once."""
    return _load_extractor(torch_device(), settings().full_precision)


_load_extractor = lru_cache(maxsize=1)(Extractor)


@cache
def detr_heads() -> DetrHeads:
    """Reads DETR's heads, without the rest of it."""
    folder = DETR.fetch()
    with safe_open(folder / "model.safetensors", "pt") as stored:
        weights = {
            f"{ours}.{part}": stored.get_tensor(f"{theirs}.{part}")
            for ours, theirs in _STORED_LAYERS.items()
            for part in ("weight", "bias")
        }

    classes, width = weights["classifier.weight"].shape
    labels = json.loads((folder / "config.json").read_text())["id2label"]
    heads = DetrHeads(width, classes, [labels.get(str(index), "") for index in range(classes)])
    heads.load_state_dict(weights)
    return heads.requires_grad_(False)


class DetrQueries(nn.Module):
    """DETR without its heads. It takes an image of any size, and scales it as DETR expects."""

    def __init__(self) -> None:
        import transformers

        super().__init__()
        with quiet_transformers():
            network: Any = transformers.AutoModelForObjectDetection.from_pretrained(
                DETR.fetch(), dtype="float32"
            )
        self.detr = network.model.eval()

    def forward(self, image: Tensor) -> Tensor:
        size = torch._shape_as_tensor(image)[2:].float()
        factor = torch.minimum(_SHORT_SIDE / size.min(), LONG_SIDE / size.max())
        height, width = (size * factor).round().long()
        scaled = normalised(functional.interpolate(image, [height, width], mode="bilinear"))

        detr = self.detr
        grid = detr.input_projection(detr.backbone.model(scaled)[-1])
        is_present = torch.ones_like(grid[:, 0])
        positions = detr.position_embedding(grid.shape, grid.device, grid.dtype, is_present)
        positions = positions.flatten(2).transpose(1, 2)

        # Layer by layer, since the masks that transformers would make cannot be traced.
        memory = grid.flatten(2).transpose(1, 2)
        for layer in detr.encoder.layers:
            memory = layer(memory, None, positions)

        query_positions = detr.query_position_embeddings.weight[None]
        queries = torch.zeros_like(query_positions)
        for layer in detr.decoder.layers:
            queries = layer(queries, None, positions, query_positions, memory)
        return detr.decoder.layernorm(queries)[0]


def _in_torch(device: torch.device) -> Callable[[Pixels], Floats]:
    network = DetrQueries().to(device)

    def queries_of(pixels: Pixels) -> Floats:
        with device_turn(), torch.inference_mode():
            image = as_image_batch(torch.tensor(pixels, device=device)[None])
            return network(image).cpu().numpy()

    return queries_of

"""Finds the pixels of the object in each box, with SAM 2."""

import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from PIL import Image

from agenticvision.core.devices import fast_precision, torch_device
from agenticvision.core.errors import InvalidInputError
from agenticvision.core.libraries import quiet_transformers
from agenticvision.core.settings import settings
from agenticvision.core.weights import HubWeights, identify, unavailable
from agenticvision.vision.boxes import Box, pixel_slices
from agenticvision.vision.detection.found import at_input_size
from agenticvision.vision.pixels import Floats, Pixels, size_of
from agenticvision.vision.silhouettes import Silhouette

SAM = HubWeights(
    name="facebook/sam2.1-hiera-tiny",
    revision="de431c4043854a71d8101e17995dfe596bf101a5",
    sha256="48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    licence="Apache-2.0",
    other_files=("config.json", "preprocessor_config.json"),
)

_MODEL_TYPES = ("sam2", "sam2_video")
_BOXES_AT_ONCE = 4  # Each takes about 50 MB while it is decoded.


def load_segmenter(model: str) -> "Segmenter":
    """Loads a SAM 2 by its name on the Hugging Face hub, or from a folder."""
    return _load_segmenter(model, identify(model), str(torch_device()))


@lru_cache(maxsize=1)
def _load_segmenter(model: str, identity: str, device: str) -> "Segmenter":
    """Loads a model once. `identity` and `device` only make the cache notice a change."""
    from transformers import AutoConfig, AutoImageProcessor, Sam2Model

    source = SAM.fetch() if model == SAM.name else os.path.expanduser(model)
    try:
        # Published checkpoints also hold the parts for video, of which transformers would warn.
        with quiet_transformers():
            model_type = AutoConfig.from_pretrained(source).model_type
            if model_type in _MODEL_TYPES:
                network = Sam2Model.from_pretrained(source, dtype="float32")
                return Segmenter(network, AutoImageProcessor.from_pretrained(source))
    except (OSError, ValueError) as error:
        remedy = "give the name of a SAM 2 on huggingface.co, or a folder that holds one"
        raise unavailable(model, error, remedy) from error
    raise InvalidInputError(f"{model} is no SAM 2, but a model of the type {model_type!r}.")


class Segmenter:
    """SAM 2, prompted with boxes."""

    def __init__(self, network: Any, processor: Any) -> None:
        self._network = network.to(torch_device()).eval()
        self._processor = processor

    def silhouettes(self, pixels: Pixels, boxes: Sequence[Box]) -> Iterator[Silhouette]:
        """Yields one for each box. The image is embedded once, however many boxes it has."""
        embeddings = self._embed(pixels)
        for start in range(0, len(boxes), _BOXES_AT_ONCE):
            batch = boxes[start : start + _BOXES_AT_ONCE]
            for box, logits in zip(batch, self._decode(embeddings, batch), strict=True):
                yield _cut_out(logits, box, size_of(pixels))

    def _embed(self, pixels: Pixels) -> list[Any]:
        import torch

        device = self._network.device
        inputs = self._processor(Image.fromarray(at_input_size(pixels)), return_tensors="pt")
        precision = nullcontext() if settings().full_precision else fast_precision(device)
        with torch.inference_mode(), precision:
            embeddings = self._network.get_image_embeddings(inputs["pixel_values"].to(device))
            return [embedding.float() for embedding in embeddings]

    def _decode(self, embeddings: list[Any], boxes: Sequence[Box]) -> Floats:
        """Returns a coarse map of the whole image for each box, which is positive on its object."""
        import torch

        side = self._network.config.prompt_encoder_config.image_size
        corners = [(left, top, left + width, top + height) for left, top, width, height in boxes]
        prompts = side * torch.tensor([corners], dtype=torch.float32, device=self._network.device)
        with torch.inference_mode():
            outputs = self._network(
                image_embeddings=embeddings, input_boxes=prompts, multimask_output=False
            )
        return np.asarray(outputs.pred_masks[0, :, 0].cpu().numpy())


def _cut_out(logits: Floats, box: Box, image_size: tuple[int, int]) -> Silhouette:
    """Enlarges only the box's part of the map, since a whole frame for each box would be slow."""
    rows, columns = pixel_slices(box, *image_size)
    scale = np.divide(size_of(logits), image_size)
    first_centre = (np.array([columns.start, rows.start]) + 0.5) * scale - 0.5

    in_box = cv2.warpAffine(
        logits,
        np.column_stack([np.diag(scale), first_centre]),
        (columns.stop - columns.start, rows.stop - rows.start),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return Silhouette(in_box > 0, box, image_size).without_specks()

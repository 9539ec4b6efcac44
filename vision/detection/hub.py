"""Detectors in transformers' layout, from the Hugging Face hub or a folder."""

import os
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from PIL import Image

from agenticvision.core.devices import fast_precision, torch_device
from agenticvision.core.libraries import quiet_transformers
from agenticvision.core.settings import settings
from agenticvision.core.weights import HubWeights, unavailable
from agenticvision.vision.detection.detr.quantised import (
    UNUSED_LABEL,
    USUAL_CONFIDENCE,
    QuantisedDetr,
)
from agenticvision.vision.detection.found import Detector, FoundObject, at_input_size, objects_from
from agenticvision.vision.pixels import Pixels

DETR = HubWeights(
    name="facebook/detr-resnet-50",
    revision="1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    sha256="830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
    licence="Apache-2.0",
    other_files=("config.json", "preprocessor_config.json"),
)
OWL = HubWeights(
    name="google/owlvit-base-patch32",
    revision="cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    sha256="4dbe0399f0b7d7c8dddf1535a98769cc30743bebc877aea681998c8d984ce52b",
    licence="Apache-2.0",
    other_files=(
        "config.json",
        "merges.txt",
        "preprocessor_config.json",
        "special_tokens_map.json",
        "tokenizer_config.json",
        "vocab.json",
    ),
)
_PINNED = {weights.name: weights for weights in (DETR, OWL)}
_PROMPTED_TYPES = ("owlvit", "owlv2")
_PRECISION = "float32"  # Whatever the checkpoint was saved in, since its inputs are.
# These score with a softmax, which gives high confidences. Later models score each class alone.
_SOFTMAX_TYPES = ("detr", "table-transformer", "yolos")
_SIGMOID_CONFIDENCE = 0.4
_BATCH_NORM_EPSILON = 1e-5


def load_from_hub(model: str) -> Detector:
    """Loads a detector by its name on the Hugging Face hub, or from a folder."""
    if model == DETR.name and torch_device().type == "cpu" and not settings().full_precision:
        return QuantisedDetr(DETR.fetch())

    is_pinned = model in _PINNED
    source = _PINNED[model].fetch() if is_pinned else os.path.expanduser(model)
    try:
        with quiet_transformers() if is_pinned else nullcontext():
            return _load(source, is_default_detr=model == DETR.name)
    except (OSError, ValueError) as error:
        remedy = "give the name of a detector on huggingface.co, or a folder that holds one"
        raise unavailable(model, error, remedy) from error


def _load(source: str | Path, is_default_detr: bool) -> Detector:
    import transformers

    if transformers.AutoConfig.from_pretrained(source).model_type in _PROMPTED_TYPES:
        return OwlDetector(
            transformers.AutoModelForZeroShotObjectDetection.from_pretrained(
                source, dtype=_PRECISION
            ),
            transformers.AutoProcessor.from_pretrained(source),
        )

    network = transformers.AutoModelForObjectDetection.from_pretrained(source, dtype=_PRECISION)
    if is_default_detr:
        _fuse_batch_norms(network.model.backbone.model.eval())
    return HubDetector(network, transformers.AutoImageProcessor.from_pretrained(source))


class HubDetector:
    """A `Detector` with a fixed list of classes, such as DETR."""

    usual_confidence = USUAL_CONFIDENCE
    takes_prompts = False
    gives_outlines = False
    sure_from: dict[str, float] | None = None

    def __init__(self, network: Any, processor: Any) -> None:
        self._network = network.to(torch_device()).eval()
        self._processor = processor
        if network.config.model_type not in _SOFTMAX_TYPES:
            self.usual_confidence = _SIGMOID_CONFIDENCE

        all_labels = network.config.id2label
        self._labels = {index: name for index, name in all_labels.items() if name != UNUSED_LABEL}
        self.classes = list(self._labels.values())

    def detect(
        self, pixels: Pixels, confidence: float, prompts: Sequence[str] = ()
    ) -> list[FoundObject]:
        import torch

        inputs = self._processor(Image.fromarray(at_input_size(pixels)), return_tensors="pt")
        with torch.inference_mode():
            outputs = self._network(**inputs.to(self._network.device))
        (result,) = self._processor.post_process_object_detection(outputs, threshold=confidence)

        labels = [self._labels.get(index, "") for index in result["labels"].tolist()]
        found = objects_from(labels, result["scores"], result["boxes"])
        return [detection for detection in found if detection.label]


class OwlDetector:
    """A `Detector` that looks only for what it is prompted with: OWL-ViT or OWLv2."""

    usual_confidence = 0.1
    takes_prompts = True
    gives_outlines = False

    def __init__(self, network: Any, processor: Any) -> None:
        self.classes: list[str] = []
        self._network = network.to(torch_device()).eval()
        self._processor = processor
        self._queries_for = lru_cache(maxsize=4)(self._embed_prompts)
        self._turn = threading.Lock()  # One image takes all cores, and the tokenizer one thread.

    def detect(
        self, pixels: Pixels, confidence: float, prompts: Sequence[str] = ()
    ) -> list[FoundObject]:
        import torch

        picture = Image.fromarray(at_input_size(pixels))
        with self._turn, torch.inference_mode():
            logits, corners = self._predict(picture, tuple(prompts))

        scores, best_prompts = logits.sigmoid().max(dim=1)
        is_kept = scores > confidence
        labels = [prompts[index] for index in best_prompts[is_kept]]
        return objects_from(labels, scores[is_kept], corners[is_kept])

    def _predict(self, picture: Image.Image, prompts: tuple[str, ...]) -> tuple[Any, Any]:
        """Returns each patch's logit for each prompt, and the corners of each patch's box."""
        from torchvision.ops import box_convert

        network = self._network
        batch = self._processor(images=picture, return_tensors="pt")["pixel_values"]
        with _reduced_precision(network.device):
            grid = network.image_embedder(batch.to(network.device))[0].float()

        patches = grid.flatten(1, 2)
        logits = network.class_predictor(patches, self._queries_for(prompts))[0][0]
        corners = box_convert(network.box_predictor(patches, grid)[0], "cxcywh", "xyxy")

        if network.config.model_type == "owlv2":  # It pads the image to a square.
            width, height = picture.size
            corners *= max(width, height) / corners.new_tensor([width, height, width, height])
        return logits, corners

    def _embed_prompts(self, prompts: tuple[str, ...]) -> Any:
        captions = [f"a photo of a {prompt}" for prompt in prompts]
        tokens = self._processor(text=captions, truncation=True, return_tensors="pt")

        towers = getattr(self._network, self._network.config.model_type)
        features = towers.get_text_features(**tokens.to(self._network.device))
        return features.pooler_output[None]


def _reduced_precision(device: Any) -> AbstractContextManager[object]:
    return nullcontext() if settings().full_precision else fast_precision(device)


def _fuse_batch_norms(network: Any) -> None:
    """Folds each batch norm into the convolution before it."""
    from torch import nn

    for block in list(network.modules()):
        for (_, layer), (next_name, norm) in pairwise(list(block.named_children())):
            if not isinstance(layer, nn.Conv2d) or not hasattr(norm, "running_var"):
                continue
            layer.weight, layer.bias = nn.utils.fuse_conv_bn_weights(
                conv_w=layer.weight,
                conv_b=layer.bias,
                bn_rm=norm.running_mean,
                bn_rv=norm.running_var,
                bn_eps=_BATCH_NORM_EPSILON,
                bn_w=norm.weight,
                bn_b=norm.bias,
            )
            setattr(block, next_name, nn.Identity())

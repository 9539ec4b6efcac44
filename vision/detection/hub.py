"""Detectors in transformers' layout, from the Hugging Face hub or a folder."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from functools import lru_cache
from itertools import pairwise
from typing import Any

from PIL import Image

from agenticvision.core.libraries import fast_precision, quiet_transformers, torch_device
from agenticvision.core.settings import settings
from agenticvision.core.weights import HubWeights, unavailable
from agenticvision.vision.detection.found import FoundObject, objects_from, workable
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


def load_from_hub(model: str) -> "HubDetector | OwlDetector":
    import transformers

    source = _PINNED[model].fetch() if model in _PINNED else os.path.expanduser(model)
    try:
        with quiet_transformers() if model in _PINNED else nullcontext():
            if transformers.AutoConfig.from_pretrained(source).model_type in _PROMPTED_TYPES:
                return OwlDetector(
                    transformers.AutoModelForZeroShotObjectDetection.from_pretrained(source),
                    transformers.AutoProcessor.from_pretrained(source),
                )
            network = transformers.AutoModelForObjectDetection.from_pretrained(source)
            processor = transformers.AutoImageProcessor.from_pretrained(source)
    except (OSError, ValueError) as error:
        remedy = "give the name of a detector on huggingface.co, or a folder that holds one"
        raise unavailable(model, error, remedy) from error
    if model == DETR.name:
        _speed_up(network.model.backbone.model.eval())
    return HubDetector(network, processor)


class HubDetector:
    usual_confidence = 0.7  # DETR is sure of itself, also where it is wrong.
    takes_prompts = gives_outlines = False

    def __init__(self, network: Any, processor: Any) -> None:
        self._network, self._processor = network.to(torch_device()).eval(), processor
        # DETR keeps outputs for COCO's unused category numbers.
        self._labels = {i: name for i, name in network.config.id2label.items() if name != "N/A"}
        self.classes = list(self._labels.values())

    def detect(
        self, pixels: Pixels, confidence: float, prompts: Sequence[str] = ()
    ) -> list[FoundObject]:
        import torch

        inputs = self._processor(Image.fromarray(workable(pixels)), return_tensors="pt")
        with torch.inference_mode():
            outputs = self._network(**inputs.to(self._network.device))
        found = self._processor.post_process_object_detection(outputs, threshold=confidence)[0]
        labels = [self._labels.get(index, "") for index in found["labels"].tolist()]
        return [o for o in objects_from(labels, found["scores"], found["boxes"]) if o.label]


class OwlDetector:
    """OWL-ViT and OWLv2, which have no classes of their own."""

    usual_confidence = 0.1
    takes_prompts, gives_outlines = True, False

    def __init__(self, network: Any, processor: Any) -> None:
        self._network, self._processor = network.to(torch_device()).eval(), processor
        self._queries = lru_cache(maxsize=4)(self._embed_prompts)
        self.classes: list[str] = []

    def detect(
        self, pixels: Pixels, confidence: float, prompts: Sequence[str] = ()
    ) -> list[FoundObject]:
        import torch
        from torchvision.ops import box_convert

        picture = Image.fromarray(workable(pixels))
        image = self._processor(images=picture, return_tensors="pt")["pixel_values"]
        with torch.inference_mode():
            with _reduced_precision(self._network.device):
                grid = self._network.image_embedder(image.to(self._network.device))[0].float()
            patches = grid.flatten(1, 2)
            logits = self._network.class_predictor(patches, self._queries(tuple(prompts)))[0][0]
            corners = box_convert(self._network.box_predictor(patches, grid)[0], "cxcywh", "xyxy")
            if self._network.config.model_type == "owlv2":  # It pads the image to a square.
                corners *= max(picture.size) / corners.new_tensor(picture.size * 2)
        scores, best = logits.sigmoid().max(dim=1)
        sure = scores > confidence
        return objects_from([prompts[i] for i in best[sure]], scores[sure], corners[sure])

    def _embed_prompts(self, prompts: tuple[str, ...]) -> Any:
        texts = [f"a photo of a {prompt}" for prompt in prompts]
        tokens = self._processor(text=texts, truncation=True, return_tensors="pt")
        towers = getattr(self._network, self._network.config.model_type)
        return towers.get_text_features(**tokens.to(self._network.device)).pooler_output[None]


def _reduced_precision(device: Any) -> Any:
    return nullcontext() if settings().full_precision else fast_precision(device)


def _speed_up(resnet: Any) -> None:
    """Most of DETR's time goes to its ResNet, which transformers runs in the slowest way."""
    import torch
    from torch.nn.utils import fuse_conv_bn_weights

    for block in list(resnet.modules()):
        for (_, conv), (name, norm) in pairwise(list(block.named_children())):
            if isinstance(conv, torch.nn.Conv2d) and hasattr(norm, "running_var"):
                statistics = norm.running_mean, norm.running_var, 1e-5, norm.weight, norm.bias
                conv.weight, conv.bias = fuse_conv_bn_weights(conv.weight, conv.bias, *statistics)
                setattr(block, name, torch.nn.Identity())
    forward = resnet.to(memory_format=torch.channels_last).forward

    def quick_forward(images: Any) -> list[Any]:
        with _reduced_precision(images.device):
            maps = forward(images.contiguous(memory_format=torch.channels_last))
        return [maps[-1].float()]  # DETR uses only the last.

    resnet.forward = quick_forward

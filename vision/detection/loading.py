"""Loads a detector by its name or path."""

import re
from functools import lru_cache
from pathlib import Path

from agenticvision.core.devices import torch_device
from agenticvision.core.settings import settings
from agenticvision.core.weights import identify
from agenticvision.vision.detection.found import Detector
from agenticvision.vision.detection.hub import load_from_hub
from agenticvision.vision.detection.yolo import YoloDetector
from agenticvision.vision.learning.detectors import OnnxDetector, is_our_onnx
from agenticvision.vision.learning.files import (
    DESCRIPTION_FILE,
    METADATA_KEY,
    ONNX_8_BIT,
    Description,
    load_weights,
)

_ULTRALYTICS_NAME = re.compile(r"(yolo|rtdetr)[\w.-]*", re.IGNORECASE)


def load_detector(model: str) -> Detector:
    """Loads a hub name, a folder in transformers' layout, or an ultralytics name or checkpoint."""
    return _load_detector(model, identify(model), str(torch_device()), settings().full_precision)


@lru_cache(maxsize=3)
def _load_detector(model: str, identity: str, device: str, full_precision: bool) -> Detector:
    """Loads a model once. The other arguments only make the cache notice a change."""
    path = Path(model).expanduser()
    if path.suffix == ".safetensors":
        return _load_ours(path)
    if path.suffix == ".onnx" and is_our_onnx(path):
        return OnnxDetector(path)

    if is_for_ultralytics(model):
        return YoloDetector(model)

    detector = load_from_hub(model)
    if (path / DESCRIPTION_FILE).is_file():
        description = Description.read({METADATA_KEY: (path / DESCRIPTION_FILE).read_text()}, path)
        detector.usual_confidence = description.usual_confidence
    return detector


def is_for_ultralytics(model: str) -> bool:
    """Whether a name or a path is of one of ultralytics' models."""
    is_name = _ULTRALYTICS_NAME.fullmatch(model) and not Path(model).is_dir()
    return bool(is_name) or model.endswith((".pt", ".onnx", ".yaml", ".yml"))


def _load_ours(path: Path) -> Detector:
    """On a CPU, a small model runs as the 8-bit file beside its weights."""
    from agenticvision.vision.adapted.extraction import load_extractor
    from agenticvision.vision.adapted.model import AdaptedModel
    from agenticvision.vision.small.detector import SmallDetector

    weights, description = load_weights(path)
    if description.kind == "adapted":
        model = AdaptedModel.of(weights, description)
        model.is_light = load_extractor().is_light
        return model

    device = torch_device()
    quantised = path.with_name(ONNX_8_BIT)
    if device.type == "cpu" and quantised.exists() and not settings().full_precision:
        return OnnxDetector(quantised)
    return SmallDetector(weights, description, device)

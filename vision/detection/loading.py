"""Loads a pretrained detector by its name or path."""

import re
from functools import lru_cache
from pathlib import Path

from agenticvision.core.devices import torch_device
from agenticvision.core.settings import settings
from agenticvision.core.weights import identify
from agenticvision.vision.detection.found import Detector
from agenticvision.vision.detection.hub import load_from_hub
from agenticvision.vision.detection.yolo import YoloDetector

_ULTRALYTICS_NAME = re.compile(r"(yolo|rtdetr)[\w.-]*", re.IGNORECASE)


def load_pretrained(model: str) -> Detector:
    """Loads a hub name, a folder in transformers' layout, or an ultralytics name or checkpoint."""
    return _load_pretrained(model, identify(model), str(torch_device()), settings().full_precision)


@lru_cache(maxsize=3)
def _load_pretrained(model: str, identity: str, device: str, full_precision: bool) -> Detector:
    """Loads a model once. The other arguments only make the cache notice a change."""
    return YoloDetector(model) if is_for_ultralytics(model) else load_from_hub(model)


def is_for_ultralytics(model: str) -> bool:
    """Whether a name or a path is of one of ultralytics' models."""
    is_name = _ULTRALYTICS_NAME.fullmatch(model) and not Path(model).is_dir()
    return bool(is_name) or model.endswith((".pt", ".onnx", ".yaml", ".yml"))

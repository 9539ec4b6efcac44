"""Object detectors behind one interface: transformers' models, and ultralytics'."""

import os
import re
from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np
from PIL import Image

from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.libraries import import_extra, quiet_transformers, torch_device
from agenticvision.core.settings import settings
from agenticvision.core.weights import HubWeights, identify, unavailable
from agenticvision.vision.boxes import Box, clip
from agenticvision.vision.pixels import Pixels, resize, shrink_to

DETR = HubWeights(
    name="facebook/detr-resnet-50",
    revision="1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    sha256="830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
    licence="Apache-2.0",
    other_files=("config.json", "preprocessor_config.json"),
)
DEFAULT_YOLO = "yolo11n.pt"


@dataclass(frozen=True)
class FoundObject:
    label: str
    confidence: float
    box: Box


class Detector(Protocol):
    classes: list[str]
    usual_confidence: float

    def detect(self, pixels: Pixels, confidence: float) -> list[FoundObject]: ...


def load_detector(model: str) -> Detector:
    """Loads a hub name, a folder in transformers' layout, or an ultralytics name or checkpoint."""
    return _load_detector(model, identify(model))


@lru_cache(maxsize=2)
def _load_detector(model: str, identity: str) -> Detector:
    is_yolo_name = re.fullmatch(r"(?i)(yolo|rtdetr)[\w.-]*", model) and not Path(model).is_dir()
    if is_yolo_name or model.endswith((".pt", ".onnx")):
        return UltralyticsDetector(model)
    return TransformersDetector(model)


def _objects(labels: list[str], scores: Any, corners: Any) -> list[FoundObject]:
    """From tensors of scores and of relative (left, top, right, bottom)."""
    return [
        FoundObject(label, score, clip((left, top, right - left, bottom - top)))
        for label, score, (left, top, right, bottom) in zip(
            labels, scores.tolist(), corners.tolist(), strict=True
        )
    ]


class TransformersDetector:
    usual_confidence = 0.7  # DETR is sure of itself, also where it is wrong.

    def __init__(self, model: str) -> None:
        from transformers import AutoImageProcessor, AutoModelForObjectDetection

        source = DETR.fetch() if model == DETR.name else os.path.expanduser(model)
        try:
            with quiet_transformers() if model == DETR.name else nullcontext():
                self._processor = AutoImageProcessor.from_pretrained(source)
                network = AutoModelForObjectDetection.from_pretrained(source)
        except (OSError, ValueError) as error:
            remedy = "give the name of a detector on huggingface.co, or a folder that holds one"
            raise unavailable(model, error, remedy) from error
        self._network = network.to(torch_device()).eval()
        # DETR keeps outputs for COCO's unused category numbers.
        self._labels = {i: name for i, name in network.config.id2label.items() if name != "N/A"}
        self.classes = list(self._labels.values())

    def detect(self, pixels: Pixels, confidence: float) -> list[FoundObject]:
        import torch

        inputs = self._processor(Image.fromarray(_workable(pixels)), return_tensors="pt")
        with torch.inference_mode():
            outputs = self._network(**inputs.to(self._network.device))
        found = self._processor.post_process_object_detection(outputs, threshold=confidence)[0]
        labels = [self._labels.get(index, "") for index in found["labels"].tolist()]
        return [item for item in _objects(labels, found["scores"], found["boxes"]) if item.label]


class UltralyticsDetector:
    usual_confidence = 0.25

    def __init__(self, model: str) -> None:
        ultralytics = import_ultralytics()
        path = Path(model).expanduser()
        if path.name == model and not path.exists():
            # A bare name would be downloaded into the working directory.
            name = DEFAULT_YOLO if model.lower() == "yolo" else model
            path = settings().cache / "ultralytics" / (name if "." in name else f"{name}.pt")
        try:
            self._network = ultralytics.YOLO(path)
            self.classes = list(self._network.names.values())
        except Exception as error:  # Downloading and unpickling fail in many ways.
            raise unavailable(model, error, f"put the checkpoint at {path}") from error

    def detect(self, pixels: Pixels, confidence: float) -> list[FoundObject]:
        bgr = np.ascontiguousarray(_workable(pixels)[..., ::-1])
        result = self._network.predict(bgr, conf=confidence, device=torch_device(), verbose=False)[
            0
        ]
        if result.boxes is None:
            raise AgenticVisionError(
                f"This ultralytics model's task is {self._network.task!r}; give one that detects."
            )
        labels = [result.names[int(index)] for index in result.boxes.cls]
        return _objects(labels, result.boxes.conf, result.boxes.xyxyn)


def _workable(pixels: Pixels) -> Pixels:
    """Detectors scale images themselves, but slowly if they are huge, and to nothing if thin."""
    pixels = shrink_to(pixels, 2048)
    height, width = pixels.shape[:2]
    return pixels if min(height, width) >= 32 else resize(pixels, max(width, 32), max(height, 32))


def import_ultralytics() -> Any:
    """Imports it without its reporting, its pip installs and its changes to other libraries."""
    os.environ.setdefault("YOLO_AUTOINSTALL", "false")
    torch_device()  # Loads torch before ultralytics can limit it to one thread.
    open_image, threads = Image.open, cv2.getNumThreads()
    ultralytics = import_extra("ultralytics", "yolo")
    from ultralytics.utils.events import events

    events.enabled = False
    Image.open = open_image
    cv2.setNumThreads(threads)
    return ultralytics

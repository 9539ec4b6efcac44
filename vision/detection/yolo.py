"""ultralytics' detectors: for boxes, segments and oriented boxes, and with an open vocabulary."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from agenticvision.core.errors import AgenticVisionError
from agenticvision.core.libraries import import_extra, torch_device
from agenticvision.core.settings import settings
from agenticvision.core.weights import unavailable
from agenticvision.vision.detection.found import FoundObject, objects_from, workable
from agenticvision.vision.pixels import Pixels

DEFAULT_YOLO = "yolo11n.pt"


def open_yolo(model: str) -> Any:
    ultralytics = import_ultralytics()
    path = Path(model).expanduser()
    # A bare name would be downloaded into the working directory.
    if path.name == model and not (path.exists() or path.suffix == ".yaml"):
        name = DEFAULT_YOLO if model.lower() == "yolo" else model
        path = settings().cache / "ultralytics" / (name if "." in name else f"{name}.pt")
    try:
        return ultralytics.YOLO(path)
    except Exception as error:  # Downloading and unpickling fail in many ways.
        raise unavailable(model, error, f"put the checkpoint at {path}") from error


class YoloDetector:
    usual_confidence = 0.25

    def __init__(self, model: str) -> None:
        self._model, self._network = model, open_yolo(model)
        self.classes = self._prompts = list(self._network.names.values())
        self.takes_prompts = hasattr(self._network, "set_classes")
        self.gives_outlines = self._network.task in ("segment", "obb")
        if self._network.task not in ("detect", "segment", "obb", "pose"):
            raise AgenticVisionError(
                f"This ultralytics model's task is {self._network.task!r}; give one that detects."
            )

    def detect(
        self, pixels: Pixels, confidence: float, prompts: Sequence[str] = ()
    ) -> list[FoundObject]:
        self._look_for(list(prompts) or self.classes)
        bgr = np.ascontiguousarray(workable(pixels)[..., ::-1])
        (result,) = self._network.predict(
            bgr, conf=confidence, device=torch_device(), verbose=False
        )
        if result.obb is not None:
            boxes, outlines = result.obb, result.obb.xyxyxyxyn
            corners = boxes.xyxy / boxes.xyxy.new_tensor(bgr.shape[1::-1] * 2)
        else:
            boxes, corners = result.boxes, result.boxes.xyxyn
            outlines = result.masks.xyn if result.masks else [np.empty(0)] * len(boxes)
        found = objects_from([result.names[int(index)] for index in boxes.cls], boxes.conf, corners)
        return [
            replace(each, outline=tuple(map(tuple, outline.tolist())))
            for each, outline in zip(found, outlines, strict=True)
        ]

    def _look_for(self, prompts: list[str]) -> None:
        if prompts != self._prompts:
            try:
                self._network.set_classes(list(prompts))
            except Exception as error:  # It downloads a text encoder, and needs a package for it.
                remedy = "install ultralytics' CLIP, with pip install git+https://github.com/ultralytics/CLIP"
                raise unavailable(f"{self._model}'s text encoder", error, remedy) from error
            self._prompts = prompts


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

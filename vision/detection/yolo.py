"""ultralytics' detectors: for boxes, segments and oriented boxes, and with an open vocabulary."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from agenticvision.core.devices import torch_device
from agenticvision.core.errors import InvalidInputError
from agenticvision.core.libraries import missing_package
from agenticvision.core.weights import unavailable
from agenticvision.vision.detection.found import FoundObject, at_input_size, objects_from
from agenticvision.vision.detection.ultralytics_setup import (
    downloading_to_the_cache,
    downloads_folder,
    import_ultralytics,
)
from agenticvision.vision.pixels import Pixels

DEFAULT_YOLO = "yolo11n.pt"

_OUTLINE_TASKS = ("segment", "obb")
_DETECTING_TASKS = ("detect", "pose", *_OUTLINE_TASKS)


def open_yolo(model: str) -> Any:
    """Opens an ultralytics model by its path, or by a name under which it can be downloaded."""
    ultralytics = import_ultralytics()
    path = _checkpoint_path(model)
    try:
        return ultralytics.YOLO(path)
    except Exception as error:  # Downloading and unpickling fail in many ways.
        raise unavailable(model, error, f"put the checkpoint at {path}") from error


def _checkpoint_path(model: str) -> Path:
    """Sends a bare name to the cache. ultralytics would download it into the working directory."""
    path = Path(model).expanduser()
    is_bare_name = path.name == model
    if not is_bare_name or path.exists() or path.suffix == ".yaml":
        return path

    name = DEFAULT_YOLO if model.lower() == "yolo" else model
    file_name = name if "." in name else f"{name}.pt"
    return downloads_folder() / file_name


class YoloDetector:
    """A `Detector` that ultralytics runs."""

    usual_confidence = 0.25

    def __init__(self, model: str) -> None:
        network = open_yolo(model)
        if network.task not in _DETECTING_TASKS:
            raise InvalidInputError(
                f"This ultralytics model's task is {network.task!r}; give one that detects."
            )

        self.classes = list(network.names.values())
        self.takes_prompts = hasattr(network, "set_classes")
        self.gives_outlines = network.task in _OUTLINE_TASKS
        self._model = model
        self._network = network
        self._prompts = self.classes

    def detect(
        self, pixels: Pixels, confidence: float, prompts: Sequence[str] = ()
    ) -> list[FoundObject]:
        self._look_for(list(prompts) or self.classes)

        bgr = np.ascontiguousarray(at_input_size(pixels)[..., ::-1])
        (result,) = self._network.predict(
            bgr, conf=confidence, device=torch_device(), verbose=False
        )
        return _objects_in(result)

    def _look_for(self, prompts: list[str]) -> None:
        if prompts == self._prompts:
            return
        try:
            with downloading_to_the_cache():
                self._network.set_classes(list(prompts))
        except ImportError as error:
            raise missing_package(self._model, error, "yolo") from error
        except Exception as error:  # Downloading and unpickling fail in many ways.
            remedy = f"go online, or copy them from another machine into {downloads_folder()}"
            raise unavailable(f"{self._model}'s text encoder", error, remedy) from error
        self._prompts = prompts


def _objects_in(result: Any) -> list[FoundObject]:
    if result.obb is not None:
        height, width = result.orig_shape
        boxes = result.obb
        corners = boxes.xyxy / boxes.xyxy.new_tensor([width, height, width, height])
        outlines = boxes.xyxyxyxyn
    else:
        boxes = result.boxes
        corners = boxes.xyxyn
        outlines = result.masks.xyn if result.masks else None

    labels = [result.names[int(index)] for index in boxes.cls]
    found = objects_from(labels, boxes.conf, corners)
    if outlines is None:
        return found
    return [
        replace(detection, outline=tuple(map(tuple, outline.tolist())))
        for detection, outline in zip(found, outlines, strict=True)
    ]

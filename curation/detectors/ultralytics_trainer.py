"""Hands a request to ultralytics, with the data exported in its format."""

from pathlib import Path
from typing import Any

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from agenticvision.core.access import require_administrator
from agenticvision.core.devices import torch_device
from agenticvision.core.errors import InvalidInputError, unknown_name
from agenticvision.curation.detectors.request import DataSummary, TrainingRequest
from agenticvision.curation.detectors.runs import TrainedNetwork
from agenticvision.curation.detectors.training_data import pin_present_state, read_training_data
from agenticvision.curation.detectors.ultralytics_run import TrainingRun
from agenticvision.curation.export.export import export_for_training
from agenticvision.curation.export.request import ExportRequest
from agenticvision.engine.reports import Skipped
from agenticvision.storage.selections import select_ids
from agenticvision.vision.detection.yolo import open_yolo

_EXPORT_FORMATS = {"detect": "yolo", "segment": "yolo_segments", "obb": "yolo_obb"}
_RESERVED_OPTIONS = (
    "data", "device", "epochs", "exist_ok", "imgsz", "model", "name", "project", "resume",
)  # fmt: skip
_LOADERS_FOR_A_GPU = 8
_USUAL_EPOCHS = 50
_USUAL_IMAGE_SIZE = 640
_SHARE_FOR_FITTING = 0.8  # Of `minutes`. Exporting and scoring take the rest.


class UltralyticsTrainer:
    """A `Trainer`."""

    def __init__(self, request: TrainingRequest) -> None:
        self._request = request
        self._format = _export_format_for(request.start)
        self._ids: list[ObjectId] = []

        self.parameters: dict[str, Any] = {
            "epochs": request.epochs or _USUAL_EPOCHS,
            "imgsz": request.image_size or _USUAL_IMAGE_SIZE,
            "seed": request.seed,
        }
        if request.minutes:
            if request.epochs:
                raise InvalidInputError("ultralytics takes minutes or epochs; give only one.")
            hours = request.minutes / 60
            self.parameters["time"] = _SHARE_FOR_FITTING * hours / max(request.trials, 1)
        self.parameters |= _checked(request.options)
        self._settings = _settings_for_device(request.device) | self.parameters

    def pin(self, images: SampleCollection) -> int:
        return pin_present_state(images, self._request.field, self._request.include)

    def read(self, pinned: SampleCollection) -> DataSummary:
        request = self._request
        data = read_training_data(pinned, request.field, request.include, request.seen_before)
        self._ids = data.ids
        return DataSummary(list(map(str, data.ids)), data.seen_hashes, data.left_out, data.notes)

    def prepare(self, pinned: SampleCollection, folder: Path) -> list[Skipped]:
        data = self._run_in(folder).data
        if data.exists():  # An interrupted run has exported it.
            return []

        request = self._request
        export = ExportRequest(
            self._format, request.media, request.field, include=request.include or ()
        )
        return export_for_training(data.parent, select_ids(pinned, self._ids), export).skipped

    def train(self, folder: Path) -> TrainedNetwork:
        return self._run_in(folder).train(self._request.trials, self._request.eight_bit)

    def _run_in(self, folder: Path) -> TrainingRun:
        return TrainingRun(folder, self._request.start, self._settings)


def _export_format_for(start: str) -> str:
    task = open_yolo(start).task
    if task not in _EXPORT_FORMATS:
        raise InvalidInputError(f"{start} is a model for {task}; give one that detects.")
    return _EXPORT_FORMATS[task]


def _checked(options: dict[str, Any]) -> dict[str, Any]:
    """Returns the settings with texts such as "8" read as values."""
    from ultralytics.cfg import DEFAULT_CFG_DICT, smart_value

    settings = {}
    for name, given in options.items():
        if name not in DEFAULT_CFG_DICT:
            raise unknown_name("setting of ultralytics,", name, DEFAULT_CFG_DICT)
        if name in _RESERVED_OPTIONS:
            raise InvalidInputError(f"train sets {name} itself, from its own parameters.")

        settings[name] = smart_value(given) if isinstance(given, str) else given
        if name != "optimizer" and not isinstance(settings[name], int | float):
            require_administrator("give ultralytics a setting that is not a number")
    return settings


def _settings_for_device(name: str | None) -> dict[str, Any]:
    device = torch_device(name)
    workers = _LOADERS_FOR_A_GPU if device.type == "cuda" else 0
    return {"device": device, "workers": workers, "plots": False, "deterministic": False}

"""Fits an ultralytics detector, and stores it as a numbered model."""

import shutil
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from pydantic import Field

from agenticvision import __version__
from agenticvision.core.access import require_administrator
from agenticvision.core.devices import torch_device
from agenticvision.core.errors import InvalidInputError, unknown_name
from agenticvision.core.weights import identify
from agenticvision.curation.detectors.training_data import (
    TrainingData,
    pin_present_state,
    read_training_data,
)
from agenticvision.curation.detectors.ultralytics_run import TrainedNetwork, TrainingRun
from agenticvision.curation.export.export import export_for_training
from agenticvision.curation.export.request import ExportRequest
from agenticvision.curation.training_rule import Include
from agenticvision.engine.edit import editing
from agenticvision.engine.effects import Effect
from agenticvision.engine.parameters import VERSION_NUMBER, Seed
from agenticvision.engine.reports import Report, Skipped
from agenticvision.engine.step import step
from agenticvision.storage.database import dataset_id, dataset_of
from agenticvision.storage.history import History
from agenticvision.storage.models import (
    Card,
    Model,
    all_models,
    detector_name,
    register,
    trained_model,
)
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.schema import Media
from agenticvision.storage.selections import select_ids
from agenticvision.storage.views import by_image, stages_of
from agenticvision.vision.detection.yolo import DEFAULT_YOLO, open_yolo

_EXPORT_FORMATS = {"detect": "yolo", "segment": "yolo_segments", "obb": "yolo_obb"}
_RESERVED_OPTIONS = (
    "data", "device", "epochs", "exist_ok", "imgsz", "model", "name", "project", "resume",
)  # fmt: skip
_LOADERS_FOR_A_GPU = 8


@dataclass(kw_only=True)
class TrainingReport(Report):
    """What `train` made.

    Attributes:
        model: The stored model, with its number, scores and files.
        left_out: How many images were no training data, by their state, such as "unlabelled".
        notes: The same, in sentences.

    Example:
        report = agv.train(dataset, epochs=1)
        print(report.model.number, report.model.scores)
    """

    model: Model
    left_out: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        lines = [f"{self.model}.", f"Its files are in {Path(self.model.weights).parent}."]
        if not self.processed:
            lines.append("It had been trained already, on the same data with the same parameters.")
        return lines + self.notes


@step(
    "Train a detector",
    effects=Effect.CHANGES_DATA | Effect.ADDS_RESULTS | Effect.WRITES_FILES | Effect.TAKES_TIME,
    opens_edit=True,
)
def train(
    samples: SampleCollection,
    model: Annotated[
        str | Path | int | Model,
        Field(description="Where to start: a YOLO name, a .pt or .yaml file, or a model's number"),
    ] = DEFAULT_YOLO,
    epochs: Annotated[int, Field(ge=1, description="Passes over the training split")] = 50,
    trials: Annotated[
        int, Field(ge=0, description="Full runs in which Optuna tries other parameters")
    ] = 0,
    image_size: Annotated[
        int, Field(ge=32, le=4096, multiple_of=32, description="The long side, in pixels")
    ] = 640,
    device: Annotated[
        str | None, Field(description="cpu, cuda:0 or mps; the best by default")
    ] = None,
    eight_bit: Annotated[bool, Field(description="Export an 8-bit ONNX file too")] = False,
    version: Annotated[
        int | None, VERSION_NUMBER, Field(description="An earlier version, instead of the present")
    ] = None,
    field: Annotated[str, Field(description="The field with the boxes")] = "ground_truth",
    media: Annotated[Media, Field(description="Which pixels to train on")] = "original",
    seed: Seed = 0,
    options: Annotated[
        dict[str, Any] | None, Field(description="More of ultralytics' settings, such as batch=8")
    ] = None,
    include: Include = None,
) -> TrainingReport:
    """Trains on the train split, and stores the best epoch as a numbered model, with ONNX.

    It takes only labelled images, and splits them first if none has a split. The data is a version
    that is kept for good, so other steps may change the dataset while it trains. Called again after
    an interruption, it goes on.

    Returns:
        The model. If the same data and parameters were trained before, it is that model.

    Raises:
        InvalidInputError: If the train or val split has no boxes, or the model does not detect.
        ConflictError: If the dataset is half changed, or the same training is going on elsewhere.
        UnavailableError: If the `yolo` extra is not installed.
        StepFailedError: If ultralytics fails. The message names its log.

    Example:
        model = agv.train(dataset, epochs=1).model
        agv.auto_label(dataset, model=model.number)
    """
    dataset = dataset_of(samples)
    images = by_image(samples)
    start = detector_name(model)
    seen_before = _seen_by(model)
    request = ExportRequest(_export_format_for(start), media, field, include=include or ())
    settings = {"epochs": epochs, "imgsz": image_size, "seed": seed} | _checked(options or {})
    all_settings = _settings_for_device(device) | settings

    parameters = settings | {"start": identify(start), "field": field, "media": media}
    if stages := stages_of(images):
        parameters["view"] = stages
    if include:
        parameters["include"] = sorted(include)

    with editing(images, shared=True) as edit, ExitStack() as held:
        if version is None:
            version = pin_present_state(images, field, include)
        version = History(dataset).numbered(version)

        with History(dataset).opened(version, images) as pinned:
            data = read_training_data(pinned, field, include)
            History(dataset).keep(version)

            ids = list(map(str, data.ids))
            key = fingerprint(str(dataset_id(dataset)), version, ids, parameters, trials, eight_bit)
            if earlier := next((known for known in all_models() if known.job == key), None):
                return _report_of(dataset, earlier, data, unchanged=len(ids))

            run = TrainingRun(current_project().training / key, start, all_settings)
            held.enter_context(run.locked())
            edit.record(**parameters)
            edit.start_run()
            skipped = _export(select_ids(pinned, data.ids), run, request)

        network = run.train(trials, eight_bit)
        card = _card_of(network, dataset, version, parameters, key)
        stored = register(network.folder, card, data.seen_hashes | seen_before)
        held.close()
        shutil.rmtree(run.folder)

        report = _report_of(dataset, stored, data)
        report.processed = len(ids)
        report.skipped = skipped
        edit.complete(report)
    return report


@step("List models", effects=Effect.NONE)
def models() -> list[Model]:
    """Lists the project's trained models, with their data, parameters and scores.

    Returns:
        The models, by number.

    Raises:
        StorageError: If a model's description cannot be read.

    Example:
        for model in agv.models():
            print(model)
    """
    return all_models()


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


def _export(samples: SampleCollection, run: TrainingRun, request: ExportRequest) -> list[Skipped]:
    """Exports the data, unless an interrupted run has. Returns what was left out."""
    if run.data.exists():
        return []
    return export_for_training(run.data.parent, samples, request).skipped


def _report_of(
    dataset: fo.Dataset, model: Model, data: TrainingData, unchanged: int = 0
) -> TrainingReport:
    return TrainingReport(
        dataset, unchanged=unchanged, model=model, left_out=data.left_out, notes=data.notes
    )


def _seen_by(start: object) -> set[str]:
    """Returns the hashes of the images that the starting model knows, if it is one of ours."""
    parent = trained_model(start)
    return parent.images_trained_on() if parent else set()


def _card_of(
    network: TrainedNetwork, dataset: fo.Dataset, version: int, parameters: dict[str, Any], key: str
) -> Card:
    return Card(
        dataset=dataset.name,
        data_version=version,
        classes=network.classes,
        parameters=parameters | network.tuned,
        scores=network.scores,
        trials=network.trials,
        created_at=datetime.now(UTC),
        package_version=__version__,
        job=key,
    )

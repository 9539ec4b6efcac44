"""Trains a detector, and stores it as a numbered model."""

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
from agenticvision.core.weights import identify
from agenticvision.curation.detectors.clock import Clock
from agenticvision.curation.detectors.own_trainer import OwnTrainer
from agenticvision.curation.detectors.request import DataSummary, Trainer, TrainingRequest
from agenticvision.curation.detectors.runs import TrainedNetwork, locked
from agenticvision.curation.detectors.ultralytics_trainer import UltralyticsTrainer
from agenticvision.curation.training_rule import Include
from agenticvision.engine.edit import editing
from agenticvision.engine.effects import Effect
from agenticvision.engine.parameters import VERSION_NUMBER, Seed
from agenticvision.engine.reports import Report
from agenticvision.engine.step import step
from agenticvision.storage.database import dataset_id, dataset_of
from agenticvision.storage.history import History
from agenticvision.storage.models import (
    Card,
    Kind,
    Model,
    all_models,
    detector_name,
    owner_of,
    register,
)
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.schema import Media
from agenticvision.storage.views import by_image, stages_of
from agenticvision.vision.detection.loading import is_for_ultralytics
from agenticvision.vision.detection.yolo import DEFAULT_YOLO

_OWN_KINDS: tuple[Kind, ...] = ("adapted", "small")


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
        Field(
            description="adapted, small, a YOLO or Hugging Face name or file, or a model's number"
        ),
    ] = DEFAULT_YOLO,
    epochs: Annotated[
        int | None, Field(ge=1, description="Passes over the training images; 50 for YOLO")
    ] = None,
    trials: Annotated[
        int, Field(ge=0, description="Full runs in which Optuna tries other parameters")
    ] = 0,
    image_size: Annotated[
        int | None,
        Field(ge=32, le=4096, multiple_of=32, description="The long side in pixels; 640 for YOLO"),
    ] = None,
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
    minutes: Annotated[
        float | None,
        Field(gt=0, allow_inf_nan=False, description="The most time that all of it may take"),
    ] = None,
) -> TrainingReport:
    """Trains a detector on the train split, and stores it as a numbered model, with ONNX.

    "adapted" fits the default detector to your classes from a few dozen images, and "small" is a
    light network for volume. Both train in minutes on a CPU, never take an unlabelled image for
    background, and keep some labelled images aside if there is no val. So does the fine-tuning of a
    detector in transformers' layout. For ultralytics, the images are split first if none has a
    split. The data is a version that is kept for good, so other steps may change the dataset while
    it trains. Called again after an interruption, it goes on.

    Returns:
        The model. If the same data and parameters were trained before, it is that model.

    Raises:
        InvalidInputError: If there are no boxes to train or validate on, the model does not detect,
            or an argument is not for this kind of model.
        ConflictError: If the dataset is half changed, or the same training is going on elsewhere.
        UnavailableError: If the model's weights, or the `yolo` extra that it needs, cannot be had.
        StepFailedError: If the training fails. For ultralytics, the message names its log.

    Example:
        model = agv.train(dataset, epochs=1).model
        agv.auto_label(dataset, model=model.number)
    """
    clock = Clock.starting_now(minutes)
    dataset = dataset_of(samples)
    images = by_image(samples)
    kind, start = kind_and_start(model)

    request = TrainingRequest(
        start=start,
        minutes=minutes,
        clock=clock,
        epochs=epochs,
        trials=trials,
        image_size=image_size,
        device=device,
        eight_bit=eight_bit,
        field=field,
        media=media,
        seed=seed,
        options=options or {},
        include=include,
        seen_before=_seen_before(model, kind),
    )
    trainer: Trainer = (
        UltralyticsTrainer(request) if kind == "ultralytics" else OwnTrainer(kind, request)
    )
    parameters = trainer.parameters | _common_parameters(request, images)

    with editing(images, shared=True) as edit, ExitStack() as held:
        version = History(dataset).numbered(trainer.pin(images) if version is None else version)

        with History(dataset).opened(version, images) as pinned:
            data = trainer.read(pinned)
            History(dataset).keep(version)

            dataset_key = str(dataset_id(dataset))
            key = fingerprint(dataset_key, version, data.keys, parameters, trials, eight_bit)
            if earlier := next((known for known in all_models() if known.job == key), None):
                return _report_of(dataset, earlier, data, unchanged=len(data.keys))

            folder = current_project().training / key
            held.enter_context(locked(folder))
            edit.record(**parameters)
            edit.start_run()
            skipped = trainer.prepare(pinned, folder)

        network = trainer.train(folder)
        card = _card_of(network, dataset, version, parameters, key)
        seen = data.seen_hashes - network.unused_hashes
        stored = register(network.folder, card, seen | request.seen_before)
        held.close()
        shutil.rmtree(folder)

        report = _report_of(dataset, stored, data)
        report.processed = len(data.keys)
        report.skipped = skipped
        report.notes += network.notes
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


def kind_and_start(model: str | Path | int | Model) -> tuple[Kind, str]:
    """Returns the kind of network that `train` would fit, and its name or path."""
    if earlier := owner_of(model):
        return earlier.kind, earlier.weights

    for kind in _OWN_KINDS:
        if str(model).lower() == kind:
            return kind, kind

    start = detector_name(model)
    return "ultralytics" if is_for_ultralytics(start) else "transformers", start


def _seen_before(model: str | Path | int | Model, kind: Kind) -> frozenset[str]:
    """An adapted model is fitted anew, so it keeps nothing of the earlier one's images."""
    earlier = owner_of(model)
    return frozenset(earlier.images_trained_on() if earlier and kind != "adapted" else ())


def _common_parameters(request: TrainingRequest, images: SampleCollection) -> dict[str, Any]:
    start = request.start if request.start in _OWN_KINDS else identify(request.start)
    parameters: dict[str, Any] = {"start": start, "field": request.field, "media": request.media}
    if stages := stages_of(images):
        parameters["view"] = stages
    if request.include:
        parameters["include"] = sorted(request.include)
    return parameters


def _report_of(
    dataset: fo.Dataset, model: Model, data: DataSummary, unchanged: int = 0
) -> TrainingReport:
    return TrainingReport(
        dataset, unchanged=unchanged, model=model, left_out=data.left_out, notes=list(data.notes)
    )


def _card_of(
    network: TrainedNetwork, dataset: fo.Dataset, version: int, parameters: dict[str, Any], key: str
) -> Card:
    return Card(
        kind=network.kind,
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

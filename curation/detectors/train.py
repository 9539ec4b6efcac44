"""Fits an ultralytics detector, and stores it as a numbered model."""

import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import fiftyone as fo
from fiftyone.core.collections import SampleCollection
from filelock import FileLock, Timeout
from pydantic import Field

from agenticvision import __version__
from agenticvision.core.access import require_administrator
from agenticvision.core.errors import AgenticVisionError, first_line, unknown_name
from agenticvision.core.libraries import torch_device
from agenticvision.core.weights import identify
from agenticvision.curation.augmentation.originals import ancestry
from agenticvision.curation.detectors.ultralytics_run import Job, contained
from agenticvision.curation.export.export import export_to
from agenticvision.curation.sampling.split import split
from agenticvision.engine.effects import Effect
from agenticvision.engine.old_run_log import record_run
from agenticvision.engine.parameters import VERSION_NUMBER, Seed
from agenticvision.engine.reports import Report
from agenticvision.engine.step import step
from agenticvision.storage import database, schema
from agenticvision.storage.fields import PARENT_FIELD
from agenticvision.storage.history import History
from agenticvision.storage.models import (
    ONNX_8_BIT,
    Card,
    Model,
    all_models,
    detector_name,
    register,
    trained_model,
)
from agenticvision.storage.projects import current_project
from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.schema import SPLITS, Media
from agenticvision.storage.views import image_view, stages_of
from agenticvision.vision.detection.yolo import DEFAULT_YOLO, open_yolo

_FORMATS = {"detect": "yolo", "segment": "yolo_segments", "obb": "yolo_obb"}
_OURS = ("data", "device", "epochs", "exist_ok", "imgsz", "model", "name", "project", "resume")


@dataclass(kw_only=True)
class TrainingReport(Report):
    model: Model

    def summary(self) -> list[str]:
        lines = [f"{self.model}.", f"Its files are in {Path(self.model.weights).parent}."]
        if not self.processed:
            lines.append("It had been trained already, on the same data with the same parameters.")
        return lines


@step(
    "Train a detector",
    effects=Effect.CHANGES_DATA | Effect.WRITES_FILES | Effect.TAKES_TIME,
    opens_edit=True,
)  # It works on a version.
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
) -> TrainingReport:
    """Trains on the train split, and stores the best epoch as a numbered model, with ONNX.

    A dataset without splits is split first. Called again after an interruption, it goes on.
    """
    dataset, start = database.dataset_of(samples), detector_name(model)
    if (task := open_yolo(start).task) not in _FORMATS:
        raise AgenticVisionError(f"{model} is a model for {task}; give one that detects.")
    chosen = {"epochs": epochs, "imgsz": image_size, "seed": seed} | _checked(options or {})
    where = _place(device)
    images = image_view(samples)
    version, ids, seen = _pin_data(images, field, version)
    if parent := trained_model(model):
        seen |= parent.images_trained_on()
    parameters = chosen | {"start": identify(start), "field": field, "media": media}
    parameters |= {"view": stages} if (stages := stages_of(images)) else {}
    owner = str(database.dataset_id(dataset))
    key = fingerprint(owner, version, ids, parameters, trials, eight_bit)
    if same := next((each for each in all_models() if each.job == key), None):
        return TrainingReport(dataset, unchanged=len(ids), model=same)
    job = Job(current_project().training / key, start, where | chosen)
    job.folder.mkdir(parents=True, exist_ok=True)
    run, log = Report(dataset, processed=len(ids)), job.folder / "log.txt"
    try:
        with FileLock(job.folder / "lock", timeout=0), record_run("train", parameters, run):
            if not job.data.exists():
                view = images.select(ids)
                written = export_to(job.data.parent, view, _FORMATS[task], media, field, version)
                run.skipped = written.skipped
            with contained(log):
                folder, results = _carry_out(job, trials, eight_bit)
            shutil.copyfile(log, folder / log.name)
    except Timeout:
        raise AgenticVisionError("The same training is going on in another process.") from None
    except (RuntimeError, ValueError, TypeError, AssertionError) as error:
        raise AgenticVisionError(f"Training failed ({first_line(error)}); see {log}.") from error
    card = Card(
        dataset=dataset.name,
        data_version=version,
        parameters=parameters | results.pop("tuned"),
        created_at=datetime.now(UTC),
        package_version=__version__,
        job=key,
        **results,
    )
    stored = register(folder, card, seen)
    shutil.rmtree(job.folder)
    return TrainingReport(**vars(run), model=stored)


@step("List models", effects=Effect.NONE)
def models() -> list[Model]:
    """Lists the project's trained models, with their data, parameters and scores."""
    return all_models()


def _checked(options: dict[str, Any]) -> dict[str, Any]:
    from ultralytics.cfg import DEFAULT_CFG_DICT, smart_value

    for name in options.keys() - DEFAULT_CFG_DICT.keys():
        raise unknown_name("setting of ultralytics,", name, DEFAULT_CFG_DICT)
    for name in options.keys() & {*_OURS}:
        raise AgenticVisionError(f"train sets {name} itself, from its own parameters.")
    values = {k: smart_value(v) if isinstance(v, str) else v for k, v in options.items()}
    if not all(isinstance(v, int | float) or k == "optimizer" for k, v in values.items()):
        require_administrator("give ultralytics a setting that is not a number")
    return values


def _place(device: str | None) -> dict[str, Any]:
    found = torch_device(device)
    workers = 8 if found.type == "cuda" else 0
    return {"device": found, "workers": workers, "plots": False, "deterministic": False}


def _pin_data(
    images: SampleCollection, field: str, version: int | None
) -> tuple[int, list[str], set[str]]:
    """The version, its labelled samples that have a split, and the training images' hashes."""
    history = History(database.dataset_of(images))
    if version is not None:
        with history.opened(version, images) as earlier:
            described = _describe(earlier, field)
        history.keep(version)
        return version, *described
    schema.require_field(images, field, fo.Detections)
    if not len(images.match_tags(SPLITS)):
        split(images.exists(field), field=field)
    described = _describe(images, field)
    return history.ensure_saved("train", permanent=True).number, *described


def _describe(images: SampleCollection, field: str) -> tuple[list[str], set[str]]:
    schema.require_field(images, field, fo.Detections)
    labelled = images.exists(field).match_tags(SPLITS)
    for name in ("train", "val"):
        if not labelled.match_tags(name).count(f"{field}.detections"):
            raise AgenticVisionError(
                f"The {name} split has no boxes in {field}; run split, with by=nothing if all "
                "images come from one video or day."
            )
    rows = [(row, hashes, schema.split_of(row["tags"])) for row, hashes in ancestry(labelled)]
    held_out = {each for _, hashes, home in rows if home != "train" for each in hashes}
    ids, seen = [], set[str]()
    for row, hashes, home in rows:
        # A copy of an image that has since been moved to val or test would give that image away.
        if home != "train" or not (row.get(PARENT_FIELD) and hashes & held_out):
            ids.append(str(row["_id"]))
            seen |= hashes if home == "train" else set()
    return ids, seen


def _carry_out(job: Job, trials: int, eight_bit: bool) -> tuple[Path, dict[str, Any]]:
    weights, tuned, tried = job.search(trials) if trials else (job.fit("run", {}), {}, [])
    folder = job.package(weights, eight_bit)
    scores = job.score(weights, "val")
    if (job.data.parent / "labels" / "test").exists():
        scores |= job.score(weights, "test")
    if eight_bit:
        scores |= job.score(folder / ONNX_8_BIT, "val", "_8_bit")
    names = list(open_yolo(str(weights)).names.values())
    return folder, {"classes": names, "scores": scores, "trials": tried, "tuned": tuned}

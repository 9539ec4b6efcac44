"""Runs ultralytics' training in a folder, in which an interrupted run finds its place again."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from agenticvision.core.errors import StepFailedError, first_line
from agenticvision.core.libraries import import_extra
from agenticvision.curation.detectors.runs import TrainedNetwork
from agenticvision.engine.progress import progress_bar
from agenticvision.storage.models import ONNX, WEIGHTS
from agenticvision.vision.detection.ultralytics_setup import without_trackers
from agenticvision.vision.detection.yolo import open_yolo
from agenticvision.vision.learning.files import ONNX_8_BIT


class _Range(NamedTuple):
    """The values that the search tries for one setting. The first trial takes `first`."""

    first: float
    low: float
    high: float
    is_logarithmic: bool = False


_SEARCHED = {
    "lr0": _Range(0.002, 2e-4, 1e-2, is_logarithmic=True),
    "weight_decay": _Range(0.0005, 1e-5, 2e-3, is_logarithmic=True),
    "scale": _Range(0.5, 0.1, 0.7),
    "mosaic": _Range(1.0, 0.0, 1.0),
}
_RANDOM_TRIALS = 4


@dataclass(frozen=True)
class _Fit:
    """The best weights, the settings that a search chose for them, and all that it tried."""

    weights: Path
    tuned: dict[str, Any] = field(default_factory=dict)
    trials: list[dict[str, float]] = field(default_factory=list)


@dataclass(frozen=True)
class TrainingRun:
    """One training of one network on one export of the data.

    Attributes:
        folder: Where it keeps the data and its checkpoints.
        start: The name or file of the network to start from.
        options: Settings of ultralytics.
    """

    folder: Path
    start: str
    options: dict[str, Any]

    @property
    def data(self) -> Path:
        return self.folder / "data" / "data.yaml"

    def train(self, trials: int, eight_bit: bool) -> TrainedNetwork:
        """Trains, exports and scores the network. The data must have been exported."""
        log = self.folder / "log.txt"
        try:
            with without_trackers(), _logging_to(log):
                fit = self._search(trials) if trials else _Fit(self._fit("run", {}))
                folder = self._package(fit.weights, eight_bit)
                scores = self._score_held_out(fit.weights)
                if eight_bit:
                    scores |= self._score(folder / ONNX_8_BIT, "val", "_8_bit")
                classes = list(open_yolo(str(fit.weights)).names.values())
        except (RuntimeError, ValueError, TypeError, AssertionError) as error:
            raise StepFailedError(f"Training failed ({first_line(error)}); see {log}.") from error

        shutil.copyfile(log, folder / log.name)
        return TrainedNetwork(folder, "ultralytics", classes, scores, fit.tuned, fit.trials)

    def _fit(self, name: str, tuned: dict[str, Any]) -> Path:
        """Returns the best epoch's weights."""
        weights = self.folder / name / "weights"
        finished = self.folder / name / "finished"
        if finished.exists():
            return weights / "best.pt"

        # Ultralytics writes its own checkpoint in place, so a kill can leave half of that one.
        checkpoint = weights / "whole.pt"
        network = open_yolo(str(checkpoint) if checkpoint.exists() else self.start)
        epochs_done = network.ckpt["epoch"] + 1 if checkpoint.exists() else 0
        epochs_left = self.options["epochs"] - epochs_done

        def keep_checkpoint(trainer: Any) -> None:
            partial = weights / "partial"
            shutil.copyfile(trainer.last, partial)
            partial.replace(checkpoint)

        with progress_bar(f"Training ({name})", epochs_left, "epoch") as advance:
            network.add_callback("on_model_save", keep_checkpoint)
            network.add_callback("on_train_batch_end", lambda _: advance(0))
            network.add_callback("on_train_epoch_end", lambda _: advance())
            if epochs_left > 0:
                place = {"resume": True} if epochs_done else self._place(name)
                network.train(**self.options | tuned | place)
        finished.touch()
        return weights / "best.pt"

    def _search(self, trials: int) -> _Fit:
        optuna = import_extra("optuna", "yolo")
        optuna.logging.set_verbosity(logging.WARNING)

        # It is seeded, so a resumed search asks for the same trials, and finds them done.
        seed = self.options["seed"]
        sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=_RANDOM_TRIALS)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.enqueue_trial({name: values.first for name, values in _SEARCHED.items()})

        fits = []
        for number in range(1, trials + 1):
            trial = study.ask()
            tuned = {
                name: trial.suggest_float(name, values.low, values.high, log=values.is_logarithmic)
                for name, values in _SEARCHED.items()
            }
            tuned["optimizer"] = "AdamW"  # Left to choose one, ultralytics ignores the rate.
            weights = self._fit(f"trial {number}", tuned)
            study.tell(trial, self._score(weights, "val")["val_mAP"])
            fits.append(_Fit(weights, tuned))

        best = fits[study.best_trial.number]
        tried = [trial.params | {"val_mAP": trial.value} for trial in study.trials]
        return _Fit(best.weights, best.tuned, tried)

    def _score_held_out(self, weights: Path) -> dict[str, float]:
        scores = self._score(weights, "val")
        if (self.data.parent / "labels" / "test").exists():
            scores |= self._score(weights, "test")
        return scores

    def _score(self, weights: Path, split: str, suffix: str = "") -> dict[str, float]:
        options = {name: self.options[name] for name in ("imgsz", "device", "workers", "plots")}
        if weights.suffix == ".onnx":
            options["device"] = "cpu"

        boxes = open_yolo(str(weights)).val(split=split, **options, **self._place("scoring")).box
        return {
            f"{split}_mAP{suffix}": float(boxes.map),
            f"{split}_mAP50{suffix}": float(boxes.map50),
        }

    def _package(self, weights: Path, eight_bit: bool) -> Path:
        """Returns a folder with the weights and their ONNX exports."""
        folder = self.folder / "model"
        folder.mkdir(exist_ok=True)
        shutil.copyfile(weights, folder / WEIGHTS)

        def export(name: str, **options: Any) -> None:
            network = open_yolo(str(folder / WEIGHTS))
            size = self.options["imgsz"]
            exported = network.export(format="onnx", imgsz=size, device="cpu", **options)
            Path(exported).replace(folder / name)

        # This one is first, since it deletes the full-precision file that it passes through.
        if eight_bit:
            export(ONNX_8_BIT, quantize=8, data=self.data, split="train")
        export(ONNX)
        return folder

    def _place(self, name: str) -> dict[str, Any]:
        """Returns the settings that tell ultralytics where to read and write."""
        return {"data": self.data, "project": self.folder, "name": name, "exist_ok": True}


@contextmanager
def _logging_to(log: Path) -> Iterator[None]:
    """Sends ultralytics' pages of output to a file."""
    from ultralytics.utils import LOGGER

    handlers = LOGGER.handlers
    file_handler = logging.FileHandler(log, encoding="utf-8")
    LOGGER.handlers = [file_handler]
    try:
        yield
    finally:
        file_handler.close()
        LOGGER.handlers = handlers

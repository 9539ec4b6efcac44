"""Runs ultralytics' training in a folder, in which an interrupted run finds its place again."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agenticvision.core.libraries import import_extra
from agenticvision.engine.progress import progress_bar
from agenticvision.storage.models import ONNX, ONNX_8_BIT, WEIGHTS
from agenticvision.vision.detection.yolo import open_yolo

_FIRST_TRIAL = {"lr0": 0.002, "weight_decay": 0.0005, "scale": 0.5, "mosaic": 1.0}
_SEARCHED = {
    "lr0": (2e-4, 1e-2, True),
    "weight_decay": (1e-5, 2e-3, True),
    "scale": (0.1, 0.7, False),
    "mosaic": (0.0, 1.0, False),
}  # The lowest, the highest, and whether it is drawn on a log scale.


@dataclass(frozen=True)
class Job:
    """`options` are ultralytics' own."""

    folder: Path
    start: str
    options: dict[str, Any]

    @property
    def data(self) -> Path:
        return self.folder / "data" / "data.yaml"

    def fit(self, name: str, tuned: dict[str, Any]) -> Path:
        """Returns the best epoch's weights."""
        weights, finished = self.folder / name / "weights", self.folder / name / "finished"
        if finished.exists():
            return weights / "best.pt"
        # Ours, since ultralytics writes its own in place, and a kill then leaves half of it.
        checkpoint = weights / "whole.pt"
        network = open_yolo(str(checkpoint) if checkpoint.exists() else self.start)
        done = network.ckpt["epoch"] + 1 if checkpoint.exists() else 0

        def keep(trainer: Any) -> None:
            shutil.copyfile(trainer.last, partial := weights / "partial")
            partial.replace(checkpoint)

        with progress_bar(f"Training ({name})", self.options["epochs"] - done, "epoch") as advance:
            network.add_callback("on_model_save", keep)
            network.add_callback("on_train_batch_end", lambda _: advance(0))
            network.add_callback("on_train_epoch_end", lambda _: advance())
            if done < self.options["epochs"]:
                own = {"resume": True} if done else {"data": self.data, **self._place(name)}
                network.train(**self.options | tuned | own)
        finished.touch()
        return weights / "best.pt"

    def search(self, trials: int) -> tuple[Path, dict[str, Any], list[dict[str, float]]]:
        """The best trial's weights and parameters, and what each trial tried and scored."""
        optuna = import_extra("optuna", "yolo")
        optuna.logging.set_verbosity(logging.WARNING)
        # Seeded, so a resumed search asks for the same trials, and finds them done.
        sampler = optuna.samplers.TPESampler(seed=self.options["seed"], n_startup_trials=4)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.enqueue_trial(_FIRST_TRIAL)
        made = []
        for number in range(1, trials + 1):
            trial = study.ask()
            tuned = {
                k: trial.suggest_float(k, a, b, log=log) for k, (a, b, log) in _SEARCHED.items()
            }
            tuned["optimizer"] = "AdamW"  # Left to choose one, ultralytics ignores the rate.
            made.append((self.fit(f"trial {number}", tuned), tuned))
            study.tell(trial, self.score(made[-1][0], "val")["val_mAP"])
        tried = [each.params | {"val_mAP": each.value} for each in study.trials]
        weights, tuned = made[study.best_trial.number]
        return weights, tuned, tried

    def score(self, weights: Path, split: str, suffix: str = "") -> dict[str, float]:
        shared = {key: self.options[key] for key in ("imgsz", "device", "workers", "plots")}
        if weights.suffix == ".onnx":
            shared["device"] = "cpu"
        network = open_yolo(str(weights))
        boxes = network.val(data=self.data, split=split, **shared, **self._place("scoring")).box
        return {
            f"{split}_mAP{suffix}": float(boxes.map),
            f"{split}_mAP50{suffix}": float(boxes.map50),
        }

    def package(self, weights: Path, eight_bit: bool) -> Path:
        """A folder with the weights and their ONNX exports."""
        folder = self.folder / "model"
        folder.mkdir(exist_ok=True)
        shutil.copyfile(weights, folder / WEIGHTS)
        common = {"format": "onnx", "imgsz": self.options["imgsz"], "device": "cpu"}
        if eight_bit:  # First, since it deletes the full-precision file that it passes through.
            calibration = {"quantize": 8, "data": self.data, "split": "train"}
            made = open_yolo(str(folder / WEIGHTS)).export(**common, **calibration)
            Path(made).replace(folder / ONNX_8_BIT)
        Path(open_yolo(str(folder / WEIGHTS)).export(**common)).replace(folder / ONNX)
        return folder

    def _place(self, name: str) -> dict[str, Any]:
        return {"project": self.folder, "name": name, "exist_ok": True}


@contextmanager
def contained(log: Path) -> Iterator[None]:
    """Sends ultralytics' pages of output to a file, and undoes what it changes in torch."""
    import torch
    from ultralytics.utils import LOGGER

    handlers, threads = LOGGER.handlers, torch.get_num_threads()
    LOGGER.handlers = [logging.FileHandler(log, encoding="utf-8")]
    try:
        yield
    finally:
        LOGGER.handlers[0].close()
        LOGGER.handlers = handlers
        torch.set_num_threads(threads)

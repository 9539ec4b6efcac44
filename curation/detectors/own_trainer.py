"""Hands a request to one of the trainings that we run ourselves."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from fiftyone.core.collections import SampleCollection

from agenticvision.core.devices import torch_device
from agenticvision.core.errors import InvalidInputError, NotFoundError
from agenticvision.curation.detectors.adapted_run import train_adapted
from agenticvision.curation.detectors.clock import Clock
from agenticvision.curation.detectors.examples import Examples, labelled_images, read_examples
from agenticvision.curation.detectors.model_labels import USUAL_MINUTES
from agenticvision.curation.detectors.own_run import OwnRun
from agenticvision.curation.detectors.request import DataSummary, TrainingRequest
from agenticvision.curation.detectors.runs import TrainedNetwork
from agenticvision.curation.detectors.small_run import train_small
from agenticvision.curation.detectors.transformers_run import train_transformers
from agenticvision.engine.edit import editing
from agenticvision.engine.reports import Skipped, counted
from agenticvision.engine.run_log import require_whole_state
from agenticvision.storage.database import dataset_of
from agenticvision.storage.fields import RESTORED_FIELD
from agenticvision.storage.models import Kind

_TRAININGS: dict[Kind, Callable[[OwnRun], TrainedNetwork]] = {
    "adapted": train_adapted,
    "small": train_small,
    "transformers": train_transformers,
}
_MOST_UNLABELLED = 2000


class OwnTrainer:
    """A `Trainer` for the adapted and the small detector, and for those of transformers."""

    _examples: Examples

    def __init__(self, kind: Kind, request: TrainingRequest) -> None:
        for name in ("trials", "options"):
            if getattr(request, name):
                raise InvalidInputError(f"{name} is for ultralytics' models; leave it out.")
        if kind == "adapted" and request.image_size:
            raise InvalidInputError("The adapted model sees images at DETR's size; give none.")
        if kind != "small" and request.eight_bit:
            raise InvalidInputError('For an 8-bit model, train "small" or one of ultralytics.')

        if kind == "small" and not (request.minutes or request.epochs):
            clock = Clock.starting_now(USUAL_MINUTES)
            request = replace(request, minutes=USUAL_MINUTES, clock=clock)
        if kind == "transformers":
            from agenticvision.vision.learning.fine_tuning import require_tunable

            require_tunable(request.start)

        self._kind = kind
        self._request = request
        self._device = torch_device(request.device)

        given = {"minutes": request.minutes, "epochs": request.epochs, "imgsz": request.image_size}
        self.parameters: dict[str, Any] = {name: value for name, value in given.items() if value}
        self.parameters["seed"] = request.seed

    def pin(self, images: SampleCollection) -> int:
        with editing(images) as edit:
            require_whole_state(edit.dataset)
            labelled_images(images, self._request.field, self._request.include)
            return edit.pin_version()

    def read(self, pinned: SampleCollection) -> DataSummary:
        request = self._request
        if request.media == "restored" and not dataset_of(pinned).has_field(RESTORED_FIELD):
            raise NotFoundError("Nothing here has been restored; run restore first.")

        most_unlabelled = _MOST_UNLABELLED if self._kind == "small" else 0
        examples = read_examples(
            pinned,
            request.field,
            request.include,
            request.media,
            request.seed,
            most_unlabelled,
            request.seen_before,
        )
        self._examples = examples

        notes = list(examples.notes)
        unfinished = sum(examples.left_out.values())
        if unfinished and not examples.unlabelled:
            notes.append(f"Left out {counted(unfinished, 'image')} not yet labelled in full.")

        splits = {"train": examples.train, "val": examples.val, "test": examples.test}
        splits["unlabelled"] = examples.unlabelled
        keys = [f"{name} {example.hash}" for name, split in splits.items() for example in split]
        return DataSummary(keys, examples.seen_hashes, examples.left_out, notes)

    def prepare(self, pinned: SampleCollection, folder: Path) -> list[Skipped]:
        return self._examples.skipped  # The training adds to it.

    def train(self, folder: Path) -> TrainedNetwork:
        request = self._request
        run = OwnRun(
            folder=folder,
            start=request.start,
            examples=self._examples,
            clock=request.clock,
            epochs=request.epochs,
            image_size=request.image_size,
            device=self._device,
            seed=request.seed,
        )
        return _TRAININGS[self._kind](run)

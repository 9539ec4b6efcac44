"""A project's trained models. Each is a numbered folder, whose weights never change."""

import os
import shutil
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from agenticvision.core.access import allowed_model
from agenticvision.core.errors import NotFoundError, StorageError
from agenticvision.core.files import scratch_path, write_atomically
from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.core.problems import problem_in
from agenticvision.storage.projects import Project, current_project
from agenticvision.vision.learning.files import ONNX_8_BIT

Kind = Literal["ultralytics", "adapted", "small", "transformers"]

WEIGHTS = "model.pt"
OWN_WEIGHTS = "model.safetensors"
NETWORK_FOLDER = "transformers"
ONNX = "model.onnx"

_CARD = "model.json"
_TRAINING_IMAGES = "trained_on.txt"
_WEIGHTS_BY_KIND = {
    "ultralytics": WEIGHTS,
    "adapted": OWN_WEIGHTS,
    "small": OWN_WEIGHTS,
    "transformers": NETWORK_FOLDER,
}


class Card(BaseModel):
    """What is stored about a model, beside its weights.

    Attributes:
        kind: Which network it is, or which library runs it.
        dataset: The name that its dataset had when it was trained.
        data_version: The version of that dataset that it was trained on.
        classes: The names of its classes, in the order of its outputs.
        parameters: What it was trained with, and what the training chose, such as `confidence`.
        scores: mAP and mAP50 on the validation split, and on the test split if there was one.
        trials: What each trial of the search tried, and its validation mAP.
        created_at: When its training ended.
        package_version: The release that trained it.
        job: Tells training runs apart, by their data and parameters.
    """

    format: int = FORMAT
    kind: Kind = "ultralytics"
    dataset: str
    data_version: int
    classes: list[str]
    parameters: dict[str, Any]
    scores: dict[str, float]
    trials: list[dict[str, float]] = []
    created_at: datetime
    package_version: str
    job: str


class Model(Card):
    """A trained detector. Steps take it, or its `number`, wherever they take a detector.

    It has all the attributes of its card too, such as `data_version`, `parameters` and `scores`.

    Attributes:
        number: Counts from 1 in each project.
        weights: The path of its checkpoint, which for transformers is a folder.
        onnx: The path of its ONNX file.
        onnx_8_bit: The path of its smaller, 8-bit ONNX file, if one was made.
    """

    number: int
    weights: str
    onnx: str
    onnx_8_bit: str | None

    def __str__(self) -> str:
        scores = ", ".join(f"{name} {value:.3f}" for name, value in self.scores.items())
        origin = f"from version {self.data_version} of {self.dataset}"
        return f"Model {self.number}, {origin}: {scores or 'no score'}"

    def images_trained_on(self) -> set[str]:
        """Returns the content hashes of its training images, and of those they were made from."""
        return set(Path(self.weights).with_name(_TRAINING_IMAGES).read_text().split())


def all_models() -> list[Model]:
    """Returns the current project's models, oldest first."""
    folders = [folder for folder in current_project().models.glob("*") if folder.name.isdecimal()]
    return sorted(map(_read, folders), key=lambda model: model.number)


def trained_model(given: object) -> Model | None:
    """Returns the model that a number or "latest" stands for, or None for any other name."""
    if isinstance(given, Model):
        return given
    if not (str(given).isdecimal() or given == "latest"):
        return None

    models = all_models()
    for model in reversed(models):
        if str(given) in ("latest", str(model.number)):
            return model
    numbers = ", ".join(str(model.number) for model in models) or "none yet"
    raise NotFoundError(f"There is no model {given}; there are {numbers}.")


def owner_of(given: object) -> Model | None:
    """Like `trained_model`, but it also knows a model by the path of any of its files."""
    if model := trained_model(given):
        return model

    path = Path(os.path.realpath(os.path.expanduser(str(given))))
    folders = {Path(model.onnx).parent.resolve(): model for model in all_models()}
    return next((folders[folder] for folder in path.parents if folder in folders), None)


def detector_name(given: object) -> str:
    """Returns the path of a trained model's weights, or else the name of another detector."""
    model = trained_model(given)
    return model.weights if model else allowed_model(str(given))


def register(folder: Path, card: Card, seen: Iterable[str]) -> Model:
    """Moves `folder`, with the weights in it, to the next number in one step."""
    (folder / _CARD).write_text(card.model_dump_json(indent=2))
    (folder / _TRAINING_IMAGES).write_text("\n".join(sorted(seen)))
    current_project().models.mkdir(exist_ok=True)

    number = max((model.number for model in all_models()), default=0)
    while True:
        number += 1
        target = current_project().models / str(number)
        try:
            os.rename(folder, target)
        except OSError:
            if not target.exists():  # If it does, another process has just taken the number.
                raise
        else:
            return _read(target)


def copy_model(model: Model) -> Model:
    """Copies a model into the current project, under its next number."""
    with scratch_path(current_project().training) as copy:
        shutil.copytree(Path(model.weights).parent, copy)
        return register(copy, Card(**model.model_dump()), model.images_trained_on())


def rename_datasets_in_cards(project: Project, new_names: Mapping[str, str]) -> None:
    """A model's card is what spares the version that it was trained on from a clean-up."""
    for path in project.models.glob(f"*/{_CARD}"):
        card = Card.model_validate_json(path.read_bytes())
        if new_names.get(card.dataset, card.dataset) != card.dataset:
            card.dataset = new_names[card.dataset]
            write_atomically(path, card.model_dump_json(indent=2).encode())


def _read(folder: Path) -> Model:
    try:
        card = Card.model_validate_json((folder / _CARD).read_bytes())
    except (OSError, ValidationError) as error:
        raise StorageError(f"{folder / _CARD} is unusable ({problem_in(error)}).") from error
    require_readable(card.format, f"Model {folder.name}")

    quantised = folder / ONNX_8_BIT
    return Model(
        **dict(card),
        number=int(folder.name),
        weights=str(folder / _WEIGHTS_BY_KIND[card.kind]),
        onnx=str(folder / ONNX),
        onnx_8_bit=str(quantised) if quantised.exists() else None,
    )

"""A project's trained models. Each is a numbered folder that never changes."""

import os
import shutil
from collections.abc import Iterable
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from agenticvision.core.access import allowed_model
from agenticvision.core.errors import AgenticVisionError, first_line
from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.storage.projects import current_project

WEIGHTS, ONNX, ONNX_8_BIT = "model.pt", "model.onnx", "model_int8.onnx"
_CARD, _SEEN = "model.json", "trained_on.txt"


class Card(BaseModel):
    """
    Attributes:
        data_version: The version of `dataset` that it was trained on.
        scores: mAP and mAP50 on the validation split, and on the test split if there was one.
        trials: What each trial of the search tried, and its validation mAP.
        job: Tells training runs apart, by their data and parameters.
    """

    format: int = FORMAT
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
    """Steps take it, or its `number`, wherever they take a detector."""

    number: int
    weights: str
    onnx: str
    onnx_8_bit: str | None

    def __str__(self) -> str:
        scores = ", ".join(f"{name} {value:.3f}" for name, value in self.scores.items())
        return f"Model {self.number}, from version {self.data_version} of {self.dataset}: {scores}"

    def images_trained_on(self) -> set[str]:
        """Their content hashes, with those of the images that augmented ones were made of."""
        return set(Path(self.weights).with_name(_SEEN).read_text().split())


def all_models() -> list[Model]:
    folders = (each for each in current_project().models.glob("*") if each.name.isdecimal())
    return [_read(folder) for folder in sorted(folders, key=lambda each: int(each.name))]


def trained_model(given: object) -> Model | None:
    """The model that a number or "latest" stands for. None for any other detector's name."""
    if isinstance(given, Model):
        return given
    if not (str(given).isdecimal() or given == "latest"):
        return None
    known = {str(each.number): each for each in all_models()}
    if found := known.get(str(given) if given != "latest" else next(reversed(known), "")):
        return found
    raise AgenticVisionError(
        f"There is no model {given}; there are {', '.join(known) or 'none yet'}."
    )


def detector_name(given: object) -> str:
    return model.weights if (model := trained_model(given)) else allowed_model(str(given))


def register(folder: Path, card: Card, seen: Iterable[str]) -> Model:
    """Moves `folder`, with the weights in it, to the next number in one step."""
    (folder / _CARD).write_text(card.model_dump_json(indent=2))
    (folder / _SEEN).write_text("\n".join(sorted(seen)))
    (home := current_project().models).mkdir(exist_ok=True)
    for number in count(max((each.number for each in all_models()), default=0) + 1):
        try:
            os.rename(folder, target := home / str(number))
            break
        except OSError:
            if not target.exists():  # If it does, another process has just taken the number.
                raise
    return _read(target)


def copy_model(model: Model) -> Model:
    """Into the current project, under its next number."""
    staged = current_project().training / f"copy-{model.job}"
    shutil.copytree(Path(model.weights).parent, staged, dirs_exist_ok=True)
    return register(staged, Card(**model.model_dump()), model.images_trained_on())


def _read(folder: Path) -> Model:
    try:
        card = Card.model_validate_json((folder / _CARD).read_bytes())
    except (OSError, ValidationError) as error:
        raise AgenticVisionError(f"{folder / _CARD} is unusable ({first_line(error)}).") from error
    require_readable(card.format, f"Model {folder.name}")
    small = folder / ONNX_8_BIT
    return Model(
        **dict(card),
        number=int(folder.name),
        weights=str(folder / WEIGHTS),
        onnx=str(folder / ONNX),
        onnx_8_bit=str(small) if small.exists() else None,
    )

"""The weights and the ONNX file of a detector that we trained. Each describes itself.

Every ONNX file takes `image`: RGB bytes shaped (1, height, width, 3). It gives `scores`, shaped
(N, classes), and `boxes`, shaped (N, 4): left, top, right and bottom, as shares of the image.
"""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from agenticvision.core.formats import FORMAT, require_readable
from agenticvision.core.weights import unavailable

METADATA_KEY = "agenticvision"
DESCRIPTION_FILE = "agenticvision.json"
"""Lies in the folder of a fine-tuned detector in transformers' layout."""
ONNX_8_BIT = "model_int8.onnx"
INPUT = "image"
OUTPUTS = ("scores", "boxes")
OPSET = 17

_REMEDY = "give a model's number, or a file that train made"


class Description(BaseModel):
    """What running a detector needs, besides its network.

    Attributes:
        classes: In the order of its outputs.
        usual_confidence: The confidence from which its detections are mostly right.
        sure_from: For each class that has sure boxes, the least confidence of one.
        size: The width and height to which it stretches images, unless it takes any size.
    """

    format: int = FORMAT
    kind: Literal["adapted", "small", "transformers"]
    classes: list[str]
    usual_confidence: float
    sure_from: dict[str, float] = {}
    size: tuple[int, int] | None = None

    @classmethod
    def read(cls, metadata: Mapping[str, str] | None, path: Path) -> "Description":
        try:
            description = cls.model_validate_json((metadata or {}).get(METADATA_KEY, ""))
        except ValidationError as error:
            cause = ValueError("it does not say which detector it holds")
            raise unavailable(str(path), cause, _REMEDY) from error

        require_readable(description.format, str(path))
        return description


def save_weights(network: Any, description: Description, path: Path) -> None:
    from safetensors.torch import save_file

    tensors = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    save_file(tensors, path, {METADATA_KEY: description.model_dump_json()})


def load_weights(path: Path) -> tuple[dict[str, Any], Description]:
    from safetensors import SafetensorError, safe_open
    from safetensors.torch import load_file

    try:
        with safe_open(path, "pt") as stored:
            description = Description.read(stored.metadata(), path)
        return load_file(path), description
    except (OSError, SafetensorError) as error:
        raise unavailable(str(path), error, _REMEDY) from error


def trace_to_onnx(
    network: Any,
    inputs: Mapping[str, Any],
    outputs: Sequence[str],
    path: Path,
    free_axes: Mapping[str, Mapping[int, str]] | None = None,
    opset: int = OPSET,
) -> None:
    """Exports a network, by running it on the examples in `inputs`."""
    import torch

    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # The tracer warns of every check of a shape.
        torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=free_axes,
            opset_version=opset,
            dynamo=False,
        )


def describe_onnx(path: Path, description: Description) -> None:
    import onnx

    save_onnx(onnx.load(path), description, path)


def save_onnx(model: Any, description: Description, path: Path) -> None:
    import onnx

    onnx.helper.set_model_props(model, {METADATA_KEY: description.model_dump_json()})
    onnx.save(model, path)

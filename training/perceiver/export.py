"""Joins the perceiver's networks into one 8-bit ONNX file.

python -m training.perceiver.export PHOTOS perceiver.safetensors
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from safetensors.torch import load_file

from agenticvision.vision.perceiver.inputs import PerceiverInputs, extract_inputs
from agenticvision.vision.perceiver.rating import WEIGHTS, as_batch
from training.perceiver.examples import random_frame
from training.perceiver.labels import RealPhotos
from training.perceiver.networks import Perceiver

CALIBRATION_PHOTOS = 200

QUANTISED_PARTS = ("/scene/early", "/scene/late", "/detail/patch/fine", "/detail/patch/coarse")
FIRST_PATCH_LAYER = "/detail/patch/fine/fine.0/"  # Faint grain is finer than 8 bits of its range.


def typical_inputs(folder: Path, count: int) -> Iterator[dict[str, Any]]:
    """Yields batches of one image each, like those that were trained on."""
    photos = RealPhotos.find(folder)
    rng = np.random.default_rng(0)
    for _ in range(count):
        yield as_batch(extract_inputs(random_frame(photos, rng).pixels))


class CalibrationReader(quantization.CalibrationDataReader):
    """Shows the quantiser what range of values each layer meets."""

    def __init__(self, folder: Path) -> None:
        self._inputs = typical_inputs(folder, CALIBRATION_PHOTOS)

    def get_next(self) -> dict[str, Any] | None:
        return next(self._inputs, None)


def export(network: Perceiver, photos: Path, target: Path) -> None:
    """Writes the network to `target`, quantised on `photos`."""
    example = next(typical_inputs(photos, 1))
    tensors = tuple(map(torch.from_numpy, example.values()))

    with tempfile.TemporaryDirectory() as folder:
        exported = Path(folder, "exported.onnx")
        optimised = Path(folder, "optimised.onnx")

        input_names = PerceiverInputs._fields
        torch.onnx.export(network, tensors, exported, input_names=input_names, dynamo=False)
        quantization.quant_pre_process(exported, optimised, skip_symbolic_shape=True)
        quantization.quantize_static(
            optimised,
            target,
            CalibrationReader(photos),
            op_types_to_quantize=["Conv", "Relu", "Add", "MaxPool"],
            nodes_to_exclude=_full_precision_nodes(optimised),
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
        )


def _full_precision_nodes(model: Path) -> list[str]:
    names = [node.name for node in onnx.load(model).graph.node]
    return [
        name
        for name in names
        if name.startswith(FIRST_PATCH_LAYER) or not name.startswith(QUANTISED_PARTS)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="photos, in a folder for each class")
    parser.add_argument("weights", type=Path, help="what `training.perceiver.train` wrote")
    options = parser.parse_args()

    network = Perceiver().eval()
    network.load_state_dict(load_file(options.weights))
    export(network, options.photos, WEIGHTS)


if __name__ == "__main__":
    main()

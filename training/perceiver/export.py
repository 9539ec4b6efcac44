"""Joins the perceiver's networks into one 8-bit ONNX file.

python -m training.perceiver.export REAL scene.safetensors detail.safetensors
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnxruntime import quantization
from safetensors.torch import load_file

from agenticvision.vision.images import find_images, load_image
from agenticvision.vision.kinds import LEARNED_KINDS
from agenticvision.vision.perceiver.inputs import PerceiverInputs, extract_inputs
from agenticvision.vision.perceiver.rating import WEIGHTS, as_batch
from training.perceiver.faults import photograph
from training.perceiver.networks import Perceiver


class TypicalInputs(quantization.CalibrationDataReader):
    """Shows the quantiser what range of values each layer meets."""

    def __init__(self, folder: Path, count: int) -> None:
        self.inputs = self._make(find_images(folder), count)

    def get_next(self) -> dict[str, Any] | None:
        return next(self.inputs, None)

    @staticmethod
    def _make(paths: list[Path], count: int) -> Iterator[dict[str, Any]]:
        rng = np.random.default_rng(0)
        for row in rng.permutation(len(paths))[:count]:
            scene = load_image(paths[row]).pixels
            yield as_batch(
                extract_inputs(photograph(scene, dict.fromkeys(LEARNED_KINDS, 0.1), rng)[0])
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("real", "scene", "detail"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    network = Perceiver().eval()
    network.scene.load_state_dict(load_file(options.scene))
    network.detail.load_state_dict(load_file(options.detail))
    example = next(TypicalInputs(options.real, 1).inputs)
    with tempfile.TemporaryDirectory() as folder:
        full, tidied = Path(folder, "full.onnx"), Path(folder, "tidied.onnx")
        tensors = tuple(map(torch.from_numpy, example.values()))
        torch.onnx.export(network, tensors, full, input_names=PerceiverInputs._fields, dynamo=False)
        quantization.quant_pre_process(full, tidied, skip_symbolic_shape=True)
        quantization.quantize_static(
            tidied,
            WEIGHTS,
            TypicalInputs(options.real, 200),
            op_types_to_quantize=["Conv", "Relu", "Add", "MaxPool"],
            nodes_to_exclude=_kept_exact(tidied),
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
        )


def _kept_exact(model: Path) -> list[str]:
    """The heads, and the first look at a patch: faint grain is finer than 8 bits of its range."""
    import onnx

    rough = ("/scene/early", "/scene/late", "/detail/patch/fine", "/detail/patch/coarse")
    names = [node.name for node in onnx.load(model).graph.node]
    return [
        n for n in names if not n.startswith(rough) or n.startswith("/detail/patch/fine/fine.0/")
    ]


if __name__ == "__main__":
    main()

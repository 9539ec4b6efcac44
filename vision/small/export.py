"""Writes the small detector as ONNX, in full precision and at 8 bits."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import onnx
import torch
from onnxruntime import quantization

from agenticvision.core.files import scratch_path
from agenticvision.vision.learning.files import (
    INPUT,
    OUTPUTS,
    Description,
    describe_onnx,
    trace_to_onnx,
)
from agenticvision.vision.pixels import Pixels
from agenticvision.vision.small.network import SmallNetwork


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, images: Iterable[Pixels]) -> None:
        self._images = iter(images)

    def get_next(self) -> dict[str, Pixels] | None:
        return next(({INPUT: pixels[None]} for pixels in self._images), None)


def export_small(network: SmallNetwork, description: Description, path: Path) -> None:
    """The network must be on the CPU."""
    assert description.size is not None
    width, height = description.size
    example = torch.zeros((1, height, width, 3), dtype=torch.uint8)
    trace_to_onnx(network, {INPUT: example}, OUTPUTS, path)
    describe_onnx(path, description)


def quantise(source: Path, images: Iterable[Pixels], description: Description, path: Path) -> None:
    """Makes an 8-bit copy, with the ranges that its activations have on some images of its size.

    The last layer and the decoding of boxes keep their full precision.
    """
    with scratch_path(path.parent) as folder:
        folder.mkdir()
        tidied = folder / "tidied.onnx"
        quantization.quant_pre_process(source, tidied, skip_symbolic_shape=True)
        model = onnx.load(tidied)

    nodes = list(model.graph.node)
    convolutions = [index for index, node in enumerate(nodes) if node.op_type == "Conv"]
    body = [node.name for node in nodes[convolutions[0] : convolutions[-1]]]

    with _root_logger_left_alone():
        quantization.quantize_static(
            model,
            path,
            _Calibration(images),
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_quantize=body,
            op_types_to_quantize=["Conv", "Relu", "Add", "MaxPool", "Resize"],
        )
    describe_onnx(path, description)


@contextmanager
def _root_logger_left_alone() -> Iterator[None]:
    """The quantiser calls `logging.info`, which gives a root logger without a handler one for good.

    Every later message of the user's program would then be printed twice.
    """
    placeholder = logging.NullHandler()
    logging.root.addHandler(placeholder)
    try:
        yield
    finally:
        logging.root.removeHandler(placeholder)

"""DETR's ResNet-50, with 8-bit weights and activations."""

import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from agenticvision.vision.graphs import RUNTIME_DOMAIN, Graph, Tensor, weight_scales
from agenticvision.vision.pixels import Floats, Pixels

RANGES_FILE = Path(__file__).with_name("ranges.json")
"""The least and the greatest value of each activation, from `training/detr_ranges.py`.

They are fixed, so an image's result depends on no other image.
"""
STRIDE = 32

_PREFIX = "model.backbone.conv_encoder.model"
_BLOCKS_BY_STAGE = {"layer1": 3, "layer2": 4, "layer3": 6, "layer4": 3}
_BATCH_NORM_EPSILON = 1e-5
_MEAN_COLOUR = np.array([0.485, 0.456, 0.406], np.float32) * 255
_COLOUR_SPREAD = np.array([0.229, 0.224, 0.225], np.float32) * 255
_STEM_PADDING = 3
_LEVELS = 255
_GREATEST_BIAS = 2**30  # In steps of the 32-bit sums that it is added to.


@dataclass(frozen=True)
class _Activation:
    """Bytes that stand for `scale * (byte - zero_point)`."""

    tensor: Tensor
    scale: np.float32
    zero_point: np.uint8

    @property
    def operands(self) -> tuple[Tensor, np.float32, np.uint8]:
        return self.tensor, self.scale, self.zero_point


def padded(pixels: Pixels) -> Pixels:
    """Adds the border that the first convolution expects: zeros, once colours are normalised."""
    borders = (_STEM_PADDING,) * 4
    colour = _MEAN_COLOUR.tolist()
    bordered = cv2.copyMakeBorder(pixels, *borders, cv2.BORDER_CONSTANT, value=colour)
    return np.asarray(bordered, np.uint8)


class Backbone:
    """Writes the ResNet into a graph.

    It has no ReLU of its own: where a range starts at zero, rounding to bytes does the same.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._ranges: dict[str, list[float]] = json.loads(RANGES_FILE.read_text())

    def features(self, image: Tensor) -> Tensor:
        """Takes `padded` pixels as a batch of one, and returns (1, rows, columns, 2048)."""
        features = self._stem(image)
        for stage, blocks in _BLOCKS_BY_STAGE.items():
            for index in range(blocks):
                halves = index == 0 and stage != "layer1"
                features = self._block(features, f"{stage}.{index}", stride=2 if halves else 1)

        channels_last = self._graph.apply("Transpose", features.tensor, perm=[0, 2, 3, 1])
        return self._graph.apply("DequantizeLinear", channels_last, *features.operands[1:])

    def _stem(self, image: Tensor) -> _Activation:
        """Works on the pixels' own bytes, so that dark frames lose none of their few levels."""
        weights, bias = self._folded("conv1", "bn1")
        weights = weights / _COLOUR_SPREAD[:, None, None]
        weights = _rounded_with_true_sums(weights)
        bias = bias - weights.sum(axis=(2, 3)) @ _MEAN_COLOUR

        channels_first = self._graph.apply("Transpose", image, perm=[0, 3, 1, 2])
        pixels = _Activation(channels_first, np.float32(1), np.uint8(0))
        edges = self._convolution(pixels, weights, bias, "act1", stride=2, padding=0)

        pooled = self._graph.apply(
            "MaxPool", edges.tensor, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4
        )
        return _Activation(pooled, edges.scale, edges.zero_point)

    def _block(self, features: _Activation, block: str, stride: int) -> _Activation:
        def layer(
            source: _Activation, convolution: str, norm: str, result: str, stride: int = 1
        ) -> _Activation:
            weights, bias = self._folded(f"{block}.{convolution}", f"{block}.{norm}")
            padding = weights.shape[-1] // 2
            return self._convolution(source, weights, bias, f"{block}.{result}", stride, padding)

        branch = layer(features, "conv1", "bn1", "act1")
        branch = layer(branch, "conv2", "bn2", "act2", stride)
        branch = layer(branch, "conv3", "bn3", "bn3")

        shortcut = features
        if f"{block}.downsample" in self._ranges:
            shortcut = layer(features, "downsample.0", "downsample.1", "downsample", stride)

        coding = self._coding_of(f"{block}.act3")
        operands = (*branch.operands, *shortcut.operands, *coding)
        return _Activation(
            self._graph.apply("QLinearAdd", *operands, domain=RUNTIME_DOMAIN), *coding
        )

    def _convolution(
        self,
        source: _Activation,
        weights: Floats,
        bias: Floats,
        result: str,
        stride: int,
        padding: int,
    ) -> _Activation:
        # A dead channel's weights are so small that its bias would overflow on their scale.
        least_scales = np.abs(bias) / (source.scale * _GREATEST_BIAS)
        scales = np.maximum(weight_scales(weights), least_scales)
        weight_steps = np.round(weights / scales[:, None, None, None]).astype(np.int8)
        bias_steps = np.round(bias / (scales * source.scale)).astype(np.int32)

        coding = self._coding_of(result)
        tensor = self._graph.apply(
            "QLinearConv",
            *source.operands,
            *(weight_steps, scales, np.zeros(len(scales), np.int8)),
            *coding,
            bias_steps,
            strides=[stride] * 2,
            pads=[padding] * 4,
        )
        return _Activation(tensor, *coding)

    def _coding_of(self, activation: str) -> tuple[np.float32, np.uint8]:
        """Returns the scale and the zero point that spread an activation's range over a byte."""
        least, greatest = self._ranges[activation]
        scale = (greatest - least) / _LEVELS
        return np.float32(scale), np.uint8(round(-least / scale))

    def _folded(self, convolution: str, norm: str) -> tuple[Floats, Floats]:
        """Returns the weights and the bias that do the work of a convolution and its batch norm."""

        def stored(name: str) -> Floats:
            return self._graph.weights[f"{_PREFIX}.{name}"]

        spread = np.sqrt(stored(f"{norm}.running_var") + _BATCH_NORM_EPSILON)
        gain = stored(f"{norm}.weight") / spread
        weights = stored(f"{convolution}.weight") * gain[:, None, None, None]
        return weights, stored(f"{norm}.bias") - stored(f"{norm}.running_mean") * gain


def _rounded_with_true_sums(weights: Floats) -> Floats:
    """Rounds to 8 bits, and carries each error on to the next weight of the kernel.

    An edge filter then still sums to zero, and does not mistake an even brightness for an edge.
    """
    scales = weight_scales(weights)[:, None, None]
    kernels = weights.reshape(*weights.shape[:2], -1) / scales
    steps = np.diff(np.round(kernels.cumsum(axis=2, dtype=np.float64)), axis=2, prepend=0)
    return (steps * scales).astype(np.float32).reshape(weights.shape)

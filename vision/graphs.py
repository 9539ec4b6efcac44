"""Writes ONNX networks straight from a checkpoint's weights, with 8-bit layers where they pay.

Exporting a model from torch and quantising the export takes most of a minute, so the result would
have to be stored. Writing the layers takes about a second.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agenticvision.vision.pixels import Floats
from agenticvision.vision.sessions import open_session

Tensor = str
"""The name of a value in a graph."""

RUNTIME_DOMAIN = "com.microsoft"
"""Holds ONNX Runtime's own operators, each of which does the work of several of ONNX's."""

_OPSETS = {"": 18, RUNTIME_DOMAIN: 1}
_IR_VERSION = 9
_WEIGHT_STEPS = 127
_UNSIGNED_ZERO = 128
_VALUES_A_SCALE = 128
_TOKENS_AT_8_BITS = 4
_LEAST_PEAK = 1e-6  # Keeps a row of zeros from having a scale of zero.


def weight_scales(weights: Floats) -> Floats:
    """Returns the step of the 8-bit weights of each output channel, which is the first axis."""
    peaks = np.abs(weights).reshape(len(weights), -1).max(axis=1)
    return np.maximum(peaks, _LEAST_PEAK) / _WEIGHT_STEPS


class Graph:
    """A network that is being written. A `layer` names a `.weight` and a `.bias` in `weights`."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self.weights = weights
        self._inputs: list[Any] = []
        self._constants: list[Any] = []
        self._nodes: list[Any] = []

    def input(self, name: str, dtype: type, shape: tuple[int | str, ...]) -> Tensor:
        """Declares an input. An axis that has a name in place of a length may have any length."""
        from onnx import helper

        element_type = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, element_type, shape))
        return name

    def apply(
        self, operator: str, *operands: Tensor | NDArray[Any] | np.generic, **attributes: Any
    ) -> Tensor:
        """Adds one of ONNX's operators, and returns its result. Arrays become constants."""
        from onnx import helper

        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def linear(self, tokens: Tensor, layer: str) -> Tensor:
        """Applies a linear layer, or a 1x1 convolution, in full precision."""
        weights = self.weights[f"{layer}.weight"]
        product = self.apply("MatMul", tokens, weights.reshape(len(weights), -1).T)
        return self.apply("Add", product, self.weights[f"{layer}.bias"])

    def quantised_linear(self, tokens: Tensor, layer: str) -> Tensor:
        """Applies a linear layer at 8 bits. The tokens are scaled by their own range."""
        weights = self.weights[f"{layer}.weight"]
        scales = weight_scales(weights)
        steps = np.round(weights / scales[:, None]).astype(np.int8)
        zero_points = np.zeros(len(scales), np.int8)
        bias = self.weights[f"{layer}.bias"]
        operands = (tokens, steps.T, scales, zero_points, bias)
        return self.apply("DynamicQuantizeMatMul", *operands, domain=RUNTIME_DOMAIN)

    def finely_quantised_linear(self, tokens: Tensor, layer: str) -> Tensor:
        """Like `quantised_linear`, but slower and all but exact: every few values have a scale."""
        weights = self.weights[f"{layer}.weight"]
        outputs, inputs = weights.shape
        groups = weights.reshape(-1, _VALUES_A_SCALE)
        scales = weight_scales(groups)
        steps = (np.round(groups / scales[:, None]) + _UNSIGNED_ZERO).astype(np.uint8)

        product = self.apply(
            "MatMulNBits",
            tokens,
            steps.reshape(outputs, -1, _VALUES_A_SCALE),
            scales.reshape(outputs, -1),
            K=inputs,
            N=outputs,
            bits=8,
            block_size=_VALUES_A_SCALE,
            accuracy_level=_TOKENS_AT_8_BITS,
            domain=RUNTIME_DOMAIN,
        )
        return self.apply("Add", product, self.weights[f"{layer}.bias"])

    def layer_norm(self, tokens: Tensor, layer: str, epsilon: float = 1e-5) -> Tensor:
        gain = self.weights[f"{layer}.weight"]
        bias = self.weights[f"{layer}.bias"]
        return self.apply("LayerNormalization", tokens, gain, bias, epsilon=epsilon)

    def attention(self, queries: Tensor, keys: Tensor, values: Tensor, heads: int) -> Tensor:
        return self.apply(
            "MultiHeadAttention", queries, keys, values, num_heads=heads, domain=RUNTIME_DOMAIN
        )

    def session(self, *outputs: Tensor) -> Any:
        """Returns the finished network, whose every run takes one core."""
        return open_session(self.serialised(*outputs))

    def serialised(self, *outputs: Tensor) -> bytes:
        """Returns the finished network as an ONNX file's bytes. Its outputs are floats."""
        from onnx import TensorProto, helper

        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "network", self._inputs, results, self._constants)
        opsets = [helper.make_opsetid(domain, version) for domain, version in _OPSETS.items()]
        model = helper.make_model(graph, ir_version=_IR_VERSION, opset_imports=opsets)
        return bytes(model.SerializeToString())

    def _constant(self, values: NDArray[Any] | np.generic) -> Tensor:
        from onnx import numpy_helper

        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name

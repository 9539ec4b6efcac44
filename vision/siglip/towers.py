"""Writes SigLIP's two towers as ONNX networks, from its checkpoint."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from safetensors import safe_open

from agenticvision.vision.graphs import RUNTIME_DOMAIN, Graph, Tensor
from agenticvision.vision.pixels import Floats

SIDE = 224
PATCH_SIDE = 16
PATCHES = (SIDE // PATCH_SIDE) ** 2
WIDTH = 768
TEXT_LENGTH = 64

_LAYERS = 12
_HEADS = 12
_EPSILON = 1e-6

STATES = 2 * _LAYERS + 1
"""What the image tower gives of each patch: each layer's keys and values, and its last token."""

Linear = Callable[[Tensor, str], Tensor]


def text_tower(checkpoint: Path) -> bytes:
    """Returns a network from `tokens`, shaped (1, `TEXT_LENGTH`), to a text's vector."""
    graph = Graph(_weights_in(checkpoint, "text_model."))
    table = graph.weights["embeddings.token_embedding.weight"].astype(np.float16)
    positions = graph.weights["embeddings.position_embedding.weight"]

    words = graph.apply("Gather", table, graph.input("tokens", np.int64, (1, TEXT_LENGTH)))
    tokens = graph.apply("Add", graph.apply("CastLike", words, np.float32(0)), positions)
    for number in range(_LAYERS):
        tokens = _layer(graph, tokens, number, graph.finely_quantised_linear, lambda own: own)

    last_token = graph.apply("Gather", tokens, np.int64(-1), axis=1)
    normalised = graph.layer_norm(last_token, "final_layer_norm", _EPSILON)
    return graph.serialised(graph.linear(normalised, "head"))


def image_tower(checkpoint: Path) -> bytes:
    """Returns a network that works out some of an image's patches, and recalls the others.

    Its inputs are the `patches` to work out, their `places`, the `earlier` states of all patches,
    and the places that are `recalled` from those. Its outputs are the image's vector, how much each
    patch counted in it (those worked out come first), and the `STATES` of those worked out.
    """
    weights = _weights_in(checkpoint, "vision_model.")
    graph = Graph(weights)
    patches = graph.input("patches", np.float32, (1, "new", 3 * PATCH_SIDE**2))
    places = graph.input("places", np.int64, ("new",))
    earlier = graph.input("earlier", np.float32, (1, "states", WIDTH))
    recalled = graph.input("recalled", np.int64, ("old",))
    states: list[Tensor] = []

    def with_recalled(own: Tensor) -> Tensor:
        rows = graph.apply("Add", recalled, np.int64(len(states) * PATCHES))
        states.append(own)
        return graph.apply("Concat", own, graph.apply("Gather", earlier, rows, axis=1), axis=1)

    positions = graph.apply("Gather", weights["embeddings.position_embedding.weight"], places)
    tokens = graph.apply("Add", graph.linear(patches, "embeddings.patch_embedding"), positions)
    for number in range(_LAYERS):
        tokens = _layer(graph, tokens, number, graph.quantised_linear, with_recalled)

    all_tokens = with_recalled(graph.layer_norm(tokens, "post_layernorm", _EPSILON))
    return graph.serialised(*_pooled(graph, all_tokens), *states)


def _layer(
    graph: Graph, tokens: Tensor, number: int, linear: Linear, seen: Callable[[Tensor], Tensor]
) -> Tensor:
    """`seen` gives the keys or values to attend to, from those of the tokens themselves."""
    name = f"encoder.layers.{number}"
    normalised = graph.layer_norm(tokens, f"{name}.layer_norm1", _EPSILON)
    queries, keys, values = (linear(normalised, f"{name}.self_attn.{x}_proj") for x in "qkv")
    attended = graph.attention(queries, seen(keys), seen(values), _HEADS)
    tokens = graph.apply("Add", tokens, linear(attended, f"{name}.self_attn.out_proj"))

    normalised = graph.layer_norm(tokens, f"{name}.layer_norm2", _EPSILON)
    return graph.apply("Add", tokens, _perceptron(graph, normalised, f"{name}.mlp", linear))


def _perceptron(graph: Graph, tokens: Tensor, name: str, linear: Linear) -> Tensor:
    widened = graph.apply("FastGelu", linear(tokens, f"{name}.fc1"), domain=RUNTIME_DOMAIN)
    return linear(widened, f"{name}.fc2")


def _pooled(graph: Graph, tokens: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the vector, and each head's attention to each token.

    The head has one fixed query. So that is turned into the tokens' own space, and only their
    weighted mean into values, which spares two products with every token.
    """
    head_width = WIDTH // _HEADS
    projections = graph.weights["head.attention.in_proj_weight"]
    biases = graph.weights["head.attention.in_proj_bias"]
    to_queries, to_keys, to_values = projections.reshape(3, _HEADS, head_width, WIDTH)
    query_bias, _, value_bias = biases.reshape(3, _HEADS, head_width)
    queries = to_queries @ graph.weights["head.probe"].ravel() + query_bias
    probes = np.einsum("hd,hdw->wh", queries, to_keys) / np.float32(head_width**0.5)

    affinities = graph.apply("Transpose", graph.apply("MatMul", tokens, probes), perm=[2, 0, 1])
    attention = graph.apply("Softmax", affinities)
    means = graph.apply("MatMul", attention, tokens)
    values = graph.apply("MatMul", means, np.ascontiguousarray(to_values.swapaxes(1, 2)))
    joined = graph.apply("Reshape", values, np.array([1, WIDTH], np.int64))

    vector = graph.linear(graph.apply("Add", joined, value_bias.ravel()), "head.attention.out_proj")
    normalised = graph.layer_norm(vector, "head.layernorm", _EPSILON)
    vector = graph.apply("Add", vector, _perceptron(graph, normalised, "head.mlp", graph.linear))
    return vector, attention


def _weights_in(checkpoint: Path, prefix: str) -> dict[str, Floats]:
    with safe_open(checkpoint, "np") as stored:
        names = [name for name in stored.keys() if name.startswith(prefix)]  # noqa: SIM118
        return {name.removeprefix(prefix): stored.get_tensor(name) for name in names}

"""DETR's transformer and heads, as layers of a graph."""

import numpy as np

from agenticvision.vision.graphs import Graph, Tensor
from agenticvision.vision.pixels import Floats

WIDTH = 256

_LAYERS = 6
_HEADS = 8
_LONGEST_WAVE = 10_000


def position_embedding(rows: int, columns: int) -> Floats:
    """Returns DETR's code for the place of each cell of a grid, shaped (rows * columns, 256)."""
    down = np.repeat(_waves(rows), columns, axis=0)
    across = np.tile(_waves(columns), (rows, 1))
    return np.concatenate([down, across], axis=1)


def _waves(length: int) -> Floats:
    """Returns sines and cosines by turns, with a row for each place along one axis."""
    places = np.arange(1, length + 1) / length * 2 * np.pi
    wavelengths = _LONGEST_WAVE ** np.linspace(0, 1, WIDTH // 4, endpoint=False)
    angles = places[:, None] / wavelengths
    return np.stack([np.sin(angles), np.cos(angles)], axis=2).reshape(length, -1).astype(np.float32)


def encoded(graph: Graph, features: Tensor, positions: Tensor) -> Tensor:
    """Takes the backbone's grid of features, and returns the memory that the decoder reads."""
    grid = graph.linear(features, "model.input_projection")
    tokens = graph.apply("Reshape", grid, np.array([1, -1, WIDTH]))

    for index in range(_LAYERS):
        layer = f"model.encoder.layers.{index}"
        placed = graph.apply("Add", tokens, positions)
        tokens = _attend(graph, f"{layer}.self_attn", tokens, placed, keys=placed, values=tokens)

        hidden = graph.apply("Relu", graph.quantised_linear(tokens, f"{layer}.fc1"))
        change = graph.quantised_linear(hidden, f"{layer}.fc2")
        tokens = _add_and_norm(graph, f"{layer}.final_layer_norm", tokens, change)
    return tokens


def decoded(graph: Graph, memory: Tensor, positions: Tensor) -> Tensor:
    """Returns each query's vector. This is little work, so it keeps its full precision."""
    query_positions = graph.weights["model.query_position_embeddings.weight"][None]
    tokens = graph.apply("Identity", np.zeros_like(query_positions))
    placed_memory = graph.apply("Add", memory, positions)

    for index in range(_LAYERS):
        layer = f"model.decoder.layers.{index}"
        placed = graph.apply("Add", tokens, query_positions)
        tokens = _attend(graph, f"{layer}.self_attn", tokens, placed, keys=placed, values=tokens)

        placed = graph.apply("Add", tokens, query_positions)
        tokens = _attend(
            graph, f"{layer}.encoder_attn", tokens, placed, keys=placed_memory, values=memory
        )

        hidden = graph.apply("Relu", graph.linear(tokens, f"{layer}.fc1"))
        change = graph.linear(hidden, f"{layer}.fc2")
        tokens = _add_and_norm(graph, f"{layer}.final_layer_norm", tokens, change)

    return graph.layer_norm(tokens, "model.decoder.layernorm")


def predicted(graph: Graph, tokens: Tensor) -> tuple[Tensor, Tensor]:
    """Returns each query's chance of each class, and its box as a centre and a size."""
    chances = graph.apply("Softmax", graph.linear(tokens, "class_labels_classifier"))

    hidden = graph.apply("Relu", graph.linear(tokens, "bbox_predictor.layers.0"))
    hidden = graph.apply("Relu", graph.linear(hidden, "bbox_predictor.layers.1"))
    boxes = graph.apply("Sigmoid", graph.linear(hidden, "bbox_predictor.layers.2"))
    return chances, boxes


def _attend(
    graph: Graph, layer: str, tokens: Tensor, queries: Tensor, keys: Tensor, values: Tensor
) -> Tensor:
    attended = graph.attention(
        graph.linear(queries, f"{layer}.q_proj"),
        graph.linear(keys, f"{layer}.k_proj"),
        graph.linear(values, f"{layer}.v_proj"),
        _HEADS,
    )
    change = graph.linear(attended, f"{layer}.out_proj")
    return _add_and_norm(graph, f"{layer}_layer_norm", tokens, change)


def _add_and_norm(graph: Graph, norm: str, tokens: Tensor, change: Tensor) -> Tensor:
    return graph.layer_norm(graph.apply("Add", tokens, change), norm)

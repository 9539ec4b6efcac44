"""Writes an adapted model as one ONNX file, with DETR and SigLIP in it."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from agenticvision.core.files import atomic_path
from agenticvision.core.libraries import quiet_transformers
from agenticvision.core.settings import settings
from agenticvision.vision.adapted.crops import crop_objects
from agenticvision.vision.adapted.extraction import DetrQueries, detr_heads
from agenticvision.vision.adapted.features import FEATURES_IDENTITY
from agenticvision.vision.adapted.model import AdaptedModel
from agenticvision.vision.encoders import SIGLIP
from agenticvision.vision.learning.files import INPUT, OUTPUTS, save_onnx, trace_to_onnx
from agenticvision.vision.learning.tensors import as_image_batch

_FEATURES = ("queries", "looks")
_QUERIES = 100
_LEAST_WEIGHTS_TO_SHRINK = 100_000
_GREATEST_STEP = 127


class _FeatureNetwork(nn.Module):
    """Does the work of `Extractor` in one network."""

    def __init__(self) -> None:
        import transformers

        super().__init__()
        self.queries_of = DetrQueries()
        self.detr = detr_heads()
        with quiet_transformers():
            self.tower: Any = transformers.SiglipVisionModel.from_pretrained(
                SIGLIP.fetch(), dtype="float32"
            )

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        image = as_image_batch(pixels)
        queries = self.queries_of(image)
        crops, crop_rows = crop_objects(image, queries, self.detr)

        # The tower takes no empty batch. The spare crop's vector becomes the row of zeros.
        spare = crops.new_zeros((1, *crops.shape[1:]))
        vectors = self.tower(torch.cat([crops, spare]) / 127.5 - 1).pooler_output
        vectors = nn.functional.normalize(vectors, dim=1)
        return queries, torch.cat([vectors[:-1], vectors[-1:] * 0])[crop_rows]


def feature_graph() -> Path:
    """Returns the part that all adapted models share. It is made once, and kept in the cache."""
    path = settings().cache / "weights" / f"{FEATURES_IDENTITY}.onnx"
    if not path.exists():
        with atomic_path(path) as partial:
            example = {INPUT: torch.zeros((1, 32, 128, 3), dtype=torch.uint8)}
            free_axes = {INPUT: {1: "height", 2: "width"}}
            trace_to_onnx(_FeatureNetwork(), example, _FEATURES, partial, free_axes)

            model = onnx.load(partial, format="protobuf")
            _store_as_bytes(model.graph)
            onnx.save(model, partial, format="protobuf")
    return path


def export_adapted(model: AdaptedModel, path: Path) -> None:
    heads = model.heads
    examples = {
        "query_vectors": torch.zeros(_QUERIES, heads.presence.in_features),
        "look_vectors": torch.zeros(_QUERIES, len(heads.mean_look)),
    }
    trace_to_onnx(heads, examples, OUTPUTS, path)

    # The two graphs name their inner values alike.
    head_graph = onnx.compose.add_prefix(
        onnx.load(path), "heads/", rename_inputs=False, rename_outputs=False
    )
    links = list(zip(_FEATURES, examples, strict=True))
    whole = onnx.compose.merge_models(onnx.load(feature_graph()), head_graph, links)
    save_onnx(whole, model.description, path)


def _store_as_bytes(graph: onnx.GraphProto) -> None:
    """Quarters the file. Any runtime turns the weights back into floats as it loads them."""
    unpacking = []
    for stored in list(graph.initializer):
        weights = numpy_helper.to_array(stored)
        if weights.size < _LEAST_WEIGHTS_TO_SHRINK or weights.ndim not in (2, 4):
            continue

        # A scale for each output, which is a kernel's first axis and a matrix's last.
        inputs = (1, 2, 3) if weights.ndim == 4 else (0,)
        scales = np.abs(weights).max(axis=inputs, keepdims=True).clip(1e-20) / _GREATEST_STEP
        steps = np.round(weights / scales).astype(np.int8)

        name = stored.name
        stored.CopyFrom(numpy_helper.from_array(steps, f"{name}.steps"))
        graph.initializer.append(numpy_helper.from_array(scales, f"{name}.scales"))
        unpacking += [
            helper.make_node("Cast", [f"{name}.steps"], [f"{name}.floats"], to=TensorProto.FLOAT),
            helper.make_node("Mul", [f"{name}.floats", f"{name}.scales"], [name]),
        ]

    nodes = [*unpacking, *graph.node]
    del graph.node[:]
    graph.node.extend(nodes)

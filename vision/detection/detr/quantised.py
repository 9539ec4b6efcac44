"""Runs DETR at 8 bits. A call takes one core, and any number of threads may call at once."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from safetensors.numpy import load_file

from agenticvision.vision.detection.detr import transformer
from agenticvision.vision.detection.detr.backbone import STRIDE, Backbone, padded
from agenticvision.vision.detection.found import FoundObject, at_input_size, objects_from
from agenticvision.vision.graphs import Graph
from agenticvision.vision.pixels import Floats, Pixels, resize, scaled_size, size_of

UNUSED_LABEL = "N/A"
"""DETR keeps outputs for COCO's unused category numbers."""
USUAL_CONFIDENCE = 0.7
"""DETR gives high confidences, also where it is wrong."""

_SHORT_SIDE = 800
_MAX_LONG_SIDE = 1333


class Answers(NamedTuple):
    """What DETR makes of an image. Each array has a row for each of its 100 queries.

    Attributes:
        vectors: Transformers' `last_hidden_state`, which the heads read.
        chances: Of each class, and last of "no object".
        boxes: Each as its centre and its size, in shares of the image.
    """

    vectors: Floats
    chances: Floats
    boxes: Floats


class QuantisedDetr:
    """A `Detector`: the default one, from its folder in the hub's cache."""

    usual_confidence = USUAL_CONFIDENCE
    takes_prompts = False
    gives_outlines = False
    is_light = True

    def __init__(self, folder: Path) -> None:
        all_labels = json.loads((folder / "config.json").read_text())["id2label"]
        self._labels = {
            int(index): name for index, name in all_labels.items() if name != UNUSED_LABEL
        }
        self.classes = list(self._labels.values())

        graph = Graph(load_file(folder / "model.safetensors"))
        image = graph.input("image", np.uint8, (1, "height", "width", 3))
        positions = graph.input("positions", np.float32, ("cells", transformer.WIDTH))

        memory = transformer.encoded(graph, Backbone(graph).features(image), positions)
        vectors = transformer.decoded(graph, memory, positions)
        self._session = graph.session(vectors, *transformer.predicted(graph, vectors))

    def answers(self, pixels: Pixels) -> Answers:
        pixels = _at_detr_size(pixels)
        columns, rows = (math.ceil(side / STRIDE) for side in size_of(pixels))
        positions = transformer.position_embedding(rows, columns)

        batches = self._session.run(None, {"image": padded(pixels)[None], "positions": positions})
        return Answers(*(batch[0] for batch in batches))

    def queries(self, pixels: Pixels) -> Floats:
        """Returns the vector of each query, for other heads than DETR's own."""
        return self.answers(pixels).vectors

    def detect(
        self, pixels: Pixels, confidence: float, prompts: Sequence[str] = ()
    ) -> list[FoundObject]:
        _, chances, boxes = self.answers(pixels)

        chances = chances[:, :-1]  # The last class is "no object".
        scores = chances.max(axis=1)
        indices = chances.argmax(axis=1)
        is_kept = (scores > confidence) & np.isin(indices, list(self._labels))

        centres, sizes = np.hsplit(boxes[is_kept], 2)
        corners = np.hstack([centres - sizes / 2, centres + sizes / 2])
        labels = [self._labels[index] for index in indices[is_kept]]
        return objects_from(labels, scores[is_kept], corners)


def _at_detr_size(pixels: Pixels) -> Pixels:
    """Scales an image as DETR's were scaled when it was tested.

    A small frame needs all of that enlarging, since DETR is poor at small objects.
    """
    pixels = at_input_size(pixels)
    size = size_of(pixels)
    factor = min(_SHORT_SIDE / min(size), _MAX_LONG_SIDE / max(size))
    new_size = scaled_size(size, factor)
    if factor < 1:
        return resize(pixels, *new_size)
    return np.asarray(cv2.resize(pixels, new_size, interpolation=cv2.INTER_LINEAR))

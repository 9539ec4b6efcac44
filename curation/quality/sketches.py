"""Keeps each image's sketch by its content hash, for the search for copies."""

from collections.abc import Sequence

import numpy as np

from agenticvision.curation.quality.measurements import MeasureTask
from agenticvision.engine.task import Item
from agenticvision.engine.vector_task import VectorTask
from agenticvision.vision.duplicates.sketch import Sketch
from agenticvision.vision.pixels import Floats, Pixels

_IDENTITY = "sketches-1"


class SketchTask(VectorTask):
    """It is not run beside the decoder, so that the store is written a batch at a time."""

    key = "sketch"
    uses_all_cores = False
    batch_size = 16
    stored_type = "u1"

    def __init__(self) -> None:
        super().__init__(_IDENTITY)

    def embed(self, images: Sequence[Pixels]) -> Floats:
        return np.array([Sketch.of(pixels).to_bytes() for pixels in images], np.float32)

    def sketch_of(self, content_hash: str) -> Sketch:
        """Returns the sketch of an image that the task has run on."""
        (values,) = next(self.store.in_pieces([content_hash]))
        return Sketch.from_bytes(values.astype(np.uint8))


class SketchInPassing(SketchTask):
    """Sketches only the images that are decoded anyway, which spares a later search that work."""

    def __init__(self) -> None:
        super().__init__()
        self._measuring = MeasureTask()

    def is_current(self, item: Item) -> bool:
        is_decoded = item.image is not None or not self._measuring.is_current(item)
        return not is_decoded or super().is_current(item)

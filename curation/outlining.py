"""Outlines the objects in bare boxes, for the steps that need shapes and change no label."""

import logging
import threading
import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agenticvision.storage.sample_state import fingerprint
from agenticvision.storage.vectors import vector_store
from agenticvision.vision.boxes import Box, pixel_slices
from agenticvision.vision.images import LoadedImage
from agenticvision.vision.segmenter import SAM, load_segmenter
from agenticvision.vision.silhouettes import Silhouette

logger = logging.getLogger(__name__)

_STORE = f"masks-{SAM.name}"
_BYTES = "u1"
_FLAT_WITHIN = 2  # Grey levels.


class Outliner:
    """Asks SAM, and keeps its masks by content hash. Several threads may call it."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._has_asked = False

    def silhouettes(self, image: LoadedImage, boxes: Sequence[Box]) -> list[Silhouette | None]:
        """Returns one for each box, or None where no whole object stands out in it.

        The boxes must lie inside the image. SAM is loaded only when one of them is new.

        Raises:
            WeightsUnavailableError: If SAM is needed, and cannot be had.
        """
        keys = {
            box: f"{image.content_hash} {fingerprint(box)}"
            for box in boxes
            if not _is_flat(image, box)
        }
        if not keys:
            return [None] * len(boxes)

        store = vector_store(_STORE, _BYTES)
        with self._turn:
            known = store.known(list(keys.values()))
            if new := [box for box in keys if keys[box] not in known]:
                for box, silhouette in zip(new, self._ask(image, new), strict=True):
                    store.add([keys[box]], _packed(silhouette.mask)[None])

        found = {box: _unpacked(store.get(key), box, image) for box, key in keys.items()}
        whole = {box: silhouette for box, silhouette in found.items() if silhouette.spans_its_box}
        return [whole.get(box) for box in boxes]

    def _ask(self, image: LoadedImage, boxes: Sequence[Box]) -> list[Silhouette]:
        if not self._has_asked:
            logger.warning(
                "Outlining the boxes with SAM, which takes seconds an image on a CPU, once. "
                "segment=False does without."
            )
            self._has_asked = True
        return list(load_segmenter(SAM.name).silhouettes(image.pixels, boxes))


def _is_flat(image: LoadedImage, box: Box) -> bool:
    """A box of one colour has no outline inside it."""
    crop = image.pixels[pixel_slices(box, image.width, image.height)]
    return not crop.size or bool(np.ptp(crop, axis=(0, 1)).max() <= _FLAT_WITHIN)


def _packed(mask: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Returns it as a vector of bytes, in the type that the store takes."""
    return np.frombuffer(zlib.compress(mask.tobytes()), np.uint8).astype(np.float32)


def _unpacked(vector: NDArray[np.float32] | None, box: Box, image: LoadedImage) -> Silhouette:
    assert vector is not None, "every mask has been stored"
    size = image.width, image.height
    rows, _ = pixel_slices(box, *size)

    values = np.frombuffer(zlib.decompress(vector.astype(np.uint8).tobytes()), bool)
    return Silhouette(values.reshape(rows.stop - rows.start, -1), box, size)

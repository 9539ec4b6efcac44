"""Keeps each image's look by its content hash, and reads looks back a batch at a time."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy.spatial import KDTree

from agenticvision.engine.vector_task import VectorTask
from agenticvision.storage.samples import in_chunks
from agenticvision.storage.vectors import vector_store
from agenticvision.vision.pixels import Floats, Pixels
from agenticvision.vision.regions import Region
from agenticvision.vision.viewpoints import colours_in, look_of, look_without

BATCH_SIZE = 2048
"""So many looks are compared each with each."""

_IDENTITY = "viewpoint-edges-1"
_SORTING_COLOURS = 12


class LookTask(VectorTask):
    """Describes each image for the search for scenes. It needs no model."""

    key = "look"
    light = True

    def __init__(self) -> None:
        super().__init__(_IDENTITY)

    def embed(self, images: Sequence[Pixels]) -> Floats:
        return np.stack([look_of(pixels) for pixels in images])


class Looks:
    """The looks of a list of frames, by their rows in it. A frame that is unreadable has none."""

    def __init__(
        self, hashes: Sequence[str | None], regions: Mapping[int, Region] | None = None
    ) -> None:
        self._hashes = hashes
        self._regions = regions or {}
        self._store = vector_store(_IDENTITY)

    def ignoring(self, regions: Mapping[int, Region]) -> "Looks":
        """Returns the same looks, without what these rows show in their regions."""
        return Looks(self._hashes, regions)

    def readable(self, rows: Sequence[int]) -> list[int]:
        return [row for row in rows if self._hashes[row]]

    def at(self, rows: Sequence[int]) -> Floats:
        """Returns a look for each of these readable rows."""
        hashes = [str(self._hashes[row]) for row in rows]
        looks = np.concatenate(list(self._store.in_pieces(hashes)))
        for index, row in enumerate(rows):
            if region := self._regions.get(row):
                looks[index] = look_without(looks[index], region)
        return looks

    def batches(self, rows: Sequence[int]) -> Iterator[list[int]]:
        """Yields batches in which frames that look alike are likely to meet.

        Too many for one batch come twice: in the order given, and sorted by their colours.
        """
        rows = self.readable(rows)
        yield from in_chunks(rows, BATCH_SIZE)
        if len(rows) <= BATCH_SIZE:
            return

        points = [self._few_colours(chunk) for chunk in in_chunks(rows, BATCH_SIZE)]
        order = KDTree(np.concatenate(points)).indices
        yield from in_chunks((rows[index] for index in order), BATCH_SIZE)

    def _few_colours(self, rows: Sequence[int]) -> Floats:
        colours = colours_in(self.at(rows))
        rng = np.random.default_rng(0)
        return colours @ rng.standard_normal((colours.shape[1], _SORTING_COLOURS), np.float32)

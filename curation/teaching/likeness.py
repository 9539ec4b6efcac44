"""Which frames are near copies of each other, and how alike any two look."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import fiftyone as fo
import numpy as np
from bson import ObjectId

from agenticvision.curation.cleaning.copies import copies_among
from agenticvision.curation.cleaning.kinship import read_kinship
from agenticvision.curation.scenes.grouping import group_scenes
from agenticvision.curation.scenes.neighbours import look_alikes, timelines_of
from agenticvision.storage.samples import in_chunks
from agenticvision.storage.selections import select_ids
from agenticvision.vision.pixels import Floats
from agenticvision.vision.viewpoints import sketches_of

_FEWEST_TO_TELL_APART = 6  # In a smaller scene, no frame stands out as more alike than the rest.


class Likeness:
    """Relates some images.

    Near copies are the same picture, frames of one scene that are moments apart, and look-alikes
    in a scene whose frames have no order. That is what `split` keeps on one side of a gap.
    """

    def __init__(self, dataset: fo.Dataset, ids: Iterable[ObjectId]) -> None:
        ordered = sorted(ids)
        kinship = read_kinship(dataset, ordered, copies_among(select_ids(dataset, ordered)).groups)
        self._footage = kinship.footage
        self._ids = [frame.id for frame in kinship.footage.frames]
        self._rows = {key: row for row, key in enumerate(self._ids)}

        self._groups: dict[int, list[Iterable[int]]] = defaultdict(list)
        self._join([*kinship.copies, *kinship.transformed])
        for scene in group_scenes(kinship.footage):
            self._add_scene(scene)

    def near_copies(self, ids: Iterable[ObjectId]) -> set[ObjectId]:
        """Returns these images, with the near copies of each."""
        given = set(ids)
        rows = {self._rows[key] for key in given if key in self._rows}
        near = {other for row in rows for group in self._groups[row] for other in group}
        return given | {self._ids[row] for row in near}

    def sketches(self, ids: Sequence[ObjectId]) -> Floats:
        """Returns a row for each readable image. The more alike two look, the nearer their rows."""
        looks = self._footage.looks
        chunks = in_chunks(self._rows[key] for key in ids)
        return np.concatenate([sketches_of(looks.at(rows)) for rows in chunks])

    def readable(self) -> set[ObjectId]:
        return {self._ids[row] for row in self._footage.looks.readable(self._footage.rows)}

    def _add_scene(self, scene: list[int]) -> None:
        unordered = set(scene)
        for timeline in timelines_of(self._footage, scene):
            positions = timeline.positions
            starts = np.searchsorted(positions, positions - timeline.reach, "left")
            ends = np.searchsorted(positions, positions + timeline.reach, "right")
            for row, start, end in zip(timeline.rows.tolist(), starts, ends, strict=True):
                self._groups[row].append(timeline.rows[start:end])
            unordered.difference_update(timeline.rows.tolist())

        if len(unordered) < _FEWEST_TO_TELL_APART:
            self._join([sorted(unordered)])
        else:
            self._join(look_alikes(self._footage, sorted(unordered)).tolist())

    def _join(self, groups: Iterable[Sequence[int]]) -> None:
        for group in groups:
            for row in group:
                self._groups[row].append(group)

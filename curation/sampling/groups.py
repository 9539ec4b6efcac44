"""Which samples are so alike that they must not be on two sides of a split."""

import re
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from agenticvision.curation.augmentation.originals import roots_of
from agenticvision.storage.database import Document
from agenticvision.storage.fields import RECIPE_FIELD

GROUPINGS = ("video", "camera_day", "duplicates")

_FIELDS = ("filepath", "video_filepath", "pdf_filepath", "camera", "captured_at", RECIPE_FIELD)
_ROBOFLOW_COPY = re.compile(r"(?P<original>.+)\.rf\.[\da-f]{32}")


class Grouper:
    """Joins samples that have something in common, directly or through others.

    Attributes:
        reads: The fields that `add` needs.
    """

    def __init__(self, by: Sequence[str], duplicates: Sequence[Sequence[str]]) -> None:
        """`by` names groupings or fields, and `duplicates` has the ids of each set of copies."""
        self.reads = [*_FIELDS, *by]
        self._by = by
        self._set_of_copies = {
            sample_id: number for number, ids in enumerate(duplicates) for sample_id in ids
        }
        self._count = 0
        self._first_with_key: dict[str, int] = {}
        self._links_from = array("q")
        self._links_to = array("q")

    def add(self, sample: Document) -> None:
        for key in self._keys_of(sample):
            self._links_from.append(self._count)
            self._links_to.append(self._first_with_key.setdefault(key, self._count))
        self._count += 1

    def group_numbers(self) -> list[int]:
        """Returns the group of each sample, in the order in which they were added."""
        if not self._count:
            return []
        ends = np.asarray(self._links_from), np.asarray(self._links_to)
        links = coo_array((np.ones(len(self._links_to), bool), ends), (self._count, self._count))
        _, numbers = connected_components(links, directed=False)
        return numbers.tolist()

    def _keys_of(self, sample: Document) -> Iterator[str]:
        """Samples that share any one key are in one group."""
        yield from roots_of(sample)

        set_of_copies = self._set_of_copies.get(str(sample["_id"]))
        if set_of_copies is not None:
            yield f"copies {set_of_copies}"

        for name in self._by:
            value = _value_of(sample, name)
            if value is not None:
                yield f"{name}={value!r}"


def _value_of(sample: Document, grouping: str) -> object:
    if grouping == "video":
        return sample.get("video_filepath") or sample.get("pdf_filepath")

    if grouping == "camera_day":
        captured_at = sample.get("captured_at")
        return (sample.get("camera"), captured_at.date()) if captured_at else None

    if grouping == "duplicates":  # Roboflow's flipped and cropped copies share a name.
        copy = _ROBOFLOW_COPY.fullmatch(Path(sample["filepath"]).stem)
        return copy["original"] if copy else None

    value = sample.get(grouping)
    return value.get("label", value) if isinstance(value, dict) else value

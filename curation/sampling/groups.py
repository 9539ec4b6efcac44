"""Which samples are so alike that they must not be on two sides of a split."""

import re
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path

from scipy.cluster.hierarchy import DisjointSet

from agenticvision.curation.augmentation.originals import roots_of
from agenticvision.storage.database import Document
from agenticvision.storage.fields import RECIPE_FIELD

GROUPINGS = ("video", "camera_day", "duplicates")
FIELDS = ("filepath", "video_filepath", "pdf_filepath", "camera", "captured_at", RECIPE_FIELD)
"""Those that the groupings read."""

_ROBOFLOW_COPY = re.compile(r"(.+)\.rf\.[\da-f]{32}")


def groups_of(
    rows: Sequence[Document], by: Sequence[str], copies: Sequence[Sequence[str]]
) -> list[list[Document]]:
    """`copies` are the ids of each set of duplicates."""
    sets = {member: number for number, group in enumerate(copies) for member in group}
    joined, first = DisjointSet(range(len(rows))), dict[Hashable, int]()
    for index, row in enumerate(rows):
        for tie in _ties(row, by, sets.get(str(row["_id"]))):
            joined.merge(first.setdefault(tie, index), index)
    return [[rows[index] for index in members] for members in sorted(map(sorted, joined.subsets()))]


def _ties(row: Document, by: Sequence[str], duplicates: int | None) -> Iterator[Hashable]:
    yield from roots_of(row)
    values: list[tuple[str, object]] = [("copies", duplicates)]
    for name in by:
        if name == "video":
            value = row.get("video_filepath") or row.get("pdf_filepath")
        elif name == "camera_day":
            value = row.get("captured_at") and (row.get("camera"), row["captured_at"].date())
        elif name == "duplicates":  # Roboflow's flipped and cropped copies share a name.
            value = (copy := _ROBOFLOW_COPY.fullmatch(Path(row["filepath"]).stem)) and copy[1]
        else:
            value = row.get(name)
        values.append((name, value.get("label", value) if isinstance(value, dict) else value))
    yield from ((name, repr(value)) for name, value in values if value is not None)

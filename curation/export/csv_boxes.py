"""A CSV list of boxes, in pixels."""

import csv
from pathlib import Path

from agenticvision.curation.export.attributes import (
    CONFIDENCE,
    GROUP_ID,
    TRACK_ID,
    attribute_text,
)
from agenticvision.curation.export.images import ExportedImage
from agenticvision.curation.export.labels import ImageLabels, LabelledObject
from agenticvision.curation.export.losses import ALL_ATTRIBUTES, Feature
from agenticvision.curation.export.spool import Spool
from agenticvision.curation.export.writer import Writer
from agenticvision.storage.database import Document

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_COLUMNS = ("filename", "split", "width", "height", "class", *_CORNERS)
_ATTRIBUTES = "attributes"
_OPTIONAL_COLUMNS = (CONFIDENCE, TRACK_ID, GROUP_ID, _ATTRIBUTES)
_FORMULA_STARTS = ("=", "+", "-", "@", "'")


class TableWriter(Writer):
    """Writes a row for each box, and one with empty cells for an image that has no objects."""

    holds = (Feature.BOXES, *ALL_ATTRIBUTES)

    def __init__(self, root: Path, classes: dict[str, int]) -> None:
        super().__init__(root, classes)
        self._rows = Spool(root, self.resources)
        self._filled_columns: set[str] = set()

    def add(self, image: ExportedImage, labels: ImageLabels | None) -> None:
        if labels is None:
            return

        image_cells = {
            "filename": image.path.relative_to(self.root).as_posix(),
            "split": image.split,
            "width": image.width,
            "height": image.height,
        }
        for box_cells in list(map(_cells_of, labels.objects)) or [{}]:
            self._rows.append(image_cells | box_cells)
            self._filled_columns.update(box_cells)

    def finish(self) -> None:
        optional = [name for name in _OPTIONAL_COLUMNS if name in self._filled_columns]
        with (self.root / "annotations.csv").open("w", encoding="utf-8-sig", newline="") as file:
            table = csv.DictWriter(file, [*_COLUMNS, *optional])
            table.writeheader()
            table.writerows(self._rows)


def _cells_of(labelled: LabelledObject) -> Document:
    cells: Document = {"class": _as_text(labelled.label)}
    cells |= zip(_CORNERS, (round(value, 2) for value in labelled.corners), strict=True)

    attributes = labelled.attributes
    numbers = {CONFIDENCE: attributes.confidence, TRACK_ID: attributes.track}
    numbers[GROUP_ID] = attributes.group
    cells |= {name: value for name, value in numbers.items() if value is not None}

    # One cell of JSON keeps their types, and cannot clash with a column or pass for a formula.
    if others := attributes.by_name(without=numbers):
        cells[_ATTRIBUTES] = attribute_text(others)
    return cells


def _as_text(label: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{label}" if label.lstrip().startswith(_FORMULA_STARTS) else label

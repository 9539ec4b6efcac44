"""A CSV list of boxes, in pixels."""

import csv
from pathlib import Path

from agenticvision.curation.export.images import ExportedImage
from agenticvision.curation.export.writer import Writer

_IMAGE_COLUMNS = ("filename", "split", "width", "height")
_BOX_COLUMNS = ("class", "xmin", "ymin", "xmax", "ymax")
_FORMULA_STARTS = ("=", "+", "-", "@", "'")


class TableWriter(Writer):
    """Writes a row for each box, and one with empty cells for an image that has no objects."""

    def __init__(self, root: Path, classes: dict[str, int]) -> None:
        super().__init__(root, classes)
        file = (root / "annotations.csv").open("w", encoding="utf-8-sig", newline="")
        self._table = csv.writer(self.resources.enter_context(file))
        self._table.writerow([*_IMAGE_COLUMNS, *_BOX_COLUMNS])

    def add(self, image: ExportedImage) -> int:
        filename = image.path.relative_to(self.root).as_posix()
        image_cells = (filename, image.split, image.width, image.height)
        if image.labels is not None and not image.objects:
            self._table.writerow([*image_cells, *("" for _ in _BOX_COLUMNS)])

        for labelled in image.objects:
            left, top, width, height = image.in_pixels(labelled.box)
            corners = (round(value, 2) for value in (left, top, left + width, top + height))
            self._table.writerow([*image_cells, _as_text(labelled.label), *corners])
        return len(image.objects)


def _as_text(label: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{label}" if label.lstrip().startswith(_FORMULA_STARTS) else label

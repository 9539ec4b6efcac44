"""A CSV list of boxes, in pixels."""

import csv
from pathlib import Path

from agenticvision.curation.export.images import Picture
from agenticvision.curation.export.writer import Writer

_HEADER = ("filename", "split", "width", "height", "class", "xmin", "ymin", "xmax", "ymax")


class TableWriter(Writer):
    def __init__(self, root: Path, classes: dict[str, int]) -> None:
        super().__init__(root, classes)
        self._rows: list[tuple[object, ...]] = [_HEADER]

    def add(self, picture: Picture) -> int:
        name = picture.path.relative_to(self.root).as_posix()
        image = (name, picture.split, picture.width, picture.height)
        if picture.labels is not None and not picture.things:
            self._rows.append((*image, *[""] * 5))
        for thing in picture.things:
            left, top, width, height = picture.in_pixels(thing.box)
            corners = (round(value, 2) for value in (left, top, left + width, top + height))
            self._rows.append((*image, _as_text(thing.label), *corners))
        return len(picture.things)

    def finish(self) -> None:
        with (self.root / "annotations.csv").open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(self._rows)


def _as_text(label: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{label}" if label.lstrip().startswith(("=", "+", "-", "@", "'")) else label

"""DOTA's text, which is also Roboflow's "YOLOv5 Oriented Bounding Boxes".

There is a file for each image. A line has four corners in pixels, the class and its difficulty.
"""

import re
from pathlib import Path

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.formats.yolo import note_source
from agenticvision.curation.ingest.readers.formats.yolo_legends import Legend, Legends
from agenticvision.curation.ingest.readers.records import numbers_in
from agenticvision.curation.ingest.readers.shapes import Shape, paired
from agenticvision.curation.ingest.readers.sniffing import (
    NUMBER,
    in_folders_of,
    opens_like,
)

_LABELS_FOLDER = "labeltxt"
_HEADER_LINE = re.compile(r"\s*(imagesource|gsd|acquisition dates)\s*:.*", re.IGNORECASE)
_LINE = re.compile(rf'({NUMBER}\s+){{8}}(?!{NUMBER}(\s|$))[^\s"].*')
_CORNER_VALUES = 8
_DIFFICULTIES = ("0", "1", "2")  # The devkit gives 2 to an object that its tiling has cut.


def read_dota(delivery: Delivery) -> None:
    paths = delivery.untouched(".txt")
    by_content = set(in_folders_of(paths, lambda path: _is_evident(delivery, path)))
    legends = Legends(delivery)
    for path in paths:
        if _is_in_labels_folder(path) or path in by_content:
            _read_file(delivery, path, legends.nearest(path.parent))


def _is_in_labels_folder(path: Path) -> bool:
    return any(folder.casefold().startswith(_LABELS_FOLDER) for folder in path.parts[-3:-1])


def _is_evident(delivery: Delivery, path: Path) -> bool:
    has_form = opens_like(path, _LINE) or opens_like(path, _HEADER_LINE)
    return has_form and bool(delivery.candidates(path.name, path))


def _read_file(delivery: Delivery, path: Path, legend: Legend) -> None:
    """Roboflow's data.yaml gives the order of the classes, and the licence."""
    if not (delivery.candidates(path.name, path) or opens_like(path, _LINE)):
        return  # A README, or a list of classes.
    with delivery.reading(path, "DOTA text"):
        lines = ["" if _HEADER_LINE.fullmatch(line) else line for line in delivery.lines(path)]
        delivery.add_classes(legend.names.values())
        if image := delivery.attach_lines(path, lines, _shape, in_pixels=True):
            note_source(delivery, legend, image)


def _shape(line: str) -> Shape:
    cells = line.split()
    words = cells[_CORNER_VALUES:]
    if not words:
        raise ValueError(f"expected 8 numbers and a class, found {len(cells)} values")

    attributes = {}
    if len(words) > 1 and words[-1] in _DIFFICULTIES:
        attributes["difficult"] = words.pop() != "0"
    corners = paired(numbers_in(cells[:_CORNER_VALUES]))
    return Shape.oriented(" ".join(words), corners, **attributes)

"""VisDrone's text: a file for each image or sequence, with a box in pixels on each line."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.formats.mot import (
    Row,
    frame_labels,
    has_tracks,
    read_rows,
)
from agenticvision.curation.ingest.readers.layout_names import split_in_name
from agenticvision.curation.ingest.readers.records import cells_in, numbers_in
from agenticvision.curation.ingest.readers.sequences import Footage
from agenticvision.curation.ingest.readers.shapes import Shape
from agenticvision.curation.ingest.readers.sniffing import first_lines, in_folders_of
from agenticvision.storage.shapes import TRACK

_CLASSES = (
    *("ignored regions", "pedestrian", "people", "bicycle", "car", "van", "truck", "tricycle"),
    *("awning-tricycle", "bus", "motor", "others"),
)
_TARGET_CLASSES = _CLASSES[1:-1]
_VALUES_ON_A_LINE = 8
_GRADES = (-1, 0, 1, 2)  # Of truncation and occlusion. A detector's results have -1.


def read_visdrone(delivery: Delivery) -> None:
    paths = delivery.untouched(".txt")
    sequences = [path for path in paths if _is_of_a_sequence(path)]
    footage = Footage(delivery)
    for path in in_folders_of(sequences, has_tracks):
        with delivery.reading(path, "VisDrone text"):
            _read_sequence(delivery, footage, path)

    files = in_folders_of(paths, lambda path: _is_of_an_image(delivery, path))
    for path in files:
        if delivery.candidates(path.name, path) or _has_boxes(path):
            with delivery.reading(path, "VisDrone text"):
                _read_image(delivery, path)

    if files or sequences:
        _note_splits(delivery)


def _is_of_a_sequence(path: Path) -> bool:
    """These files look like MOT's, but number their classes otherwise."""
    is_among_annotations = path.parent.name.casefold() == "annotations"
    return is_among_annotations and path.parent.with_name("sequences").is_dir()


def _is_of_an_image(delivery: Delivery, path: Path) -> bool:
    return _has_boxes(path) and bool(delivery.candidates(path.name, path))


def _has_boxes(path: Path) -> bool:
    """Whether any of a file's first lines is one of VisDrone's. YOLO's have no whole pixels."""
    for line in first_lines(path):
        with suppress(ValueError):
            *box, score, class_id, truncation, occlusion = numbers_in(cells_in(line))
            has_grades = truncation in _GRADES and occlusion in _GRADES
            has_class = class_id in range(len(_CLASSES)) and 0 <= score <= 1
            if len(box) == 4 and min(box[2:]) > 1 and has_grades and has_class:
                return True
    return False


def _read_image(delivery: Delivery, path: Path) -> None:
    """The format has no comments, so a spreadsheet's #VALUE! must not pass for one."""
    delivery.add_classes(_TARGET_CLASSES)
    lines = [",".join(cells_in(line.replace("#", ""))) for line in delivery.lines(path)]
    delivery.attach_lines(path, lines, _line_shape, in_pixels=True)


def _read_sequence(delivery: Delivery, footage: Footage, path: Path) -> None:
    delivery.add_classes(_TARGET_CLASSES)
    labels = frame_labels(delivery, path, *read_rows(delivery, path), _tracked_shape)
    footage.attach(footage.find(path.parent.parent, [path.stem], or_only=False), labels)


def _note_splits(delivery: Delivery) -> None:
    """The downloads unpack to folders such as VisDrone2019-DET-test-dev."""
    for image in delivery.images:
        downloads = (folder for folder in image.parents if "visdrone" in folder.name.casefold())
        download = next(downloads, None)
        if download and (split := split_in_name(download)):
            delivery.splits.setdefault(image, split)


def _line_shape(line: str) -> Shape:
    cells = cells_in(line)
    if len(cells) != _VALUES_ON_A_LINE:
        raise ValueError(f"expected 8 numbers, found {len(cells)}")
    return _shape(numbers_in(cells))


def _tracked_shape(row: Row) -> Shape:
    shape = _shape(row[2:])
    track = {TRACK: int(row.track)} if row.track >= 0 else {}
    return replace(shape, attributes=shape.attributes | track)


def _shape(values: Sequence[float]) -> Shape:
    left, top, width, height, score, class_id, truncation, occlusion = values
    if class_id not in range(len(_CLASSES)):
        raise ValueError(f"class {class_id:g} is not one of VisDrone's, which go from 0 to 11")

    attributes: dict[str, Any] = {}
    if score == 0 or class_id == 0:
        attributes["iscrowd"] = 1
    elif score != 1:
        attributes["confidence"] = score
    if min(truncation, occlusion) >= 0:
        attributes |= {"truncation": truncation, "occlusion": int(occlusion)}
    return Shape(_CLASSES[int(class_id)], (left, top, width, height), attributes)

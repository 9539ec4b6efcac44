"""Two text formats with corners in pixels: keras-yolo3's list, and the OIDv4 toolkit's files."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.layout_names import split_in_name
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.records import numbers_in, read_objects
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape
from agenticvision.curation.ingest.readers.sniffing import NUMBER, in_folders_of, opens_like

_KERAS_LINE = re.compile(r"(?P<name>.+?\.[A-Za-z]{3,4})(\s+(?P<boxes>[-\d].*))?")
_KERAS_LINE_WITH_BOX = re.compile(rf".+?\.[A-Za-z]{{3,4}}\s+({NUMBER},){{4}}\d+(\s.*)?")
_KERAS_CLASS_LISTS = ("_classes.txt", "classes.txt")
_TOOLKIT_FOLDER = "Label"
_TOOLKIT_LINE = re.compile(rf"[^\W\d].*?(\s{NUMBER}){{4}}")


def read_keras_yolo(delivery: Delivery) -> None:
    """Each line has an image, and then `left,top,right,bottom,class` for each of its boxes."""
    for path in delivery.untouched(".txt"):
        if not delivery.names.namesakes(path.name) and opens_like(path, _KERAS_LINE_WITH_BOX):
            with delivery.reading(path, "list of boxes"):
                _read_keras_list(delivery, path)


def read_oid_toolkit(delivery: Delivery) -> None:
    """Each image has a file under Label/, with a class and two corners on each line."""
    paths = [path for path in delivery.untouched(".txt") if path.parent.name == _TOOLKIT_FOLDER]
    for path in in_folders_of(paths, _is_toolkits):
        with delivery.reading(path, "text"):
            delivery.attach_lines(path, delivery.lines(path), _toolkit_box, in_pixels=True)


def _read_keras_list(delivery: Delivery, path: Path) -> None:
    delivery.understood.add(path)
    parse = partial(_keras_box, _keras_classes(delivery, path))
    problems = Problems(delivery, path)
    for number, line in enumerate(delivery.lines(path), 1):
        if match := _KERAS_LINE.fullmatch(line.strip()):
            name = match["name"]
            shapes, is_partial = read_objects(problems, name, (match["boxes"] or "").split(), parse)
            image = delivery.attach(name, Annotation(path, shapes, in_pixels=True), is_partial)
            if image and (split := split_in_name(path)):
                delivery.splits.setdefault(image, split)
        elif line.strip():
            problems.report(f"line {number}: expected an image, and then its boxes")


def _keras_classes(delivery: Delivery, path: Path) -> dict[int, str]:
    for listing in map(path.with_name, _KERAS_CLASS_LISTS):
        if listing in delivery.files:
            delivery.understood.add(listing)
            lines = enumerate(delivery.lines(listing))
            names = {index: line for index, line in lines if line.strip()}
            delivery.add_classes(names.values())
            return names
    delivery.skip(path, "no _classes.txt beside it names its classes, so they are numbers")
    return {}


def _keras_box(names: Mapping[int, str], text: str) -> list[Shape]:
    *corners, index = text.split(",")
    if not index.isdecimal() or (names and int(index) not in names):
        raise ValueError(f"class {index} is not in the class list")
    return [_box(names.get(int(index), index), corners)]


def _is_toolkits(path: Path) -> bool:
    """YOLO's lines may start with a name too, but are in shares of the image."""
    return opens_like(path, _TOOLKIT_LINE) and opens_like(path, re.compile(r".*\s[1-9]\d+(\.\d*)?"))


def _toolkit_box(line: str) -> Shape:
    label, *corners = line.rsplit(maxsplit=4)
    return _box(label, corners)


def _box(label: str, corners: Sequence[str]) -> Shape:
    if len(corners) != 4:
        raise ValueError(f"expected four numbers and a class, found {len(corners) + 1} values")
    left, top, right, bottom = numbers_in(corners)
    if right < left or bottom < top:
        raise ValueError("the box ends before it starts")
    return Shape(label, (left, top, right - left, bottom - top))

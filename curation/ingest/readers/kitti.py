"""KITTI text: a file for each image, with 15 values on a line, and corners in pixels."""

import re
from pathlib import Path

from pydantic import FiniteFloat, TypeAdapter

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.shapes import Shape

_KITTI_LINE = re.compile(r"\s*[^\d\s.+-]\S*(\s+[-+\d.e]+){14,15}\s*")
_NUMBERS = TypeAdapter(list[FiniteFloat])
_NUMBERS_ON_A_LINE = 14  # A detector's results have its confidence after them.


def read_kitti(delivery: Delivery) -> None:
    paths = []
    folders = set()
    for path in delivery.with_suffix(".txt"):
        if delivery.candidates(path.name, path):
            with delivery.reading(path, "text"):
                first_line = next(filter(str.strip, _lines_of(path)), "")
                paths.append(path)
                if _KITTI_LINE.fullmatch(first_line):
                    folders.add(path.parent)
    if not folders:
        return

    # An empty file does not show its format, so its folder decides.
    for path in paths:
        if path.parent in folders:
            with delivery.reading(path, "text"):
                delivery.attach_lines(path, _lines_of(path), _shape, in_pixels=True)


def _lines_of(path: Path) -> list[str]:
    return path.read_text("utf-8-sig").splitlines()


def _shape(line: str) -> Shape:
    label, *texts = line.split()
    if len(texts) not in (_NUMBERS_ON_A_LINE, _NUMBERS_ON_A_LINE + 1):
        raise ValueError(f"expected 14 numbers after the class, found {len(texts)}")

    values = _NUMBERS.validate_python(texts)
    left, top, right, bottom = values[3:7]
    attributes = {
        "truncation": values[0],
        "occlusion": int(values[1]),
        "alpha": values[2],
        "dimensions": values[7:10],
        "location": values[10:13],
        "rotation_y": values[13],
    }
    if len(values) > _NUMBERS_ON_A_LINE:
        attributes["confidence"] = values[-1]
    return Shape(label, (left, top, right - left, bottom - top), attributes)

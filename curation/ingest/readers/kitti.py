"""KITTI text: a file for each image, with 15 values on a line, and corners in pixels."""

import re
from pathlib import Path

from pydantic import FiniteFloat, TypeAdapter

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.shapes import Shape

_FIRST_LINE = re.compile(r"\s*[^\d\s.+-]\S*(\s+[-+\d.e]+){14,15}\s*")
_numbers = TypeAdapter(list[FiniteFloat]).validate_python


def read_kitti(delivery: Delivery) -> None:
    texts: dict[Path, list[str]] = {}
    for path in delivery.with_suffix(".txt"):
        if delivery.candidates(path.name, path):
            with delivery.reading(path, "text"):
                texts[path] = path.read_text("utf-8-sig").splitlines()
    starts = {path: next(filter(str.strip, lines), "") for path, lines in texts.items()}
    # An empty file does not show its format, so its folder decides.
    folders = {path.parent for path, start in starts.items() if _FIRST_LINE.fullmatch(start)}
    for path, lines in texts.items():
        if path.parent in folders:
            delivery.attach_lines(path, lines, _shape, in_pixels=True)


def _shape(line: str) -> Shape:
    label, *rest = line.split()
    if len(rest) not in (14, 15):
        raise ValueError(f"expected 14 numbers after the class, found {len(rest)}")
    values = _numbers(rest)
    left, top, right, bottom = values[3:7]
    attributes = {
        "truncation": values[0],
        "occlusion": int(values[1]),
        "alpha": values[2],
        "dimensions": values[7:10],
        "location": values[10:13],
        "rotation_y": values[13],
    }
    if values[14:]:
        attributes["confidence"] = values[14]
    return Shape(label, (left, top, right - left, bottom - top), attributes)

"""KITTI text: a file for each image, with 15 values on a line, and corners in pixels."""

import re
from contextlib import suppress
from functools import partial
from itertools import takewhile
from typing import Any

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.records import finite_number
from agenticvision.curation.ingest.readers.shapes import Shape
from agenticvision.curation.ingest.readers.written_numbers import WrittenNumbers

_NUMBER = re.compile(r"[-+]?([\d.,]+(e[-+]?\d+)?|nan|inf|none|null)", re.IGNORECASE)
_NUMBERS_ON_A_LINE = 14  # A detector's results have its confidence after them.
_LINES_TO_LOOK_AT = 5
_OCCLUSION_LEVELS = (-1, 0, 1, 2, 3)
_LARGEST_SHARE = 2
_CORNERS = {"left": 3, "top": 4, "right": 5, "bottom": 6}
_SINGLE_VALUES = {"truncation": 0, "occlusion": 1, "alpha": 2, "rotation_y": 13, "confidence": 14}
_TRIPLES = {"dimensions": slice(7, 10), "location": slice(10, 13)}


def read_kitti(delivery: Delivery) -> None:
    paths = []
    folders = set()
    for path in delivery.untouched(".txt"):
        if delivery.candidates(path.name, path):
            with delivery.reading(path, "text"):
                is_known = path.parent in folders
                if not is_known and _looks_like_kitti(delivery.lines(path)):
                    folders.add(path.parent)
                paths.append(path)

    # An empty file does not show its format, so its folder decides.
    for path in paths:
        if path.parent in folders:
            with delivery.reading(path, "text"):
                lines = delivery.lines(path)
                numbers = WrittenNumbers(text for line in lines for text in _split(line)[1])
                delivery.attach_lines(path, lines, partial(_shape, numbers), in_pixels=True)


def _looks_like_kitti(lines: list[str]) -> bool:
    first_lines = [line for line in lines if line.strip()][:_LINES_TO_LOOK_AT]
    return any(_is_kitti_line(*_split(line)) for line in first_lines)


def _is_kitti_line(label: str, texts: list[str]) -> bool:
    if len(texts) - _NUMBERS_ON_A_LINE not in (0, 1) or label.endswith(":"):
        return False
    if not _NUMBER.fullmatch(label):
        return all(map(_NUMBER.fullmatch, texts))

    # YOLO's polygon of seven points is as long, but is in shares of the image.
    left, top, right, bottom = (finite_number(texts[at]) or 0 for at in _CORNERS.values())
    is_level = finite_number(texts[_SINGLE_VALUES["occlusion"]]) in _OCCLUSION_LEVELS
    return is_level and left < right and top < bottom and min(right, bottom) > _LARGEST_SHARE


def _split(line: str) -> tuple[str, list[str]]:
    """Returns the class, which some tools write with spaces or in quotes, and what follows it."""
    words = line.split()
    label = words[:1] + list(takewhile(lambda word: not _NUMBER.fullmatch(word), words[1:]))
    return " ".join(label).strip('"'), words[len(label) :]


def _shape(numbers: WrittenNumbers, line: str) -> Shape:
    label, texts = _split(line)
    if len(texts) - _NUMBERS_ON_A_LINE not in (0, 1):
        raise ValueError(f"expected 14 numbers after the class, found {len(texts)}")

    left, top, right, bottom = (numbers.parse(texts[at], name) for name, at in _CORNERS.items())
    return Shape(label, (left, top, right - left, bottom - top), _attributes(numbers, texts))


def _attributes(numbers: WrittenNumbers, texts: list[str]) -> dict[str, Any]:
    """A value that a converter did not know, such as "nan", is left out, and the box is kept."""
    attributes: dict[str, Any] = {}
    for name, position in _SINGLE_VALUES.items():
        with suppress(ValueError, IndexError):
            attributes[name] = numbers.parse(texts[position], name)
    for name, positions in _TRIPLES.items():
        with suppress(ValueError):
            attributes[name] = [numbers.parse(text, name) for text in texts[positions]]

    if "occlusion" in attributes:
        attributes["occlusion"] = int(attributes["occlusion"])
    return attributes

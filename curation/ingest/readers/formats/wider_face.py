"""WIDER FACE's lists: an image's name, how many faces it has, and then a line for each."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.layout_names import split_in_name
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.records import numbers_in, read_objects
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape
from agenticvision.curation.ingest.readers.sniffing import NUMBER, opening_of

_OPENING = re.compile(
    rf"\s*\S.*\.(jpe?g|png)\s*\n\s*\d+\s*\n\s*({NUMBER}[ \t]+){{9}}\d", re.IGNORECASE
)
_EVENT_FOLDER = re.compile(r"\d+--([^/]+)/")
_FLAGS = ("blur", "expression", "illumination", "invalid", "occlusion", "face_pose")
_BOX_VALUES = 4


def read_wider_face(delivery: Delivery) -> None:
    for path in delivery.untouched(".txt"):
        if path.name.casefold().startswith("wider_face") and _OPENING.match(opening_of(path)):
            delivery.understood.add(path)
            with delivery.reading(path, "WIDER FACE text"):
                _read_file(delivery, path)


def _read_file(delivery: Delivery, path: Path) -> None:
    problems = Problems(delivery, path)
    for name, (count, *lines) in _entries(delivery.lines(path)):
        faces = [] if count == "0" else lines  # An image without faces has a line of zeros.
        shapes, is_partial = read_objects(problems, name, faces, _shapes)
        event = _EVENT_FOLDER.match(name)
        annotation = Annotation(
            path, shapes, in_pixels=True, classes=event.groups() if event else ()
        )
        delivery.attach(name, annotation, is_partial, split_in_name(path))


def _entries(lines: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Yields each image's name with the lines that follow it."""
    filled = [line.strip() for line in lines if line.strip()]
    starts = [index for index, line in enumerate(filled) if re.search(r"\.[A-Za-z]+$", line)]
    for start, stop in zip(starts, [*starts[1:], len(filled)], strict=True):
        if stop > start + 1:
            yield filled[start], filled[start + 1 : stop]


def _shapes(line: str) -> list[Shape]:
    """CVAT writes the class after the numbers."""
    cells = line.split()
    count = _BOX_VALUES + len(_FLAGS)
    if len(cells) < count:
        raise ValueError(f"expected {count} numbers, found {len(cells)}")

    left, top, width, height, *flags = numbers_in(cells[:count])
    attributes = {name: int(flag) for name, flag in zip(_FLAGS, flags, strict=True)}
    if attributes.pop("invalid"):
        attributes["iscrowd"] = 1
    return [Shape(" ".join(cells[count:]) or "face", (left, top, width, height), attributes)]

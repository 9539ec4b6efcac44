"""Open Images' tables: boxes in shares of the image, labels of whole images, masks and licences.

They cover millions of images, of which people download a few. Rows for others are only counted.
"""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.layout_names import split_in_name, split_named
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.records import flag_in, numbers_in
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape
from agenticvision.curation.ingest.readers.sniffing import first_lines
from agenticvision.curation.ingest.readers.tables import Table
from agenticvision.engine.reports import counted
from agenticvision.vision.boxes import Box
from agenticvision.vision.masks import encode_runs, read_mask

_CODE = re.compile(r"/[mg]/\w+")
_DESCRIPTION = re.compile(rf'"?({_CODE.pattern})"?\s*[,;\t]\s*(?!-?[\d.]+[,;\t]).+')
_LARGEST_READ_WHOLE = 50_000_000
_SAME_BOX = 1e-3  # The tables of boxes and of masks round differently.
_FLAGS = {
    "isoccluded": "occluded",
    "istruncated": "truncated",
    "isdepiction": "depiction",
    "isinside": "inside",
}

_Cells = dict[str, str]


@dataclass
class _Labels:
    """What the tables say of one image. Its shapes have codes for classes."""

    source: Path
    objects: list[Shape] = field(default_factory=list)
    classes: list[Shape] = field(default_factory=list)
    is_partial: bool = False


def read_open_images(delivery: Delivery) -> None:
    paths = delivery.untouched(".csv")
    headers = {path: header for path in paths if (header := _header_of(path))}
    if not headers:
        return

    reader = _Reader(delivery)
    for columns, read_row in (
        ({"labelname", "xmin"}, reader.read_box),
        ({"labelname", "maskpath"}, reader.read_mask),
        ({"labelname", "source", "confidence"}, reader.read_class),
        ({"subset", "originalurl"}, reader.read_facts),
    ):
        for path in [path for path, header in headers.items() if columns <= header]:
            header = headers.pop(path)
            if header.isdisjoint(("x", "labelname1")):  # Points and relations are not read.
                reader.read_table(path, read_row)
    reader.attach(_class_names(delivery, paths))


def _header_of(path: Path) -> set[str]:
    """Returns the names of a table's columns, if it is one of Open Images'."""
    lines = first_lines(path)
    table = Table.find(lines, _is_header)
    if table is None:
        return set()
    names = set(map(_column, table.first_row.cells))
    has_own_columns = not names.isdisjoint(("isgroupof", "originalurl"))
    return names if has_own_columns or any(map(_CODE.search, lines)) else set()


def _is_header(cells: list[str]) -> bool:
    return len(cells) > 1 and "imageid" in map(_column, cells)


def _column(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _class_names(delivery: Delivery, paths: list[Path]) -> dict[str, str]:
    names: dict[str, str] = {}
    for path in paths:
        if path in delivery.understood or not any(map(_DESCRIPTION.fullmatch, first_lines(path))):
            continue
        delivery.understood.add(path)
        with delivery.reading(path, "list of classes"):
            table = Table.find(delivery.lines(path), _is_description)
            rows = (row.cells for row in table.rows()) if table else ()
            names |= {cells[0]: cells[1] for cells in rows if _is_description(cells)}
    return names


def _is_description(cells: list[str]) -> bool:
    return len(cells) > 1 and bool(_CODE.fullmatch(cells[0]) and cells[1])


class _Reader:
    """Gathers the rows of all tables by their image."""

    def __init__(self, delivery: Delivery) -> None:
        self._delivery = delivery
        self._labels: dict[str, _Labels] = {}
        self._masks = {path.name: path for path in delivery.with_suffix(".png")}
        self._used_masks: list[Path] = []
        self._ids = {image.stem for image in delivery.images}

    def read_table(self, path: Path, read_row: Callable[[Path, str, _Cells], None]) -> None:
        self._delivery.understood.add(path)
        problems = Problems(self._delivery, path)
        header: list[str] = []
        absent_rows = 0
        with self._delivery.reading(path, "Open Images CSV"):
            rows = self._rows(path)
            header = list(map(_column, next(rows)[1]))
            id_column = header.index("imageid")
            for line, cells in rows:
                image_id = cells[id_column] if id_column < len(cells) else ""
                if image_id not in self._ids:
                    absent_rows += image_id != "ImageID"  # Tables that were joined repeat it.
                    continue
                count_before = problems.count
                with problems.reading(f"line {line}"):
                    read_row(path, image_id, defaultdict(str, zip(header, cells, strict=False)))
                if problems.count > count_before:
                    self._labels_of(image_id, path).is_partial = True

        if absent_rows and "labelname" in header:
            self._delivery.skip(path, f"the images of {counted(absent_rows, 'row')} are not here")

    def read_box(self, path: Path, image_id: str, cells: _Cells) -> None:
        attributes: dict[str, Any] = _confidence(cells)
        for column, name in _FLAGS.items():
            if (is_set := flag_in(cells[column])) is not None:  # It is -1 where nobody has looked.
                attributes[name] = is_set
        if flag_in(cells["isgroupof"]):
            attributes["iscrowd"] = 1
        shape = Shape(_code(cells), _box(cells, ""), attributes)
        self._labels_of(image_id, path).objects.append(shape)

    def read_mask(self, path: Path, image_id: str, cells: _Cells) -> None:
        """A mask is of a box that the other table has too. Its size is not the image's."""
        objects = self._labels_of(image_id, path).objects
        shape = Shape(_code(cells), _box(cells, "box"))
        twins = (index for index, other in enumerate(objects) if _are_the_same(shape, other))
        index = next(twins, len(objects))
        if index == len(objects):
            objects.append(shape)

        if mask := self._masks.get(Path(cells["maskpath"]).name):
            self._used_masks.append(mask)
            runs = encode_runs((read_mask(mask) > 0).astype(np.uint8))
            objects[index] = replace(objects[index], mask=runs)

    def read_class(self, path: Path, image_id: str, cells: _Cells) -> None:
        """A confidence of 0 says that the class is not in the image."""
        attributes = _confidence(cells)
        if attributes.get("confidence") != 0:
            self._labels_of(image_id, path).classes.append(Shape(_code(cells), None, attributes))

    def read_facts(self, path: Path, image_id: str, cells: _Cells) -> None:
        delivery = self._delivery
        for image in delivery.candidates(image_id, path, cells["subset"]):
            if split := split_named(cells["subset"]):
                delivery.state_split(image, split)
            if cells["license"].startswith("http"):
                delivery.licences[image] = cells["license"]
            if origin := cells["originallandingurl"] or cells["originalurl"]:
                delivery.origins[image] = origin

    def attach(self, names: dict[str, str]) -> None:
        delivery = self._delivery
        if self._used_masks:
            delivery.set_aside(self._used_masks, "mask")
        shapes = (s for labels in self._labels.values() for s in (*labels.objects, *labels.classes))
        spellings = _spellings({shape.label for shape in shapes}, names)

        for image_id, labels in self._labels.items():
            named = [
                replace(s, label=spellings[s.label]) for s in (*labels.objects, *labels.classes)
            ]
            is_partial = labels.is_partial or not labels.objects  # Classes make no background.
            annotation = Annotation(labels.source, named)
            delivery.attach(image_id, annotation, is_partial, split_in_name(labels.source))

        if codes := sorted(filter(_CODE.fullmatch, spellings.values())):
            source = next(iter(self._labels.values())).source
            unnamed = counted(len(codes), "class")
            delivery.skip(source, f"no class-descriptions file names {unnamed}, such as {codes[0]}")

    def _labels_of(self, image_id: str, path: Path) -> _Labels:
        return self._labels.setdefault(image_id, _Labels(path))

    def _rows(self, path: Path) -> Iterator[tuple[int, list[str]]]:
        """The published tables have gigabytes. One that a spreadsheet has saved is far smaller."""
        if path.stat().st_size > _LARGEST_READ_WHOLE:
            with path.open(encoding="utf-8-sig", newline="") as file:
                yield from enumerate(csv.reader(file), 1)
        elif table := Table.find(self._delivery.lines(path), _is_header):
            yield from ((row.line, row.cells) for row in table.rows())


def _spellings(codes: set[str], names: dict[str, str]) -> dict[str, str]:
    """Two classes may have one name, as the animal and the club do that are called Bat."""
    uses = Counter(names.get(code, code) for code in codes)
    plain = {code: names.get(code, code) for code in codes}
    return {code: name if uses[name] == 1 else f"{name} ({code})" for code, name in plain.items()}


def _code(cells: _Cells) -> str:
    if not cells["labelname"]:
        raise ValueError("it has no LabelName")
    return cells["labelname"]


def _shares(cells: _Cells, *columns: str) -> list[float]:
    """None of these numbers is above 1, so a comma can only be a decimal mark."""
    values = numbers_in(cells[column].replace(",", ".") for column in columns)
    if not all(-1 < value <= 2 for value in values):
        raise ValueError("its numbers must be shares, from 0 to 1")
    return values


def _box(cells: _Cells, prefix: str) -> Box:
    columns = (prefix + side for side in ("xmin", "xmax", "ymin", "ymax"))
    left, right, top, bottom = _shares(cells, *columns)
    return left, top, right - left, bottom - top


def _confidence(cells: _Cells) -> dict[str, Any]:
    """What people have drawn or verified has 1."""
    (confidence,) = _shares(cells, "confidence") if cells["confidence"] else [1]
    return {} if confidence == 1 else {"confidence": confidence}


def _are_the_same(shape: Shape, other: Shape) -> bool:
    assert shape.box and other.box
    is_free = other.label == shape.label and other.mask is None
    return is_free and np.allclose(shape.box, other.box, rtol=0, atol=_SAME_BOX)

"""Box lists in CSV: a row for each box, under any of the usual column names."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

from pydantic import BaseModel, FiniteFloat

from agenticvision.core.problems import problem_in
from agenticvision.curation.ingest.readers.delivery import Delivery, split_in_name, split_named
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape, crowd_flag, stated_size
from agenticvision.vision.boxes import Box
from agenticvision.vision.images import IMAGE_SUFFIXES

_SPELLINGS = {
    "file": "filename file filepath image imagename imagepath imageid img path frame",
    "label": "class classname label labelname category categoryname",
    "left": "xmin x1 left bboxx x",
    "top": "ymin y1 top bboxy y",
    "right": "xmax x2 right",
    "bottom": "ymax y2 bottom",
    "x": "xcenter xcentre cx centerx",
    "y": "ycenter ycentre cy centery",
    "width": "bboxwidth w width",
    "height": "bboxheight h height",
    "image_width": "imagewidth",
    "image_height": "imageheight",
    "confidence": "confidence score",
    "crowd": "iscrowd crowd isgroupof ignore",
    "split": "split set subset",
}
_RETINANET_COLUMNS = ("file", "left", "top", "right", "bottom", "label")  # It has no header.
_TEXT_COLUMNS = ("file", "label", "split")
_SEPARATORS = ",;\t|"
_LAST_HEADER_LINE = 10  # People put a title above the header.
_LARGEST_SHARE = 1.5  # A box that reaches further is in pixels.


class _Row(BaseModel):
    file: str
    label: str = ""
    split: str = ""
    crowd: str = ""
    left: FiniteFloat | None = None
    top: FiniteFloat | None = None
    right: FiniteFloat | None = None
    bottom: FiniteFloat | None = None
    x: FiniteFloat | None = None
    y: FiniteFloat | None = None
    width: FiniteFloat | None = None
    height: FiniteFloat | None = None
    image_width: FiniteFloat | None = None
    image_height: FiniteFloat | None = None
    confidence: FiniteFloat | None = None


class _Layout(NamedTuple):
    """How a table is written.

    Attributes:
        columns: The index of each column, by its meaning.
        header: The header's cells. Tables that were joined repeat it.
        first_line: The line of the header, or else of the first box.
    """

    separator: str
    columns: dict[str, int]
    header: list[str] | None
    first_line: int


def read_tables(delivery: Delivery) -> None:
    for path in [*delivery.with_suffix(".csv"), *delivery.with_suffix(".tsv")]:
        with delivery.reading(path, "UTF-8 CSV"):
            _read_file(delivery, path)


def _read_file(delivery: Delivery, path: Path) -> None:
    shapes: dict[str, list[Shape]] = defaultdict(list)
    last_rows: dict[str, _Row] = {}
    partial_names = set()
    for number, cells in _rows(path.read_text("utf-8-sig").splitlines(keepends=True)):
        try:
            row = _Row.model_validate(cells)
            shape = _shape(row)
        except ValueError as error:
            delivery.skip(path, f"line {number}: {problem_in(error)}")
            partial_names.add(cells.get("file", ""))
        else:
            last_rows[row.file] = row
            if shape:
                shapes[row.file].append(shape)

    boxes = [shape.box for listed in shapes.values() for shape in listed if shape.box]
    in_pixels = _are_pixels(boxes)
    for name, row in last_rows.items():
        size = stated_size(row.image_width, row.image_height)
        annotation = Annotation(path, shapes[name], in_pixels, size)
        image = delivery.attach(name, annotation, name in partial_names)
        split = split_named(row.split) or split_in_name(path)
        if image and split:
            delivery.splits.setdefault(image, split)
    for name in filter(None, partial_names):
        delivery.note_unread(name, path)


def _are_pixels(boxes: list[Box]) -> bool:
    if all(value.is_integer() for box in boxes for value in box):
        return True
    return any(max(x + width, y + height) > _LARGEST_SHARE for x, y, width, height in boxes)


def _rows(lines: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Yields each row's line number and cells by meaning. Another kind of table yields nothing."""
    layout = _find_layout(lines)
    if layout is None:
        return

    reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True)
    for row in reader:
        is_blank = not any(cell.strip() for cell in row)
        if reader.line_num < layout.first_line or row == layout.header or is_blank:
            continue
        cells = {name: row[i].strip() for name, i in layout.columns.items() if i < len(row)}
        yield reader.line_num, {name: _clean(name, cell) for name, cell in cells.items() if cell}


def _find_layout(lines: list[str]) -> _Layout | None:
    """The separator is the one under which a header, or a row of RetinaNet's, appears."""
    for separator in _SEPARATORS:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        for row in reader:
            if reader.line_num > _LAST_HEADER_LINE:
                break
            if columns := _columns(row):
                return _Layout(separator, columns, row, reader.line_num)
            if _is_retinanet_row(row):
                columns = {name: index for index, name in enumerate(_RETINANET_COLUMNS)}
                return _Layout(separator, columns, None, reader.line_num)
    return None


def _is_retinanet_row(row: list[str]) -> bool:
    if len(row) != len(_RETINANET_COLUMNS):
        return False
    filename, *corners, _ = row
    are_numbers = all(re.fullmatch(r"[\d.,]*", cell.strip()) for cell in corners)
    return are_numbers and PurePath(filename).suffix.lower() in IMAGE_SUFFIXES


def _columns(row: list[str]) -> dict[str, int]:
    """Returns the index of each column by its meaning, if the row is the header of a box list."""
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in row]
    columns = {}
    for meaning, spellings in _SPELLINGS.items():
        present = [spelling for spelling in spellings.split() if spelling in names]
        if present:
            columns[meaning] = names.index(present[0])

    # Where other columns give the box's size, "width" and "height" are the image's.
    if "right" in columns or "bboxwidth" in names or "w" in names:
        for side in ("width", "height"):
            if side in names:
                columns[f"image_{side}"] = names.index(side)

    is_box_list = "file" in columns and "label" in columns and ("left" in columns or "x" in columns)
    return columns if is_box_list else {}


def _clean(column: str, cell: str) -> str:
    if column in _TEXT_COLUMNS:
        return re.sub(r"^'(?=[=+@'-])", "", cell)  # The mark that keeps a formula text.
    return cell.replace(",", ".")


def _shape(row: _Row) -> Shape | None:
    """Returns None for a row that only names an image with no objects."""
    if not row.label and row.left is None and row.x is None:
        return None

    box = _box(row)
    if not row.label:
        raise ValueError("the box has no class")
    attributes = {} if row.confidence is None else {"confidence": row.confidence}
    return Shape(row.label, box, attributes | crowd_flag({"crowd": row.crowd.removesuffix(".0")}))


def _box(row: _Row) -> Box:
    match row:
        case _Row(left=float(left), top=float(top), right=float(right), bottom=float(bottom)):
            return left, top, right - left, bottom - top
        case _Row(
            left=float(left),
            top=float(top),
            right=None,
            bottom=None,
            width=float(width),
            height=float(height),
        ):
            return left, top, width, height
        case _Row(
            left=None, top=None, x=float(x), y=float(y), width=float(width), height=float(height)
        ):
            return x - width / 2, y - height / 2, width, height
    raise ValueError("the box lacks one of its four numbers")

"""Box lists in CSV: a row for each box, under any of the usual column names."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePath

from pydantic import BaseModel, FiniteFloat, ValidationError

from agenticvision.curation.ingest.readers.delivery import Delivery, split_named
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape, stated_size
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
    "split": "split set subset",
}
_RETINANET = ["file", "left", "top", "right", "bottom", "label"]  # It has no header.
_TEXTS = ("file", "label", "split")
_HEADER_WITHIN = 10  # Rows; people put a title above it.


class _Row(BaseModel):
    file: str
    label: str = ""
    split: str = ""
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


def read_tables(delivery: Delivery) -> None:
    for path in [*delivery.with_suffix(".csv"), *delivery.with_suffix(".tsv")]:
        with delivery.reading(path, "UTF-8 CSV"):
            _read_file(delivery, path)


def _read_file(delivery: Delivery, path: Path) -> None:
    shapes: dict[str, list[Shape]] = defaultdict(list)
    last_rows: dict[str, _Row] = {}
    for number, cells in _rows(path.read_text("utf-8-sig").splitlines(keepends=True)):
        try:
            row = _Row.model_validate(cells)
            found = _shapes(row)
        except ValidationError as error:
            problem = error.errors()[0]
            delivery.skip(path, f"line {number}, {problem['loc'][0]}: {problem['msg']}")
        except ValueError as error:
            delivery.skip(path, f"line {number}: {error}")
        else:
            shapes[row.file] += found
            last_rows[row.file] = row
    boxes = [shape.box for found in shapes.values() for shape in found if shape.box]
    is_whole = all(value.is_integer() for box in boxes for value in box)
    in_pixels = is_whole or any(max(x + width, y + height) > 1.5 for x, y, width, height in boxes)
    for name, row in last_rows.items():
        size = stated_size(row.image_width, row.image_height)
        image = delivery.attach(name, Annotation(path, shapes[name], in_pixels, size))
        if image and (split := split_named(row.split) or delivery.split_in_name(path)):
            delivery.splits.setdefault(image, split)


def _rows(lines: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """The separator is the one under which a header appears. Nothing comes of another table."""
    for separator in ",;\t|":
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        header: list[str] = []
        columns: dict[str, int] = {}
        for row in reader:
            if not columns and reader.line_num > _HEADER_WITHIN:
                break
            if not columns:
                if columns := _columns(row):
                    header = row
                elif len(row) == 6 and PurePath(row[0]).suffix.lower() in IMAGE_SUFFIXES:
                    is_box = all(re.fullmatch(r"[\d.,]*", cell.strip()) for cell in row[1:5])
                    columns = {name: i for i, name in enumerate(_RETINANET) if is_box}
            if columns and row != header and any(cell.strip() for cell in row):
                cells = {name: row[i].strip() for name, i in columns.items() if i < len(row)}
                yield reader.line_num, {k: _clean(k, cell) for k, cell in cells.items() if cell}
        if columns:
            return


def _columns(row: list[str]) -> dict[str, int]:
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in row]
    columns = {
        meaning: names.index(found)
        for meaning, spellings in _SPELLINGS.items()
        if (found := next((each for each in spellings.split() if each in names), None))
    }
    if "right" in columns or "bboxwidth" in names or "w" in names:
        # Beside these, "width" and "height" are the image's.
        columns |= {f"image_{s}": names.index(s) for s in ("width", "height") if s in names}
    is_box_list = {"file", "label"} <= columns.keys() and columns.keys() & {"left", "x"}
    return columns if is_box_list else {}


def _clean(column: str, cell: str) -> str:
    if column in _TEXTS:
        return re.sub(r"^'(?=[=+@'-])", "", cell)  # The mark that keeps a formula text.
    return cell.replace(",", ".")


def _shapes(row: _Row) -> list[Shape]:
    """None for a row that only names an image with no objects."""
    if not row.label and row.left is None and row.x is None:
        return []
    attributes = {} if row.confidence is None else {"confidence": row.confidence}
    match row.left, row.top, row.right, row.bottom, row.x, row.y, row.width, row.height:
        case float(left), float(top), float(right), float(bottom), *_:
            box = (left, top, right - left, bottom - top)
        case float(left), float(top), None, None, _, _, float(width), float(height):
            box = (left, top, width, height)
        case None, None, _, _, float(x), float(y), float(width), float(height):
            box = (x - width / 2, y - height / 2, width, height)
        case _:
            raise ValueError("the box lacks one of its four numbers")
    if not row.label:
        raise ValueError("the box has no class")
    return [Shape(row.label, box, attributes)]

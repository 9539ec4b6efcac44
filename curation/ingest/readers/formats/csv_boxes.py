"""Box lists in CSV: a row for each box, under any of the usual column names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from agenticvision.core.problems import problem_in
from agenticvision.curation.ingest.readers.box_forms import (
    LARGEST_SHARE,
    BoxForm,
    Size,
    evident_form,
    upright_size,
)
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.formats.csv_columns import (
    TEXT_COLUMNS,
    BoxRow,
    columns_in,
    columns_without_header,
    lack_in,
    other_form,
)
from agenticvision.curation.ingest.readers.layout_names import comparable, split_in_name
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape, stated_size
from agenticvision.curation.ingest.readers.tables import Numbers, Row, Table
from agenticvision.vision.boxes import Box

_LEAD_IN_PIXELS = 3  # A box or two may reach over the edge.
_AMBIGUITIES = {
    BoxForm.CENTRE: "its x and y may be a box's corner or its centre; "
    "call them xmin and ymin, or x_center and y_center",
    BoxForm.CORNERS: "its bbox column may hold two corners, or a corner and a size; "
    "give each a column",
}


@dataclass
class _Entry:
    """What a table says of one image.

    Attributes:
        subset: Its split, or else its folder.
        shapes: Its boxes, by their lines.
        is_read: Whether any of its rows could be read.
        is_partial: Whether any could not.
    """

    name: str
    subset: str
    shapes: dict[int, Shape] = field(default_factory=dict)
    size: tuple[float, float] | None = None
    is_read: bool = False
    is_partial: bool = False


def read_tables(delivery: Delivery) -> None:
    for path in delivery.untouched(".csv", ".tsv"):
        with delivery.reading(path, "CSV"):
            lines = delivery.text(path).splitlines()
            if table := Table.find(lines, lambda cells: bool(_columns(cells))):
                _BoxList(delivery, path, table).read()
            elif table := Table.find(lines, lambda cells: bool(lack_in(cells))):
                delivery.skip(path, str(lack_in(table.first_row.cells)))

    # Excel saves "Unicode Text" with tabs, as .txt.
    for path in delivery.untouched(".txt"):
        table = None
        if not delivery.names.namesakes(path.name):
            with suppress(ValueError, OSError):
                table = Table.find(delivery.lines(path), lambda cells: bool(columns_in(cells)))
        if table:
            _BoxList(delivery, path, table).read()


class _BoxList:
    """Reads one table. A bad row costs only itself, and leaves its image partly labelled."""

    def __init__(self, delivery: Delivery, path: Path, table: Table) -> None:
        self._delivery = delivery
        self._path = path
        self._table = table
        self._columns = _columns(table.first_row.cells)
        self._has_header = bool(columns_in(table.first_row.cells))
        self._numbers = Numbers(self._number_cells(), table.separator)
        self._entries: dict[tuple[str, ...], _Entry] = {}
        self._latest: dict[str, tuple[str, ...]] = {}
        self._problems: dict[int, str] = {}

    def read(self) -> None:
        self._delivery.understood.add(self._path)
        entry = None
        for row in self._rows():
            cells = self._cells_of(row)
            # Where cells were merged, a row without a name is for the image above it.
            entry = self._entry_for(cells) if "file" in cells else entry
            try:
                self._read_row(row, cells, entry)
            except ValueError as error:
                self._refuse(row.line, problem_in(error), entry)

        in_pixels = self._settle_unit()
        if other := other_form(self._table.first_row.cells):
            self._settle_form(other, in_pixels)
        problems = Problems(self._delivery, self._path)
        for line, problem in sorted(self._problems.items()):
            problems.report(f"line {line}: {problem}")
        self._attach(in_pixels)

    def _rows(self) -> Iterator[Row]:
        """Tables that were joined repeat their header."""
        header = self._table.first_row.cells if self._has_header else None
        return (row for row in self._table.rows() if row.cells != header)

    def _cells_of(self, row: Row) -> dict[str, str]:
        cells = {name: row.cells[i] for name, i in self._columns.items() if i < len(row.cells)}
        return {name: cell for name, cell in cells.items() if cell}

    def _number_cells(self) -> Iterator[str]:
        for row in self._rows():
            cells = self._cells_of(row)
            yield from (cell for name, cell in cells.items() if name not in TEXT_COLUMNS)

    def _entry_for(self, cells: Mapping[str, str]) -> _Entry:
        """A row that leaves the split out has that of the image's row before it."""
        name = _as_text(cells["file"])
        path = comparable(name).replace("\\", "/").removeprefix("./")
        split, folder = cells.get("split", ""), cells.get("folder", "")
        key: tuple[str, ...] = (path, split.lower(), folder)
        if not (split or folder):
            key = self._latest.get(path, key)
        self._latest[path] = key

        if key not in self._entries:
            in_folder = f"{folder}/{name}"
            has_folder = (
                folder and split and self._delivery.candidates(in_folder, self._path, split)
            )
            self._entries[key] = _Entry(in_folder if has_folder else name, split or folder)
        return self._entries[key]

    def _read_row(self, row: Row, cells: Mapping[str, str], entry: _Entry | None) -> None:
        self._require_whole(row)
        if entry is None or "file" not in cells:
            raise ValueError("it names no image")
        values = {
            name: _as_text(cell) if name in TEXT_COLUMNS else self._numbers.read(cell)
            for name, cell in cells.items()
        }
        parsed = BoxRow.model_validate(values)
        shape = parsed.shape(has_classes="label" in self._columns)

        entry.is_read = True
        entry.size = stated_size(parsed.image_width, parsed.image_height) or entry.size
        if shape:
            entry.shapes[row.line] = shape

    def _require_whole(self, row: Row) -> None:
        if row.problem:
            raise ValueError(row.problem)

        width = len(self._table.first_row.cells)
        if any(row.cells[width:]):
            raise ValueError(f"it has more than {width} cells; a value may hold the separator")
        needed = max(self._columns.get(name, 0) for name in ("label", "left", "x"))
        if 1 < len(row.cells) <= needed:
            raise ValueError(f"it is cut off after {len(row.cells)} cells")

    def _refuse(self, line: int, problem: str, entry: _Entry | None) -> None:
        self._problems[line] = problem
        if entry:
            entry.is_partial = True

    def _settle_unit(self) -> bool:
        """Returns whether most boxes are in pixels, and refuses those in the other unit."""
        units = defaultdict(list)
        for entry in self._entries.values():
            for line, shape in entry.shapes.items():
                assert shape.box is not None
                units[_is_in_pixels(shape.box)].append((line, entry))

        in_pixels = len(units[True]) >= len(units[False])
        unit = "pixels" if in_pixels else "shares of the image"
        for line, entry in units[not in_pixels]:
            del entry.shapes[line]
            entry.is_read = bool(entry.shapes)
            self._refuse(line, f"the box is not in {unit}, as the others are", entry)
        return in_pixels

    def _settle_form(self, other: BoxForm, in_pixels: bool) -> None:
        """Reads the numbers in the form that keeps the boxes inside their images."""
        entries = [entry for entry in self._entries.values() if entry.shapes]
        if not entries:
            return

        boxes = self._boxes_with_sizes(entries, in_pixels)
        if other is BoxForm.CENTRE and in_pixels:  # Centres come from YOLO, so seldom in pixels.
            form: BoxForm | None = evident_form(other, boxes, _LEAD_IN_PIXELS) or BoxForm.CORNER
        else:
            form = evident_form(other, boxes)

        if form is None:
            self._delivery.skip(self._path, _AMBIGUITIES[other])
            for entry in entries:
                entry.is_read = False
            return

        self._delivery.notes.append(f"Read the boxes in {self._path.name} as {form.value}.")
        for entry in entries:
            for line, shape in entry.shapes.items():
                entry.shapes[line] = replace(shape, box=shape.box and form.box(shape.box))

    def _boxes_with_sizes(
        self, entries: Iterable[_Entry], in_pixels: bool
    ) -> Iterator[tuple[Box, Size]]:
        for entry in entries:
            size = entry.size if in_pixels else (1, 1)
            if size is None:
                images = self._delivery.candidates(entry.name, self._path, entry.subset)
                size = upright_size(images[0]) if images else None
            if size:
                yield from ((shape.box, size) for shape in entry.shapes.values() if shape.box)

    def _attach(self, in_pixels: bool) -> None:
        delivery = self._delivery
        named_split = split_in_name(self._path)
        for entry in self._entries.values():
            if not entry.is_read:
                delivery.note_unread(entry.name, self._path, entry.subset)
                continue

            annotation = Annotation(self._path, list(entry.shapes.values()), in_pixels, entry.size)
            image = delivery.attach(entry.name, annotation, entry.is_partial, entry.subset)
            taken = delivery.annotations[image] if image else annotation
            if image and taken != annotation and taken.source == self._path:
                delivery.partly_read.add(image)
            if image and named_split:
                delivery.splits.setdefault(image, named_split)


def _columns(cells: list[str]) -> dict[str, int]:
    return columns_in(cells) or columns_without_header(cells)


def _as_text(cell: str) -> str:
    """Takes off the marks that keep a spreadsheet from reading text as a formula or a number."""
    return re.sub(r"""^'(?=[=+@'-])|^="(.*)"$""", lambda match: match[1] or "", cell)


def _is_in_pixels(box: Box) -> bool | None:
    """Returns None for a box such as 0, 0, 1, 1, which may be in either unit."""
    left, top, width, height = box
    if max(left, top, width, height) > LARGEST_SHARE:
        return True
    return None if _are_whole(box) else False


def _are_whole(values: Iterable[float]) -> bool:
    return all(value.is_integer() for value in values)

"""Manifests: tables with a row for each file, which give its camera, its time and other fields."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from agenticvision.core.errors import InvalidInputError, NotFoundError
from agenticvision.core.text import read_text
from agenticvision.curation.ingest.capture import manifest_times
from agenticvision.curation.ingest.capture.named_fields import is_taken
from agenticvision.curation.ingest.capture.record import FieldValue, Reading
from agenticvision.curation.ingest.capture.zones import zone_name
from agenticvision.curation.ingest.readers.formats.csv_columns import columns_in, lack_in
from agenticvision.curation.ingest.readers.sniffing import first_lines
from agenticvision.curation.ingest.readers.source_files import ENCODING_REMEDY, MAX_LINES_BYTES
from agenticvision.curation.ingest.readers.tables import Numbers, Row, Table

# A column's meaning, by its name without case, spaces and marks. An earlier spelling is preferred.
_SPELLINGS = {
    "file": "filepath path relativepath file filename videopath videofile videofilename video "
    "imagepath imagefile imagename image photo clip recording name",
    "camera": "camera cameraname cameraid cam camid",
    "day": "date day startdate capturedate recordingdate",
    "time": "capturedat recordedat takenat capturetime recordingtime datetime starttime startedat "
    "start timestamp time localtime captured recorded",
    "zone": "timezone tz",
}
_CLASS_COLUMN = re.compile(r"(class|label|category)(name|id)?")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_EMPTY_CELLS = ("", "-", "n/a", "#n/a", "nan", "nat", "null")
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_TRUTH = {"true": True, "false": False}
# A code such as 007 or 12E3 stays text.
_NUMBER = re.compile(r"[-+]?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]\d\d?)?")


class Entry(NamedTuple):
    """What one row says. `name` is the file's path as the row has it."""

    line: int
    name: str
    reading: Reading
    zone: str | None


@dataclass
class Manifest:
    """A manifest's rows.

    Attributes:
        field_types: Its further columns, by the fields that they fill.
        renamed: The fields of those columns whose own names are taken.
        problems: The rows and cells that could not be read, each with its line.
    """

    path: Path
    entries: list[Entry] = field(default_factory=list)
    field_types: dict[str, type[FieldValue]] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def is_manifest(path: Path) -> bool:
    """Whether a table that came with the files tells of their cameras, and labels nothing."""
    table = Table.find(first_lines(path), _is_header)
    if table is None or path.stem == "_classes":  # Roboflow's has a column for each class.
        return False

    header = table.first_row.cells
    names = list(map(_plain_name, header))
    if columns_in(header) or lack_in(header) or any(map(_CLASS_COLUMN.fullmatch, names)):
        return False
    return "manifest" in path.stem.lower() or "capturedat" in names or "camera" in _columns(header)


def read_manifest(path: Path, encoding: str | None = None) -> Manifest:
    """Reads a table as any spreadsheet saves it. A cell that cannot be read costs only itself.

    Raises:
        NotFoundError: If there is no such file.
        InvalidInputError: If it is no table with a column of files, or its dates are ambiguous.
    """
    if not path.is_file():
        raise NotFoundError(f"The manifest {path} does not exist, or is no file.")
    if path.suffix.lower() in _WORKBOOKS:
        raise InvalidInputError(f"The manifest {path.name} is a workbook; save it as CSV.")

    try:
        lines = read_text(path, encoding, MAX_LINES_BYTES).splitlines()
    except (ValueError, OSError) as error:
        remedy = f", {ENCODING_REMEDY}" if "UTF-8" in str(error) else ""
        raise InvalidInputError(f"Cannot read the manifest {path.name}: {error}{remedy}.") from None

    table = Table.find(lines, _is_header)
    if table is None:
        raise InvalidInputError(
            f"The manifest {path.name} needs a header, with a column called file and others such "
            "as camera and captured_at."
        )
    try:
        return _Reader(path, table).read()
    except manifest_times.AmbiguousDateError as error:
        raise InvalidInputError(f"Cannot read the manifest {path.name}: {error}.") from None


class _Reader:
    def __init__(self, path: Path, table: Table) -> None:
        self._manifest = Manifest(path)
        self._table = table
        self._header = table.first_row.cells
        self._columns = _columns(self._header)
        self._rows = [row for row in table.rows() if self._is_sound(row)]

    def read(self) -> Manifest:
        times = {row.line: self._time_text(row) for row in self._rows}
        days_first = manifest_times.has_days_first(times)
        values = self._further_columns()

        for row in self._rows:
            time = zone = None
            try:
                zone = self._zone_of(row)
                if times[row.line]:
                    time = manifest_times.time_of(times[row.line], days_first)
            except (ValueError, NotFoundError) as error:
                self._note(row, str(error).rstrip("."))

            fields = {name: cells[row.line] for name, cells in values.items() if row.line in cells}
            reading = Reading(self._cell(row, "camera") or None, time, fields)
            self._manifest.entries.append(Entry(row.line, self._cell(row, "file"), reading, zone))
        return self._manifest

    def _is_sound(self, row: Row) -> bool:
        if row.cells == self._header:  # Tables that were joined repeat it.
            return False
        if row.problem:
            self._note(row, row.problem)
        elif any(row.cells[len(self._header) :]):
            self._note(row, "it has more cells than the header")
        elif not self._cell(row, "file"):
            self._note(row, "it names no file")
        else:
            return True
        return False

    def _time_text(self, row: Row) -> str:
        day, time = self._cell(row, "day"), self._cell(row, "time")
        return manifest_times.joined(day, time) if day else time

    def _zone_of(self, row: Row) -> str | None:
        if stated := self._cell(row, "zone"):
            return zone_name(stated)
        titles = [
            self._header[self._columns[key]] for key in ("day", "time") if key in self._columns
        ]
        return "UTC" if any(_letters_of(title).endswith("utc") for title in titles) else None

    def _further_columns(self) -> dict[str, dict[int, FieldValue]]:
        """Returns the values of each field, by line."""
        indices = [
            index for index in range(len(self._header)) if index not in self._columns.values()
        ]
        every_cell = (_cell_at(row, index) for row in self._rows for index in indices)
        numbers = Numbers(filter(None, every_cell), self._table.separator)

        values: dict[str, dict[int, FieldValue]] = {}
        for index in indices:
            cells = {row.line: cell for row in self._rows if (cell := _cell_at(row, index))}
            name = self._field_for(self._header[index], values)
            if cells and name:
                self._manifest.field_types[name], values[name] = _typed(cells, numbers)
        return values

    def _field_for(self, title: str, earlier: dict[str, dict[int, FieldValue]]) -> str:
        name = re.sub(r"[\W_]+", "_", title.lower()).strip("_")
        name = "licence" if name == "license" else name
        if not name or not (is_taken(name) or name in earlier or name == "camera"):
            return name
        while is_taken(name) or name in earlier or name == "camera":
            name = f"given_{name}"
        self._manifest.renamed[title] = name
        return name

    def _cell(self, row: Row, meaning: str) -> str:
        return _cell_at(row, self._columns[meaning]) if meaning in self._columns else ""

    def _note(self, row: Row, problem: str) -> None:
        self._manifest.problems.append(f"line {row.line}: {problem}")


def _cell_at(row: Row, index: int) -> str:
    """A spreadsheet is told to keep a cell as text by an apostrophe, or by ="007"."""
    cell = row.cells[index] if index < len(row.cells) else ""
    cell = re.sub(r'^="(.*)"$', r"\1", cell).removeprefix("'")
    is_empty = cell.lower() in _EMPTY_CELLS or _SPREADSHEET_ERROR.fullmatch(cell)
    return "" if is_empty else re.sub("[\u00a0\u202f]", " ", cell)


def _typed(
    cells: dict[int, str], numbers: Numbers
) -> tuple[type[FieldValue], dict[int, FieldValue]]:
    """A column has one type. It is text unless every cell is plainly something else."""
    if all(cell.lower() in _TRUTH for cell in cells.values()):
        return bool, {line: _TRUTH[cell.lower()] for line, cell in cells.items()}
    try:
        texts = {line: numbers.read(cell) or "" for line, cell in cells.items()}
    except ValueError:
        return str, dict(cells)

    if not all(map(_NUMBER.fullmatch, texts.values())):
        return str, dict(cells)
    if not all(text.lstrip("-+").isdigit() for text in texts.values()):
        return float, {line: float(text) for line, text in texts.items()}
    return int, {line: int(text) for line, text in texts.items()}


def _is_header(cells: list[str]) -> bool:
    return "file" in _columns(cells) and sum(map(bool, cells)) > 1


def _columns(header: Sequence[str]) -> dict[str, int]:
    names = list(map(_plain_name, header))
    columns = {}
    for meaning, spellings in _SPELLINGS.items():
        if present := [spelling for spelling in spellings.split() if spelling in names]:
            columns[meaning] = names.index(present[0])
    return columns


def _plain_name(title: str) -> str:
    return re.sub("(?<=.)(utc|local)$", "", _letters_of(title))


def _letters_of(title: str) -> str:
    return re.sub(r"[\W_]", "", title.lower())

"""Tables as spreadsheets save them: with any separator, a title, and the numbers of a locale."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, takewhile
from typing import NamedTuple

MAX_CELL_CHARACTERS = 131_072
"""The longest cell. It is the limit of Python's `csv`."""

_SEPARATORS = ",;\t|"
_LAST_HEADER_ROW = 20  # People put a title above the header.
_MOST_LINES_IN_A_ROW = 50
_END_MARK = "\0"  # No text has it.
_LARGEST_IMAGE_SIDE = 30_000  # So 123.456 has a decimal point, and is no number of pixels.
_EMPTY_CELLS = ("", "-", "na", "n/a", "#n/a", "nan", "none", "null")
_MAYBE_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?P<mark>[.,' ])\d{3}((?P=mark)\d{3})*(?P<rest>[.,]\d+)?")


class Row(NamedTuple):
    """A row's cells, without the spaces around them.

    Attributes:
        line: The line on which it starts.
        problem: Why the cells cannot be trusted, if they cannot.
    """

    line: int
    cells: list[str]
    problem: str | None = None


@dataclass(frozen=True)
class Table:
    """The lines of a table, with the row by which it was recognised."""

    lines: Sequence[str]
    separator: str
    first_row: Row

    @classmethod
    def find(
        cls, lines: Sequence[str], is_first_row: Callable[[list[str]], bool]
    ) -> "Table | None":
        """The separator is the one under which a header, or another known row, appears."""
        for separator in _SEPARATORS:
            for row in islice(_rows(lines, separator, 0), _LAST_HEADER_ROW):
                if not row.problem and is_first_row(row.cells):
                    return cls(lines, separator, row)
        return None

    def rows(self) -> Iterator[Row]:
        """Yields the first row and all after it, but for empty ones and comments."""
        return _rows(self.lines, self.separator, self.first_row.line - 1, len(self.first_row.cells))


class Numbers:
    """Reads a table's numbers. Whether 1,200 is 1200 or 1.2 is told by its other numbers."""

    def __init__(self, cells: Iterable[str], separator: str) -> None:
        self._decimal_marks: set[str] = set()
        self._grouping_marks: set[str] = set()
        has_whole_numbers = False
        marks_before_a_zero: set[str] = set()
        for cell in cells:
            if cell.isdecimal():
                has_whole_numbers = True
            elif (match := _MAYBE_GROUPED.fullmatch(cell)) and not _is_too_large(cell):
                marks_before_a_zero.update(match[1] * cell.endswith("0"))
            else:
                self._learn_from(_plain(cell))

        if self._decimal_marks or self._grouping_marks:
            return
        if separator == ",":
            self._decimal_marks = {"."}
        elif has_whole_numbers:  # A spreadsheet that writes 5 for 5.0 writes 1,2 for 1,200.
            self._grouping_marks = marks_before_a_zero

    def read(self, cell: str) -> str | None:
        """Returns a cell as Python spells numbers, or None if it is empty.

        Raises:
            ValueError: If it could be either of two numbers.
        """
        if cell.lower() in _EMPTY_CELLS:
            return None
        text = _plain(cell).removeprefix("'")
        if match := _MAYBE_GROUPED.fullmatch(text):
            return text.replace(match[1], "." if self._is_decimal(match[1], text) else "")
        if (match := _GROUPED.fullmatch(text)) and _is_grouped(match):
            text = text.replace(match["mark"], "")
        return text.replace(",", ".")

    def _learn_from(self, cell: str) -> None:
        match = _GROUPED.fullmatch(cell)
        if match and _is_grouped(match) and not _MAYBE_GROUPED.fullmatch(cell):
            self._grouping_marks.add(match["mark"])
            self._decimal_marks.update((match["rest"] or "")[:1])
        elif match := re.fullmatch(r"[-+]?\d*([.,])\d+(?:[eE][-+]?\d+)?%?", cell):
            self._decimal_marks.add(match[1])

    def _is_decimal(self, mark: str, text: str) -> bool:
        other = "," if mark == "." else "."
        for marks, other_marks, answer in (
            (self._decimal_marks, self._grouping_marks, True),
            (self._grouping_marks, self._decimal_marks, False),
        ):
            if mark in marks and mark not in other_marks:
                return answer
        if mark not in self._decimal_marks and other in self._decimal_marks:
            return False
        if mark not in self._grouping_marks and other in self._grouping_marks:
            return True

        either = f"{text.replace(mark, '')} or {text.replace(mark, '.')}"
        raise ValueError(f"{text} may be {either}; save the table with no thousands separator")


def _plain(cell: str) -> str:
    """Replaces narrow spaces, wide digits, and typographers' minus signs and apostrophes."""
    return unicodedata.normalize("NFKC", cell).replace("\u2212", "-").replace("\u2019", "'")


def _is_grouped(match: re.Match[str]) -> bool:
    return not (match["rest"] or "").startswith(match["mark"])


def _is_too_large(cell: str) -> bool:
    return int(re.sub(r"\D", "", cell)) > _LARGEST_IMAGE_SIDE


def _rows(lines: Sequence[str], separator: str, start: int, width: int = 0) -> Iterator[Row]:
    """A row that cannot be read costs only its own line."""
    index = start
    while index < len(lines):
        row, line_count = _row_at(lines, separator, index, width)
        index += line_count
        is_comment = row.cells[0].startswith("#") and not any(row.cells[1:]) if row.cells else False
        if any(row.cells) and not is_comment:
            yield row


def _row_at(lines: Sequence[str], separator: str, index: int, width: int) -> tuple[Row, int]:
    """Returns the row that starts at this index, and how many lines it has."""
    line = lines[index]
    plain_cells = line.split(separator)
    if '"' not in line and len(line) <= MAX_CELL_CHARACTERS:
        return Row(index + 1, [cell.strip() for cell in plain_cells]), 1

    # A cell may hold line breaks, but not whole rows. The last line shows if it wanted more.
    fewest_separators = max(3, (width or len(plain_cells)) - 1)
    later = (lines[number] for number in range(index + 1, len(lines))[:_MOST_LINES_IN_A_ROW])
    continuations = takewhile(lambda text: text.count(separator) < fewest_separators, later)
    texts = chain([line], continuations, [_END_MARK])
    reader = csv.reader((f"{text}\n" for text in texts), delimiter=separator, skipinitialspace=True)
    try:
        cells = next(reader)
    except csv.Error:
        problem = f"a cell is past the limit of {MAX_CELL_CHARACTERS:,} characters"
    else:
        if _END_MARK not in cells[-1]:
            return Row(index + 1, [cell.strip() for cell in cells]), reader.line_num
        problem = "a quotation mark is not closed"
    return Row(index + 1, [cell.strip().strip('"') for cell in plain_cells], problem), 1

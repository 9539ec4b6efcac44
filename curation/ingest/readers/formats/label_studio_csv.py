"""Label Studio's CSV, which is its JSON-MIN with a row for each record."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from agenticvision.core.documents import parse_json
from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.sniffing import first_lines
from agenticvision.curation.ingest.readers.tables import Table

_OWN_COLUMNS = ("annotator", "annotation_id")


def tables_as_json(delivery: Delivery) -> Iterator[tuple[Path, list[dict[str, Any]]]]:
    """Yields the records of each table that has regions. Choices cannot be told from data."""
    for path in delivery.untouched(".csv", ".tsv"):
        if not Table.find(first_lines(path), _is_header):
            continue
        with delivery.reading(path, "Label Studio CSV"):
            table = Table.find(delivery.lines(path), _is_header)
            if table and any(any(map(_holds_regions, row.cells)) for row in table.rows()):
                yield path, _records(table, Problems(delivery, path))


def _is_header(cells: list[str]) -> bool:
    return {"id", *_OWN_COLUMNS}.issubset(cells)


def _holds_regions(cell: str) -> bool:
    return cell.startswith("[{")


def _records(table: Table, problems: Problems) -> list[dict[str, Any]]:
    header, *rows = table.rows()
    records = []
    for row in rows:
        with problems.reading(f"line {row.line}"):
            if row.problem or len(row.cells) != len(header.cells):
                raise ValueError(row.problem or f"it does not have {len(header.cells)} cells")
            records.append(_record(dict(zip(header.cells, row.cells, strict=True))))
    return records


def _record(cells: Mapping[str, str]) -> dict[str, Any]:
    """JSON-MIN has the task's data before its id, and the results between that and these."""
    regions = {key: parse_json(cell) for key, cell in cells.items() if _holds_regions(cell)}
    others = ("id", "lead_time", *_OWN_COLUMNS, *regions)
    data = {key: cell for key, cell in cells.items() if cell and key not in others}
    return data | {"id": cells["id"]} | regions | {key: cells[key] for key in _OWN_COLUMNS}

"""Unpacks the Parquet files in which Hugging Face keeps images, into a COCO set beside them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any

from PIL import Image

from agenticvision.core.errors import Cause, first_line
from agenticvision.core.files import atomic_path
from agenticvision.core.libraries import import_extra
from agenticvision.curation.collect.box_notations import TableBox, read_boxes
from agenticvision.curation.collect.source import SourceError
from agenticvision.engine.reports import Skipped

_ROWS_PER_READ = 64
_CLASS_COLUMNS = ("category", "label", "labels", "category_id", "class")
_NOTES_FILE = ".table.json"  # Hidden, so that `ingest` passes over it.

_Row = dict[str, Any]


@dataclass
class Tables:
    """What unpacked tables hold besides images and boxes.

    Attributes:
        classes: The class of each image that has one of its own, by its path.
        problems: The tables whose boxes are in doubt.
    """

    classes: dict[Path, str] = field(default_factory=dict)
    problems: list[Skipped] = field(default_factory=list)


@dataclass
class _Notes:
    """The same for one table, as it is kept in its folder."""

    classes: dict[str, str] = field(default_factory=dict)
    doubt: str | None = None


class _CocoSet:
    """Gathers a table's boxes, since only all of them together show their notation."""

    def __init__(self, features: _Row) -> None:
        self.images: list[dict[str, Any]] = []
        self._features = features
        self._category_ids: dict[str, int] = {}
        self._annotations: list[dict[str, Any]] = []
        self._boxes: list[TableBox] = []

    def add(self, file_name: str, size: tuple[int, int], objects: Iterable[_Row]) -> None:
        image_id = len(self.images)
        width, height = size
        self.images.append(
            {"id": image_id, "file_name": file_name, "width": width, "height": height}
        )
        for item in objects:
            name = _class_of(item, self._features) or "object"
            category_id = self._category_ids.setdefault(name, len(self._category_ids) + 1)
            self._annotations.append(
                {"id": len(self._annotations), "image_id": image_id, "category_id": category_id}
            )
            self._boxes.append(TableBox(item["bbox"], size, item.get("area")))

    def save(self, path: Path) -> str | None:
        """Writes the boxes, and returns any doubt about their notation."""
        if not self._annotations:  # With a file, its images would pass for empty scenes.
            return None

        reading = read_boxes(self._boxes)
        for annotation, box in zip(self._annotations, reading.boxes.tolist(), strict=True):
            annotation["bbox"] = box
        categories = [{"id": number, "name": name} for name, number in self._category_ids.items()]
        content = {
            "images": self.images,
            "categories": categories,
            "annotations": self._annotations,
        }
        path.write_text(json.dumps(content))
        return reading.doubt


def row_count(table: Path) -> int:
    """Returns 0 for a table that cannot be read. Unpacking it will give the reason."""
    import_extra("pyarrow", "collect")
    import pyarrow.parquet

    try:
        return int(pyarrow.parquet.read_metadata(table).num_rows)
    except (pyarrow.ArrowException, OSError):
        return 0


def unpack_tables(folder: Path) -> Tables:
    """Gives each table that has none a folder with its images and labels."""
    tables = Tables()
    for table in sorted(folder.rglob("*.parquet")):
        target = table.with_suffix("")
        if not target.exists():
            _unpack_whole(table, target)
        if not (target / _NOTES_FILE).exists():  # The source has a folder of that name itself.
            continue

        notes = _Notes(**json.loads((target / _NOTES_FILE).read_bytes()))
        tables.classes |= {target / name: label for name, label in notes.classes.items()}
        if notes.doubt:
            tables.problems.append(Skipped(str(table), notes.doubt, Cause.UNUSABLE))
    return tables


def _unpack_whole(table: Path, target: Path) -> None:
    pyarrow = import_extra("pyarrow", "collect")
    faults = (pyarrow.ArrowException, OSError, LookupError, TypeError, ValueError, SourceError)

    try:
        with atomic_path(target) as partial:
            partial.mkdir()
            _unpack(table, partial)
    except faults as error:
        raise SourceError(f"{table.name} cannot be read ({first_line(error)}).") from error


def _unpack(path: Path, folder: Path) -> None:
    from pyarrow import parquet

    table = parquet.ParquetFile(path)
    description = json.loads((table.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
    features = description.get("info", {}).get("features", {})

    coco = _CocoSet(features.get("objects", {}))
    notes = _Notes()
    rows = (row for batch in table.iter_batches(_ROWS_PER_READ) for row in batch.to_pylist())
    for row_number, row in enumerate(rows):
        data = _image_bytes(row)
        if data is None:
            continue
        try:
            image = Image.open(BytesIO(data))
        except (OSError, Image.DecompressionBombError):  # It is counted later, as unreadable.
            (folder / f"unreadable-{row_number}.jpg").write_bytes(data)
            continue

        file_name = f"{len(coco.images)}.{str(image.format).lower()}"
        (folder / file_name).write_bytes(data)
        coco.add(file_name, image.size, _objects_with_boxes(row))
        if name := _class_of(row, features):
            notes.classes[file_name] = name

    notes.doubt = coco.save(folder / "labels.json")
    (folder / _NOTES_FILE).write_text(json.dumps(asdict(notes)))


def _image_bytes(row: _Row) -> bytes | None:
    for value in row.values():
        if isinstance(value, dict) and value.get("bytes"):
            return value["bytes"]
    return None


def _objects_with_boxes(row: _Row) -> list[_Row]:
    """Some tables list names alone, or outlines."""
    objects = row.get("objects") or []
    if isinstance(objects, dict):  # A list of objects is mostly stored as an object of lists.
        columns = zip(*objects.values(), strict=True)
        objects = [dict(zip(objects, values, strict=True)) for values in columns]
    return [item for item in objects if isinstance(item, dict) and item.get("bbox")]


def _class_of(record: _Row, features: Any) -> str | None:
    """Returns the class of a row or an object. A test set hides its classes behind -1."""
    for column in _CLASS_COLUMNS:
        value = record.get(column)
        if isinstance(value, str):
            return value
        if isinstance(value, int) and value >= 0:
            names = next(_class_lists(features, column), None)
            return names[value] if names else str(value)
    return None


def _class_lists(feature: Any, column: str, is_inside: bool = False) -> Iterator[list[str]]:
    """Yields a column's lists of names, however the description nests its sequences."""
    if isinstance(feature, list):
        for part in feature:
            yield from _class_lists(part, column, is_inside)
    elif isinstance(feature, dict):
        if is_inside and "names" in feature:
            yield feature["names"]
        for key in ("feature", column):
            yield from _class_lists(feature.get(key), column, is_inside or key == column)

"""Unpacks the Parquet files in which Hugging Face keeps images, into a COCO set beside them."""

import json
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

from PIL import Image

from agenticvision.core.errors import first_line
from agenticvision.core.files import atomic_path
from agenticvision.curation.collect.source import SourceError

_ROWS_PER_READ = 64

_Row = dict[str, Any]


class _CocoSet:
    """Gathers a table's boxes. The hub gives them as COCO does: left, top, width and height."""

    def __init__(self, class_names: list[str]) -> None:
        self.images: list[dict[str, Any]] = []
        self._class_names = class_names
        self._category_ids: dict[str, int] = {}
        self._annotations: list[dict[str, Any]] = []

    def add(self, file_name: str, size: tuple[int, int], objects: Iterable[_Row]) -> None:
        image_id = len(self.images)
        width, height = size
        self.images.append(
            {"id": image_id, "file_name": file_name, "width": width, "height": height}
        )
        for item in objects:
            self._annotations.append(
                {
                    "id": len(self._annotations),
                    "image_id": image_id,
                    "category_id": self._category_id(item),
                    "bbox": item["bbox"],
                }
            )

    def save(self, path: Path) -> None:
        """A table without boxes gets no file, or its images would pass for empty scenes."""
        if not self._annotations:
            return
        categories = [{"id": number, "name": name} for name, number in self._category_ids.items()]
        content = {
            "images": self.images,
            "categories": categories,
            "annotations": self._annotations,
        }
        path.write_text(json.dumps(content))

    def _category_id(self, item: _Row) -> int:
        category: Any = item.get("category", item.get("label"))
        is_index = isinstance(category, int) and self._class_names
        name = self._class_names[category] if is_index else str(category)
        return self._category_ids.setdefault(name, len(self._category_ids) + 1)


def unpack_tables(folder: Path) -> None:
    """Gives each table that has none a folder of the same name, with its images and labels."""
    import pyarrow

    for table in sorted(folder.rglob("*.parquet")):
        target = table.with_suffix("")
        if target.exists():
            continue
        try:
            with atomic_path(target) as partial:
                partial.mkdir()
                _unpack(table, partial)
        except (pyarrow.ArrowException, OSError, LookupError, TypeError, ValueError) as error:
            raise SourceError(f"{table.name} cannot be read ({first_line(error)}).") from error


def _unpack(path: Path, folder: Path) -> None:
    from pyarrow import parquet

    table = parquet.ParquetFile(path)
    coco = _CocoSet(_class_names(table.schema_arrow.metadata or {}))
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
    coco.save(folder / "labels.json")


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


def _class_names(metadata: dict[bytes, bytes]) -> list[str]:
    description = json.loads(metadata.get(b"huggingface", "{}"))
    features = description.get("info", {}).get("features", {})
    return next(_class_lists(features.get("objects", {})), [])


def _class_lists(feature: Any) -> Iterator[list[str]]:
    if isinstance(feature, dict) and "names" in feature:
        yield feature["names"]
    elif isinstance(feature, dict | list):
        for part in feature.values() if isinstance(feature, dict) else feature:
            yield from _class_lists(part)

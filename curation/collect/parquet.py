"""Unpacks the Parquet files in which Hugging Face keeps images, into a COCO set beside them."""

import json
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

from PIL import Image

from agenticvision.core.errors import first_line
from agenticvision.core.files import atomic_path
from agenticvision.curation.collect.downloads import SourceError


def unpack_tables(folder: Path) -> None:
    import pyarrow

    for table in sorted(folder.rglob("*.parquet")):
        if not (target := table.with_suffix("")).exists():
            try:
                with atomic_path(target) as partial:
                    partial.mkdir()
                    _unpack(table, partial)
            except (pyarrow.ArrowException, OSError, LookupError, TypeError, ValueError) as error:
                raise SourceError(f"{table.name} cannot be read ({first_line(error)}).") from error


def _unpack(path: Path, folder: Path) -> None:
    """Boxes are taken to be in pixels, as left, top, width and height: the hub's convention."""
    from pyarrow import parquet

    table = parquet.ParquetFile(path)
    described = json.loads((table.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
    features = described.get("info", {}).get("features", {})
    names = next(_class_lists(features.get("objects", {})), [])
    images: list[Any] = []
    boxes: list[Any] = []
    rows = (row for batch in table.iter_batches(64) for row in batch.to_pylist())
    for place, row in enumerate(rows):
        picture = next((v for v in row.values() if isinstance(v, dict) and v.get("bytes")), None)
        if picture is None:
            continue
        try:
            image = Image.open(BytesIO(picture["bytes"]))
        except (OSError, Image.DecompressionBombError):  # It is counted later, as unreadable.
            (folder / f"unreadable-{place}.jpg").write_bytes(picture["bytes"])
            continue
        (folder / (name := f"{len(images)}.{str(image.format).lower()}")).write_bytes(
            picture["bytes"]
        )
        objects = row.get("objects") or {}
        if isinstance(objects, dict):  # A list of objects is mostly stored as an object of lists.
            objects = [
                dict(zip(objects, each, strict=True))
                for each in zip(*objects.values(), strict=True)
            ]
        for each in objects:
            if not isinstance(each, dict) or not each.get("bbox"):  # Names alone, or outlines.
                continue
            kind = each.get("category", each.get("label"))
            boxes.append(
                (
                    len(images),
                    names[kind] if isinstance(kind, int) and names else str(kind),
                    each["bbox"],
                )
            )
        images.append(
            {"id": len(images), "file_name": name, "width": image.width, "height": image.height}
        )
    if boxes:
        numbers = {
            name: number for number, name in enumerate(dict.fromkeys(box[1] for box in boxes), 1)
        }
        coco = {
            "images": images,
            "categories": [{"id": number, "name": name} for name, number in numbers.items()],
            "annotations": [
                {"id": number, "image_id": image_id, "category_id": numbers[name], "bbox": box}
                for number, (image_id, name, box) in enumerate(boxes)
            ],
        }
        (folder / "labels.json").write_text(json.dumps(coco))


def _class_lists(feature: Any) -> Iterator[list[str]]:
    if isinstance(feature, dict) and "names" in feature:
        yield feature["names"]
    elif isinstance(feature, dict | list):
        for part in feature.values() if isinstance(feature, dict) else feature:
            yield from _class_lists(part)

"""COCO JSON: boxes as left, top, width and height in pixels."""

import json
import re
from collections import defaultdict
from pathlib import Path

from pydantic import BaseModel, ConfigDict, FiniteFloat

from agenticvision.curation.annotations.delivery import (
    Annotation,
    Delivery,
    LabelledBox,
    split_named,
)


class _Entry(BaseModel):
    # Tools write ids as numbers in one list and as text in another.
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Category(_Entry):
    id: str
    name: str


class _Image(_Entry):
    id: str
    file_name: str
    width: FiniteFloat | None = None
    height: FiniteFloat | None = None


class _Object(_Entry):
    image_id: str
    category_id: str
    bbox: list[FiniteFloat] | None = None
    iscrowd: int | None = None
    score: FiniteFloat | None = None


class _File(_Entry):
    categories: list[_Category]
    images: list[_Image]
    annotations: list[_Object]


def read_coco(delivery: Delivery) -> None:
    files: dict[Path, _File] = {}
    for path in delivery.with_suffix(".json"):
        with delivery.reading(path, "COCO JSON"):
            content = json.loads(data := path.read_bytes())
            if (
                isinstance(content, dict)
                and ("categories" in content or b'"bbox"' in data)
                and "annotations" in content
            ):
                files[path] = _File.model_validate(content)
    # Where files overlap, the fullest is taken for the delivery and the others for excerpts.
    for path in sorted(files, key=lambda path: -len(files[path].annotations)):
        _read_file(delivery, path, files[path])


def _read_file(delivery: Delivery, path: Path, content: _File) -> None:
    names = {category.id: category.name for category in content.categories}
    image_ids = {image.id for image in content.images}
    delivery.add_classes(list(names.values()))
    boxes = defaultdict(list)
    for number, item in enumerate(content.annotations, 1):
        if item.category_id not in names:
            delivery.skip(path, f"annotation {number} has the unlisted category {item.category_id}")
        elif item.image_id not in image_ids:
            delivery.skip(path, f"annotation {number} is for the unlisted image {item.image_id}")
        elif item.bbox is None or len(item.bbox) != 4:
            delivery.skip(path, f"annotation {number} has no bbox of four numbers")
        else:
            left, top, width, height = item.bbox
            given = {"iscrowd": item.iscrowd, "confidence": item.score}
            attributes = {name: value for name, value in given.items() if value is not None}
            box = LabelledBox(names[item.category_id], (left, top, width, height), attributes)
            boxes[item.image_id].append(box)
    split = next(filter(None, map(split_named, re.split(r"[-_.]", path.stem))), None)
    overlap = 0
    for entry in content.images:
        size = (entry.width, entry.height) if entry.width and entry.height else None
        annotation = Annotation(path, boxes[entry.id], in_pixels=True, drawn_size=size)
        if image := delivery.attach(entry.file_name, annotation):
            overlap += delivery.annotations[image] is not annotation
            if split:
                delivery.splits.setdefault(image, split)
    if overlap:
        delivery.skip(path, f"{overlap} of its images already have labels from another entry")

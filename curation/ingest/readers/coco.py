"""COCO JSON: boxes, polygons, run-length masks and keypoints, in pixels."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, FiniteFloat, NonNegativeInt

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape, paired, stated_size
from agenticvision.vision.boxes import box_around
from agenticvision.vision.images import MAX_PIXELS

# A list that has been through pandas says 17.0 for 17.
_Id = Annotated[str, AfterValidator(lambda text: re.sub(r"^(-?\d+)\.0$", r"\1", text))]


class _Entry(BaseModel):
    # Tools write ids as numbers in one list and as text in another.
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Category(_Entry):
    id: _Id
    name: str


class _Image(_Entry):
    id: _Id
    file_name: str
    width: FiniteFloat | None = None
    height: FiniteFloat | None = None


class _Runs(_Entry):
    size: tuple[NonNegativeInt, NonNegativeInt]
    counts: list[NonNegativeInt] | str


class _Object(_Entry):
    image_id: _Id
    category_id: _Id
    bbox: list[FiniteFloat] | None = None
    segmentation: list[list[FiniteFloat]] | list[FiniteFloat] | _Runs | None = None
    keypoints: list[FiniteFloat] | None = None
    iscrowd: int | None = None
    score: FiniteFloat | None = None


class _File(_Entry):
    categories: list[_Category]
    images: list[_Image]
    annotations: list[_Object]


def read_coco(delivery: Delivery) -> None:
    files: dict[Path, _File] = {}
    for path, content in delivery.json_files():
        if isinstance(content, dict) and isinstance(objects := content.get("annotations"), list):
            has_boxes = any(isinstance(each, dict) and "bbox" in each for each in objects[:1])
            if "categories" in content or has_boxes:
                with delivery.reading(path, "COCO JSON"):
                    files[path] = _File.model_validate(content)
    # Where files overlap, the fullest is taken for the delivery and the others for excerpts.
    for path in sorted(files, key=lambda path: -len(files[path].annotations)):
        _read_file(delivery, path, files[path])


def _read_file(delivery: Delivery, path: Path, content: _File) -> None:
    names = {category.id: category.name for category in content.categories}
    image_ids = {image.id for image in content.images}
    numbers = {key: int(key) for key in names if key.removeprefix("-").isdecimal()}
    used = {
        numbers[item.category_id] for item in content.annotations if item.category_id in numbers
    }
    delivery.add_classes(names.values())
    delivery.add_numbered_classes({number: names[key] for key, number in numbers.items()}, used)
    shapes = defaultdict(list)
    for number, item in enumerate(content.annotations, 1):
        if item.category_id not in names:
            delivery.skip(path, f"annotation {number} has the unlisted category {item.category_id}")
        elif item.image_id not in image_ids:
            delivery.skip(path, f"annotation {number} is for the unlisted image {item.image_id}")
        elif shape := _shape(names[item.category_id], item):
            shapes[item.image_id].append(shape)
        else:
            delivery.skip(path, f"annotation {number} has no bbox of four numbers")
    split, overlap = delivery.split_in_name(path), 0
    for entry in content.images:
        annotation = Annotation(
            path, shapes[entry.id], True, stated_size(entry.width, entry.height)
        )
        if image := delivery.attach(entry.file_name, annotation):
            overlap += delivery.annotations[image] is not annotation
            if split:
                delivery.splits.setdefault(image, split)
    if overlap:
        delivery.skip(path, f"{overlap} of its images already have labels from another entry")


def _shape(label: str, item: _Object) -> Shape | None:
    outlines, mask = [], None
    if isinstance(item.segmentation, _Runs):
        height, width = item.segmentation.size
        mask = item.segmentation.model_dump() if 0 < height * width <= MAX_PIXELS else None
    elif item.segmentation:
        rings: Any = (
            item.segmentation if isinstance(item.segmentation[0], list) else [item.segmentation]
        )
        outlines = [paired(ring) for ring in rings if len(ring) >= 6]
    if item.bbox and len(item.bbox) == 4:
        box = (item.bbox[0], item.bbox[1], item.bbox[2], item.bbox[3])
    elif outlines:
        box = box_around([corner for outline in outlines for corner in outline])
    else:
        return None
    values = item.keypoints or []
    triples = zip(values[::3], values[1::3], values[2::3], strict=False)
    points = [(x, y) if labelled else None for x, y, labelled in triples]
    given = {"iscrowd": item.iscrowd, "confidence": item.score}
    attributes = {name: value for name, value in given.items() if value is not None}
    return Shape(label, box, attributes, outlines, points if any(points) else (), mask)

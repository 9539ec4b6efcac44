"""COCO JSON: boxes, polygons, run-length masks and keypoints, in pixels."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, FiniteFloat, NonNegativeInt

from agenticvision.curation.ingest.readers.delivery import Delivery, split_in_name
from agenticvision.curation.ingest.readers.shapes import (
    Annotation,
    Shape,
    crowd_flag,
    paired,
    stated_size,
)
from agenticvision.vision.boxes import Point, box_around
from agenticvision.vision.images import MAX_PIXELS

_FEWEST_POLYGON_VALUES = 6

# A list that has been through pandas says 17.0 for 17.
_Id = Annotated[str, AfterValidator(lambda text: re.sub(r"^(-?\d+)\.0$", r"\1", text))]


class _Entry(BaseModel):
    # Tools write ids as numbers in one list and as text in another.
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Category(_Entry):
    id: _Id
    name: str
    keypoints: list[str] | None = None


class _Image(_Entry):
    id: _Id
    file_name: str
    width: FiniteFloat | None = None
    height: FiniteFloat | None = None
    license: Any = None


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
    ignore: Any = None
    score: FiniteFloat | None = None


class _File(_Entry):
    categories: list[_Category]
    images: list[_Image]
    annotations: list[_Object]
    licenses: Any = None  # Tools write all sorts of things here, and none must cost the labels.


def read_coco(delivery: Delivery) -> None:
    files: dict[Path, _File] = {}
    for path, content in delivery.json_files():
        if _looks_like_coco(content):
            with delivery.reading(path, "COCO JSON"):
                files[path] = _File.model_validate(content)

    # Where files overlap, the fullest is taken for the delivery and the others for excerpts.
    for path in sorted(files, key=lambda path: -len(files[path].annotations)):
        _add_classes(delivery, files[path])
        _attach_images(delivery, path, files[path])


def _looks_like_coco(content: Any) -> bool:
    objects = content.get("annotations") if isinstance(content, dict) else None
    if not isinstance(objects, list):
        return False
    starts_with_box = bool(objects) and isinstance(objects[0], dict) and "bbox" in objects[0]
    return starts_with_box or "categories" in content


def _add_classes(delivery: Delivery, content: _File) -> None:
    names = {category.id: category.name for category in content.categories}
    numbers = {key: int(key) for key in names if key.removeprefix("-").isdecimal()}
    used_keys = {item.category_id for item in content.annotations}

    delivery.add_classes(names.values())
    delivery.add_numbered_classes(
        {number: names[key] for key, number in numbers.items()},
        used_ids={number for key, number in numbers.items() if key in used_keys},
    )


def _attach_images(delivery: Delivery, path: Path, content: _File) -> None:
    shapes, partial_ids = _shapes_by_image(delivery, path, content)
    licences = _licences_in(content)
    split = split_in_name(path)
    labelled_before = len(delivery.annotations)

    found = 0
    for entry in content.images:
        size = stated_size(entry.width, entry.height)
        annotation = Annotation(path, shapes[entry.id], in_pixels=True, drawn_size=size)
        if image := delivery.attach(entry.file_name, annotation, entry.id in partial_ids):
            found += 1
            if licence := licences.get(str(entry.license)):
                delivery.licences.setdefault(image, licence)
            if split:
                delivery.splits.setdefault(image, split)

    overlap = found - (len(delivery.annotations) - labelled_before)
    if overlap:
        delivery.skip(path, f"{overlap} of its images already have labels from another entry")


def _licences_in(content: _File) -> dict[str, str]:
    """Returns the name of each licence, or else its address, by its id."""
    listed = content.licenses if isinstance(content.licenses, list) else []
    return {
        str(entry.get("id")): str(entry.get("name") or entry.get("url") or "")
        for entry in listed
        if isinstance(entry, dict)
    }


def _shapes_by_image(
    delivery: Delivery, path: Path, content: _File
) -> tuple[dict[str, list[Shape]], set[str]]:
    """Returns the shapes by their image's id, and the ids of the images that have unread ones."""
    names = {category.id: category.name for category in content.categories}
    shapes: dict[str, list[Shape]] = {image.id: [] for image in content.images}
    partial_ids = set()
    for number, item in enumerate(content.annotations, 1):
        if item.category_id not in names:
            problem = f"has the unlisted category {item.category_id}"
        elif item.image_id not in shapes:
            problem = f"is for the unlisted image {item.image_id}"
        elif shape := _shape(names[item.category_id], item):
            shapes[item.image_id].append(shape)
            continue
        else:
            problem = "has no bbox of four numbers"

        delivery.skip(path, f"annotation {number} {problem}")
        partial_ids.add(item.image_id)
    return shapes, partial_ids


def _shape(label: str, item: _Object) -> Shape | None:
    outlines = _outlines(item)
    if item.bbox and len(item.bbox) == 4:
        box = (item.bbox[0], item.bbox[1], item.bbox[2], item.bbox[3])
    elif outlines:
        box = box_around([corner for outline in outlines for corner in outline])
    else:
        return None

    stated = {"iscrowd": item.iscrowd, "confidence": item.score}
    attributes = {name: value for name, value in stated.items() if value is not None}
    attributes |= crowd_flag({"ignore": item.ignore})
    return Shape(label, box, attributes, outlines, _keypoints(item), _mask(item))


def _outlines(item: _Object) -> list[list[Point]]:
    if not item.segmentation or isinstance(item.segmentation, _Runs):
        return []
    is_nested = isinstance(item.segmentation[0], list)
    polygons: Any = item.segmentation if is_nested else [item.segmentation]
    return [paired(values) for values in polygons if len(values) >= _FEWEST_POLYGON_VALUES]


def _mask(item: _Object) -> dict[str, Any] | None:
    if not isinstance(item.segmentation, _Runs):
        return None
    height, width = item.segmentation.size
    return item.segmentation.model_dump() if 0 < height * width <= MAX_PIXELS else None


def _keypoints(item: _Object) -> list[Point | None]:
    values = item.keypoints or []
    triples = zip(values[::3], values[1::3], values[2::3], strict=False)
    points = [(x, y) if is_labelled else None for x, y, is_labelled in triples]
    return points if any(points) else []

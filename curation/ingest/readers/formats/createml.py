"""Create ML's JSON: a list of images, with each box's centre and size in pixels."""

from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, FiniteFloat

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.records import items_of, label_attributes
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape

_IMAGE_KEYS = ("image", "imagefilename", "imageFilename", "image_filename")
_OBJECT_KEYS = ("annotations", "annotation")
_ENTRIES_TO_LOOK_AT = 20


class _Coordinates(BaseModel):
    x: FiniteFloat
    y: FiniteFloat
    width: FiniteFloat
    height: FiniteFloat


class _Object(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, extra="allow")
    label: str
    coordinates: _Coordinates
    type: Any = None  # Turi Create calls every box a "rectangle".


class _Image(BaseModel):
    name: str = Field(validation_alias=AliasChoices(*_IMAGE_KEYS))
    objects: Any = Field(None, validation_alias=AliasChoices(*_OBJECT_KEYS))


def read_createml(delivery: Delivery) -> None:
    for path, content in delivery.json_files():
        if path in delivery.understood or not _looks_like_createml(content):
            continue

        problems = Problems(delivery, path)
        for number, entry in enumerate(content, 1):
            with problems.reading(f"entry {number}"):
                _read_image(delivery, path, _Image.model_validate(entry), problems)


def _looks_like_createml(content: Any) -> bool:
    entries = items_of(content)[:_ENTRIES_TO_LOOK_AT]
    return any(
        isinstance(entry, dict) and entry.keys() & _IMAGE_KEYS and entry.keys() & _OBJECT_KEYS
        for entry in entries
    )


def _read_image(delivery: Delivery, path: Path, image: _Image, problems: Problems) -> None:
    if image.objects is None:  # Unlike an empty list, this does not say that there is nothing.
        raise ValueError(f"{image.name} has no list of annotations")

    problems_before = problems.count
    shapes = []
    classes = []
    records = image.objects if isinstance(image.objects, list) else [image.objects]
    for number, record in enumerate(records, 1):
        if isinstance(record, str):  # As for Create ML's multi-label classifier.
            classes.append(record)
            continue
        with problems.reading(f"annotation {number} of {image.name}"):
            shapes.append(_shape(_Object.model_validate(record)))

    annotation = Annotation(path, shapes, in_pixels=True, classes=classes or ())
    delivery.attach(image.name, annotation, is_partial=problems.count > problems_before)


def _shape(item: _Object) -> Shape:
    box = item.coordinates
    left = box.x - box.width / 2
    top = box.y - box.height / 2
    attributes = label_attributes(item.model_extra or {})
    return Shape(item.label, (left, top, box.width, box.height), attributes)

"""Create ML's JSON: a list of images, with each box's centre and size in pixels."""

from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, FiniteFloat, TypeAdapter

from agenticvision.curation.ingest.readers.delivery import Delivery
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape

_IMAGE_KEYS = ("image", "imagefilename", "imageFilename")
_OBJECT_KEYS = ("annotations", "annotation")


class _Coordinates(BaseModel):
    x: FiniteFloat
    y: FiniteFloat
    width: FiniteFloat
    height: FiniteFloat


class _Object(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    label: str
    coordinates: _Coordinates


class _Image(BaseModel):
    name: str = Field(validation_alias=AliasChoices(*_IMAGE_KEYS))
    objects: list[_Object] = Field(validation_alias=AliasChoices(*_OBJECT_KEYS))


def read_createml(delivery: Delivery) -> None:
    for path, content in delivery.json_files():
        if not _looks_like_createml(content):
            continue
        with delivery.reading(path, "Create ML JSON"):
            for image in TypeAdapter(list[_Image]).validate_python(content):
                shapes = [_shape(item) for item in image.objects]
                delivery.attach(image.name, Annotation(path, shapes, in_pixels=True))


def _looks_like_createml(content: Any) -> bool:
    if not (isinstance(content, list) and content and isinstance(content[0], dict)):
        return False
    keys = content[0].keys()
    return bool(keys & _IMAGE_KEYS and keys & _OBJECT_KEYS)


def _shape(item: _Object) -> Shape:
    box = item.coordinates
    left = box.x - box.width / 2
    top = box.y - box.height / 2
    return Shape(item.label, (left, top, box.width, box.height))

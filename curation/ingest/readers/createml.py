"""Create ML's JSON: a list of images, with each box's centre and size in pixels."""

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
        first = content[0] if isinstance(content, list) and content else None
        if isinstance(first, dict) and first.keys() & _IMAGE_KEYS and first.keys() & _OBJECT_KEYS:
            with delivery.reading(path, "Create ML JSON"):
                for image in TypeAdapter(list[_Image]).validate_python(content):
                    shapes = [_shape(each.label, each.coordinates) for each in image.objects]
                    delivery.attach(image.name, Annotation(path, shapes, in_pixels=True))


def _shape(label: str, at: _Coordinates) -> Shape:
    return Shape(label, (at.x - at.width / 2, at.y - at.height / 2, at.width, at.height))
